// CUTLASS's number classes, such as half_t and int4b_t, which compute as the numbers that their bits stand for.
#pragma once

#include "eval/presentation.h"

extern const struct presenter cutlass_number_presenter;
extern const struct presenter cutlass_complex_presenter;

enum number_coding {
    CODING_PLAIN,    // The bits are those of a type that expressions have.
    CODING_TF32,     // A float whose lowest bits do not count.
    CODING_NARROW,   // A float of four or six bits, with no infinities or NaNs.
    CODING_EXPONENT, // A power of two.
};

struct number_format {
    unsigned bits;
    enum number_coding coding;
    const struct type *type; // Of the number.
    unsigned fraction_bits;  // For CODING_NARROW.
};

// The format of one of CUTLASS's number classes, or of one of C++'s own types. Gives false for any other name.
bool number_format_named(const char *name, struct number_format *format);

// How many bits a value of the type takes where CUTLASS packs it.
unsigned packed_bits(const struct type *type);

// The number that lies `shift` bits up in an integer. It can be assigned to if the shift is constant and the coding is
// plain.
node_t unpack_number(const struct node_builder *builder, struct number_format format, node_t word, node_t shift);
