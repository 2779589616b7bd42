// Walks an expression's text by recursive descent. Each `rewrite_` function moves past what it has read.
#include "debugger/host/rewrite.h"

#include "debugger/host/accessors.h"
#include "debugger/host/operands.h"
#include "debugger/host/tokens.h"
#include "debugger/host/words.h"
#include "debugger/macros.h"
#include "debugger/state.h"
#include "eval/expression.h"

// It also bounds the depth of the recursion.
enum { MOST_OPERANDS = 4096 };

// Operands

static struct error *rewrite_expression(struct rewriter *rewriter, const char *at, const char **result);
static struct error *rewrite_operand(struct rewriter *rewriter, const char **at, const char **result);

// Starts at an opening bracket, and gives what is inside.
static struct error *rewrite_bracketed(struct rewriter *rewriter, const char **at, const char **inside)
{
    const char *start = *at + 1;
    size_t length = length_outside_brackets(start, ")]");
    if (!start[length])
        return error_new("A bracket is not closed.");

    // A comma in the brackets puts nothing outside them after an assignment.
    bool followed_assignment = rewriter->follows_assignment;
    TRY(rewrite_expression(rewriter, arena_string(&rewriter->arena, start, length), inside));
    rewriter->follows_assignment = followed_assignment;
    *at = skip_spaces(start + length + 1);
    return NULL;
}

// Applies an operator that a presenter knows, such as "operator[]". `is_applied` says whether one does.
static struct error *try_operator(struct rewriter *rewriter, const char *name, const char **object,
                                  const char **arguments, bool *is_applied)
{
    struct written_call call = {*object, name, arguments ? *arguments : ""};
    const char *result;
    TRY(accessor_call(rewriter, &call, &result));

    *is_applied = result != NULL;
    *object = result ? result : call.object;
    if (arguments)
        *arguments = call.arguments;
    return NULL;
}

// gdb lets a dot follow a pointer too, so with either selector the object may be a device pointer.
static struct error *select_member(struct rewriter *rewriter, const char **object, const char *selector,
                                   const char *name)
{
    const char *pointee = NULL;
    if (*selector == '-')
        TRY(operand_pin_pointer(rewriter, object));
    if (*selector == '-' || operand_is_pointer(rewriter, *object))
        pointee = arena_format(&rewriter->arena, "*(%s)", *object);

    const char *staged = pointee;
    if (pointee)
        TRY(operand_stage(rewriter, &staged));
    if (staged != pointee)
        *object = arena_format(&rewriter->arena, "%s.%s", staged, name);
    else
        *object = arena_format(&rewriter->arena, "%s%s%s", *object, selector, name);
    return NULL;
}

// Starts at "." or "->".
static struct error *rewrite_member(struct rewriter *rewriter, const char **at, const char **object)
{
    const char *selector = **at == '.' ? "." : "->";
    const char *start = skip_spaces(*at + strlen(selector));
    const char *name = arena_string(&rewriter->arena, start, word_length(start));
    *at = skip_spaces(start + strlen(name));

    bool is_done = false;
    if (*selector == '-') {
        TRY(try_operator(rewriter, "operator->", object, NULL, &is_done));
        TRY(accessor_take_value(rewriter, object));
    }

    if (**at == '(') {
        const char *arguments = "";
        TRY(rewrite_bracketed(rewriter, at, &arguments));
        TRY(try_operator(rewriter, name, object, &arguments, &is_done));
        if (is_done)
            return NULL;

        TRY(select_member(rewriter, object, selector, name));
        *object = arena_format(&rewriter->arena, "%s(%s)", *object, arguments);
    } else {
        TRY(accessor_take_member(rewriter, object, name, &is_done));
        if (!is_done)
            TRY(select_member(rewriter, object, selector, name));
    }

    // The member or the result may be a reference.
    return operand_stage(rewriter, object);
}

// Starts at the '[' after an operand.
static struct error *rewrite_subscript(struct rewriter *rewriter, const char **at, const char **operand)
{
    const char *index = "";
    bool is_done;
    TRY(rewrite_bracketed(rewriter, at, &index));
    TRY(try_operator(rewriter, "operator[]", operand, &index, &is_done));
    if (is_done)
        return NULL;

    TRY(accessor_take_value(rewriter, operand));
    TRY(operand_subscript(rewriter, operand, index));
    return operand_stage(rewriter, operand);
}

// Starts at the '(' after an operand, which is a function, an object, or a keyword such as sizeof.
static struct error *rewrite_call(struct rewriter *rewriter, const char **at, const char **operand)
{
    struct written_call call = {.name = *operand, .arguments = ""};
    TRY(rewrite_bracketed(rewriter, at, &call.arguments));
    bool is_done;
    TRY(try_operator(rewriter, "operator()", operand, &call.arguments, &is_done));
    if (is_done)
        return NULL;

    const char *result = NULL;
    const char *written = call.arguments;
    if (starts_with(*operand, "static_cast<") || type_builtin(*operand))
        TRY(accessor_take_value(rewriter, &call.arguments));
    else if (word_length(arena_format(&rewriter->arena, "%s(", *operand)) == strlen(*operand))
        TRY(accessor_call(rewriter, &call, &result));

    // gdb has no casts of the form float(x).
    if (type_builtin(*operand) && call.arguments != written)
        result = arena_format(&rewriter->arena, "((%s)%s)", *operand, call.arguments);

    *operand = result ? result : arena_format(&rewriter->arena, "%s(%s)", *operand, call.arguments);
    return result ? NULL : operand_stage(rewriter, operand);
}

// Adds any subscripts, calls and members to the operand.
static struct error *rewrite_postfixes(struct rewriter *rewriter, const char **at, const char **operand)
{
    for (;;) {
        if (**at == '[') {
            TRY(rewrite_subscript(rewriter, at, operand));
        } else if (**at == '(') {
            TRY(rewrite_call(rewriter, at, operand));
        } else if (is_increment(*at)) {
            *operand = arena_format(&rewriter->arena, "%s%.2s", *operand, *at);
            *at = skip_spaces(*at + 2);
        } else if (**at == '.' || starts_with(*at, "->")) {
            TRY(rewrite_member(rewriter, at, operand));
        } else {
            return NULL;
        }
    }
}

// Starts at a '*', a '&' or an increment.
static struct error *rewrite_prefixed(struct rewriter *rewriter, const char **at, const char **result)
{
    const char *sign = arena_string(&rewriter->arena, *at, is_increment(*at) ? 2 : 1);
    const char *inner = "";
    *at = skip_spaces(*at + strlen(sign));
    TRY(rewrite_operand(rewriter, at, &inner));

    // The address that the user wants is the device's, and not the copy's.
    if (*sign == '&')
        operand_unstage(rewriter, &inner);
    if (*sign == '*') {
        bool is_done;
        TRY(try_operator(rewriter, "operator*", &inner, NULL, &is_done));
        *result = inner;
        if (is_done)
            return NULL;

        TRY(accessor_take_value(rewriter, &inner));
        TRY(operand_pin_pointer(rewriter, &inner));
    }

    *result = arena_format(&rewriter->arena, "%s%s", sign, inner);
    return *sign == '*' ? operand_stage(rewriter, result) : NULL;
}

// `next` is what follows the brackets. Only in "(a) * b" and "(a) & b" does it take gdb to tell.
static bool is_cast(struct rewriter *rewriter, const char *inside, const char *next)
{
    if (word_length(next) || *next == '(')
        return true;
    return (*next == '*' || *next == '&') && operand_is_type(rewriter, inside);
}

static struct error *rewrite_parenthesized(struct rewriter *rewriter, const char **at, const char **result)
{
    const char *inside = "";
    TRY(rewrite_bracketed(rewriter, at, &inside));
    if (!is_cast(rewriter, inside, *at)) {
        *result = arena_format(&rewriter->arena, "(%s)", inside);
        return rewrite_postfixes(rewriter, at, result);
    }

    const char *operand = "";
    TRY(rewrite_operand(rewriter, at, &operand));
    operand_unstage_array(rewriter, &operand);
    TRY(accessor_take_value(rewriter, &operand));
    *result = arena_format(&rewriter->arena, "(%s)%s", inside, operand);
    return NULL;
}

static struct error *rewrite_operand(struct rewriter *rewriter, const char **at, const char **result)
{
    rewriter->operand_count++;
    if (rewriter->operand_count > MOST_OPERANDS)
        return error_new("The expression is too long.");

    if (**at == '*' || **at == '&' || is_increment(*at))
        return rewrite_prefixed(rewriter, at, result);
    if (**at == '(')
        return rewrite_parenthesized(rewriter, at, result);

    size_t length = word_length(*at);
    *result = arena_string(&rewriter->arena, *at, length);
    *at = skip_spaces(*at + length);
    if (word_index("sizeof|alignof|typeof|decltype", *result, length) >= 0)
        rewriter->is_conditional = true;

    // libcu++ has a device variable named size, which a call does not mean.
    if (**at != '(' || !is_free_accessor(*result))
        TRY(word_replace(rewriter, result, **at == '[' || **at == '('));
    return rewrite_postfixes(rewriter, at, result);
}

// Expressions

// After an operand, '*' and '&' are binary operators.
static bool starts_operand(const char *at, bool follows_operand)
{
    if (word_length(at) || *at == '(')
        return true;
    return !follows_operand && (*at == '*' || *at == '&' || is_increment(at)) && !starts_with(at, "&&");
}

// Starts at an '@'.
static struct error *rewrite_repetition(struct rewriter *rewriter, const char **at, const char **operand)
{
    size_t length = length_outside_brackets(*at + 1, ",=@");
    const char *count = "";
    TRY(rewrite_expression(rewriter, arena_string(&rewriter->arena, *at + 1, length), &count));
    *at += 1 + length;
    return operand_repeat(rewriter, operand, count);
}

// Starts at the operator of an assignment to a library's number.
static struct error *rewrite_assignment(struct rewriter *rewriter, const char **at, const char **target)
{
    const char *sign = arena_string(&rewriter->arena, *at, assignment_length(*at) - 1);
    const char *start = *at + assignment_length(*at);
    size_t length = length_outside_brackets(start, ",");
    *at = start + length;

    bool was_conditional = rewriter->is_conditional;
    if (was_conditional || rewriter->follows_assignment)
        return error_new("A library's number cannot be assigned to this late in an expression. Give two commands.");

    const char *source = "";
    TRY(rewrite_expression(rewriter, arena_string(&rewriter->arena, start, length), &source));
    rewriter->is_conditional = was_conditional;
    return accessor_assign(rewriter, target, sign, source);
}

// Whether an operator on either side takes the value of an operand.
static bool is_computed_with(const struct text *before, const char *next)
{
    if (assignment_length(next))
        return false;
    bool follows_operator = before->length && strchr("+-*/%&|^<>=!~", before->bytes[before->length - 2]);
    return follows_operator || (*next && strchr("+-*/%&|^<>=!?", *next));
}

// Whether only the operand's truth counts, as in `!a`, `a && b` or `a ? b : c`.
static bool is_tested(const struct text *before, const char *next)
{
    const char *text = text_string(before);
    bool follows_test = ends_with(text, "&& ") || ends_with(text, "|| ");
    bool precedes_test = starts_with(next, "&&") || starts_with(next, "||") || *next == '?';
    if (ends_with(text, "! "))
        return true;
    return follows_test ? precedes_test || !*next : precedes_test && !*text;
}

// `before` is the text so far. An array that is part of a sum or a comparison, or is assigned from, is an address.
static struct error *add_operand(struct rewriter *rewriter, const char **at, struct text *before)
{
    const char *operand = "";
    TRY(rewrite_operand(rewriter, at, &operand));
    while (**at == '@')
        TRY(rewrite_repetition(rewriter, at, &operand));

    if (assignment_length(*at) && accessor_stands_for_value(rewriter, operand))
        TRY(rewrite_assignment(rewriter, at, &operand));
    if (is_tested(before, *at))
        TRY(accessor_take_truth(rewriter, &operand));
    if (is_computed_with(before, *at))
        TRY(accessor_take_value(rewriter, &operand));

    bool follows_sign = before->length && strchr("+-=<>", before->bytes[before->length - 2]);
    bool precedes_sign = **at && (strchr("+-<>!", **at) || starts_with(*at, "=="));
    if ((follows_sign || precedes_sign) && !strchr(operand, '@'))
        operand_unstage_array(rewriter, &operand);
    text_format(before, "%s ", operand);
    return NULL;
}

// These operators fix the order in which their operands are evaluated, and all but the comma may skip one.
static void note_sequence(struct rewriter *rewriter, const char *sign, const struct text *before)
{
    bool may_skip = *sign == '?' || starts_with(sign, "&&") || starts_with(sign, "||");
    if (may_skip)
        rewriter->is_conditional = true;
    if ((may_skip || *sign == ',') && expression_assigns(text_string(before)))
        rewriter->follows_assignment = true;
}

// Each token is followed by a space. A compound assignment, such as "+=", is one token.
static struct error *rewrite_expression(struct rewriter *rewriter, const char *at, const char **result)
{
    AUTO_TEXT struct text text = {0};
    bool follows_operand = false;
    for (at = skip_spaces(at); *at; at = skip_spaces(at)) {
        follows_operand = starts_operand(at, follows_operand);
        if (follows_operand) {
            TRY(add_operand(rewriter, &at, &text));
            continue;
        }

        note_sequence(rewriter, at, &text);
        size_t length = other_token_length(at);
        if (at[length] == '=' && strchr("+-*/%&|^<>", *at))
            length++;
        text_format(&text, "%.*s ", (int)length, at);
        at += length;
    }

    *result = arena_string(&rewriter->arena, text_string(&text), text.length ? text.length - 1 : 0);
    return NULL;
}

struct error *host_rewrite(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                           struct rewrite_options options, struct text *result)
{
    struct rewriter rewriter = {.debugger = debugger, .frame = frame, .options = options};
    struct error *error = host_expand_macros(debugger, frame, &rewriter.arena, &expression);
    const char *rewritten = expression;
    if (!error)
        error = rewrite_expression(&rewriter, expression, &rewritten);
    if (!error)
        error = accessor_finish(&rewriter, rewritten);

    // Where there is nothing to change, gdb gets the text as it was typed.
    result->length = 0;
    text_add(result, rewriter.has_changes ? rewritten : expression);
    VEC_FREE(rewriter.own_values);
    arena_release(&rewriter.arena);
    return error;
}
