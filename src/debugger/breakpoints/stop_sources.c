// Answers the device's questions about breakpoints and watchpoints.
#include "debugger/breakpoints/stop_sources.h"

#include "debugger/breakpoints/watch.h"
#include "debugger/host/process.h"
#include "debugger/state.h"
#include "doctor/search.h"
#include "eval/scout_condition.h"
#include "symbols/names.h"

static bool write_test(void *context, void *site, struct scout_writer *writer)
{
    for (const struct trap *trap = site; trap; trap = trap->next) {
        // A condition that could not be compiled always stops, as if there were none.
        const struct expression *condition = trap->problem ? NULL : trap->condition;
        if (!condition_write_test(condition, writer))
            return false;
    }
    return true;
}

static bool watched_range(void *context, size_t index, struct watched_range *range)
{
    const struct debugger *debugger = context;
    if (index >= debugger->watches.count)
        return false;

    const struct breakpoint *breakpoint = debugger->watches.items[index];
    const struct watch *watch = breakpoint->watch;
    *range = (struct watched_range){.start = watch->address,
                                    .size = watch->in_memory ? watch->type->size : 0,
                                    .reads = breakpoint->kind != BREAK_ON_CHANGE,
                                    .writes = breakpoint->kind != BREAK_ON_READ};
    return true;
}

static struct stop_summary summarize(void *context)
{
    const struct debugger *debugger = context;
    bool is_stepping_on_host = debugger->host.step.motion != MOTION_CONTINUE;
    struct stop_summary summary = {.version = debugger->generation + debugger->resumptions,
                                   .resumptions = debugger->resumptions,
                                   .is_idle = !debugger->breakpoints.count && !is_stepping_on_host};

    VEC_EACH(each, debugger->breakpoints) {
        const struct breakpoint *breakpoint = *each;
        summary.hits += breakpoint->hits;
        if (breakpoint->enabled && breakpoint->kind == BREAK_AT_LAUNCH)
            summary.counts_launches = true;
    }
    return summary;
}

static bool place_is_in(const struct place_name *place, const struct source_function *function)
{
    if (place->file && !file_matches(place->file, function->file))
        return false;
    if (place->function)
        return name_matches(place->function, function->name) || name_matches(place->function, function->kernel);

    // An address is in code that is loaded already, and nothing here says whose that is.
    return place->address || ((int)place->line >= function->first_line && (int)place->line <= function->last_line);
}

static bool breakpoint_could_stop_in(const struct breakpoint *breakpoint, const struct source_function *function)
{
    if (breakpoint->kind == BREAK_AT_PLACE)
        return place_is_in(&breakpoint->place, function);
    if (breakpoint->kind == BREAK_AT_LAUNCH)
        return !*breakpoint->text || name_matches(breakpoint->text, function->kernel);

    // Any kernel may touch the memory that is watched.
    return breakpoint->watch != NULL;
}

static bool could_stop_in(void *context, const struct source_function *function)
{
    const struct debugger *debugger = context;
    VEC_EACH(breakpoint, debugger->breakpoints)
        if ((*breakpoint)->enabled && breakpoint_could_stop_in(*breakpoint, function))
            return true;
    return debugger->host.step.motion != MOTION_CONTINUE;
}

static bool thaw_host(void *context, pid_t thread)
{
    return host_run_one_thread(context, thread);
}

static void freeze_host(void *context, pid_t thread)
{
    host_stop_one_thread(context, thread);
}

struct stop_sources stop_sources_of(struct debugger *debugger)
{
    return (struct stop_sources){.context = debugger,
                                 .write_test = write_test,
                                 .watched_range = watched_range,
                                 .summarize = summarize,
                                 .could_stop_in = could_stop_in,
                                 .thaw_host = thaw_host,
                                 .freeze_host = freeze_host};
}
