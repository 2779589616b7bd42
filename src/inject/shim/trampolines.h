// The x86-64 code that diverts one of NVIDIA's functions into the shim.
//
// A function's first bytes are overwritten with a jump to a trampoline of its own. The trampoline sets `current_call`
// and jumps on to the shim's function, with the arguments and the return address as the caller left them.
#pragma once

#include <elf.h>

#include "inject/shim/calls.h"

enum { JUMP_SIZE = 12 };

struct code_patch {
    uint8_t *entry;
    const struct patched_call *call; // It must last as long as the process.
};

bool entry_is_patched(const uint8_t *entry);

// The entries must all lie in one object's code. Gives false if the system does not let that be changed.
bool patch_entries(const struct code_patch *patches, size_t count);

// Points a symbol of the loaded dynamic symbol table at a trampoline to `wrapper`, and leaves its code as it is. `base`
// is that of the symbol's object. Gives false if the system does not allow it.
bool redirect_symbol(Elf64_Sym *symbol, uintptr_t base, any_function *wrapper);
