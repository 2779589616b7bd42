// Margins and the quarantine, which make memory errors visible on a real GPU.
//
// The driver packs allocations tightly and reuses addresses at once, so an overrun or a stale pointer would land in
// other valid memory. While checking, each allocation is therefore given a margin after its end, and a freed one is
// kept in quarantine for a while. Both are given up when memory is short.
#pragma once

#include <stdbool.h>

#include "cuda/abi.h"

// How much to add to an allocation of this size. It is zero unless checking.
size_t margin_choose(size_t size);

// `size` is what the program asked for.
void margin_remember(CUdeviceptr address, size_t size);
void margin_forget(CUdeviceptr address);

// Whether the range runs into a margin, or starts in memory that is in quarantine.
bool is_beyond_allocation(CUdeviceptr address, size_t size);

enum quarantine_outcome {
    QUARANTINE_ENTERED,
    QUARANTINE_DOUBLE_FREE, // The allocation is there already.
    QUARANTINE_DECLINED,    // The driver should free it.
};

enum quarantine_outcome quarantine_add(CUdeviceptr address, unsigned context);

// Frees the oldest allocations until the quarantine is within its limits.
void quarantine_trim(void);
void quarantine_free_all(void);

// The driver has freed that context's memory with it. The caller holds the tables' lock.
void quarantine_forget_context(unsigned context);
