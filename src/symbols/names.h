// C++ names: demangling them, and matching them with what a user types.
#pragma once

#include "base/text.h"

// The caller frees the result. A name that is not mangled stays as it is.
char *demangle(const char *name);

// The same, without the parameters and the result's type.
char *demangle_briefly(const char *name);

// These two are for code that calls libiberty itself. The second removes what nobody would want to read or type.
bool may_be_demangled(const char *name);
void tidy_demangled(char *readable);

// Writes "f<...>::g<...>" for a name with template arguments.
void text_add_without_template_arguments(struct text *text, const char *name);

// The same, but only if the name is too long to read. The caller frees the result.
char *shorten_name(const char *name);
// Demangles briefly, and then shortens. The caller frees the result.
char *demangle_shortly(const char *name);

// Whether what a user typed, such as "f", "ns::f", "f<8>" or "f(int)", names the function.
bool name_matches(const char *typed, const char *mangled);
// Whether it is a plain name in which `*` stands for any text, as in triton_poi_*. name_matches understands those.
bool is_name_pattern(const char *typed);

// Whether `name` is `full` with some leading qualifiers left out. A name that starts with :: must have them all.
bool is_qualified_as(const char *full, const char *name);
