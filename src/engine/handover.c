#include "engine/handover.h"

#include "engine/access.h"

uint64_t launch_block_count(const struct launch *launch)
{
    return launch->cluster_count;
}

uint64_t launch_next_block(const struct launch *launch)
{
    return launch->next_cluster;
}

bool launch_is_between_blocks(const struct launch *launch)
{
    return !launch->resident.count;
}

// A replay knows nothing of `end`, and would have started the later blocks sooner, so history cannot cross a wait.
static void restart_history(struct launch *launch)
{
    if (launch->history.checkpoints.count)
        launch_begin_history(launch, launch->history.budget);
}

void launch_run_below(struct launch *launch, uint64_t end, const struct launch_control *control,
                      struct launch_stop *stop)
{
    uint64_t count = launch->cluster_count;
    end = launch->cluster_count = MIN(MAX(end, launch->next_cluster), count);
    launch_run(launch, control, stop);
    launch->cluster_count = count;
    if (stop->outcome == LAUNCH_WAITING && end < count) {
        launch->stalled_turns = 0;
        restart_history(launch);
    }
}

void launch_skip_to(struct launch *launch, uint64_t block)
{
    launch->next_cluster = block;
    launch->time++; // What was seen at the end of one block is not mistaken for the start of the next.
    restart_history(launch);
}

void launch_jump_to(struct launch *launch, uint64_t block, uint64_t time, bool repeats)
{
    uint64_t outputs_done = launch->outputs_done;
    if (!launch->repeats)
        launch->furthest_unrepeated = launch->furthest_time;
    VEC_EACH(cluster, launch->resident)
        cluster_destroy(*cluster);
    launch->resident.count = launch->stalled_turns = 0;
    launch->next_cluster = block;
    launch->time = time;
    launch->repeats = repeats;

    runner_forget_windows(&launch->runner);
    restart_history(launch);
    launch->outputs_done = outputs_done;
    launch->furthest_time = repeats ? time : launch->furthest_unrepeated;
}

bool launch_repeats(const struct launch *launch)
{
    return launch->repeats;
}

void launch_stop_repeating(struct launch *launch)
{
    launch->repeats = false;
    launch->was_reordered = true;
    launch->outputs_done = launch->outputs;
}

struct ptx_function *image_function_definition(const struct image *image, const struct ptx_function *function)
{
    const struct function *loaded = image_resolve_function(image, function);
    return loaded ? loaded->source : NULL;
}

const struct ptx_variable *image_variable_definition(const struct image *image, const struct ptx_variable *variable)
{
    return image_resolve_variable(image, variable);
}

struct region *image_variable_region(const struct image *image, const struct ptx_variable *variable)
{
    return number_map_get(&image->region_of_variable, (uintptr_t)variable);
}

bool image_place_function(struct image *image, const struct ptx_function *function, uint64_t address)
{
    struct function *loaded = image_resolve_function(image, function), *other = image_callee_at(image, address);
    if (!loaded || other)
        return !loaded || other == loaded;
    loaded->address = address;
    number_map_put(&image->placed_functions, address, loaded);
    return true;
}

uint64_t image_function_address(const struct image *image, const struct ptx_function *function)
{
    const struct function *loaded = image_resolve_function(image, function);
    return loaded ? loaded->address : 0;
}

bool image_has_traps(const struct image *image)
{
    return image->traps.count > 0;
}

static const struct code *lowered(const struct image *image, const struct ptx_function *function)
{
    const struct function *loaded = number_map_get(&image->function_of_source, (uintptr_t)function);
    const struct code *code = loaded && image->traps.count ? loaded->code : NULL;
    return code && code->op_of_instruction ? code : NULL;
}

void *image_trap_at(const struct image *image, const struct ptx_function *function, uint32_t instruction)
{
    const struct code *code = lowered(image, function);
    for (size_t i = 0; code && i < image->traps.count; i++) {
        const struct op *op = image->traps.items[i];
        if (op->instruction == instruction && op >= code->ops && op < code->ops + code->op_count)
            return op->trap_site;
    }
    return NULL;
}

bool image_traps_function(const struct image *image, const struct ptx_function *function)
{
    const struct code *code = lowered(image, function);
    for (size_t i = 0; code && i < image->traps.count; i++)
        if (image->traps.items[i] >= code->ops && image->traps.items[i] < code->ops + code->op_count)
            return true;
    return false;
}

bool gpu_bring(struct gpu *gpu, struct region *region, uint64_t address, uint64_t size, bool writes)
{
    for (uint64_t at = address; region->is_remote && at < address + size;) {
        uint64_t start = 0, length = region->size;
        if (!gpu->bring(gpu->context, region, at, writes, &start, &length))
            return false;
        at = region->start + start + length;
    }
    return true;
}
