// Tells an assignment's '=' from those of ==, !=, <= and >=.
#include "debugger/assignment.h"

#include "debugger/triton.h"
#include "eval/expression.h"

// Whether the '=' ends "<<=" or ">>=", with something before the operator.
static bool follows_shift(const char *text, const char *equals)
{
    return equals - text > 2 && strchr("<>", equals[-1]) && equals[-2] == equals[-1];
}

static bool is_assigning(const char *text, const char *equals)
{
    if (equals == text || equals[1] == '=')
        return false;
    return follows_shift(text, equals) || !strchr("!<>", equals[-1]);
}

// The first '=' that assigns and is in no brackets or quotes, or null.
static const char *find_equals(const char *text)
{
    const char *at = text + length_outside_brackets(text, "=");
    while (*at) {
        if (is_assigning(text, at))
            return at;
        at += at[1] == '=' ? 2 : 1;
        at += length_outside_brackets(at, "=");
    }
    return NULL;
}

// How many characters of a compound operator come before its '='.
static int operator_length(const char *text, const char *equals)
{
    if (follows_shift(text, equals))
        return 2;
    return strchr("+-*/%&|^", equals[-1]) ? 1 : 0;
}

bool assignment_parse(const struct frame *frame, const char *text, struct arena *arena, struct assignment *assignment)
{
    // In Triton, // divides and begins no comment.
    if (!frame_is_tritons(frame))
        text = bare_expression(text, arena);

    const char *equals = find_equals(text);
    if (!equals)
        return false;

    int length = operator_length(text, equals);
    const char *sign = equals - length;
    assignment->target = arena_string(arena, text, (size_t)(sign - text));
    if (length)
        assignment->source = arena_format(arena, "(%s) %.*s (%s)", assignment->target, length, sign, equals + 1);
    else
        assignment->source = equals + 1;
    return true;
}
