// Tells the types that warpstep shows better than gdb does from those that are left to gdb.
#pragma once

#include "symbols/types.h"

// __half and its kin, which are structs to a host compiler.
static inline bool type_is_small_float(const struct type *type)
{
    return type->kind == TYPE_FLOAT && type->size < sizeof(float);
}

// Whether the type has a presenter or is a small float, or holds such a one in a member, a base or an element. Of the
// standard library's classes, only array, pair and vector are looked into, since gdb has its own printers for the rest.
bool type_has_presented_part(const struct type *type);

// If the type is a std::vector whose elements have a presented part, gives their type.
const struct type *presented_vector_element(const struct type *type);

// The pointers to a std::vector's first element and past its last, in libstdc++ or libc++. False for any other type.
bool find_vector_bounds(const struct type *type, struct member *first, struct member *end);
