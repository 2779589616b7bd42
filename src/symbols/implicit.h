// Recognises the constructors, destructors and assignments that the compiler writes for a class or a lambda. They have
// the line on which the class or the lambda begins, though no statement there is running.
#pragma once

#include "symbols/scope.h"

// Whether the function copies or destroys a lambda's captures. The name may be mangled, or as gdb gives it.
bool is_closure_member(const char *name);

bool routine_is_implicit(struct scope scope);
