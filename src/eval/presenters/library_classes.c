// Looks at a class's name, its file and its members.
#include "eval/presenters/library_classes.h"

#include "eval/bases.h"
#include "eval/members.h"
#include "symbols/class_names.h"

static const struct {
    const char *space;
    const char *path_part; // The path of each of its headers has this.
} libraries[] = {
    [LIBRARY_CUDA_STD] = {"cuda::std", "cuda/std/"},
    [LIBRARY_THRUST] = {"thrust", "/thrust/"},
    [LIBRARY_CUTE] = {"cute", "/cute/"},
    [LIBRARY_CUTLASS] = {"cutlass", "/cutlass/"},
    [LIBRARY_KOKKOS] = {"Kokkos", "/Kokkos_"},
    [LIBRARY_ATEN] = {"at", "/ATen/"},
    [LIBRARY_TORCH] = {"torch", "/torch/headeronly/"},
};

static bool is_in_namespace(const char *name, const char *space)
{
    return starts_with(name, space) && starts_with(name + strlen(space), "::");
}

bool is_class_within(const struct type *type, enum known_library library, const char *names)
{
    const char *name = type_class_name(type);
    if (!name)
        return false;

    // A class that is nested in an instance of a template is none of these.
    const char *end = name + strcspn(name, "<");
    const char *word = end;
    while (word > name && word[-1] != ':')
        word--;
    if (word_index(names, word, (size_t)(end - word)) < 0 || (*end && !ends_with(name, ">")))
        return false;

    const char *exact = word > name ? name : type_exact_name(type);
    if (exact)
        return is_in_namespace(exact, libraries[library].space);

    const char *file = type_declaring_file(type);
    return file && strstr(file, libraries[library].path_part) && !ends_with(file, ".cu");
}

struct template_name split_unqualified(const char *name, struct arena *arena)
{
    struct template_name parts = split_template_name(name, arena);
    const char *colon = strrchr(parts.base, ':');
    if (colon)
        parts.base = colon + 1;
    return parts;
}

struct template_name split_class_name(const struct type *type, struct arena *arena)
{
    const char *name = type_exact_name(type);
    if (!name)
        name = type_class_name(type);
    return split_unqualified(name ? name : "", arena);
}

node_t member_named(const struct node_builder *builder, node_t object, const char *name)
{
    return object ? find_member(builder, object, name, &(struct suggestion){""}) : NULL;
}

struct template_name exact_template_name(const struct type *type, struct arena *arena)
{
    const char *name = type_exact_name(type);
    return name ? split_template_name(name, arena) : (struct template_name){0};
}

node_t first_base(const struct node_builder *builder, node_t object)
{
    size_t count;
    const struct member *members = type_members(object->type, &count);
    return count && members[0].is_base ? member_node(builder, object, &members[0]) : NULL;
}

static void collect_within(const struct node_builder *builder, node_t object, enum type_kind kind,
                           struct leaves *leaves, unsigned depth)
{
    const struct type *type = object->type;
    if (depth == DEEPEST_BASE || leaves->count > MOST_LEAVES)
        return;

    // nvcc gives an empty class one char, which is no number of the library's.
    if (type->kind == kind && !type->is_character && leaves->count++ < MOST_LEAVES)
        leaves->items[leaves->count - 1] = object;

    for (uint64_t i = 0; type->kind == TYPE_ARRAY && i < MIN(type->count, MOST_LEAVES + 1); i++)
        collect_within(builder, element_node(builder, object, i), kind, leaves, depth + 1);

    size_t count = 0;
    const struct member *members = type->kind == TYPE_STRUCT ? type_members(type, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        collect_within(builder, member_node(builder, object, &members[i]), kind, leaves, depth + 1);
}

void collect_leaves(const struct node_builder *builder, node_t object, enum type_kind kind, struct leaves *leaves)
{
    collect_within(builder, object, kind, leaves, 0);
}
