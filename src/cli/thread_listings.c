// Tables of threads: `info cuda` and `lanes`.
#include "cli/cli.h"
#include "debugger/views.h"

enum { MOST_ROWS = 200, MOST_COLUMNS = 16 };

const char *const thread_state_names[] = {"active", "diverged", "at a barrier", "waiting for its warp", "finished"};
static const char *const block_state_names[] = {"not started", "running", "finished"};

const char *focus_state_name(const struct focus *focus)
{
    if (focus->block_state != BLOCK_RESIDENT)
        return block_state_names[focus->block_state];
    return focus->frozen ? "frozen" : thread_state_names[focus->state];
}

// Its cells are kept until it is printed, so that each column is as wide as it must be.
struct table {
    size_t columns;
    struct arena arena;
    VEC(const char *) cells;
};

PRINTF_LIKE(2, 3) static void add_cell(struct table *table, const char *format, ...)
{
    AUTO_TEXT struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    VEC_PUSH(table->cells, arena_format(&table->arena, "%s", text_string(&text)));
}

// The first column, which marks the focus, has no title.
static struct table table_with(const char *titles)
{
    struct table table = {0};
    for (const char *at = titles; at; at = strchr(at, '|') ? strchr(at, '|') + 1 : NULL, table.columns++)
        add_cell(&table, "%.*s", (int)strcspn(at, "|"), at);
    return table;
}

static struct error *print_table(struct table *table)
{
    size_t *widths = ARENA_ARRAY(&table->arena, size_t, table->columns);
    for (size_t i = 0; i < table->cells.count; i++)
        widths[i % table->columns] = MAX(widths[i % table->columns], MAX(strlen(table->cells.items[i]), 1));
    for (size_t first = 0; first < table->cells.count; first += table->columns) {
        AUTO_TEXT struct text row = {0};
        for (size_t i = 0; i < table->columns; i++)
            text_format(&row, "%-*s", (int)widths[i] + (i ? 2 : 1), table->cells.items[first + i]);
        while (row.length && row.bytes[row.length - 1] == ' ')
            row.length--;
        say(stdout, first ? STYLE_PLAIN : STYLE_QUIET, "%.*s\n", (int)row.length, row.bytes);
    }
    VEC_FREE(table->cells);
    arena_release(&table->arena);
    return NULL;
}

static void add_dim3(struct table *table, struct dim3 value)
{
    add_cell(table, "(%u,%u,%u)", value.x, value.y, value.z);
}

static void add_state_and_place(struct table *table, const struct thread_group *group)
{
    const struct stack_frame *frame = &group->frame;
    add_cell(table, "%s",
             group->block_state != BLOCK_RESIDENT ? block_state_names[group->block_state]
             : group->frozen                      ? "frozen"
                                                  : thread_state_names[group->state]);
    if (frame->position.file)
        add_cell(table, "%s at %s:%u", frame->scope.routine->name, base_name(frame->position.file),
                 frame->position.line);
    else
        add_cell(table, "%s", frame->scope.routine ? frame->scope.routine->name : "");
}

static struct error *list_threads(struct cli *cli, const struct focus *focus)
{
    thread_group_list groups = {0};
    TRY(debugger_group_threads(cli->debugger, &groups));
    struct table table = table_with("|Block|Thread|To block|To thread|Count|State|Where");
    for (const struct thread_group *group = groups.items; group < groups.items + MIN(groups.count, MOST_ROWS);
         group++) {
        add_cell(&table, group->has_focus ? "*" : " ");
        for (size_t i = 0; i < 4; i++)
            add_dim3(&table, (struct dim3[]){group->first_block, group->first_thread, group->last_block,
                                             group->last_thread}[i]);
        add_cell(&table, "%lu", group->count);
        add_state_and_place(&table, group);
    }
    error_free(print_table(&table));
    if (groups.count > MOST_ROWS)
        printf("(%zu more groups follow.)\n", groups.count - MOST_ROWS);
    VEC_FREE(groups);
    return NULL;
}

static struct error *list_blocks(struct cli *cli, const struct focus *focus)
{
    block_range_list ranges = {0};
    TRY(debugger_list_blocks(cli->debugger, &ranges));
    struct table table = table_with("|Block|To block|Count|State");
    uint64_t own = dim3_index(focus->grid_size, focus->block);
    VEC_EACH(range, ranges) {
        bool has_focus = range->state == focus->block_state && dim3_index(focus->grid_size, range->first) <= own &&
                         own <= dim3_index(focus->grid_size, range->last);
        add_cell(&table, has_focus ? "*" : " ");
        add_dim3(&table, range->first);
        add_dim3(&table, range->last);
        add_cell(&table, "%lu", range->count);
        add_cell(&table, "%s", block_state_names[range->state]);
    }
    VEC_FREE(ranges);
    return print_table(&table);
}

static bool are_alike(const thread_group_list *a, const thread_group_list *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++) {
        const struct thread_group *x = &a->items[i], *y = &b->items[i];
        if (x->lanes != y->lanes || x->state != y->state || x->frozen != y->frozen ||
            x->frame.call.function != y->frame.call.function || x->frame.call.instruction != y->frame.call.instruction)
            return false;
    }
    return a->count == b->count;
}

static struct error *list_warps(struct cli *cli, const struct focus *focus)
{
    thread_group_list warps[WARP_SIZE] = {0};
    unsigned count = (unsigned)align_up(dim3_volume(focus->block_size), WARP_SIZE) / WARP_SIZE;
    unsigned own = (unsigned)dim3_index(focus->block_size, focus->thread);
    for (unsigned i = 0; i < count; i++)
        error_free(debugger_group_lanes(cli->debugger, i, &warps[i]));
    struct table table = table_with("|Warp|Lanes|State|Where");
    for (unsigned first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && are_alike(&warps[first], &warps[last + 1]);)
            last++;
        VEC_EACH(group, warps[first]) {
            add_cell(&table,
                     own / WARP_SIZE - first <= last - first && group->lanes >> own % WARP_SIZE & 1 ? "*" : " ");
            add_cell(&table, first == last ? "%u" : "%u-%u", first, last);
            add_cell(&table, "0x%08x", group->lanes);
            add_state_and_place(&table, group);
        }
    }
    for (unsigned i = 0; i < count; i++)
        VEC_FREE(warps[i]);
    return print_table(&table);
}

static struct error *list_lanes(struct cli *cli, const struct focus *focus)
{
    thread_group_list groups = {0};
    TRY(debugger_group_lanes(cli->debugger, (unsigned)dim3_index(focus->block_size, focus->thread) / WARP_SIZE,
                             &groups));
    struct table table = table_with("|Lanes|State|Where");
    VEC_EACH(group, groups) {
        AUTO_TEXT struct text lanes = {0};
        EACH_LANE(lane, group->lanes) {
            bool follows = lane && group->lanes >> (lane - 1) & 1, leads = group->lanes >> lane >> 1 & 1;
            if (!follows || !leads)
                text_format(&lanes, "%s%u", follows ? "-" : lanes.length ? "," : "", lane);
        }
        add_cell(&table, group->has_focus ? "*" : " ");
        add_cell(&table, "%s", lanes.bytes);
        add_state_and_place(&table, group);
    }
    VEC_FREE(groups);
    return print_table(&table);
}

static struct error *list_kernels(struct cli *cli, const struct focus *focus)
{
    struct launch_summary launch;
    TRY(debugger_describe_launch(cli->debugger, &launch));
    AUTO_FREE char *name = demangle_briefly(focus->kernel->name);
    struct table table = table_with("|Launch|Device|Kernel|Grid|Block|Dynamic shared|Launched at");
    add_cell(&table, "*");
    add_cell(&table, "%lu", launch.number);
    add_cell(&table, "%u", launch.device);
    add_cell(&table, "%s", name);
    add_dim3(&table, focus->grid_size);
    add_dim3(&table, focus->block_size);
    add_cell(&table, "%u", launch.config->dynamic_shared);
    add_cell(&table, "%s", launch.site ? launch.site : "");
    return print_table(&table);
}

static struct error *list_devices(struct cli *cli)
{
    struct gpu_summary gpus;
    struct launch_summary launch = {.device = UINT32_MAX};
    TRY(debugger_describe_gpus(cli->debugger, &gpus));
    error_free(debugger_describe_launch(cli->debugger, &launch));
    struct table table = table_with("|Device|Name|Architecture|Multiprocessors|Memory");
    for (unsigned i = 0; i < gpus.count; i++) {
        add_cell(&table, i == launch.device ? "*" : " ");
        add_cell(&table, "%u", i);
        add_cell(&table, "virtual GPU");
        add_cell(&table, "sm_%u", gpus.architecture);
        add_cell(&table, "%u", gpus.multiprocessors);
        add_cell(&table, "%lu MiB", gpus.memory >> 20);
    }
    return print_table(&table);
}

struct error *info_cuda(struct cli *cli, const char *argument, int which)
{
    static struct error *(*const listings[])(struct cli *, const struct focus *) = {
        list_kernels, list_blocks, list_warps, list_lanes, list_threads};
    struct focus focus = {0};
    int listing = word_index("kernels|blocks|warps|lanes|threads", argument, strlen(argument));
    if (string_equal(argument, "devices"))
        return list_devices(cli);
    if (listing < 0)
        return error_new("After \"info cuda\", write kernels, blocks, warps, lanes, threads or devices.");
    TRY(debugger_focus(cli->debugger, &focus));
    return listings[listing](cli, &focus);
}

// Spaces part the expressions unless commas do, or the whole is one.
static size_t split_expressions(struct cli *cli, const char *text, struct arena *arena, const char **expressions)
{
    struct environment environment = selected_environment(cli);
    struct error *not_one = expression_type_of(text, &environment, arena, &(const struct type *){0});
    const char *separator = not_one && !text[length_outside_brackets(text, ",")] ? " \t" : ",";
    size_t count = 0;
    error_free(not_one);
    for (size_t length; *text && count <= MOST_COLUMNS; text = skip_spaces(text + length + (text[length] == ',')))
        expressions[count++] = arena_string(arena, text, length = length_outside_brackets(text, separator));
    return count;
}

struct error *print_lanes(struct cli *cli, const char *argument, int which)
{
    AUTO_ARENA struct arena arena = {0};
    const char *expressions[MOST_COLUMNS + 1];
    struct lane_row *rows;
    struct focus focus = {0};
    bool whole_block = word_index("/b|/block|-block", argument, strcspn(argument, " ")) >= 0;
    size_t row_count, count = split_expressions(cli, skip_spaces(argument + (whole_block ? strcspn(argument, " ") : 0)),
                                                &arena, expressions);
    if (!count || count > MOST_COLUMNS)
        return error_new("Give from 1 to %d expressions.", MOST_COLUMNS);
    TRY(debugger_focus(cli->debugger, &focus));
    TRY(debugger_lanes(cli->debugger, expressions, count, whole_block, &arena, &rows, &row_count));
    struct table table = table_with("|Lane|Thread");
    table.columns += count + 1;
    for (size_t i = 0; i <= count; i++)
        add_cell(&table, "%s", i < count ? expressions[i] : "");
    for (const struct lane_row *row = rows; row < rows + row_count; row++) {
        add_cell(&table, dim3_equal(row->thread, focus.thread) ? "*" : " ");
        add_cell(&table, "%u", row->number % WARP_SIZE);
        add_dim3(&table, row->thread);
        for (size_t i = 0; i < count; i++)
            add_cell(&table, "%s", row->values ? row->values[i] : "-");
        if (row->is_with_focus || row->state == THREAD_EXITED)
            add_cell(&table, "%s", row->is_with_focus ? "" : "(inactive: finished)");
        else
            add_cell(&table, "(inactive: at line %u)", row->position.line);
    }
    return print_table(&table);
}
