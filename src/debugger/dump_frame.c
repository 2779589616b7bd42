#include "debugger/dump_frame.h"

#include "debugger/dump_names.h"
#include "debugger/frame_operations.h"
#include "debugger/state.h"

static bool has_variables(const struct frame *frame, enum variable_group group)
{
    const struct dump_view *view = frame->debugger->focus.dump;
    if (!view || frame->handle.index >= view->frames.count)
        return false;
    if (group == VARIABLES_DECLARED || group == VARIABLES_ARGUMENTS)
        return view->thread && view->frames.items[frame->handle.index].is_kernel;
    return group == VARIABLES_REGISTERS || (group == VARIABLES_COORDINATES && view->thread);
}

static void list_names(const struct frame *frame, enum variable_group group, struct arena *arena, dump_name_list *names)
{
    static const char *const coordinates[] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};
    if (group == VARIABLES_REGISTERS) {
        dump_list_registers(frame->debugger, arena, names);
    } else if (group == VARIABLES_COORDINATES) {
        for (size_t i = 0; i < COUNT_OF(coordinates); i++)
            VEC_PUSH(*names, coordinates[i]);
    } else {
        dump_list_arguments(frame->debugger, frame->handle.index, arena, names);
    }
}

static void list_variables(const struct frame *frame, enum variable_group group, struct arena *arena,
                           value_list *values)
{
    dump_name_list names = {0};
    list_names(frame, group, arena, &names);
    VEC_EACH(name, names) {
        struct value value;
        if (!succeeded(frame_evaluate(frame, *name, arena, &value)))
            continue;

        value.is_parameter = group == VARIABLES_DECLARED || group == VARIABLES_ARGUMENTS;
        VEC_PUSH(*values, value);
    }
    VEC_FREE(names);
}

static bool summarize_arguments(const struct frame *frame, struct arena *arena, argument_summary_list *arguments)
{
    if (!has_variables(frame, VARIABLES_ARGUMENTS))
        return false;

    value_list values = {0};
    list_variables(frame, VARIABLES_ARGUMENTS, arena, &values);
    VEC_EACH(value, values) {
        AUTO_TEXT struct text text = {0};
        bool is_known = succeeded(value_format(value, (struct format){.brief = true}, &text));
        VEC_PUSH(*arguments, {value->name, arena_format(arena, "%s", is_known ? text_string(&text) : "...")});
    }
    VEC_FREE(values);
    return true;
}

struct frame frame_of_dump(struct debugger *debugger, size_t index, const struct frame_operations *expressions)
{
    static struct frame_operations operations = {
        .summarize_arguments = summarize_arguments, .has_variables = has_variables, .variables = list_variables};
    operations.select = expressions->select;
    operations.equal = expressions->equal;
    operations.print = expressions->print;
    operations.display = expressions->display;
    operations.assign = expressions->assign;
    operations.describe_type = expressions->describe_type;
    operations.evaluate = expressions->evaluate;

    const machine_frame_list *frames = &debugger->focus.dump->frames;
    index = MIN(index, frames->count - 1);
    const struct machine_frame *own = &frames->items[index];
    return (struct frame){.operations = &operations,
                          .debugger = debugger,
                          .side = FRAME_DEVICE,
                          .function = own->function,
                          .symbol = own->symbol,
                          .position = own->position,
                          .is_users = author_of_file(debugger, own->position.file) == AUTHOR_USER,
                          .handle.index = index};
}
