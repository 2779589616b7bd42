// Parameters that are passed by value, but by way of an address.
//
// That is how C++ passes a class that has a copy constructor or a destructor of its own, as __half2 and Kokkos::View
// do. nvcc then describes the parameter as a pointer, and only the function's mangled name shows that it is none.
#pragma once

#include "symbols/scope.h"
#include "symbols/types.h"

// Gives a reference in place of such a pointer, and any other type as it is. `later` parameters follow this one.
const struct type *declared_parameter_type(struct scope scope, const struct type *described, size_t later);

// Such a class is also returned by way of an address. nvcc describes that as a first parameter, which the source does
// not have. `count` is how many parameters it describes, apart from `this`.
bool has_undeclared_parameter(struct scope scope, size_t count);
