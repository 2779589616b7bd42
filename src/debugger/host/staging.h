// Lets gdb read and write device memory, which is mapped nowhere in the program. The bytes are *staged*: they are
// copied into a scratch buffer in the shim, where gdb can reach them, and copied back if gdb changes them. rewrite.h
// makes an expression name the copies.
#pragma once

#include "base/error.h"

struct debugger;

struct staged_copy {
    uint64_t address; // On the device.
    uint64_t offset;  // In the scratch buffer.
    uint64_t size;
};

struct staging {
    VEC(struct staged_copy) copies; // In the order of their offsets.
    size_t kept;                    // So many of the first are in use by gdb's variable objects, and must stay.
    unsigned pin_count;             // How many operands have been pinned, as operands.h describes.
};

void staging_release(struct staging *staging);
// Frees the room of the copies that are not kept, for the next expression.
void staging_drop_unkept(struct staging *staging);

// Stages the bytes, and gives the copy's address in the program.
MUST_CHECK struct error *host_stage(struct debugger *debugger, uint64_t address, uint64_t size, uint64_t *copy);
// Whether gdb cannot read the address, or would read it wrongly, without a copy.
bool host_needs_copy(struct debugger *debugger, uint64_t address);
// If an address of the program's is in a copy, or just past one, gives the device address that it stands for.
bool host_find_original(struct debugger *debugger, uint64_t address, uint64_t *original);
// Writes to the device what gdb has changed in the copies from that index on.
MUST_CHECK struct error *host_write_back(struct debugger *debugger, size_t first_copy);

// Reads the program's own memory, without gdb. Gives how many bytes it could read.
size_t host_read(struct debugger *debugger, uint64_t address, void *bytes, size_t size);
