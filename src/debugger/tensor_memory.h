// The tensor memory of the block in focus, on Blackwell.
#pragma once

#include "base/error.h"
#include "engine/tensor_memory.h"
#include "symbols/scope.h"

struct debugger;

struct listed_allocation {
    uint32_t column, count;
    struct source_position position; // The kernel's own line that led to the tcgen05.alloc.
};

struct tensor_memory_view {
    const struct tensor_memory *memory; // Null if the block has never used any. It is valid until the launch runs.
    struct listed_allocation allocations[TENSOR_UNITS];
    size_t allocation_count;
};

MUST_CHECK struct error *debugger_tensor_memory(const struct debugger *debugger, struct tensor_memory_view *view);
