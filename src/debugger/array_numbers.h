// The numbers that an array, a pointer, a container or a tensor stands for, in row-major order of their indices.
#pragma once

#include "eval/presentation.h"

struct debugger;
struct number_reader;

// It is valid until the program moves or another expression is evaluated.
struct number_array {
    const struct type *number;
    uint64_t width;  // How many numbers an element has, as a float4 has four.
    bool is_complex; // An element is a real and an imaginary part.

    const struct type *plain_element; // The type of an element, if its members are its numbers. It may be null.

    unsigned rank; // Zero for a pointer or a single value.
    uint64_t sizes[HIGHEST_RANK];
    uint64_t count; // Of the numbers that those sizes cover.
    bool is_whole;  // It is a container or another object that nothing follows.
    bool is_called; // An element is named as a(i, j).
    uint64_t reach; // With a reader or strides, how many numbers are known to be there.

    uint64_t address;             // Of the first number, unless there is a reader.
    struct number_reader *reader; // Null if the numbers lie one after another, or as `strides` says.
    const int64_t *strides;       // For each axis, the bytes from one element to the next. It may be null.
};

// The expression is one of the selected frame.
MUST_CHECK struct error *debugger_find_numbers(struct debugger *debugger, const char *expression, struct arena *arena,
                                               struct number_array *array);

struct number_values {
    uint8_t *bytes;  // Each number as it would lie in memory.
    bool *unwritten; // For each number, whether nothing has written it. Null where that is not known.

    // Only debugger_read_placed_numbers sets this, and only with a reader or strides. A number that is not in memory
    // as it stands has zero.
    uint64_t *addresses;
};

// Reads the first `count` numbers.
MUST_CHECK struct error *debugger_read_numbers(struct debugger *debugger, const struct number_array *array,
                                               uint64_t count, struct arena *arena, struct number_values *values);
// The same, and it says where each number is.
MUST_CHECK struct error *debugger_read_placed_numbers(struct debugger *debugger, const struct number_array *array,
                                                      uint64_t count, struct arena *arena,
                                                      struct number_values *values);
