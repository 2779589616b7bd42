// Reads an array from one of NumPy's .npy files, of versions 1 to 3.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum { MOST_NPY_AXES = 16, MOST_NPY_NUMBERS = 1 << 26, LONGEST_NPY_HEADER = 1 << 16 };

// These are NumPy's own letters.
enum npy_kind { NPY_BOOL = 'b', NPY_SIGNED = 'i', NPY_UNSIGNED = 'u', NPY_FLOAT = 'f' };

struct npy_array {
    enum npy_kind kind;
    unsigned number_size;
    unsigned width; // How many numbers an element has. A complex one has two.
    unsigned rank;
    uint64_t sizes[MOST_NPY_AXES];
    uint64_t count;       // Of the numbers.
    const uint8_t *bytes; // Little-endian and in row-major order, however the file had them. They are the arena's.
};

// An error completes "Cannot read FILE: ".
MUST_CHECK struct error *npy_parse(struct bytes file, struct arena *arena, struct npy_array *array);

MUST_CHECK struct error *npy_read(const char *path, struct arena *arena, struct npy_array *array);
