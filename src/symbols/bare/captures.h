// The captures of a lambda, or the members of a functor, that the host has passed to a bare kernel. Inlined code has no
// `this`, but the object lies somewhere in the kernel's parameters, and only the host's debug information says where.
#pragma once

#include "symbols/variables.h"

// Appends nothing unless the scope's routine is the call operator of exactly one such object, or a lambda within that.
void collect_bare_captures(struct scope scope, variable_list *variables);
