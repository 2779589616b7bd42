#include "device/reports/thread_sets.h"

#include "device/reports/places.h"
#include "symbols/host.h"

enum { MOST_RANGES = 6, MOST_CHAINED_LINES = 3 };

static bool has_thread(const struct thread_set *set, unsigned number)
{
    return number < MOST_BLOCK_WARPS * WARP_SIZE && has_lane(set->lanes[number / WARP_SIZE], number % WARP_SIZE);
}

void add_thread_set(struct text *text, const struct thread_set *set)
{
    unsigned count = 0;
    for (unsigned warp = 0; warp < MOST_BLOCK_WARPS; warp++)
        count += (unsigned)__builtin_popcount(set->lanes[warp]);
    text_add(text, count == 1 ? "thread " : "threads ");

    unsigned ranges = 0;
    for (unsigned first = 0; count > 0; first++) {
        if (!has_thread(set, first))
            continue;
        if (ranges == MOST_RANGES) {
            text_format(text, " and %u more", count);
            return;
        }

        unsigned last = first;
        while (has_thread(set, last + 1))
            last++;
        text_format(text, "%s%u", ranges ? "," : "", first);
        if (last > first)
            text_format(text, "-%u", last);

        ranges++;
        count -= last - first + 1;
        first = last;
    }
}

// CUTLASS reaches each instruction through several thin layers, whose lines are the same for every use of it.
static bool only_wraps_instructions(const char *path)
{
    return is_system_source(path) || strstr(path, "include/cute/") || strstr(path, "include/cutlass/arch/") ||
           strstr(path, "include/cutlass/pipeline/");
}

void line_chain_add(struct line_chain *chain, struct scope scope)
{
    if (scope.routine && !chain->function)
        chain->function = scope.routine->name;

    for (; scope.routine && chain->length < MOST_CHAINED_LINES; scope.routine = scope.routine->caller) {
        struct source_position position = scope_position(scope);
        if (!position.file || !position.line || only_wraps_instructions(position.file))
            continue;

        text_format(&chain->text, "%s%s:%u", chain->length ? ", from " : "", base_name(position.file), position.line);
        chain->length++;
    }
}

const char *line_chain_finish(struct line_chain *chain, struct arena *arena)
{
    if (!chain->length)
        text_add(&chain->text, chain->function ? chain->function : "an unknown place");

    const char *lines = arena_format(arena, "%s", text_string(&chain->text));
    text_release(&chain->text);
    return lines;
}

const char *describe_thread_lines(const struct process *process, struct thread thread, struct arena *arena)
{
    struct line_chain chain = {0};
    struct call_frame call;
    for (bool more = thread_top_frame(thread, &call); more; more = warp_caller_frame(thread.warp, &call))
        line_chain_add(&chain, scope_of_call(process, call));
    return line_chain_finish(&chain, arena);
}
