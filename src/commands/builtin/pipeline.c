// `info barriers` and `info async`: what the threads of the block in focus wait for.
#include "debugger/pipeline.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/table.h"

// What is in flight is part of what is pending, so it follows that number.
static void add_pending(struct text_table *table, int64_t pending, uint32_t in_flight)
{
    if (in_flight)
        table_add_cell(table, "%ld (%u in flight)", pending, in_flight);
    else
        table_add_cell(table, "%ld", pending);
}

static void add_barrier(struct text_table *table, const struct barrier_summary *barrier)
{
    bool is_mbarrier = barrier->kind == BARRIER_IN_MEMORY;
    table_start_row(table, false);
    table_add_cell(table, "%s", barrier->name);

    if (is_mbarrier)
        table_add_cell(table, "%u", barrier->phase);
    else
        table_add_cell(table, "-");

    table_add_cell(table, "%u", barrier->expected);
    add_pending(table, barrier->pending, barrier->arrivals_in_flight);

    if (is_mbarrier)
        add_pending(table, barrier->pending_bytes, barrier->bytes_in_flight);
    else
        table_add_cell(table, "-");
    table_add_cell(table, "%s", barrier->waiting ? barrier->waiting : "");
}

static struct error *info_barriers(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    barrier_summary_list barriers = {0};
    TRY(debugger_list_barriers(interpreter->debugger, &arena, &barriers));
    if (!barriers.count) {
        sink_print(interpreter->out, "This block has no mbarrier, and none of its threads is at a barrier.\n");
        return NULL;
    }

    AUTO_TABLE struct text_table table = table_with_titles("Barrier|Phase|Expected|Pending|Pending bytes|Waiting");
    VEC_EACH(barrier, barriers)
        add_barrier(&table, barrier);
    table_print(&table, interpreter->out);
    VEC_FREE(barriers);
    return NULL;
}

static void print_operation(const struct sink *out, const struct async_summary *operation)
{
    sink_print(out, "%s", operation->instruction);
    if (operation->count > 1)
        sink_print(out, ", %u times,", operation->count);
    sink_print(out, " by %s at %s\n", operation->threads, operation->place);

    if (operation->reads)
        sink_print(out, "  reads %s\n", operation->reads);
    if (operation->writes)
        sink_print(out, "  writes %s\n", operation->writes);
    sink_print(out, "  completes with %s\n", operation->completion);
}

static struct error *info_async(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    async_summary_list operations = {0};
    TRY(debugger_list_async(interpreter->debugger, &arena, &operations));
    if (!operations.count)
        sink_print(interpreter->out, "This block has nothing in flight.\n");

    VEC_EACH(operation, operations)
        print_operation(interpreter->out, operation);
    VEC_FREE(operations);
    return NULL;
}

const struct command pipeline_info_commands[] = {
    {"barriers", .run = info_barriers, .gives_way = true,
     .help = "The block's barriers: their phases, what each still expects, and who waits."},
    {"async", .run = info_async, .gives_way = true, .help = "The block's copies and products that are in flight."},
    {0},
};
