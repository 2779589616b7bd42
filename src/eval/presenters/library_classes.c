// Looks at a class's name, its file and its members.
#include "eval/presenters/library_classes.h"

#include "eval/bases.h"
#include "eval/members.h"
#include "symbols/class_names.h"

static bool has_base_name(const char *name, const char *wanted)
{
    AUTO_ARENA struct arena arena = {0};
    return string_equal(split_template_name(name, &arena).base, wanted);
}

bool is_library_class(const struct type *type, const char *qualified_name, const char *folder)
{
    const char *own_name = strrchr(qualified_name, ':') + 1;
    const char *name = type_class_name(type);
    if (!name || !strstr(name, own_name))
        return false;

    const char *exact_name = type_exact_name(type);
    if (exact_name)
        return has_base_name(exact_name, qualified_name);

    const char *file = type_declaring_file(type);
    return file && strstr(file, folder) && has_base_name(name, own_name);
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
