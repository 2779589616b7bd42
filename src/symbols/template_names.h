// Takes apart the name of a class template's instance, such as "cute::tuple<int, cute::C<4> >".
//
// The demangler, g++ and clang spell one instance differently, so names are first put in a *plain* form. It has no
// inline namespaces, such as the __4 of cuda::std::__4::array, no suffixes on numbers, and spaces only between words.
#pragma once

#include "symbols/types.h"

struct template_name {
    const char *base; // As in "cute::tuple". It is the whole name if that does not end in template arguments.
    const char **arguments;
    size_t count;
};

const char *plain_type_name(const char *name, struct arena *arena);

// The base is in the plain form. The arguments keep their spelling, so that they can be looked up as types.
struct template_name split_template_name(const char *name, struct arena *arena);

// The name of a struct's class, whatever typedef stands for it. Null for any other type, and for a class with no name.
const char *type_class_name(const struct type *type);

// Whether the type is the class `base`, or an instance of the template `base`, which is in the plain form.
bool type_is_instance_of(const struct type *type, const char *base);

// Whether it is the class of a lambda. Its members are the captures, among which a captured `this` has that name.
bool type_is_closure(const struct type *type);

// The name of a lambda's own object, if `this` is one that it has captured.
#define CLOSURE_NAME "__closure"

// Reads an argument such as "4", "-1l", "(char)65" or "true". Gives false if it is not a number.
bool template_argument_number(const char *argument, int64_t *number);
