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
    size_t pinned;                  // So many of the first are in use by gdb's variable objects, and must stay.
};

void staging_release(struct staging *staging);
// Frees the room of the copies that are not pinned, for the next expression.
void staging_drop_unpinned(struct staging *staging);

// Stages the bytes, and gives the copy's address in the program.
MUST_CHECK struct error *host_stage(struct debugger *debugger, uint64_t address, uint64_t size, uint64_t *copy);
// Makes a copy at least `size` bytes long.
MUST_CHECK struct error *host_extend_copy(struct debugger *debugger, struct staged_copy *copy, uint64_t size);
// The copy that holds an address of the program's, or that ends there, and how far into it that is. Null if none does.
struct staged_copy *host_find_copy(struct debugger *debugger, uint64_t address, uint64_t *offset);
// If gdb has changed one of the copies from that index on, writes the change to the device.
void host_write_back(struct debugger *debugger, size_t first_copy);

// Reads the program's own memory, without gdb. Gives how many bytes it could read.
size_t host_read(struct debugger *debugger, uint64_t address, void *bytes, size_t size);
