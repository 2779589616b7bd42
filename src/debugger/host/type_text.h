// A host type, as far as it can be read from gdb's description of it.
#pragma once

#include "symbols/types.h"

// This command describes a type without typedefs, and without the methods that would make it long.
#define DESCRIBE_TYPE_COMMAND "ptype/rmt "

// A reference has the form of what it refers to.
struct type_form {
    bool is_known; // The description is not empty.
    bool is_pointer;
    bool is_array;
    bool is_reference;
};

struct type_form type_form_of(const char *description);

// An answer of `ptype` or `whatis`, such as "type = const struct Pair<int> {...} *[2]".
struct described_type {
    const char *name;       // For the example, "Pair<int>". It is empty for a class or an enumeration that has none.
    const char *declarator; // For the example, "*[2]".
};

struct described_type split_description(const char *description, struct arena *arena);

// Whether a description lists the class's members in their order. Two functions may each have a class of one name.
bool description_fits(const char *description, const struct type *type);

// The type that a declarator makes of another. Null for a function, or for anything else that is not understood.
const struct type *apply_declarator(const struct type *type, const char *declarator, struct arena *arena);
