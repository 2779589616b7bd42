// Recognises a library's classes, and finds the numbers in them without relying on the names of their members, which
// change from one version to the next.
#pragma once

#include "eval/tree.h"
#include "symbols/template_names.h"

// Whether a struct is an instance of a template, such as "cuda::std::tuple". Where the debug information has lost the
// class's namespace, it must be declared in a file whose path contains `folder`.
bool is_library_class(const struct type *type, const char *qualified_name, const char *folder);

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
