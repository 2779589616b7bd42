// Takes names apart as text, and compares them piece by piece.
#include "symbols/type_names.h"

#include "symbols/names.h"
#include "symbols/template_names.h"

enum { DEEPEST_ARGUMENT = 64 };

// The character after this one or, if it opens a bracket, after the closing one.
static const char *past_bracket(const char *at)
{
    int depth = 0;
    do {
        if (strchr("<({[", *at))
            depth++;
        else if (strchr(">)}]", *at))
            depth--;
        at++;
    } while (*at && depth > 0);
    return at;
}

// The end of the text if there is none outside brackets.
static const char *find_qualifier_mark(const char *at)
{
    while (*at && !starts_with(at, "::"))
        at = past_bracket(at);
    return at;
}

static const char *copy_trimmed(const char *start, const char *end, struct arena *arena)
{
    start = skip_spaces(start);
    while (end > start && end[-1] == ' ')
        end--;
    return arena_string(arena, start, end > start ? (size_t)(end - start) : 0);
}

static bool starts_declarator(const char *at)
{
    if (strchr("*&[(", *at))
        return true;

    const char *word = at + 1;
    return strchr(" >}", at[0]) && word_index("const|volatile", word, strcspn(word, " *&[(")) >= 0;
}

struct split_type split_declarator(const char *type, struct arena *arena)
{
    const char *base = type;
    while (starts_with(base, "const ") || starts_with(base, "volatile "))
        base = strchr(base, ' ') + 1;

    // The name of a function that a class is local to has parentheses and qualifiers of its own.
    const char *end = base;
    for (const char *mark = find_qualifier_mark(end); *mark; mark = find_qualifier_mark(end))
        end = mark + strlen("::");

    while (*end && !starts_declarator(end)) {
        end = past_bracket(end);
        if (strchr(">}", end[-1]) && starts_declarator(end - 1))
            break;
    }

    const char *declarator = arena_format(arena, "%.*s%s", (int)(base - type), type, end);
    return (struct split_type){copy_trimmed(base, end, arena), plain_type_name(declarator, arena)};
}

// The plain form drops an inline namespace together with its "::".
static bool is_unwritten_namespace(const char *part, struct arena *arena)
{
    if (string_equal(part, "(anonymous namespace)"))
        return true;
    return !strchr(part, '<') && !*plain_type_name(arena_format(arena, "%s::", part), arena);
}

struct qualified_name split_qualifiers(const char *name, struct arena *arena)
{
    bool is_absolute = starts_with(name, "::");
    if (is_absolute)
        name += strlen("::");

    VEC(const char *) parts = {0};
    for (;;) {
        const char *mark = find_qualifier_mark(name);
        const char *part = copy_trimmed(name, mark, arena);
        if (!*mark || !is_unwritten_namespace(part, arena))
            VEC_PUSH(parts, part);
        if (!*mark)
            break;
        name = mark + strlen("::");
    }

    struct qualified_name split = {VEC_TO_ARENA(arena, parts), parts.count, is_absolute};
    VEC_FREE(parts);
    return split;
}

static bool parts_agree(struct name_comparison *comparison, const char *typed_part, const char *actual_part)
{
    struct template_name typed = split_template_name(typed_part, comparison->arena);
    struct template_name actual = split_template_name(actual_part, comparison->arena);
    if (!string_equal(typed.base, actual.base) || typed.count != actual.count)
        return false;
    if (ends_with(typed_part, ">") != ends_with(actual_part, ">"))
        return false;

    for (size_t i = 0; i < typed.count; i++)
        if (!arguments_agree(comparison, typed.arguments[i], actual.arguments[i]))
            return false;
    return true;
}

// A program's own inline namespaces cannot be told from others, so any plain qualifier may be passed over.
bool qualified_names_agree(struct name_comparison *comparison, struct qualified_name typed,
                           struct qualified_name actual, size_t *left_out)
{
    size_t typed_left = typed.count;
    for (*left_out = actual.count; typed_left > 0 && *left_out > 0; --*left_out) {
        const char *part = actual.parts[*left_out - 1];
        if (parts_agree(comparison, typed.parts[typed_left - 1], part))
            typed_left--;
        else if (typed_left == typed.count || strpbrk(part, "<("))
            return false;
        else
            comparison->has_omission = true;
    }
    return typed_left == 0 || comparison->is_loose;
}

bool arguments_agree(struct name_comparison *comparison, const char *typed_text, const char *actual_text)
{
    int64_t typed_number, actual_number;
    if (string_equal(typed_text, actual_text))
        return true;
    if (template_argument_number(typed_text, &typed_number))
        return template_argument_number(actual_text, &actual_number) && typed_number == actual_number;

    struct arena *arena = comparison->arena;
    struct split_type typed = split_declarator(typed_text, arena);
    struct split_type actual = split_declarator(actual_text, arena);
    if (!string_equal(typed.declarator, actual.declarator) || comparison->depth == DEEPEST_ARGUMENT)
        return false;

    size_t left_out;
    comparison->depth++;
    bool agree = qualified_names_agree(comparison, split_qualifiers(typed.base, arena),
                                       split_qualifiers(actual.base, arena), &left_out);
    comparison->depth--;
    comparison->has_omission |= agree && left_out > 0;
    return agree;
}

static bool may_agree(const char *typed_text, const char *loose_text, struct arena *arena, unsigned depth)
{
    int64_t typed_number, loose_number;
    if (template_argument_number(loose_text, &loose_number))
        return template_argument_number(typed_text, &typed_number) && typed_number == loose_number;
    if (word_index("int|float|double|bool", loose_text, strlen(loose_text)) >= 0)
        return string_equal(typed_text, loose_text);
    if (!ends_with(loose_text, ">") || depth == DEEPEST_ARGUMENT)
        return true;

    // Under another name it may be an alias, whose arguments say nothing.
    struct template_name typed = split_template_name(typed_text, arena);
    struct template_name loose = split_template_name(loose_text, arena);
    if (!is_qualified_as(typed.base, loose.base))
        return true;

    for (size_t i = 0; i < MIN(typed.count, loose.count); i++)
        if (!may_agree(typed.arguments[i], loose.arguments[i], arena, depth + 1))
            return false;
    return depth > 0 || typed.count <= loose.count;
}

bool loose_name_may_agree(const char *typed, const char *loose, struct arena *arena)
{
    return ends_with(typed, ">") == ends_with(loose, ">") && may_agree(typed, loose, arena, 0);
}
