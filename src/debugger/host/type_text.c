// Reads the name at the start of a type's description, and the declarator at its end.
#include "debugger/host/type_text.h"

#include "eval/expression.h"

enum { LONGEST_DECLARATOR = 256 };

struct type_form type_form_of(const char *description)
{
    // A class is spelt out, and its members say nothing of the whole.
    const char *class_end = strrchr(description, '}');
    const char *declarator = class_end ? class_end : description;
    size_t length = strcspn(declarator, "[");

    // In "int *[4]" the array comes first, and in "int (*)[4]" the pointer does.
    const char *bracket = memchr(declarator, '(', length);
    bool has_inner_pointer = bracket && strcspn(bracket, "*") < strcspn(bracket, ")");
    bool has_inner_array = bracket && strcspn(bracket, "[") < strcspn(bracket, ")");
    bool is_array = declarator[length] && (!has_inner_pointer || has_inner_array);

    return (struct type_form){.is_known = *description != 0,
                              .is_pointer = !is_array && memchr(declarator, '*', length),
                              .is_array = is_array,
                              .is_reference = memchr(declarator, '&', length) != NULL};
}

static const char *skip_words(const char *at, const char *words)
{
    for (size_t length = strcspn(at, " *&[)\n"); word_index(words, at, length) >= 0; length = strcspn(at, " *&[)\n"))
        at = skip_spaces(at + length);
    return at;
}

// A name is followed by the class's bases or members, or by a declarator.
static size_t name_length(const char *name)
{
    int depth = 0;
    const char *at = name;
    for (; *at && *at != '\n'; at++) {
        if (!depth && (strchr("{*&[", *at) || starts_with(at, " : ") || starts_with(at, " (")))
            break;
        if (*at == '<' || *at == '(')
            depth++;
        else if (*at == '>' || *at == ')')
            depth--;
    }

    while (at > name && at[-1] == ' ')
        at--;
    return (size_t)(at - name);
}

struct described_type split_description(const char *description, struct arena *arena)
{
    const char *name = skip_words(description, "type|=|const|volatile|struct|class|union|enum");
    size_t length = starts_with(name, ": ") ? 0 : name_length(name);
    const char *class_end = strrchr(name + length, '}');
    return (struct described_type){arena_string(arena, name, length), class_end ? class_end + 1 : name + length};
}

// Gives what follows the name's first use as a member's, or null.
static const char *skip_member(const char *members, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = strstr(members + 1, name); at; at = strstr(at + 1, name)) {
        bool ends_there = at[length] && (strchr(";[)", at[length]) || starts_with(at + length, " : "));
        if (strchr(" *&", at[-1]) && ends_there)
            return at + length;
    }
    return NULL;
}

bool description_fits(const char *description, const struct type *type)
{
    // gdb may know the class only by its name.
    const char *rest = strchr(description, '{');
    if (type->kind != TYPE_STRUCT || !rest || strstr(rest, "<incomplete type>"))
        return true;

    size_t count;
    const struct member *members = type_members(type, &count);
    for (size_t i = 0; i < count && rest; i++) {
        const char *name = members[i].name;
        if (name && *name && !members[i].is_virtual && !starts_with(name, "_vptr"))
            rest = skip_member(rest, name);
    }
    return rest != NULL;
}

// Any number of "[N]", which must end the declarator or the brackets that they are in.
static const struct type *apply_dimensions(const struct type *type, const char *at, struct arena *arena)
{
    at = skip_spaces(at);
    if (!*at || *at == '\n' || *at == ')')
        return type;
    if (*at != '[')
        return NULL;

    char *end;
    uint64_t count = strtoull(at + 1, &end, 10);
    type = *end == ']' && count <= UINT32_MAX ? apply_dimensions(type, end + 1, arena) : NULL;
    return type ? type_array_of(arena, type, count) : NULL;
}

const struct type *apply_declarator(const struct type *type, const char *declarator, struct arena *arena)
{
    if (!type || strlen(declarator) > LONGEST_DECLARATOR)
        return NULL;

    const char *at = skip_words(skip_spaces(declarator), "const|volatile|restrict|__restrict__");
    if (*at == '*')
        return apply_declarator(type_pointer_to(arena, type), at + 1, arena);
    if (*at == '&')
        return apply_declarator(type_reference_to(arena, type), at + strspn(at, "&"), arena);
    if (!starts_with(at, "(*") && !starts_with(at, "(&"))
        return apply_dimensions(type, at, arena);

    // What follows the brackets applies before what is in them.
    const char *close = at + 1 + length_outside_brackets(at + 1, ")");
    return *close ? apply_declarator(apply_dimensions(type, close + 1, arena), at + 1, arena) : NULL;
}
