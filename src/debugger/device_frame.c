// The operations of a device frame. An absent frame has them too, since constants can be evaluated without a thread.
#include "debugger/device_frame.h"

#include "debugger/assignment.h"
#include "debugger/code.h"
#include "debugger/dump_frame.h"
#include "debugger/frame_operations.h"
#include "debugger/memory.h"
#include "debugger/state.h"
#include "debugger/triton.h"
#include "eval/bare_names.h"
#include "eval/implied_names.h"
#include "eval/source/source_names.h"
#include "eval/template_parameters.h"
#include "symbols/globals.h"
#include "symbols/structured_bindings.h"
#include "symbols/triton/description.h"

static struct environment environment_of(const struct frame *frame)
{
    return focus_environment(frame->debugger, frame->handle.index);
}

// This asks the thread, not the handle, so that a handle that has outlived its frame finds nothing.
static bool exists(const struct frame *frame)
{
    return frame->handle.index < frame->debugger->focus.frames.count;
}

static void select_frame(const struct frame *frame)
{
    focus_select_frame(frame->debugger, frame->handle.index);
}

static bool equal(const struct frame *a, const struct frame *b)
{
    return a->handle.index == b->handle.index;
}

// Expressions

// A name cannot be found without a frame, and why there is no frame tells the user more.
static struct error *explain_unknown_name(const struct frame *frame, struct error *error)
{
    if (!error_is(error, ERROR_UNKNOWN_NAME))
        return error;

    struct error *no_frame = need_device_frames(frame->debugger);
    if (!no_frame)
        return error;
    error_free(error);
    return no_frame;
}

static struct error *compile(const struct frame *frame, const char *text, struct arena *arena,
                             const struct expression **result)
{
    struct environment environment = environment_of(frame);
    return explain_unknown_name(frame, expression_compile(text, &environment, arena, result));
}

static struct error *carry_out(const struct frame *frame, struct assignment assignment, struct arena *arena,
                               const struct expression **target)
{
    TRY(compile(frame, assignment.target, arena, target));
    TRY(check_triton_change(frame, *target, assignment.target));
    return assign_on_device(frame->debugger, frame->handle.index, *target, assignment.source);
}

static struct error *assign(const struct frame *frame, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    struct assignment assignment;
    if (!assignment_parse(frame, text, &arena, &assignment))
        return error_new("Write an assignment, as in `set var x = 1`.");

    const struct expression *target;
    return carry_out(frame, assignment, &arena, &target);
}

static struct format whole_format(const struct debugger *debugger, char letter)
{
    return debugger_format(debugger, (struct format){.letter = letter, .names_type = true}, true);
}

struct error *device_frame_print_compiled(struct debugger *debugger, size_t index, const struct expression *expression,
                                          char letter, struct text *result, size_t *number)
{
    struct subject subject = focus_environment(debugger, index).subject;
    TRY(expression_format(expression, subject, whole_format(debugger, letter), result));
    *number = history_remember(&debugger->values, expression, subject);
    return NULL;
}

static struct error *print(const struct frame *frame, const char *text, struct print_options options,
                           struct text *result, size_t *number)
{
    AUTO_ARENA struct arena arena = {0};
    const struct expression *expression = NULL;
    struct assignment assignment;
    if (assignment_parse(frame, text, &arena, &assignment))
        TRY(carry_out(frame, assignment, &arena, &expression));
    else
        TRY(compile(frame, text, &arena, &expression));

    // A function that the expression called may have printed.
    debugger_flush_output(frame->debugger);
    if (options.hides_void && expression_type(expression)->kind == TYPE_VOID)
        return NULL;
    return device_frame_print_compiled(frame->debugger, frame->handle.index, expression, options.letter, result,
                                       number);
}

static void format_or_explain(const struct expression *expression, struct subject subject, struct format format,
                              struct text *text)
{
    struct error *error = expression_format(expression, subject, format, text);
    if (error)
        text_format(text, "<error: %s>", error->message);
    error_free(error);
}

static struct error *display(const struct frame *frame, const char *text, char letter, struct text *result)
{
    AUTO_ARENA struct arena arena = {0};
    const struct expression *expression = NULL;
    TRY(compile(frame, text, &arena, &expression));
    format_or_explain(expression, environment_of(frame).subject, whole_format(frame->debugger, letter), result);
    return NULL;
}

static struct error *describe_type(const struct frame *frame, const char *text, bool with_members, struct text *result)
{
    AUTO_ARENA struct arena arena = {0};
    struct environment environment = environment_of(frame);
    const struct type *type;
    TRY(explain_unknown_name(frame, expression_type_of(text, &environment, &arena, &type)));

    AUTO_TEXT struct text description = {0};
    if (with_members)
        type_describe(type, &description);
    else
        type_name(type, &description);
    text_format(result, "type = %s\n", text_string(&description));
    return NULL;
}

static struct error *evaluate(const struct frame *frame, const char *text, struct arena *arena, struct value *value)
{
    struct environment environment = environment_of(frame);
    value->operations = &device_value_operations;
    return expression_compile(text, &environment, arena, &value->handle.expression);
}

// Variables

static bool summarize_arguments(const struct frame *frame, struct arena *arena, argument_summary_list *arguments)
{
    if (!exists(frame))
        return false;

    struct environment environment = environment_of(frame);
    variable_list variables = {0};
    scope_variables(environment.scope, &variables);
    VEC_EACH(variable, variables) {
        if (!variable->is_parameter)
            continue;
        AUTO_TEXT struct text text = {0};
        format_or_explain(expression_of_variable(variable, &environment, arena), environment.subject,
                          (struct format){.brief = true}, &text);
        VEC_PUSH(*arguments, {variable->name, arena_format(arena, "%s", text_string(&text))});
    }
    VEC_FREE(variables);
    return true;
}

static bool has_variables(const struct frame *frame, enum variable_group group)
{
    return exists(frame);
}

static bool lacks_variable_information(const struct frame *frame)
{
    struct scope scope = environment_of(frame).scope;
    return exists(frame) && !scope.routine->entry && !scope_is_marked(scope);
}

static bool is_shared(const struct variable *variable)
{
    const struct location *location = &variable->location;
    return location->kind == LOCATION_MEMORY && location->variable && location->variable->space == PTX_SHARED;
}

static bool is_in_group(const struct variable *variable, bool is_global, enum variable_group group)
{
    if (is_compiler_temporary(variable->name) || (is_global && variable->location.kind == LOCATION_ABSENT))
        return false;
    if (group == VARIABLES_DECLARED)
        return !is_global;
    if (is_shared(variable))
        return group == VARIABLES_SHARED;
    if (is_global)
        return group == VARIABLES_GLOBAL;
    return group == (variable->is_parameter ? VARIABLES_ARGUMENTS : VARIABLES_LOCAL);
}

// The list is innermost first, so those of a variable's name that come before it hide it.
static unsigned count_named(const variable_list *variables, size_t end, const char *name)
{
    unsigned count = 0;
    for (size_t i = 0; i < end; i++)
        if (string_equal(variables->items[i].name, name))
            count++;
    return count;
}

// Any of the lambda's own variables hides a capture of its name.
static void add_captures(const struct frame *frame, const variable_list *variables, struct arena *arena,
                         value_list *values)
{
    struct environment environment = environment_of(frame);
    capture_list captures = {0};
    list_captures(&environment, arena, &captures);

    VEC_EACH(capture, captures) {
        unsigned hidden_by = count_named(variables, variables->count, capture->name);
        struct value value =
            value_of_expression(frame, capture->expression, capture->name, hidden_by ? NULL : capture->name);
        value.hidden_by = hidden_by;
        VEC_PUSH(*values, value);
    }
    VEC_FREE(captures);
}

static void list_source_variables(const struct frame *frame, enum variable_group group, struct arena *arena,
                                  value_list *values)
{
    struct environment environment = environment_of(frame);
    variable_list variables = {0};
    bool is_cpp = !scope_triton_kernel(environment.scope);
    if (is_cpp)
        collect_bare_statics(environment.scope, true, &variables);
    scope_variables(environment.scope, &variables);
    if (is_cpp && (group == VARIABLES_LOCAL || group == VARIABLES_DECLARED))
        add_source_constants(&environment, arena, &variables);
    size_t first_global = variables.count;
    if (is_cpp && (group == VARIABLES_GLOBAL || group == VARIABLES_SHARED)) {
        scope_globals(environment.scope, &variables);
        collect_bare_statics(environment.scope, false, &variables);
    }

    for (size_t i = 0; i < variables.count; i++) {
        const struct variable *variable = &variables.items[i];
        if (!is_in_group(variable, i >= first_global, group))
            continue;

        unsigned hidden_by = count_named(&variables, i, variable->name);
        struct value value = value_of_expression(frame, expression_of_variable(variable, &environment, arena),
                                                 variable->name, hidden_by ? NULL : variable->name);
        value.hidden_by = hidden_by;
        value.is_parameter = variable->is_parameter;
        value.is_shared = is_shared(variable);
        VEC_PUSH(*values, value);
    }

    if (group == VARIABLES_LOCAL || group == VARIABLES_DECLARED)
        add_captures(frame, &variables, arena, values);
    VEC_FREE(variables);
}

static void add_if_available(const struct frame *frame, const char *text, struct arena *arena, value_list *values)
{
    struct value value;
    struct error *error = frame_evaluate(frame, text, arena, &value);
    const char *name;
    const char *reason;
    if (!error && !expression_absent_part(value.handle.expression, &name, &reason))
        VEC_PUSH(*values, value);
    error_free(error);
}

static void list_coordinates(const struct frame *frame, struct arena *arena, value_list *values)
{
    static const char *const names[] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_if_available(frame, names[i], arena, values);
}

// PTX declares either one register by its name, or a numbered range such as %r<10>.
static void list_registers(const struct frame *frame, struct arena *arena, value_list *values)
{
    const struct ptx_body *body = environment_of(frame).scope.function->body;
    for (size_t i = 0; i < body->register_range_count; i++) {
        const struct ptx_register_range *range = &body->register_ranges[i];
        const char *stem = range->name[0] == '%' ? range->name + 1 : range->name;
        if (!range->count)
            add_if_available(frame, arena_format(arena, "%%%s", stem), arena, values);
        for (uint32_t number = 0; number < range->count; number++)
            add_if_available(frame, arena_format(arena, "%%%s%u", stem, number), arena, values);
    }
}

static void list_variables(const struct frame *frame, enum variable_group group, struct arena *arena,
                           value_list *values)
{
    if (group == VARIABLES_COORDINATES)
        list_coordinates(frame, arena, values);
    else if (group == VARIABLES_REGISTERS)
        list_registers(frame, arena, values);
    else
        list_source_variables(frame, group, arena, values);
}

void device_frame_describe_bindings(const struct frame *frame, struct text *text)
{
    struct environment environment = environment_of(frame);
    const struct template_bindings *bindings = environment_bindings(&environment);
    for (size_t i = 0; i < bindings->count; i++) {
        text_add(text, i ? "  " : " Template arguments:\n  ");
        describe_binding(&environment, &bindings->items[i], text);
        text_add(text, "\n");
    }
}

static bool returned_value(const struct frame *frame, const struct stop *stop, struct value *value)
{
    if (frame->handle.index != 0 || !stop->returned)
        return false;
    *value = value_of_expression(frame, stop->returned, "(returned)", NULL);
    return true;
}

static bool ptx_instruction(const struct frame *frame, struct text *text, unsigned *line)
{
    if (!exists(frame))
        return false;

    struct scope scope = environment_of(frame).scope;
    instruction_text(scope, text);
    *line = ptx_text_line(scope.function->module, scope.function->body->instructions[scope.instruction].address);
    return true;
}

static const struct frame_operations device_frame_operations = {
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
    .lacks_variable_information = lacks_variable_information,
    .returned_value = returned_value,
    .ptx_instruction = ptx_instruction,
};

struct frame frame_of_device(struct debugger *debugger, size_t index)
{
    if (debugger->focus.dump)
        return frame_of_dump(debugger, index, &device_frame_operations);

    struct frame frame = {
        .operations = &device_frame_operations, .debugger = debugger, .side = FRAME_ABSENT, .handle.index = index};
    if (!exists(&frame))
        return frame;

    const struct stack_frame *own = &debugger->focus.frames.items[index];
    frame.side = FRAME_DEVICE;
    frame.function = own->scope.routine->name;
    frame.symbol = own->scope.routine->symbol;
    frame.position = own->position;
    frame.code_address = debugger_code_address(debugger, own->scope);
    frame.is_users = author_of_routine(debugger, own->scope) == AUTHOR_USER;
    return frame;
}
