// Recognises a library's classes, and finds the numbers in them without relying on the names of their members, which
// change from one version to the next.
#pragma once

#include "eval/tree.h"
#include "symbols/template_names.h"

enum known_library {
    LIBRARY_CUDA_STD,
    LIBRARY_THRUST,
    LIBRARY_CUTE,
    LIBRARY_CUTLASS,
    LIBRARY_KOKKOS,
    LIBRARY_ATEN,
    LIBRARY_TORCH,
};

// Whether the type is one of the classes or templates in a list such as "tuple|Layout", anywhere within the library's
// namespace. Where nvcc has left the namespace out, the class must be defined in one of the library's headers.
bool is_class_within(const struct type *type, enum known_library library, const char *names);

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

// The class's exact name taken apart. Its base is null if the name is not known.
struct template_name exact_template_name(const struct type *type, struct arena *arena);

// The first of a struct's direct base classes, or null.
node_t first_base(const struct node_builder *builder, node_t object);

enum { MOST_LEAVES = 40 };

struct leaves {
    node_t items[MOST_LEAVES];
    size_t count; // It may be more than MOST_LEAVES, and then the rest are not kept.
};

// Appends the object's integers or pointers, however deep they lie, in the order of their declarations.
void collect_leaves(const struct node_builder *builder, node_t object, enum type_kind kind, struct leaves *leaves);
