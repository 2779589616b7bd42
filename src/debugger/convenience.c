// Sets and lists variables, and evaluates for scripts on either side.
#include "debugger/convenience.h"

#include "debugger/frame.h"
#include "debugger/host/expressions.h"
#include "debugger/host/threads.h"
#include "debugger/host/tokens.h"
#include "debugger/python/frame.h"
#include "debugger/state.h"
#include "eval/access.h"
#include "eval/convenience.h"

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
        if (!convenience_has_value(variable) || starts_with(variable->name, TEMPORARY_PREFIX))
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

struct error *test_on_device(struct debugger *debugger, const char *text, bool *holds)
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

// Evaluating in any frame

static struct error *assign_one(const struct frame *frame, const char *text, struct arena *arena)
{
    const char *rest = NULL;
    TRY(debugger_change_variables(frame->debugger, text, arena, &rest));

    // What is left may be only the value of a change that has been made.
    if (expression_assigns(text) && !expression_assigns(rest))
        return NULL;
    return frame_assign(frame, rest);
}

struct error *debugger_assign(struct debugger *debugger, const char *text)
{
    struct frame frame = frame_selected(debugger);
    if (frame.side == FRAME_HOST || !may_change_variable(text))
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
    if (python_selected_frame(debugger))
        return python_test(debugger, condition, holds);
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
