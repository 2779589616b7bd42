// `info cuda`: tables of the stopped kernel, its blocks, warps, lanes and threads, and of the devices.
#include "commands/builtin/dumps.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/table.h"
#include "commands/wording/threads.h"
#include "debugger/dumps.h"
#include "debugger/focus.h"
#include "debugger/threads.h"
#include "symbols/names.h"

enum { MOST_THREAD_GROUPS = 200 };

// Adds the cells under "State" and "Where".
static void add_state_and_place(struct text_table *table, const struct thread_group *group)
{
    table_add_cell(table, "%s", overall_state_name(group->block_state, group->frozen, group->state));

    const struct stack_frame *frame = &group->frame;
    if (frame->position.file)
        table_add_cell(table, "%s at %s:%u", frame->scope.routine->name, base_name(frame->position.file),
                       frame->position.line);
    else
        table_add_cell(table, "%s", frame->scope.routine ? frame->scope.routine->name : "");
}

static struct error *list_kernels(struct interpreter *interpreter, const struct focus *focus)
{
    struct launch_summary launch;
    TRY(debugger_describe_launch(interpreter->debugger, &launch));
    AUTO_FREE char *name = demangle_briefly(focus->kernel->name);

    AUTO_TABLE struct text_table table =
        table_with_titles("Launch|Device|Kernel|Grid|Block|Dynamic shared|Launched at");
    table_start_row(&table, true);
    table_add_cell(&table, "%lu", launch.number);
    table_add_cell(&table, "%u", launch.device);
    table_add_cell(&table, "%s", name);
    table_add_dim3(&table, focus->grid_size);
    table_add_dim3(&table, focus->block_size);
    table_add_cell(&table, "%u", launch.config->dynamic_shared);
    table_add_cell(&table, "%s", launch.site ? launch.site : "");

    table_print(&table, interpreter->out);
    if (launch.whereabouts)
        sink_print(interpreter->out, "  (%s)\n", launch.whereabouts);
    return NULL;
}

static struct error *list_blocks(struct interpreter *interpreter, const struct focus *focus)
{
    block_range_list ranges = {0};
    TRY(debugger_list_blocks(interpreter->debugger, &ranges));

    AUTO_TABLE struct text_table table = table_with_titles("Block|To block|Count|State");
    uint64_t focus_block = dim3_index(focus->grid_size, focus->block);
    VEC_EACH(range, ranges) {
        uint64_t first = dim3_index(focus->grid_size, range->first);
        uint64_t last = dim3_index(focus->grid_size, range->last);
        table_start_row(&table, range->state == focus->block_state && first <= focus_block && focus_block <= last);
        table_add_dim3(&table, range->first);
        table_add_dim3(&table, range->last);
        table_add_cell(&table, "%lu", range->count);
        table_add_cell(&table, "%s", block_state_name(range->state));
    }

    table_print(&table, interpreter->out);
    VEC_FREE(ranges);
    return NULL;
}

// Whether two warps have the same lanes in the same states at the same instructions, and so can share their rows.
static bool warps_are_alike(const thread_group_list *a, const thread_group_list *b)
{
    if (a->count != b->count)
        return false;

    for (size_t i = 0; i < a->count; i++) {
        const struct thread_group *x = &a->items[i];
        const struct thread_group *y = &b->items[i];
        bool same_state = x->lanes == y->lanes && x->state == y->state && x->frozen == y->frozen;
        bool same_place =
            x->frame.call.function == y->frame.call.function && x->frame.call.instruction == y->frame.call.instruction;
        if (!same_state || !same_place)
            return false;
    }
    return true;
}

// Adds the rows of the warps from `first` to `last`, which each have these groups of lanes.
static void add_warp_rows(struct text_table *table, const thread_group_list *groups, unsigned first, unsigned last,
                          const struct focus *focus)
{
    uint64_t focus_number = dim3_index(focus->block_size, focus->thread);
    uint64_t focus_warp = focus_number / WARP_SIZE;
    unsigned focus_lane = focus_number % WARP_SIZE;

    VEC_EACH(group, *groups) {
        table_start_row(table, first <= focus_warp && focus_warp <= last && has_lane(group->lanes, focus_lane));
        if (first == last)
            table_add_cell(table, "%u", first);
        else
            table_add_cell(table, "%u-%u", first, last);
        table_add_cell(table, "0x%08x", group->lanes);
        add_state_and_place(table, group);
    }
}

static struct error *list_warps(struct interpreter *interpreter, const struct focus *focus)
{
    unsigned count = (unsigned)(align_up(dim3_volume(focus->block_size), WARP_SIZE) / WARP_SIZE);
    AUTO_FREE thread_group_list *warps = NEW_ARRAY(thread_group_list, count);
    for (unsigned i = 0; i < count; i++)
        error_free(debugger_group_lanes(interpreter->debugger, i, &warps[i]));

    AUTO_TABLE struct text_table table = table_with_titles("Warp|Lanes|State|Where");
    unsigned first = 0;
    while (first < count) {
        unsigned last = first;
        while (last + 1 < count && warps_are_alike(&warps[first], &warps[last + 1]))
            last++;
        add_warp_rows(&table, &warps[first], first, last, focus);
        first = last + 1;
    }

    table_print(&table, interpreter->out);
    for (unsigned i = 0; i < count; i++)
        VEC_FREE(warps[i]);
    return NULL;
}

// Adds a cell such as "0-3,7,16-31".
static void add_lane_ranges(struct text_table *table, uint32_t lanes)
{
    AUTO_TEXT struct text ranges = {0};
    EACH_LANE(lane, lanes) {
        bool starts_range = lane == 0 || !has_lane(lanes, lane - 1);
        bool ends_range = lane == WARP_SIZE - 1 || !has_lane(lanes, lane + 1);
        if (starts_range)
            text_format(&ranges, "%s%u", ranges.length ? "," : "", lane);
        else if (ends_range)
            text_format(&ranges, "-%u", lane);
    }
    table_add_cell(table, "%s", text_string(&ranges));
}

static struct error *list_lanes(struct interpreter *interpreter, const struct focus *focus)
{
    thread_group_list groups = {0};
    unsigned warp = (unsigned)(dim3_index(focus->block_size, focus->thread) / WARP_SIZE);
    TRY(debugger_group_lanes(interpreter->debugger, warp, &groups));

    AUTO_TABLE struct text_table table = table_with_titles("Lanes|State|Where");
    VEC_EACH(group, groups) {
        table_start_row(&table, group->has_focus);
        add_lane_ranges(&table, group->lanes);
        add_state_and_place(&table, group);
    }

    table_print(&table, interpreter->out);
    VEC_FREE(groups);
    return NULL;
}

static struct error *list_threads(struct interpreter *interpreter, const struct focus *focus)
{
    thread_group_list groups = {0};
    TRY(debugger_group_threads(interpreter->debugger, &groups));

    AUTO_TABLE struct text_table table = table_with_titles("Block|Thread|To block|To thread|Count|State|Where");
    for (size_t i = 0; i < MIN(groups.count, MOST_THREAD_GROUPS); i++) {
        const struct thread_group *group = &groups.items[i];
        table_start_row(&table, group->has_focus);
        table_add_dim3(&table, group->first_block);
        table_add_dim3(&table, group->first_thread);
        table_add_dim3(&table, group->last_block);
        table_add_dim3(&table, group->last_thread);
        table_add_cell(&table, "%lu", group->count);
        add_state_and_place(&table, group);
    }

    table_print(&table, interpreter->out);
    if (groups.count > MOST_THREAD_GROUPS)
        sink_print(interpreter->out, "(%zu more groups follow.)\n", groups.count - MOST_THREAD_GROUPS);
    VEC_FREE(groups);
    return NULL;
}

static struct error *list_devices(struct interpreter *interpreter)
{
    struct gpu_summary gpus;
    TRY(debugger_describe_gpus(interpreter->debugger, &gpus));

    // If no kernel is stopped, no device is marked.
    struct launch_summary launch = {.device = UINT32_MAX};
    error_free(debugger_describe_launch(interpreter->debugger, &launch));

    AUTO_TABLE struct text_table table = table_with_titles("Device|Name|Architecture|Multiprocessors|Memory");
    for (unsigned i = 0; i < gpus.count; i++) {
        table_start_row(&table, i == launch.device);
        table_add_cell(&table, "%u", i);
        table_add_cell(&table, "virtual GPU");
        table_add_cell(&table, "sm_%u", gpus.architecture);
        table_add_cell(&table, "%u", gpus.multiprocessors);
        table_add_cell(&table, "%lu MiB", gpus.memory >> 20);
    }

    table_print(&table, interpreter->out);
    return NULL;
}

// The listings that need a stopped kernel.
static const struct {
    const char *name;
    struct error *(*list)(struct interpreter *interpreter, const struct focus *focus);
} kernel_listings[] = {
    {"kernels", list_kernels}, {"blocks", list_blocks},   {"warps", list_warps},
    {"lanes", list_lanes},     {"threads", list_threads},
};

static struct error *info_cuda(struct interpreter *interpreter, const char *argument, int variant)
{
    if (debugger_dump(interpreter->debugger))
        return info_cuda_in_dump(interpreter, argument);
    if (string_equal(argument, "devices"))
        return list_devices(interpreter);

    for (size_t i = 0; i < COUNT_OF(kernel_listings); i++) {
        if (string_equal(argument, kernel_listings[i].name)) {
            struct focus focus = {0};
            TRY(debugger_focus(interpreter->debugger, &focus));
            return kernel_listings[i].list(interpreter, &focus);
        }
    }
    return error_new("After \"info cuda\", write kernels, blocks, warps, lanes, threads or devices.");
}

const struct command grid_info_commands[] = {
    {"cuda", .run = info_cuda, .help = "With kernels, blocks, warps, lanes, threads or devices: those."},
    {0},
};
