// The names that belong to no routine: global variables and enumerators. type_search.h finds types.
//
// A name may leave out leading qualifiers. A variable or an enumerator whose name is ambiguous is still found, but it
// is absent, and its reason says what to type instead.
#pragma once

#include "symbols/variables.h"

// Appends every global variable of the scope's module.
void scope_globals(struct scope scope, variable_list *variables);

// Prefers a variable in the routine's own namespaces.
bool scope_find_global(struct scope scope, const char *name, struct variable *variable);

// The same for an enumerator, which is given as a variable whose location is a constant.
bool scope_find_enumerator(struct scope scope, const char *name, struct variable *variable);
