// The names that belong to no routine: global variables, enumerators and types.
//
// A name may leave out leading qualifiers. A variable or an enumerator whose name is ambiguous is still found, but it
// is absent, and its reason says what to type instead.
#pragma once

#include "symbols/variables.h"

// Appends every global variable of the scope's module.
void scope_globals(struct scope scope, variable_list *variables);

// Prefers a variable in the routine's own namespaces.
bool scope_find_global(struct scope scope, const char *name, struct variable *variable);

// Gives an enumerator as a variable whose location is a constant.
bool symbols_find_enumerator(struct symbols *symbols, const char *name, struct variable *variable);

const struct type *symbols_find_type(struct symbols *symbols, const char *name); // Null if there is none.
