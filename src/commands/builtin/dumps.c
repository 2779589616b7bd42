#include "commands/builtin/dumps.h"

#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/dumps.h"

struct error *info_cuda_in_dump(struct interpreter *interpreter, const char *argument)
{
    const struct dump_view *view = debugger_dump(interpreter->debugger);
    if (string_equal(argument, "devices"))
        print_dump_gpus(interpreter->out, view);
    else if (string_equal(argument, "kernels"))
        print_dump_kernels(interpreter->out, view);
    else if (word_index("blocks|warps|lanes|threads", argument, strlen(argument)) >= 0)
        print_dump_threads(interpreter->out, view);
    else
        return error_new("After \"info cuda\" in a core dump, write kernels, threads or devices.");
    return NULL;
}

static struct error *info_dump(struct interpreter *interpreter, const char *argument, int variant)
{
    const struct dump_view *view = debugger_dump(interpreter->debugger);
    if (!view)
        return error_new("This stop is not a core dump. `warpstep core FILE` opens one.");

    print_dump_summary(interpreter->out, view);
    print_dump_memory(interpreter->out, view);
    return NULL;
}

const struct command dump_info_commands[] = {
    {"dump", .run = info_dump, .gives_way = true,
     .help = "A core dump's GPU and launch, and the memory that it holds."},
    {0},
};
