// `info history`: how far back the launch and the run can go.
#include "debugger/motion/history.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"

static double in_mebibytes(uint64_t bytes)
{
    return (double)bytes / (1 << 20);
}

static void print_run_history(const struct sink *out, const struct history_status *history)
{
    const struct timeline_status *run = &history->run;
    size_t count = run->end - run->first_known;
    if (!run->is_kept || !run->end)
        return;

    if (run->first_known)
        sink_print(out, "Memory is known for the run's last %zu launches and copies, of %zu.\n", count, run->end);
    else
        sink_print(out, "Memory is known for all the run's launches and copies, which number %zu.\n", count);
    if (run->first_known && history->oldest_launch)
        sink_print(out, "The oldest launch that can be entered is number %lu.\n", history->oldest_launch);
    if (history->run_checkpoints < count)
        sink_print(out, "It is stored for %zu of them. The others are reached by running launches again.\n",
                   history->run_checkpoints);
}

static struct error *info_history(struct interpreter *interpreter, const char *argument, int variant)
{
    const struct sink *out = interpreter->out;
    struct history_status history = debugger_history_status(interpreter->debugger);
    sink_print(out, "The budget is %.1f MiB, of which %.1f MiB is used.\n", in_mebibytes(history.budget),
               in_mebibytes(history.bytes));
    print_run_history(out, &history);

    if (history.is_partial)
        sink_print(out, "The launch is shared with the GPU, and can go back %s.\n",
                   history.start ? "only part of the way" : "to its start");
    else if (history.now && history.start)
        sink_print(out, "The launch has run %lu warp instructions, and can go back to number %lu.\n", history.now,
                   history.start);
    else if (history.now)
        sink_print(out, "The launch has run %lu warp instructions, and can go back to its start.\n", history.now);

    if (history.start)
        sink_print(out, "History starts again when a value is changed, a warp is frozen, a block is stepped or the "
                        "kernel waits for the host,\nand loses its oldest part when the budget is spent.\n");
    return NULL;
}

const struct command history_info_commands[] = {
    {"history", .run = info_history, .help = "How far back the launch and the run can go, and the memory that takes."},
    {0},
};
