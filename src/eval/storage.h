// Says where the bytes of an expression's value are kept, for whoever wants to follow them through history.
#pragma once

#include "eval/expression.h"

enum storage_kind {
    STORED_NOWHERE, // The expression computes it, or it is a constant.
    STORED_IN_MEMORY,
    STORED_IN_REGISTER,
};

struct value_storage {
    enum storage_kind kind;
    uint64_t address; // In memory.

    // In a register. An element of a Triton tile may be in another thread's than the subject's.
    struct thread thread;
    uint32_t frame, reg;
    unsigned offset; // In bytes.
};

MUST_CHECK struct error *expression_storage(const struct expression *expression, struct subject subject,
                                            struct value_storage *storage);
