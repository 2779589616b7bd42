// Takes an expression's text apart as far as it changes variables. From the loosest binding, each `expand_` function
// splits it at one kind of operator, and gives the text that is left to evaluate.
#include "debugger/convenience.h"

#include <ctype.h>

#include "debugger/assignment.h"
#include "debugger/frame.h"
#include "debugger/host/expressions.h"
#include "debugger/host/threads.h"
#include "debugger/host/tokens.h"
#include "debugger/state.h"
#include "eval/access.h"
#include "eval/convenience.h"
#include "eval/format.h"

// The variables that hold values while one expression is evaluated.
static const char temporary_prefix[] = "$_warpstep_";

// Setting and listing

static bool names_variable(const char *text, const char *name)
{
    for (const char *at = convenience_next(text); at; at = convenience_next(at + 1))
        if (convenience_name_length(at) == strlen(name) && starts_with(at, name))
            return true;
    return false;
}

void debugger_set_variable(struct debugger *debugger, const char *name, const struct type *type, const void *bytes)
{
    convenience_set(&debugger->values, name, type, bytes);

    // A device condition has the old value compiled into it.
    VEC_EACH(breakpoint, debugger->breakpoints)
        if ((*breakpoint)->condition && names_variable((*breakpoint)->condition, name))
            traps_invalidate(debugger);
}

void debugger_set_integer(struct debugger *debugger, const char *name, int number)
{
    debugger_set_variable(debugger, name, type_builtin("int"), &number);
}

bool debugger_has_variable(const struct debugger *debugger, const char *name)
{
    return convenience_has_value(convenience_find(&debugger->values, name));
}

// As in gdb, the newest comes first.
void debugger_list_variables(struct debugger *debugger, struct text *listing)
{
    for (size_t i = debugger->values.variables.count; i-- > 0;) {
        const struct convenience *variable = debugger->values.variables.items[i];
        if (!convenience_has_value(variable) || starts_with(variable->name, temporary_prefix))
            continue;

        struct frame frame = frame_selected(debugger);
        text_format(listing, "%s = ", variable->name);
        struct error *error = frame_display(&frame, variable->name, 0, listing);
        if (error)
            text_format(listing, "<%s>", error->message);
        error_free(error);
        text_add(listing, "\n");
    }
}

// Evaluating outside host frames

static struct error *test_on_device(struct debugger *debugger, const char *text, bool *holds)
{
    AUTO_ARENA struct arena arena = {0};
    struct environment environment = debugger_selected_environment(debugger);

    // As in gdb, a variable with no value is false.
    const char *operand = skip_spaces(text);
    bool is_negated = *operand == '!';
    node_t unset;
    TRY(convenience_check(&(struct node_builder){&environment, &arena}, operand + is_negated, &unset));
    *holds = is_negated;
    if (unset)
        return NULL;

    const struct expression *condition;
    uint64_t truth;
    TRY(condition_compile(text, &environment, &arena, &condition));
    TRY(expression_scalar(condition, environment.subject, &truth));
    *holds = truth != 0;
    return NULL;
}

// An array with no size stands for its address.
static struct error *store_value(struct debugger *debugger, const char *name, const char *source)
{
    AUTO_ARENA struct arena arena = {0};
    struct environment environment = debugger_selected_environment(debugger);
    const struct expression *value;
    TRY(expression_compile(source, &environment, &arena, &value));

    const struct type *type = expression_type(value);
    uint64_t scalar = 0;
    if (type->kind == TYPE_VOID) {
        debugger_set_variable(debugger, name, NULL, NULL);
        return NULL;
    }
    if (type->kind == TYPE_ARRAY && !type->count) {
        TRY(expression_address(value, environment.subject, &scalar));
        debugger_set_variable(debugger, name, type_pointer_to(&arena, type->target), &scalar);
        return NULL;
    }
    if (type->size > LARGEST_VARIABLE)
        return error_new("A variable holds up to %d bytes. Give %s the address instead.", LARGEST_VARIABLE, name);

    // A number is evaluated only once, since it may come from a call. Its failure has a reason, too.
    uint8_t *bytes = arena_allocate(&arena, MAX(type->size, sizeof scalar));
    if (type_is_scalar(type)) {
        TRY(expression_scalar(value, environment.subject, &scalar));
        value = make_constant(&(struct node_builder){.arena = &arena}, type, scalar);
    }
    if (!expression_read(value, environment.subject, bytes))
        return error_new("The value of %s cannot be read. `print` says why.", skip_spaces(source));
    debugger_set_variable(debugger, name, type, bytes);
    return NULL;
}

// Expanding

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
    const char *temporary = arena_format(expansion->arena, "%s%u", temporary_prefix, expansion->temporaries);
    convenience_set(history, temporary, variable->type, variable->bytes);
    return temporary;
}

// `sign` is at the "++" or "--".
static struct error *increment(struct expansion *expansion, const char *name, const char *sign)
{
    return store_value(expansion->debugger, name, arena_format(expansion->arena, "%s %c 1", name, *sign));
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

// The text has no operator left that decides whether its operands are evaluated.
static struct error *expand_operands(struct expansion *expansion, const char *at, const char **result)
{
    AUTO_TEXT struct text text = {0};
    while (*at) {
        if (starts_variable(at)) {
            TRY(expand_variable(expansion, &at, &text));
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
        TRY(store_value(expansion->debugger, name, source));
        *result = snapshot(expansion, name);
        return NULL;
    }

    // It is the program that changes, which is left to the caller.
    const char *sign = text + strlen(assignment.target);
    const char *source = strchr(sign, '=') + 1;
    const char *expanded_source = NULL;
    TRY(expand(expansion, source, &expanded_source));
    TRY(expand_operands(expansion, assignment.target, &target));
    *result = arena_format(expansion->arena, "%s%.*s%s", target, (int)(source - sign), sign, expanded_source);
    return NULL;
}

static struct error *expand_one(struct expansion *expansion, const char *text, const char **result)
{
    if (!convenience_find_change(text))
        return expand_operands(expansion, text, result);

    struct assignment assignment;
    if (assignment_parse(text, expansion->arena, &assignment) && !find_outside(assignment.target, "?"))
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
    if (host_selected_frame(debugger) || !convenience_find_change(text))
        return NULL;
    return expand(&(struct expansion){.debugger = debugger, .arena = arena}, text, result);
}

// Evaluating in any frame

static struct error *assign_one(const struct frame *frame, const char *text, struct arena *arena)
{
    const char *rest = NULL;
    struct assignment assignment;
    TRY(debugger_change_variables(frame->debugger, text, arena, &rest));
    if (rest != text && !assignment_parse(rest, arena, &assignment))
        return NULL;
    return frame_assign(frame, rest);
}

struct error *debugger_assign(struct debugger *debugger, const char *text)
{
    struct frame frame = frame_selected(debugger);
    if (frame.side == FRAME_HOST || !convenience_find_change(text))
        return frame_assign(&frame, text);

    AUTO_ARENA struct arena arena = {0};
    while (*text) {
        size_t length = length_outside_brackets(text, ",");
        TRY(assign_one(&frame, arena_string(&arena, text, length), &arena));
        text += length + (text[length] == ',');
    }
    return NULL;
}

struct error *debugger_test(struct debugger *debugger, const char *condition, bool *holds)
{
    const struct host_frame *host = host_selected_frame(debugger);
    if (host)
        return host_test(debugger, host, condition, holds);

    AUTO_ARENA struct arena arena = {0};
    TRY(debugger_change_variables(debugger, condition, &arena, &condition));
    return test_on_device(debugger, condition, holds);
}

struct error *debugger_integer(struct debugger *debugger, const char *expression, int64_t *number)
{
    AUTO_ARENA struct arena arena = {0};
    TRY(debugger_change_variables(debugger, expression, &arena, &expression));
    const char *cast = arena_format(&arena, "(long)(%s)", expression);

    uint64_t bits = 0;
    const struct host_frame *host = host_selected_frame(debugger);
    if (host) {
        TRY(host_unsigned(debugger, host, cast, &bits));
    } else {
        struct environment environment = debugger_selected_environment(debugger);
        const struct expression *compiled;
        TRY(expression_compile(cast, &environment, &arena, &compiled));
        TRY(expression_scalar(compiled, environment.subject, &bits));
    }
    *number = (int64_t)bits;
    return NULL;
}
