// Moves a launch to and fro among its blocks, and tells how an image was linked, for work that a real GPU shares.
#include "engine/handover.h"

#include "engine/code.h"
#include "engine/history.h"
#include "engine/launch_state.h"

uint64_t launch_block_count(const struct launch *launch)
{
    return launch->cluster_count;
}

uint64_t launch_next_block(const struct launch *launch)
{
    return launch->next_cluster;
}

uint64_t launch_block_number(const struct launch *launch, struct dim3 block)
{
    return launch_cluster_of(launch, block);
}

struct dim3 launch_block_position(const struct launch *launch, uint64_t number)
{
    return launch_block_at(launch, number, 0);
}

uint32_t launch_cluster_size(const struct launch *launch)
{
    return launch->blocks_per_cluster;
}

bool launch_is_between_blocks(const struct launch *launch)
{
    return !launch->resident.count;
}

static void restart_history(struct launch *launch)
{
    if (launch->history.checkpoints.count)
        launch_begin_history(launch, launch->history.budget);
}

void launch_run_below(struct launch *launch, uint64_t end, const struct launch_control *control,
                      struct launch_stop *stop)
{
    // For this run, the grid seems to end early.
    uint64_t count = launch->cluster_count;
    end = MIN(MAX(end, launch->next_cluster), count);
    launch->cluster_count = end;
    launch_run(launch, control, stop);
    launch->cluster_count = count;

    // A replay knows nothing of `end`, and would have started the later blocks sooner, so history cannot cross a wait.
    if (stop->outcome == LAUNCH_WAITING && end < count) {
        launch->stalled_turns = 0;
        restart_history(launch);
    }
}

void launch_skip_to(struct launch *launch, uint64_t block)
{
    launch->next_cluster = block;
    launch->time++; // What was seen at the end of one block must not be mistaken for the start of the next.
    restart_history(launch);
}

void launch_jump_to(struct launch *launch, uint64_t block, uint64_t time, bool repeats)
{
    if (!launch->repeats)
        launch->furthest_unrepeated = launch->furthest_time;

    launch_drop_resident(launch);
    launch->stalled_turns = 0;
    launch->next_cluster = block;
    launch->time = time;
    launch->repeats = repeats;
    runner_forget_windows(&launch->runner);

    // A new history would forget what the user has already seen, which must not be shown again.
    uint64_t outputs_done = launch->outputs_done;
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

const char *image_find_refusal(struct image *image, const struct ptx_function *function, uint32_t *instruction)
{
    struct function *loaded = image_resolve_function(image, function);
    if (!loaded)
        return NULL;

    // The ops are not in the order of the text.
    const struct code *code = function_code(loaded);
    const struct op *first = NULL;
    for (const struct op *op = code->ops; op < code->ops + code->op_count; op++)
        if (op->kind == OP_UNSUPPORTED && (!first || op->instruction < first->instruction))
            first = op;
    if (!first)
        return NULL;

    *instruction = first->instruction;
    return first->refusal;
}

bool image_place_function(struct image *image, const struct ptx_function *function, uint64_t address)
{
    struct function *loaded = image_resolve_function(image, function);
    if (!loaded)
        return true;

    const struct function *occupant = image_callee_at(image, address);
    if (occupant)
        return occupant == loaded;

    loaded->address = address;
    number_map_put(&image->placed_functions, address, loaded);
    return true;
}

uint64_t image_function_address(const struct image *image, const struct ptx_function *function)
{
    const struct function *loaded = image_resolve_function(image, function);
    return loaded ? loaded->address : 0;
}
