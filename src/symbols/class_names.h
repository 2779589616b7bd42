// The exact names of classes.
//
// Up to CUDA 12, nvcc names a class in DWARF by its mangled name. Later versions leave out the namespaces, and spell
// each template argument with whatever typedef first stood for it, so that many classes are all "Layout<type,type>".
// The exact name is still in the mangled names of the functions that take the class, and of the classes derived from
// it.
#pragma once

#include "symbols/types.h"

// The name of a struct's class with all its qualifiers and no typedefs. It lives as long as the type's symbols.
// Null if nothing tells it, and for a struct that is not from DWARF.
const char *type_exact_name(const struct type *type);

// The path of the file that defines a struct's class, or null.
const char *type_declaring_file(const struct type *type);
// The line on which it does, or zero.
unsigned type_declaring_line(const struct type *type);
