#include "debugger/python/frame.h"

#include "base/json.h"
#include "debugger/device_frame.h"
#include "debugger/frame_operations.h"
#include "debugger/host/history.h"
#include "debugger/host/threads.h"
#include "debugger/python/asking.h"
#include "debugger/python/value.h"
#include "debugger/settings.h"
#include "debugger/state.h"

const struct host_frame *python_selected_frame(const struct debugger *debugger)
{
    const struct host_frame *host = host_selected_frame(debugger);
    return host && host->python.thread ? host : NULL;
}

static void select_frame(const struct frame *frame)
{
    host_select_frame(frame->debugger, &frame->handle.host);
}

static bool equal(const struct frame *a, const struct frame *b)
{
    const struct python_frame_id *first = &a->handle.host.python, *second = &b->handle.host.python;
    return first->thread == second->thread && first->depth == second->depth;
}

// Expressions

// Python has no "$", so $1 and $name are warpstep's own.
static bool is_warpsteps_expression(const char *expression)
{
    return *skip_spaces(expression) == '$';
}

static struct frame frame_for_own_values(const struct frame *frame)
{
    return frame_of_device(frame->debugger, frame->debugger->focus.selected);
}

static struct error *display(const struct frame *frame, const char *expression, char letter, struct text *result)
{
    if (is_warpsteps_expression(expression)) {
        struct frame own = frame_for_own_values(frame);
        return frame_display(&own, expression, letter, result);
    }

    AUTO_ARENA struct arena arena = {0};
    struct value value;
    TRY(frame_evaluate(frame, expression, &arena, &value));
    return value_format(&value, debugger_format(frame->debugger, (struct format){.letter = letter}, false), result);
}

static struct error *print(const struct frame *frame, const char *expression, struct print_options options,
                           struct text *result, size_t *number)
{
    if (is_warpsteps_expression(expression)) {
        struct frame own = frame_for_own_values(frame);
        return frame_print(&own, expression, options, result, number);
    }

    TRY(display(frame, expression, options.letter, result));
    if (!options.hides_void || !string_equal(text_string(result), "None"))
        *number = host_remember(frame->debugger, text_string(result), 0);
    return NULL;
}

static struct error *assign(const struct frame *frame, const char *assignment)
{
    if (!is_warpsteps_expression(assignment))
        return python_refuse_assignment();

    struct frame own = frame_for_own_values(frame);
    return frame_assign(&own, assignment);
}

static struct error *describe_type(const struct frame *frame, const char *expression, bool with_members,
                                   struct text *result)
{
    AUTO_ARENA struct arena arena = {0};
    struct value value;
    TRY(frame_evaluate(frame, expression, &arena, &value));

    text_add(result, "type = ");
    value_type_name(&value, result);
    text_add(result, "\n");
    return NULL;
}

static struct error *evaluate(const struct frame *frame, const char *expression, struct arena *arena,
                              struct value *value)
{
    json_t *question = json_pack("{s:s, s:o}", "question", "evaluate", "expression", json_text(expression));
    json_auto_t *answer = NULL;
    TRY(python_ask_in_frame(frame->debugger, &frame->handle.host, question, &answer));

    *value = value_of_python(frame, answer, arena);
    return NULL;
}

struct error *python_test(struct debugger *debugger, const char *condition, bool *holds)
{
    AUTO_ARENA struct arena arena = {0};
    struct frame frame = frame_selected(debugger);
    struct value value;
    TRY(frame_evaluate(&frame, arena_format(&arena, "1 if (%s) else 0", condition), &arena, &value));

    *holds = string_equal(value.handle.python->text, "1");
    return NULL;
}

// Variables

static struct error *ask_variables(const struct frame *frame, const char *group, json_t **answer)
{
    json_t *question = json_pack("{s:s, s:s}", "question", "variables", "group", group);
    return python_ask_in_frame(frame->debugger, &frame->handle.host, question, answer);
}

static struct error *check_variables(const struct frame *frame)
{
    json_auto_t *answer = NULL;
    return ask_variables(frame, "none", &answer);
}

static bool has_variables(const struct frame *frame, enum variable_group group)
{
    // A module's own frame has no arguments, and its locals are its globals.
    if (group == VARIABLES_ARGUMENTS || group == VARIABLES_GLOBAL)
        return frame->handle.host.held_process && !string_equal(frame->function, "<module>");
    return group == VARIABLES_DECLARED || group == VARIABLES_LOCAL;
}

static void list_variables(const struct frame *frame, enum variable_group group, struct arena *arena,
                           value_list *values)
{
    static const char *const names[] = {[VARIABLES_DECLARED] = "declared",
                                        [VARIABLES_LOCAL] = "locals",
                                        [VARIABLES_ARGUMENTS] = "arguments",
                                        [VARIABLES_GLOBAL] = "globals"};

    json_auto_t *answer = NULL;
    if (succeeded(ask_variables(frame, names[group], &answer)))
        python_add_values(frame, answer, arena, values);
}

// A library's frames are many, and their arguments would bury the user's lines.
static bool summarize_arguments(const struct frame *frame, struct arena *arena, argument_summary_list *arguments)
{
    json_auto_t *answer = NULL;
    if (!frame->is_users || !has_variables(frame, VARIABLES_ARGUMENTS) ||
        !succeeded(ask_variables(frame, "arguments", &answer)))
        return false;

    value_list values = {0};
    python_add_values(frame, answer, arena, &values);
    VEC_EACH(value, values)
        VEC_PUSH(*arguments, {value->name, value->handle.python->brief});
    VEC_FREE(values);
    return true;
}

static const struct frame_operations python_frame_operations = {
    .evaluation_has_effects = true,
    .variables_are_remote = true,
    .select = select_frame,
    .equal = equal,
    .print = print,
    .display = display,
    .assign = assign,
    .describe_type = describe_type,
    .evaluate = evaluate,
    .summarize_arguments = summarize_arguments,
    .has_variables = has_variables,
    .variables = list_variables,
    .check_variables = check_variables,
};

struct frame frame_of_python(struct debugger *debugger, const struct host_frame *host)
{
    return (struct frame){.operations = &python_frame_operations,
                          .debugger = debugger,
                          .side = FRAME_PYTHON,
                          .function = host->function,
                          .position = host->position,
                          .host_thread = host->thread,
                          .is_users = host->author == AUTHOR_USER,
                          .handle.host = *host};
}
