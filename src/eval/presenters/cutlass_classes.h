// Recognises the classes of CUTLASS and CuTe, which are asked about many at a time.
#pragma once

#include "eval/tree.h"
#include "symbols/template_names.h"

// Whether the type is one of the classes or templates in a list such as "tuple|Layout", anywhere within the namespace.
// Where nvcc has left the namespace out, the class's header must be in a folder of that name.
bool is_class_within(const struct type *type, const char *space, const char *names);

// Splits a class's name, and takes the qualifiers off its base.
struct template_name split_unqualified(const char *name, struct arena *arena);

// The same, for the exact name of a struct's class if that is known, and otherwise for the name that it has.
struct template_name split_class_name(const struct type *type, struct arena *arena);

// The object's member, or its base's. Null if it has none, or if the object is null.
node_t member_named(const struct node_builder *builder, node_t object, const char *name);

static inline bool is_listed(const char *list, const char *word)
{
    return word_index(list, word, strlen(word)) >= 0;
}
