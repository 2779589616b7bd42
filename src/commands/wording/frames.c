// The one-line summary of a frame, and the line or instruction that it is at.
#include "commands/wording/frames.h"

#include "commands/gdb.h"
#include "commands/state.h"
#include "commands/wording/source.h"

static void print_arguments(const struct sink *out, const struct frame *frame)
{
    AUTO_ARENA struct arena arena = {0};
    argument_summary_list arguments = {0};
    if (!frame_summarize_arguments(frame, &arena, &arguments))
        return;

    sink_print(out, " (");
    for (size_t i = 0; i < arguments.count; i++) {
        if (i > 0)
            sink_print(out, ", ");
        sink_print_styled(out, STYLE_VARIABLE, "%s", arguments.items[i].name);
        sink_print(out, "=%s", arguments.items[i].text);
    }
    sink_print(out, ")");
    VEC_FREE(arguments);
}

void print_frame(const struct sink *out, const struct frame *frame)
{
    sink_print_styled(out, STYLE_FUNCTION, "%s", frame->function);
    print_arguments(out, frame);

    if (frame->position.file) {
        sink_print(out, " at ");
        print_position(out, frame->position);
    } else if (frame->library) {
        sink_print(out, " from %s", base_name(frame->library));
    }
    sink_print(out, "\n");
}

// Writes nothing unless the frame is device code.
static void print_ptx_instruction(const struct sink *out, const struct frame *frame)
{
    AUTO_TEXT struct text instruction = {0};
    unsigned line;
    if (!frame_ptx_instruction(frame, &instruction, &line))
        return;

    sink_print_styled(out, STYLE_QUIET, "ptx:%u", line);
    sink_print(out, "\t%s\n", text_string(&instruction));
}

void print_current_line(struct interpreter *interpreter, bool with_instruction)
{
    interpreter->list.next.file = NULL;

    struct frame frame = frame_selected(interpreter->debugger);
    struct source_position position = frame.position;
    if (position.file && !print_source_line(interpreter, position))
        sink_print(interpreter->out, "%u\tin %s\n", position.line, position.file);

    if (with_instruction && frame_has_interpreter(&frame))
        report_error(interpreter, pass_to_gdb(interpreter, "x/i $pc"));
    else if (with_instruction || !position.file)
        print_ptx_instruction(interpreter->out, &frame);
}
