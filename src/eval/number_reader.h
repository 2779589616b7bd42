// Reads the numbers of a value whose elements are not simply a run of memory, such as a tensor, in the order of their
// indices.
//
// An element's expression is built once, with holes for the indices, and is then evaluated for each element.
#pragma once

#include "eval/presentation.h"

enum { MOST_NUMBERS_PER_ELEMENT = 256 };

struct number_reader;

struct number_layout {
    struct element_grid grid; // Its rank is zero for a pointer, whose elements have no end, and for a single value.
    const struct type *element, *number;
    uint64_t width; // How many numbers an element has.
};

// The reader lives in the builder's arena. The result is null if the elements are not made of one kind of number.
MUST_CHECK struct error *number_reader_create(const struct node_builder *builder, node_t object,
                                              struct number_layout *layout, struct number_reader **result);

// Where a number comes from.
struct found_number {
    bool is_stored;   // It is at `address` as it stands, and has not been read. Otherwise it is in `bits`.
    uint64_t bits;    // In the stored form (scalar.h).
    uint64_t address; // Zero if it is not known to depend on memory.
    uint64_t size;    // Of that memory.
};

MUST_CHECK struct error *number_reader_find(struct number_reader *reader, uint64_t position,
                                            struct found_number *found);
