// Reads the names of template instances as text. Nothing here knows what the names stand for.
#include "symbols/template_names.h"

#include <ctype.h>

static bool is_word_part(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (is_word_part(text[length]))
        length++;
    return length;
}

// Libraries put their version, and Thrust and CUB the build's targets too, in a namespace that users never write.
static bool is_inline_namespace(const char *word, size_t length)
{
    if (!starts_with(word + length, "::"))
        return false;
    if (starts_with(word, "__") && isdigit((unsigned char)word[2]))
        return true;

    bool is_versioned = starts_with(word, "THRUST_") || starts_with(word, "CUB_") || starts_with(word, "_V_");
    if (is_versioned && starts_with(word + length - strlen("_NS"), "_NS"))
        return true;
    return is_versioned ? starts_with(word, "_V_") : word_index("__cxx11|__ndk1|_V2", word, length) >= 0;
}

const char *plain_type_name(const char *name, struct arena *arena)
{
    char *plain = arena_allocate(arena, strlen(name) + 1);
    size_t used = 0;

    while (*name) {
        size_t length = word_length(name);
        if (!length) {
            if (!isspace((unsigned char)*name))
                plain[used++] = *name;
            name++;
            continue;
        }
        if (is_inline_namespace(name, length)) {
            name += length + strlen("::");
            continue;
        }

        if (used && is_word_part(plain[used - 1]))
            plain[used++] = ' ';
        size_t kept = length;
        while (isdigit((unsigned char)*name) && strchr("uUlL", name[kept - 1]))
            kept--;
        memcpy(plain + used, name, kept);
        used += kept;
        name += length;
    }
    return plain;
}

// The "<" that the name's last ">" closes, or null if the name does not end in template arguments.
static const char *find_last_arguments(const char *name)
{
    if (!ends_with(name, ">"))
        return NULL;

    int depth = 0;
    for (size_t i = strlen(name); i-- > 0;) {
        if (strchr(">)}]", name[i]))
            depth++;
        else if (strchr("<({[", name[i]) && --depth == 0)
            return name + i;
    }
    return NULL;
}

// An argument ends at a comma, or at the bracket that closes the list.
static size_t argument_length(const char *text)
{
    int depth = 0;
    size_t length = 0;
    for (; text[length]; length++) {
        if (depth == 0 && strchr(",>", text[length]))
            break;
        if (strchr("<({[", text[length]))
            depth++;
        else if (strchr(">)}]", text[length]))
            depth--;
    }
    return length;
}

static const char *plain_base(const char *name, const char *opening, struct arena *arena)
{
    return plain_type_name(opening ? arena_string(arena, name, (size_t)(opening - name)) : name, arena);
}

struct template_name split_template_name(const char *name, struct arena *arena)
{
    const char *opening = find_last_arguments(name);
    struct template_name parts = {.base = plain_base(name, opening, arena)};
    if (!opening)
        return parts;

    VEC(const char *) arguments = {0};
    for (const char *at = opening; *at == '<' || *at == ',';) {
        const char *start = skip_spaces(at + 1);
        size_t length = argument_length(start);
        at = start + length;

        while (length && start[length - 1] == ' ')
            length--;
        if (length)
            VEC_PUSH(arguments, arena_string(arena, start, length));
    }

    parts.arguments = VEC_TO_ARENA(arena, arguments);
    parts.count = arguments.count;
    VEC_FREE(arguments);
    return parts;
}

const char *type_class_name(const struct type *type)
{
    if (type->kind != TYPE_STRUCT)
        return NULL;
    return type->aggregate->class_name ? type->aggregate->class_name : type->name;
}

bool type_is_instance_of(const struct type *type, const char *base)
{
    const char *name = type_class_name(type);

    // Most names differ at once, and need no more work.
    if (!name || name[0] != base[0])
        return false;

    AUTO_ARENA struct arena arena = {0};
    return string_equal(plain_base(name, find_last_arguments(name), &arena), base);
}

bool template_argument_number(const char *argument, int64_t *number)
{
    if (string_equal(argument, "true") || string_equal(argument, "false")) {
        *number = argument[0] == 't';
        return true;
    }

    const char *cast_end = argument[0] == '(' ? strrchr(argument, ')') : NULL;
    const char *digits = cast_end ? cast_end + 1 : argument;
    if (!isdigit((unsigned char)digits[digits[0] == '-']))
        return false;

    char *end;
    *number = (int64_t)strtoull(digits, &end, 10);
    return !end[strspn(end, "uUlL")];
}
