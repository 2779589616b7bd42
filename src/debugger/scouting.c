// Tells a real GPU's scout what can stop a launch.
#include <unistd.h>

#include "debugger/watches.h"
#include "eval/scouted.h"

// A condition that could not be compiled always stops.
static bool write_test(void *context, void *site, struct scout_writer *writer)
{
    bool written = true;
    for (const struct trap *trap = site; trap && written; trap = trap->next)
        written = condition_write_test(trap->problem ? NULL : trap->condition, writer);
    return written;
}

static bool watched_range(void *context, size_t index, struct watched_range *range)
{
    const struct debugger *debugger = context;
    if (index >= debugger->watches.count)
        return false;
    const struct breakpoint *breakpoint = debugger->watches.items[index];
    const struct watch *watch = breakpoint->watch;
    *range = (struct watched_range){watch->address, watch->in_memory ? watch->type->size : 0,
                                    breakpoint->kind != BREAK_ON_CHANGE, breakpoint->kind != BREAK_ON_READ};
    return true;
}

static struct stop_summary summarize(void *context)
{
    const struct debugger *debugger = context;
    struct stop_summary summary = {debugger->generation + debugger->resumptions, debugger->resumptions,
                                   .is_idle =
                                       !debugger->breakpoints.count && debugger->host.step.motion == MOTION_CONTINUE};
    VEC_EACH(breakpoint, debugger->breakpoints) {
        summary.hits += (*breakpoint)->hits;
        summary.counts_launches |= (*breakpoint)->enabled && (*breakpoint)->kind == BREAK_AT_LAUNCH;
    }
    return summary;
}

// Only that thread runs, so the others stay where the user saw them. A stop that has just come is kept for later.
static bool thaw_host(void *context, pid_t thread)
{
    struct debugger *debugger = context;
    struct host_side *host = &debugger->host;
    for (struct arrived arrived; arrivals_take(host->arrivals, &arrived);) // It may hold the loader's lock.
        close(arrived.connection);
    if (host->gdb && !host->news)
        host->news = gdb_take_stop(host->gdb, false);
    if (!host->gdb || gdb_is_running(host->gdb))
        return false;
    unsigned number = 0;
    struct error *error = host_thread_with_id(debugger, thread, &number);
    error = error ? error : host_ask(debugger, NULL, "-gdb-set scheduler-locking on");
    error = error ? error : host_ask(debugger, NULL, "-exec-continue --thread %u", number);
    error_free(error);
    return gdb_is_running(host->gdb);
}

static void freeze_host(void *context, pid_t thread)
{
    struct debugger *debugger = context;
    host_let_settle(thread);
    error_free(host_pause(debugger));
    error_free(host_ask(debugger, NULL, "-gdb-set scheduler-locking replay"));
}

struct stop_sources scouting_sources(struct debugger *debugger)
{
    return (struct stop_sources){debugger, write_test, watched_range, summarize, thaw_host, freeze_host};
}
