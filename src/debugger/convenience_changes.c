// Takes an expression's text apart as far as it changes variables. From the loosest binding, each `expand_` function
// splits it at one kind of operator, and gives the text that is left to evaluate.
#include "debugger/convenience.h"

#include <ctype.h>

#include "debugger/assignment.h"
#include "debugger/frame.h"
#include "debugger/host/threads.h"
#include "debugger/host/tokens.h"
#include "debugger/state.h"
#include "eval/convenience.h"

bool may_change_variable(const char *text)
{
    return convenience_next(text) && expression_assigns(text);
}

struct expansion {
    struct debugger *debugger;
    struct arena *arena;
    unsigned temporaries;
    unsigned depth;
};

static struct error *expand(struct expansion *expansion, const char *text, const char **result);

// Gives a name for the value that the variable has now, which a later part of the expression may change.
static const char *snapshot(struct expansion *expansion, const char *name)
{
    struct value_history *history = &expansion->debugger->values;
    const struct convenience *variable = convenience_find(history, name);
    if (!variable || !variable->type)
        return name;

    expansion->temporaries++;
    const char *temporary = arena_format(expansion->arena, "%s%u", TEMPORARY_PREFIX, expansion->temporaries);
    convenience_set(history, temporary, variable->type, variable->bytes);
    return temporary;
}

// `sign` is at the "++" or "--".
static struct error *increment(struct expansion *expansion, const char *name, const char *sign)
{
    return store_variable(expansion->debugger, name, arena_format(expansion->arena, "%s %c 1", name, *sign));
}

static struct error *expand_variable(struct expansion *expansion, const char **at, struct text *result)
{
    const char *prefix = is_increment(*at) ? *at : NULL;
    const char *start = prefix ? skip_spaces(prefix + 2) : *at;
    size_t length = convenience_name_length(start);
    const char *name = arena_string(expansion->arena, start, length);
    *at = skip_spaces(start + length);

    if (prefix)
        TRY(increment(expansion, name, prefix));
    text_format(result, "%s ", snapshot(expansion, name));

    if (is_increment(*at)) {
        TRY(increment(expansion, name, *at));
        *at += 2;
    }
    return NULL;
}

static struct error *expand_bracketed(struct expansion *expansion, const char **at, struct text *result)
{
    size_t length = length_outside_brackets(*at + 1, ")]");
    const char *inside = NULL;
    TRY(expand(expansion, arena_string(expansion->arena, *at + 1, length), &inside));
    text_format(result, "%c%s", **at, inside);
    *at += 1 + length;
    return NULL;
}

static bool starts_variable(const char *at)
{
    const char *name = is_increment(at) ? skip_spaces(at + 2) : at;
    return convenience_name_length(name) && (name == at || convenience_is_changed_at(at, name));
}

static bool starts_with_unevaluated_change(const char *at)
{
    if (!starts_with(at, "sizeof"))
        return false;

    const char *operand = skip_spaces(at + strlen("sizeof"));
    AUTO_FREE char *text = strndup(operand, *operand == '(' ? length_outside_brackets(operand + 1, ")") + 1 : SIZE_MAX);
    return convenience_find_change(text) != NULL;
}

// The text has no operator left that decides whether its operands are evaluated.
static struct error *expand_operands(struct expansion *expansion, const char *at, const char **result)
{
    AUTO_TEXT struct text text = {0};
    while (*at) {
        if (starts_variable(at)) {
            TRY(expand_variable(expansion, &at, &text));
        } else if (starts_with_unevaluated_change(at)) {
            return error_new("The operand of sizeof is not evaluated, so it cannot change a variable.");
        } else if (*at == '(' || *at == '[') {
            TRY(expand_bracketed(expansion, &at, &text));
        } else {
            size_t length = other_token_length(at);
            text_append(&text, at, length);
            at += length;
        }
    }

    *result = arena_format(expansion->arena, "%s", text_string(&text));
    return NULL;
}

// Finds a token that is in no brackets or quotes, or gives null.
static const char *find_outside(const char *text, const char *token)
{
    const char enders[] = {*token, 0};
    for (const char *at = text + length_outside_brackets(text, enders); *at;
         at += 1 + length_outside_brackets(at + 1, enders)) {
        if (starts_with(at, token))
            return at;
    }
    return NULL;
}

static const char *text_before(struct expansion *expansion, const char *text, const char *end)
{
    return arena_string(expansion->arena, text, (size_t)(end - text));
}

static struct error *expand_and_test(struct expansion *expansion, const char *text, bool *holds)
{
    TRY(expand(expansion, text, &text));
    return test_on_device(expansion->debugger, text, holds);
}

// `sign` is at an "&&" or a "||".
static struct error *expand_logical(struct expansion *expansion, const char *text, const char *sign,
                                    const char **result)
{
    bool holds = false;
    TRY(expand_and_test(expansion, text_before(expansion, text, sign), &holds));
    if (holds == (*sign == '&'))
        TRY(expand_and_test(expansion, sign + 2, &holds));
    *result = holds ? "true" : "false";
    return NULL;
}

// Gives the colon that belongs to a question mark, or null.
static const char *find_colon(const char *question)
{
    unsigned open = 0;
    for (const char *at = question; *at; at += 1 + length_outside_brackets(at + 1, "?:")) {
        if (starts_with(at, "::"))
            at++;
        else if (*at == '?')
            open++;
        else
            open--;

        if (!open)
            return at;
    }
    return NULL;
}

static struct error *expand_choice(struct expansion *expansion, const char *text, const char *question,
                                   const char **result)
{
    const char *colon = find_colon(question);
    if (!colon)
        return error_new("The `?' has no `:'.");

    bool holds = false;
    TRY(expand_and_test(expansion, text_before(expansion, text, question), &holds));
    return expand(expansion, holds ? text_before(expansion, question + 1, colon) : colon + 1, result);
}

// A name such as $r1 is a PTX register's if the frame has one, and no variable has taken the name.
static bool is_ptx_register(struct debugger *debugger, const char *name, struct arena *arena)
{
    bool is_numbered = isdigit((unsigned char)name[strlen(name) - 1]);
    if (!is_numbered || debugger_has_variable(debugger, name))
        return false;

    struct environment environment = debugger_selected_environment(debugger);
    const struct expression *unwanted;
    struct error *no_register = expression_compile(name, &environment, arena, &unwanted);
    error_free(no_register);
    return !no_register;
}

static bool find_assignment(const struct expansion *expansion, const char *text, struct assignment *assignment)
{
    struct frame frame = frame_selected(expansion->debugger);
    return assignment_parse(&frame, text, expansion->arena, assignment);
}

static struct error *expand_assignment(struct expansion *expansion, const char *text, struct assignment assignment,
                                       const char **result)
{
    const char *target = skip_spaces(assignment.target);
    size_t length = convenience_name_length(target);
    const char *name = arena_string(expansion->arena, target, length);
    bool is_name = length && !*skip_spaces(target + length);
    if (is_name && !is_ptx_register(expansion->debugger, name, expansion->arena)) {
        const char *source = NULL;
        TRY(expand(expansion, assignment.source, &source));
        TRY(store_variable(expansion->debugger, name, source));
        *result = snapshot(expansion, name);
        return NULL;
    }

    const char *sign = text + strlen(assignment.target);
    const char *source = strchr(sign, '=') + 1;
    const char *expanded_source = NULL, *path = NULL;
    TRY(expand(expansion, source, &expanded_source));

    // A struct's or an array's name is not replaced by a copy, since the change may be to a part of it.
    bool has_path = length && strchr(".[", *skip_spaces(target + length)) && !is_name;
    TRY(expand_operands(expansion, has_path ? target + length : target, &path));
    *result = arena_format(expansion->arena, "%s%s%.*s%s", has_path ? name : "", path, (int)(source - sign), sign,
                           expanded_source);

    // If it is the program that changes, that is left to the caller.
    bool is_stored = false;
    if (has_path && find_assignment(expansion, *result, &assignment))
        TRY(store_in_variable(expansion->debugger, name, path, assignment.source, &is_stored));
    if (is_stored)
        *result = arena_format(expansion->arena, "%s%s", snapshot(expansion, name), path);
    return NULL;
}

static struct error *expand_one(struct expansion *expansion, const char *text, const char **result)
{
    if (!may_change_variable(text))
        return expand_operands(expansion, text, result);

    struct assignment assignment;
    if (find_assignment(expansion, text, &assignment) && !find_outside(assignment.target, "?"))
        return expand_assignment(expansion, text, assignment, result);
    if (find_outside(text, "?"))
        return expand_choice(expansion, text, find_outside(text, "?"), result);
    if (find_outside(text, "||"))
        return expand_logical(expansion, text, find_outside(text, "||"), result);
    if (find_outside(text, "&&"))
        return expand_logical(expansion, text, find_outside(text, "&&"), result);
    return expand_operands(expansion, text, result);
}

// The commas stay, since they may separate the arguments of a call or of `printf`.
static struct error *expand(struct expansion *expansion, const char *text, const char **result)
{
    expansion->depth++;
    if (expansion->depth > DEEPEST_EXPRESSION)
        return error_new("The expression is nested more than %d deep.", DEEPEST_EXPRESSION);

    AUTO_TEXT struct text list = {0};
    for (;;) {
        size_t length = length_outside_brackets(text, ",");
        const char *item = NULL;
        TRY(expand_one(expansion, arena_string(expansion->arena, text, length), &item));
        text_add(&list, item);
        if (!text[length])
            break;
        text_add(&list, ",");
        text += length + 1;
    }

    expansion->depth--;
    *result = arena_format(expansion->arena, "%s", text_string(&list));
    return NULL;
}

struct error *debugger_change_variables(struct debugger *debugger, const char *text, struct arena *arena,
                                        const char **result)
{
    *result = text;
    if (host_selected_frame(debugger) || !may_change_variable(text))
        return NULL;
    return expand(&(struct expansion){.debugger = debugger, .arena = arena}, text, result);
}
