// The operations of atom and red, which redux and the asynchronous reductions share.
#pragma once

#include "engine/lowering/decoder.h"

enum atomic_operation {
    ATOMIC_ADD,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_EXCHANGE,
    ATOMIC_COMPARE_AND_SWAP,
    ATOMIC_INCREMENT,
    ATOMIC_DECREMENT,
    ATOMIC_MINIMUM,
    ATOMIC_MAXIMUM,
};

enum atomic_operation take_atomic_operation(struct decoder *decoder); // Refuses if there is none.

// What replaces `old`. Only a compare-and-swap uses c.
uint64_t atomic_combine(enum atomic_operation operation, enum ptx_type type, bool in_global_memory, uint64_t old,
                        uint64_t b, uint64_t c);

// These are for 2, 4 or 8 bytes that host threads, and other threads of the engine, may be at too.
uint64_t atomic_load_word(const void *word, unsigned size);
bool atomic_swap_if_unchanged(void *word, unsigned size, uint64_t old, uint64_t updated);

// The handler that takes every case. The args are the old values, the address, and then the operands.
handler_fn run_atomic;
