// Tells a class's library from its exact name, or else from the header that defines it.
#include "eval/presenters/cutlass_classes.h"

#include "eval/members.h"
#include "symbols/class_names.h"

static bool is_in_namespace(const char *name, const char *space)
{
    return starts_with(name, space) && starts_with(name + strlen(space), "::");
}

bool is_class_within(const struct type *type, const char *space, const char *names)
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
        return is_in_namespace(exact, space);

    AUTO_ARENA struct arena arena = {0};
    const char *file = type_declaring_file(type);
    return file && strstr(file, arena_format(&arena, "/%s/", space)) && !ends_with(file, ".cu");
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
