// Each access is a line such as "  writes tile[3][5] = 0 -> 2.5".
#include "commands/wording/accesses.h"

#include "commands/state.h"
#include "debugger/value.h"

enum { MOST_ACCESSES_AT_STOP = 8 };

void print_accesses(const struct sink *out, const struct line_accesses *accesses, size_t most)
{
    for (size_t i = 0; i < MIN(accesses->count, most); i++) {
        const struct line_access *access = &accesses->items[i];
        sink_print(out, "  %s ", access->verb);
        sink_print_styled(out, STYLE_VARIABLE, "%s", access->place);
        sink_print(out, " = %s\n", access->value);
    }

    if (accesses->count > most)
        sink_print_styled(out, STYLE_QUIET, "  (`info accesses` lists %zu more.)\n", accesses->count - most);
    else if (accesses->unfinished)
        sink_print_styled(out, STYLE_QUIET, "  (%s)\n", accesses->unfinished);
}

void print_accesses_at_stop(struct interpreter *interpreter)
{
    struct frame frame = frame_selected(interpreter->debugger);
    if (interpreter->hides_accesses || !frame_lacks_variable_information(&frame))
        return;

    AUTO_ARENA struct arena arena = {0};
    struct line_accesses accesses = {0};
    error_free(frame_list_accesses(&frame, &arena, &accesses));
    if (accesses.count)
        print_accesses(interpreter->out, &accesses, MOST_ACCESSES_AT_STOP);
}
