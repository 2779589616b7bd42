// The constants that a name can mean inside a class, as far as the debug information has them.
#pragma once

#include "symbols/variables.h"

// Finds a static constant or an enumerator of the class or of a base, or else an enumerator of a scope around the
// class.
bool type_find_constant(const struct type *type, const char *name, struct variable *variable);
