// Compares the name of a type that a user typed with one that the compiler wrote. All results lie in the given arena.
#pragma once

#include "base/memory.h"

// "const float *" and "float const*" both have the base "float" and the declarator "const*".
struct split_type {
    const char *base;
    const char *declarator; // In the plain form of template_names.h. It may be empty.
};

struct split_type split_declarator(const char *type, struct arena *arena);

// The parts of "ns::Tile<int>::Row". Anonymous namespaces and libraries' inline ones are left out.
struct qualified_name {
    const char **parts;
    size_t count;     // At least one.
    bool is_absolute; // It begins with "::".
};

struct qualified_name split_qualifiers(const char *name, struct arena *arena);

struct name_comparison {
    struct arena *arena;
    bool is_loose; // The compiler's name may lack qualifiers too.

    // Set if the typed name left out a qualifier of an argument, or a namespace between two of its own parts.
    bool has_omission;
    unsigned depth;
};

// For two types, or two values of a template's parameter. Arguments are followed 64 deep.
bool arguments_agree(struct name_comparison *comparison, const char *typed, const char *actual);

// Whether the typed name is the end of the actual one. If so, gives how many leading parts it leaves out.
bool qualified_names_agree(struct name_comparison *comparison, struct qualified_name typed,
                           struct qualified_name actual, size_t *left_out);

// A quick test against a name whose arguments may be spelt with typedefs, as in "Layout<type, C<4>>". It gives false
// only where the two names plainly differ.
bool loose_name_may_agree(const char *typed, const char *loose, struct arena *arena);
