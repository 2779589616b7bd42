// Triton's types, and those of Python's constants, under the names that a kernel's author knows.
#pragma once

#include "symbols/types.h"

// From a spelling in a kernel's signature, such as "bf16" or "*i32". Null if no type here can hold it.
const struct type *triton_type(struct arena *arena, const char *spelling);

// From a name in triton.language, such as "bfloat16", or null.
const struct type *triton_type_named(const char *name);

// Nested arrays, with a name such as "float32[64, 32]". With a rank of zero, it is the element's own type.
const struct type *triton_tile_type(struct arena *arena, const struct type *element, const uint64_t *shape,
                                    unsigned rank);

// The type beneath all of a tile's dimensions.
const struct type *triton_element_type(const struct type *type);

enum python_number { PYTHON_BOOL, PYTHON_INT, PYTHON_FLOAT };
const struct type *python_number_type(enum python_number number);

// Any other constant, such as None or 'relu', is known only by its text. It is the one enumerator of a type that is
// made for it, and its number is its truth.
const struct type *python_text_type(struct arena *arena, const char *text);

// The text of a string, with its quotes and with escapes for what is not printable.
const char *python_quote(struct arena *arena, const char *string);
