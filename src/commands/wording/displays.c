// Evaluates the displays in the selected frame, and prints each after its number.
#include "commands/wording/displays.h"

#include "commands/arguments.h"
#include "commands/state.h"
#include "debugger/frame.h"

struct error *print_display(struct interpreter *interpreter, unsigned number, const char *text)
{
    const char *expression = text;
    char letter;
    TRY(take_format_letter(&expression, &letter));

    struct frame frame = frame_selected(interpreter->debugger);
    AUTO_TEXT struct text value = {0};
    TRY(frame_display(&frame, expression, letter, &value));
    sink_print(interpreter->out, "%u: %s = %s\n", number, text, text_string(&value));
    return NULL;
}

void print_displays(struct interpreter *interpreter)
{
    VEC_EACH(display, interpreter->displays)
        error_free(print_display(interpreter, display->number, display->text));
}
