#include "debugger/why/subexpressions.h"

#include <ctype.h>

#include "base/text.h"
#include "eval/expression.h"

enum { MOST_SUBEXPRESSIONS = 64 };

static bool is_in_name(char character)
{
    return isalnum((unsigned char)character) || character == '_' || (unsigned char)character >= 0x80;
}

static const char *skip_name(const char *text)
{
    while (is_in_name(*text))
        text++;
    return text;
}

// Moves past a name's subscripts and members.
static const char *skip_selectors(const char *text)
{
    for (;;) {
        const char *next = skip_spaces(text);
        if (*next == '[') {
            next += 1 + length_outside_brackets(next + 1, "]");
            text = *next ? next + 1 : next;
        } else if (*next == '.') {
            text = skip_name(skip_spaces(next + 1));
        } else if (starts_with(next, "->") || starts_with(next, "::")) {
            text = skip_name(skip_spaces(next + 2));
        } else {
            return text;
        }
    }
}

// A star that follows no operand belongs to the name after it.
static const char *take_in_star(const char *text, const char *name)
{
    if (name == text || name[-1] != '*')
        return name;

    const char *before = name - 1;
    while (before > text && isspace((unsigned char)before[-1]))
        before--;
    bool follows_operand = before > text && (is_in_name(before[-1]) || strchr(")].", before[-1]));
    return follows_operand ? name : name - 1;
}

static void add_once(subexpression_list *parts, const char *part)
{
    VEC_EACH(each, *parts)
        if (string_equal(*each, part))
            return;
    VEC_PUSH(*parts, part);
}

void find_subexpressions(const char *text, struct arena *arena, subexpression_list *parts)
{
    for (const char *at = text; *at && parts->count < MOST_SUBEXPRESSIONS;) {
        if (!is_in_name(*at) && *at != '$') {
            at++;
            continue;
        }

        const char *end = skip_selectors(skip_name(at + 1));
        const char *start = take_in_star(text, at);
        if (!isdigit((unsigned char)*at) && *at != '$')
            add_once(parts, arena_string(arena, start, (size_t)(end - start)));
        at = end;
    }
}
