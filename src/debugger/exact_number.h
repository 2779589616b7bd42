// A value as the number that it is, for a client that computes with it. Its text would round a float.
#pragma once

#include "debugger/value.h"

struct exact_number {
    const struct type *type; // A bool, an integer, an enumeration or a float.
    union {
        uint64_t bits; // An integer is extended by its own sign.
        double real;
    };
};

// Gives false if the value is not one number, or cannot be read.
bool value_exact_number(const struct value *value, struct arena *arena, struct exact_number *number);
