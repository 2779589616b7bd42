#include "device/python/tensors.h"

#include "device/state.h"

// Gives the outermost live range around this one, or null.
static struct annotated_range *root_of(const struct annotation_map *map, struct annotated_range *range)
{
    if (range->is_released)
        range = number_map_get(&map->pools, range->handle);
    while (range && range->parent)
        range = range->parent;
    return range;
}

// Gives false if the program has annotations of its own there, which are left as they are.
static bool forget_blocks(struct annotation_map *map, uint64_t start, uint64_t end)
{
    bool is_clear = true;
    for (const struct span *span; (span = spans_first_in(&map->spans, start, end));) {
        struct annotated_range *root = root_of(map, span->range);
        start = span->end;

        if (root && root->tensor_noun)
            annotations_release(map, root, NULL);
        else
            is_clear = false;
    }
    return is_clear;
}

// Gives null unless a live tensor starts there.
static struct annotated_range *find_tensor(const struct annotation_map *map, uint64_t address)
{
    struct annotated_range *region = number_map_get(&map->regions, address);
    while (region && !region->tensor_noun)
        region = region->hidden;
    return region;
}

// The name is as in "float32[8, 100]".
static void name_tensor(struct annotation_map *map, struct annotated_range *tensor, const struct tensor_shape *shape)
{
    tensor->tensor_noun = shape->is_array ? "array" : "tensor";
    if (!shape->type[0])
        return;

    AUTO_TEXT struct text name = {0};
    text_format(&name, "%.*s[", TENSOR_TYPE_SIZE, shape->type);
    for (uint32_t i = 0; i < MIN(shape->rank, MOST_TENSOR_DIMENSIONS); i++)
        text_format(&name, "%s%ld", i ? ", " : "", shape->extents[i]);
    text_add(&name, shape->rank > MOST_TENSOR_DIMENSIONS ? ", ...]" : "]");

    tensor->name = annotations_keep_name(map, name.bytes, name.length);
}

static void add_tensor(const struct annotation_call *call, const struct tensor_event *event)
{
    bool fits_block = event->size && event->size <= event->block_size;
    if (!fits_block || !forget_blocks(call->map, event->address, event->address + event->block_size))
        return;

    struct annotated_range range = {.kind = RANGE_POOL,
                                    .start = event->address,
                                    .size = event->block_size,
                                    .origin = call->origin,
                                    .tensor_noun = "tensor"};
    struct annotated_range *block = annotations_add(call->map, range);

    range.kind = RANGE_REGION;
    range.size = event->size;
    range.parent = block;
    range.handle = block->handle;
    struct annotated_range *tensor = annotations_add(call->map, range);

    name_tensor(call->map, tensor, &event->shape);
    annotation_hand_out(call, tensor, 0);
}

void tensors_apply(struct process *process, const struct tensor_event *event)
{
    if (event->block_size > UINT64_MAX - event->address)
        return;

    const uint64_t origin[ORIGIN_DEPTH] = {event->python_stack};
    struct annotation_map *map = &process->gpu.memory.annotations;
    struct annotation_call call = {.process = process, .map = map, .origin = process_keep_origin(process, origin)};
    map->now = process->device->queue.last_serial;

    struct annotated_range *tensor = find_tensor(map, event->address);
    if (event->kind == TENSOR_MADE)
        add_tensor(&call, event);
    else if (event->kind == TENSORS_FORGOTTEN)
        forget_blocks(map, event->address, event->address + event->block_size);
    else if (event->kind == TENSOR_SHAPED && tensor)
        name_tensor(map, tensor, &event->shape);
    else if (event->kind == TENSOR_FREED && tensor)
        annotations_release(map, tensor, call.origin);
}

void tensors_serve(struct annotation_call *call)
{
    struct tensor_event event;
    struct bytes payload = cursor_slice(&call->payload, sizeof event);
    if (call->payload.overrun)
        return;

    memcpy(&event, payload.data, sizeof event);
    tensors_apply(call->process, &event);
}
