// What the differing numbers of a comparison have in common: where they lie, and how their values are wrong.
//
// Each pattern comes with counts that were taken over the whole array, so that it can be stated no more firmly than it
// holds.
#pragma once

#include "debugger/compare/comparison.h"
#include "debugger/compare/index_set.h"

// Where they lie

enum area_kind {
    AREA_SCATTERED, // No area fits.
    AREA_EVERYWHERE,
    AREA_OF_AXES,      // Each index is in the set of its axis, as for some rows, every Nth column or one tile.
    AREA_OF_POSITIONS, // The position is in a set, whatever the shape, as for a tail.
    AREA_BORDER,
    AREA_CROSS, // The row is in the set of the first axis, or the column is in that of the second.
    AREA_TRIANGLE,
    AREA_TILES,
};

// The sides of the diagonal, which may be combined.
enum { BELOW_DIAGONAL = 1, ON_DIAGONAL = 2, ABOVE_DIAGONAL = 4 };

enum { MOST_LISTED_TILES = 6 };

struct border_widths {
    uint64_t top, bottom, left, right;
};

struct tiling {
    uint64_t height, width;
    uint64_t count, total; // How many tiles are in the area, and in the array.
    struct {
        uint64_t row, column; // They count tiles.
    } first[MOST_LISTED_TILES];
};

struct difference_area {
    enum area_kind kind;
    uint64_t size;   // How many numbers it has.
    uint64_t inside; // How many of those differ.

    // If this is not zero, the array has one axis, and the area is one of comparison_as_square.
    uint64_t square_side;

    struct index_set axes[MOST_COMPARED_AXES];
    struct index_set positions;
    struct border_widths border;
    unsigned diagonal_sides;
    struct tiling tiles;
};

// Some numbers must differ. Ctrl-C makes it fail.
MUST_CHECK struct error *comparison_find_area(const struct comparison *comparison, struct difference_area *area);

// Gives the same numbers as a matrix.
struct comparison comparison_as_square(const struct comparison *comparison, uint64_t side);

// How their values are wrong

enum relation_kind {
    RELATION_ROUNDING, // They are close enough to be only rounding. The amount is their largest difference.
    RELATION_CONSTANT, // They have the amount as their value, which may be a NaN.
    RELATION_SCALED,   // They are the reference times the amount.
    RELATION_OFFSET,   // They are the reference plus the amount.
    RELATION_SHIFTED,  // They are what the reference has the amount of positions further on.
    RELATION_TRANSPOSED,
};

struct value_relation {
    enum relation_kind kind;
    long double amount;
    uint64_t rows, columns; // Of the reference's matrices, which RELATION_TRANSPOSED transposes.
    uint64_t count;         // Of the differing numbers that it holds for.
};

// Some data fits several, as 1, 2, 3 is both 0, 1, 2 plus one and that shifted.
struct value_relations {
    struct value_relation items[RELATION_TRANSPOSED + 1];
    size_t count;
};

// Some numbers must differ. Ctrl-C makes it fail.
MUST_CHECK struct error *comparison_find_relations(const struct comparison *comparison,
                                                   struct value_relations *relations);
