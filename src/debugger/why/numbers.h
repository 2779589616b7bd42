// Reads a value's bits as a number, by the type that the user gave it or else by the way that it was used.
#pragma once

#include "debugger/why/state.h"

// The PTX type that reads a value of the source's type, or PTX_NO_TYPE.
enum ptx_type ptx_type_of(const struct type *type);
// The other way round. Bits of no known type are taken to be unsigned. Gives null if C++ has no such type.
const struct type *source_type_of(enum ptx_type type, unsigned size);

// What an operation says of a value's type counts for more than what a later move does. `used_as` is the later one.
enum ptx_type refine_type(enum ptx_type used_as, enum ptx_type stated, unsigned size);

double number_of(enum ptx_type type, uint64_t bits, unsigned size);
// It is zero if the bits are not known.
double number_of_value(const struct why_value *value);

// Gives null if the bits are not known.
const char *format_value(struct explanation *why, const struct why_value *value);
// Writes a number as a value of the PTX type is written.
const char *format_number(struct explanation *why, enum ptx_type type, double number);
