// `info accesses`: what the selected frame's line is about to load and store.
#include "commands/wording/accesses.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"

static struct error *info_accesses(struct interpreter *interpreter, const char *argument, int variant)
{
    if (*argument)
        return error_new("`info accesses` takes no argument. It is about the selected frame's line.");

    AUTO_ARENA struct arena arena = {0};
    struct frame frame = frame_selected(interpreter->debugger);
    struct line_accesses accesses;
    TRY(frame_list_accesses(&frame, &arena, &accesses));

    if (accesses.count)
        print_accesses(interpreter->out, &accesses, accesses.count);
    else if (accesses.unfinished)
        sink_print(interpreter->out, "No load or store comes first. %s\n", accesses.unfinished);
    else
        sink_print(interpreter->out, "From here on, this line loads and stores nothing in this thread.\n");
    return NULL;
}

const struct command access_info_commands[] = {
    {"accesses", .run = info_accesses, .gives_way = true,
     .help = "What the thread is about to load and store on this line."},
    {0},
};
