// Finds and reads the two arrays of a comparison. It is for the files of this folder.
#pragma once

#include "debugger/compare/comparison.h"
#include "debugger/compare/naming.h"
#include "debugger/frame.h"

struct array_shape {
    unsigned rank; // Zero if the array does not say how long it is.
    uint64_t sizes[MOST_COMPARED_AXES];
    uint64_t width; // If it is more than one, the last axis has the parts of an element.
    uint64_t count;
};

struct located_array {
    const char *name;
    bool is_file;
    struct frame frame;  // In which the name has a meaning.
    size_t frame_number; // In the stack, or SELECTED_FRAME.

    const struct type *number;
    struct array_shape shape;
    bool is_whole;       // Nothing that follows it belongs to it.
    uint64_t count_left; // For a pointer into device memory, how many numbers its allocation has from there on.

    // These are set once it has been read.
    struct number_values values;
    uint64_t address; // Of the first number, unless `values` has the address of each.
    struct number_naming naming;
};

// Tries the selected frame, and then the user's other frames in its stack.
MUST_CHECK struct error *locate_array(struct debugger *debugger, const char *expression, struct arena *arena,
                                      struct located_array *array);
// This reads it too.
MUST_CHECK struct error *locate_file(const char *path, struct arena *arena, struct located_array *array);

// Sets `count_left`, which stays zero for anything but device memory. Counting stops beyond MOST_COMPARED_NUMBERS.
void measure_allocation(struct located_array *array);

MUST_CHECK struct error *read_located_array(struct located_array *array, uint64_t count, struct arena *arena);

// Gives zero for a number that is not in memory.
uint64_t located_number_address(const struct located_array *array, uint64_t position);
