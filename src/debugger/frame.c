// Hands each request about a frame to that frame's operations.
#include "debugger/frame.h"

#include "base/assert.h"
#include "debugger/device_frame.h"
#include "debugger/frame_operations.h"
#include "debugger/host/frame.h"
#include "debugger/host/threads.h"
#include "debugger/state.h"

struct frame frame_selected(struct debugger *debugger)
{
    const struct host_frame *host = host_selected_frame(debugger);
    if (host)
        return frame_of_host(debugger, host);
    return frame_of_device(debugger, debugger->focus.selected);
}

void frame_select(const struct frame *frame)
{
    frame->operations->select(frame);
}

bool frame_equal(const struct frame *a, const struct frame *b)
{
    return a->operations == b->operations && a->operations->equal(a, b);
}

struct error *frame_require(const struct frame *frame)
{
    if (frame->side != FRAME_ABSENT)
        return NULL;
    return need_device_frames(frame->debugger);
}

struct error *frame_print(const struct frame *frame, const char *expression, struct print_options options,
                          struct text *result, size_t *number)
{
    *number = 0;
    return frame->operations->print(frame, *expression ? expression : "$", options, result, number);
}

struct error *frame_display(const struct frame *frame, const char *expression, char letter, struct text *result)
{
    return frame->operations->display(frame, expression, letter, result);
}

struct error *frame_assign(const struct frame *frame, const char *assignment)
{
    return frame->operations->assign(frame, assignment);
}

struct error *frame_describe_type(const struct frame *frame, const char *expression, bool with_members,
                                  struct text *result)
{
    return frame->operations->describe_type(frame, expression, with_members, result);
}

struct error *frame_evaluate(const struct frame *frame, const char *expression, struct arena *arena,
                             struct value *value)
{
    const char *kept = arena_format(arena, "%s", expression);
    *value = (struct value){.frame = *frame, .name = kept, .path = kept};
    return frame->operations->evaluate(frame, expression, arena, value);
}

bool frame_evaluation_has_effects(const struct frame *frame)
{
    return frame->operations->evaluation_has_effects;
}

bool frame_summarize_arguments(const struct frame *frame, struct arena *arena, argument_summary_list *arguments)
{
    return frame->operations->summarize_arguments(frame, arena, arguments);
}

bool frame_has_variables(const struct frame *frame, enum variable_group group)
{
    return frame->operations->has_variables(frame, group);
}

bool frame_variables_are_remote(const struct frame *frame)
{
    return frame->operations->variables_are_remote;
}

struct error *frame_check_variables(const struct frame *frame)
{
    return frame->operations->check_variables ? frame->operations->check_variables(frame) : NULL;
}

bool frame_lacks_variable_information(const struct frame *frame)
{
    const struct frame_operations *operations = frame->operations;
    return operations->lacks_variable_information && operations->lacks_variable_information(frame);
}

void frame_variables(const struct frame *frame, enum variable_group group, struct arena *arena, value_list *values)
{
    if (frame_has_variables(frame, group))
        frame->operations->variables(frame, group, arena, values);
}

bool frame_returned_value(const struct frame *frame, const struct stop *stop, struct value *value)
{
    return frame->operations->returned_value && frame->operations->returned_value(frame, stop, value);
}

bool frame_ptx_instruction(const struct frame *frame, struct text *text, unsigned *line)
{
    return frame->operations->ptx_instruction && frame->operations->ptx_instruction(frame, text, line);
}

bool frame_has_interpreter(const struct frame *frame)
{
    return frame->operations->interpret != NULL;
}

struct error *frame_interpret(const struct frame *frame, const char *command, struct text *output, bool *is_running)
{
    ASSERT(frame_has_interpreter(frame));
    *is_running = false;
    return frame->operations->interpret(frame, command, output, is_running);
}
