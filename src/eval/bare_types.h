// Gives a static variable of bare code the type that its declaration spells out.
#pragma once

#include "symbols/bare/statics.h"

// The variable has been described, and the result lives as long as its symbols. Where the declaration does not say, or
// does not fit the PTX, the type holds only bytes. It has another size than the storage only if the optimiser has
// shrunk the variable.
const struct type *compile_static_type(struct scope scope, const struct bare_static *variable);
