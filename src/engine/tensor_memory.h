// Blackwell's *tensor memory*: 128 lanes by 512 columns of 32-bit cells, where tcgen05's products keep their sums.
//
// A block has its own, from its first tcgen05.alloc on. It is plain data, so a copy of it is a snapshot. Columns are
// allocated in *units* of 32, with all their lanes. An address has a lane in its upper half and a column in its lower.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct ptx_function;

enum {
    TENSOR_LANES = 128,
    TENSOR_COLUMNS = 512,
    TENSOR_UNIT_COLUMNS = 32,
    TENSOR_UNITS = TENSOR_COLUMNS / TENSOR_UNIT_COLUMNS,

    // No instruction reaches less than a *band* of lanes.
    TENSOR_BAND_LANES = 16,
    TENSOR_BANDS = TENSOR_LANES / TENSOR_BAND_LANES,
    EVERY_TENSOR_BAND = (1 << TENSOR_BANDS) - 1,
};

struct tensor_place {
    uint32_t lane, column;
};

struct tensor_allocation {
    uint32_t column, count;

    // The two blocks of a pair allocate the same columns together. The first to ask gets them for both, and this is set
    // in the other block until it has asked too.
    bool is_unclaimed;

    // The kernel's tcgen05.alloc, or its call that led to one.
    const struct ptx_function *kernel;
    uint32_t instruction;
};

struct tensor_memory {
    struct tensor_allocation allocations[TENSOR_UNITS]; // Each is at the index of its first unit. The rest are empty.
    uint32_t used_units;                                // A bit for each.
    bool is_closed;                                     // The block has given up its right to allocate.
    uint32_t cells[TENSOR_LANES][TENSOR_COLUMNS];
};

static inline struct tensor_place tensor_place_of(uint32_t address)
{
    return (struct tensor_place){.lane = address >> 16, .column = address & UINT16_MAX};
}

static inline uint32_t tensor_address_of(struct tensor_place place)
{
    return place.lane << 16 | place.column;
}

// Finds the first `count` columns that have none of these units, and that start at a multiple of `count`.
bool tensor_memory_find_room(uint32_t used_units, uint32_t count, uint32_t *column);

// The columns must be free. Their cells become zero.
void tensor_memory_allocate(struct tensor_memory *memory, struct tensor_allocation allocation);

// The columns must be allocated, and an allocation must start at the first. They may end within one.
void tensor_memory_free(struct tensor_memory *memory, uint32_t column, uint32_t count);

// Whether all these columns are allocated. `memory` may be null.
bool tensor_memory_holds(const struct tensor_memory *memory, uint32_t column, uint32_t count);
