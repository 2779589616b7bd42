// The functions and source lines of a cubin that a GPU has loaded, as a core dump holds it. The driver has put the
// GPU's own addresses in it, and has left at zero the functions that were never needed.
//
// What comes back lasts as long as the code is open.
#pragma once

#include "base/cursor.h"
#include "symbols/scope.h"

struct machine_code;

// A real call, or one that was inlined.
struct machine_frame {
    const char *function; // Shortened, if it is long.
    const char *symbol;   // Its mangled name, or null.
    struct source_position position;
    uint64_t address; // Zero if it is not known.
    bool is_kernel;
};

typedef VEC(struct machine_frame) machine_frame_list;

struct machine_place {
    const struct machine_frame *frames; // Innermost first. The last is the real function, so there is at least one.
    size_t frame_count;
    uint64_t function_start;
    const char *kernel_symbol; // Null unless the code is part of one kernel alone.
};

// Gives null if the bytes are not ELF. They must outlive the result.
struct machine_code *machine_code_open(struct bytes cubin);
void machine_code_close(struct machine_code *code);

bool machine_code_holds(const struct machine_code *code, uint64_t address);
// The code must hold the address.
struct machine_place machine_code_place(struct machine_code *code, uint64_t address);

// A frame of a function, at no particular place in it. The symbol must outlive it.
struct machine_frame machine_frame_of_symbol(struct arena *arena, const char *symbol, bool is_kernel);
