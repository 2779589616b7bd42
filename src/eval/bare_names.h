// The names of code that was built without -G: a kernel's parameters, and shared, constant and global variables.
// symbols/bare/ finds them. A type that only the source spells out is compiled here.
#pragma once

#include "eval/tree.h"
#include "symbols/bare/statics.h"

// Leaves the result null if the name is none of those. It fails for one that is known to have no value.
MUST_CHECK struct error *build_bare_name(const struct node_builder *builder, const char *name, node_t *result);

// The ERROR_UNKNOWN_NAME for a name that nothing has, which says what there is instead.
MUST_CHECK struct error *explain_missing_bare_name(const struct node_builder *builder, const char *name);

// Appends the static variables that the scope can name: those of its functions, or else those of the whole module.
void collect_bare_statics(struct scope scope, bool of_functions, variable_list *variables);

// The scope is any in the function whose list the variable is from.
struct variable variable_of_static(struct scope scope, struct bare_static *variable);
