// Takes a function's mangled name apart. All the text is spelt as the demangler spells it, and lies in the given arena.
#pragma once

#include "base/memory.h"

// What one parameter of a template stands for. Only a pack may have other than one text.
struct template_argument {
    const char **texts;
    size_t count;
    bool is_pack;
};

// A namespace, a class, a lambda or a function.
struct name_part {
    const char *identifier; // It is "operator" for any operator, and empty for a lambda or a class with no name.
    bool is_function;
    const struct template_argument *arguments; // One for each parameter of the primary template.
    size_t argument_count;
    const char *whole; // With its qualifiers and arguments. Null for a function, and for whatever lies within one.
};

typedef VEC(struct name_part) name_part_list;

// Appends the parts from the outermost on, as in Mesh, refine<7>, a lambda and its operator(). A name that is not
// mangled is one part. One that cannot be demangled has none.
void split_mangled_name(const char *mangled, struct arena *arena, name_part_list *parts);
