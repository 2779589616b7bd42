// Finds the type that a name means, among those that a module's debug information describes.
//
// A name may have any spacing and any spelling of its numbers. It may leave out leading qualifiers, inline namespaces
// and the default arguments that the source shows. One that begins with "::" leaves out no leading qualifier.
#pragma once

#include "symbols/scope.h"
#include "symbols/types.h"

struct type_match {
    const struct type *type; // Null unless exactly one type fits best.

    // If several do, these describe two of them. They live as long as the symbols.
    const char *rivals[2];
};

// Prefers the types of the scope's routine and of the scopes around that. Only the scope's symbols need be set.
struct type_match scope_find_type(struct scope scope, const char *name);

// How near the routine is to what has these qualifiers, such as "ns" and "Tile<int>". It is zero unless they are around
// the routine, one for none at all, and grows from there inwards.
size_t scope_nearness(struct scope scope, const char **qualifiers, size_t count);
