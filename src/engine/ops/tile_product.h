// What one pass through a Hopper tensor core computes: sums += A * B, for 16 rows of A and any number of B's columns.
//
// Floats are added as the hardware adds them. The products and the old sum are aligned to the greatest exponent among
// them, cut short there, and added exactly. The total is then cut to single precision, or rounded to half.
#pragma once

#include <stdint.h>

#include "ptx/types.h"

enum {
    TILE_ROWS = 16,
    TILE_LINE_BYTES = 32, // Of a row of A, and of a column of B unless A is sparse. Then B's are twice as long.
};

// One value for each row. The arithmetic works on all the rows at once.
typedef uint32_t tile_column_t[TILE_ROWS];

struct tile_types {
    enum ptx_type a, b;
    enum ptx_type c, d; // Of the sums, before and after.
    bool negates;       // The products are subtracted.
    bool saturates;     // A sum of integers stops at the end of its range.
};

struct tile_product {
    struct tile_types types;
    unsigned columns;
    const uint8_t *a, *b; // Their elements, packed line after line.

    // Null unless A is sparse. For each *unit* of a row of A, it says which unit of B's columns that one multiplies.
    const tile_column_t *places;
};

// A unit is a byte for the narrow types, and otherwise 16 bits.
static inline unsigned sparse_unit_bits(enum ptx_type type)
{
    return ptx_type_bits(type) <= 8 ? 8 : 16;
}

// There is one column of sums for each of B's. Each sum is in the low bits of its word.
void tile_multiply(const struct tile_product *product, tile_column_t *sums);
