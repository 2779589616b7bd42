// Makes and frees a record, and searches its segments, recording again those that it had to empty.
#include "dataflow/record.h"

#include "dataflow/recorder.h"
#include "engine/launch_state.h"

static size_t bytes_of_segments(const struct dataflow *record, bool are_loaded)
{
    size_t bytes = 0;
    VEC_EACH(segment, record->segments)
        if ((*segment)->is_loaded == are_loaded)
            bytes += (*segment)->bytes;
    return bytes;
}

size_t dataflow_bytes(const struct dataflow *record)
{
    return sizeof *record + bytes_of_segments(record, true) + bytes_of_segments(record, false);
}

static struct flow_segment *least_recently_used(const struct dataflow *record)
{
    struct flow_segment *least = NULL;
    VEC_EACH(segment, record->segments)
        if ((*segment)->is_loaded && (!least || (*segment)->last_used < least->last_used))
            least = *segment;
    return least;
}

static void make_room_for_segment(struct dataflow *record)
{
    while (dataflow_bytes(record) + SEGMENT_BYTES > RECORD_BUDGET && least_recently_used(record))
        segment_empty(least_recently_used(record));
}

static void forget_oldest_segments(struct dataflow *record)
{
    while (bytes_of_segments(record, false) > SUMMARY_BUDGET) {
        segment_release(record->segments.items[0]);
        free(record->segments.items[0]);
        VEC_REMOVE(record->segments, 0);
        record->has_forgotten = true;
    }
}

struct flow_segment *record_add_segment(struct dataflow *record, uint64_t start)
{
    if (record->segments.count)
        VEC_LAST(record->segments)->end = start;
    make_room_for_segment(record);
    forget_oldest_segments(record);

    record->uses++;
    struct flow_segment *segment = NEW(struct flow_segment);
    *segment = (struct flow_segment){.start = start, .end = TIME_UNKNOWN, .is_loaded = true, .last_used = record->uses};
    VEC_PUSH(record->segments, segment);
    return segment;
}

// Calls and registers

const struct call_chain *record_chain(struct dataflow *record, const struct call_chain *caller,
                                      const struct warp_frame *frame)
{
    const uintptr_t key[] = {(uintptr_t)caller, (uintptr_t)frame->call, (uintptr_t)frame->code, frame->local_base};
    struct call_chain *chain = name_map_get(&record->chains, (const char *)key, sizeof key);
    if (chain || record->chains.count == MOST_CALL_CHAINS)
        return chain;

    chain = ARENA_NEW(&record->arena, struct call_chain);
    chain->code = frame->code;
    chain->call = (struct flow_call){
        .function = frame->code->function->source,
        .caller = caller ? &caller->call : NULL,
        .call_instruction = caller ? frame->call->instruction : 0,
        .depth = frame->depth,
        .frame_start = STACK_START + frame->local_base,
    };

    name_map_put(&record->chains, arena_copy(&record->arena, key, sizeof key), sizeof key, chain);
    return chain;
}

static const struct number_map *register_map_of(struct dataflow *record, const struct code *code)
{
    struct number_map *map = number_map_get(&record->register_maps, (uintptr_t)code);
    if (map)
        return map;

    map = ARENA_NEW(&record->arena, struct number_map);
    number_map_put(&record->register_maps, (uintptr_t)code, map);
    for (uintptr_t reg = 0; code->registers && reg < code->function->source->body->register_count; reg++)
        if (code->registers[reg].slot != NO_SLOT)
            number_map_put(map, code->registers[reg].slot, (void *)(reg + 1));
    return map;
}

uint32_t record_register(struct dataflow *record, const struct call_chain *chain, slot_t slot)
{
    uintptr_t reg_plus_one = (uintptr_t)number_map_get(register_map_of(record, chain->code), slot);
    return reg_plus_one ? (uint32_t)(reg_plus_one - 1) : FLOW_NO_REGISTER;
}

// Searching

static const char unrepeatable[] = "a part of its launch that could not be run again";

// It stays as it is if the launch cannot be run again that far back.
static struct error *load_segment(struct dataflow *record, struct flow_segment *segment)
{
    if (!record->launch)
        return NULL;

    make_room_for_segment(record);
    struct flow_segment fresh = {.start = segment->start, .end = segment->end};
    struct error *error = recorder_repeat(record, &fresh);
    if (error || !fresh.is_loaded) {
        segment_release(&fresh);
        return error;
    }

    segment_release(segment);
    *segment = fresh;
    return NULL;
}

struct error *record_find(struct dataflow *record, const struct sought *sought, struct found_write *found,
                          const char **lost)
{
    *found = (struct found_write){0};
    *lost = NULL;
    if (sought->time > record->end) {
        *lost = unrepeatable;
        return NULL;
    }

    struct flow_segment **segments = record->segments.items;
    uint64_t end_time = sought->order ? sought->time + 1 : sought->time;
    for (size_t end = COUNT_BEFORE(i, record->segments.count, segments[i]->start < end_time); end > 0; end--) {
        struct flow_segment *segment = segments[end - 1];
        if (!segment->is_loaded && !segment_may_have(segment, sought))
            continue;

        if (!segment->is_loaded)
            TRY(load_segment(record, segment));
        if (!segment->is_loaded) {
            *lost = unrepeatable;
            return NULL;
        }

        record->uses++;
        segment->last_used = record->uses;
        if (segment_find(segment, sought, found))
            return NULL;
    }

    // Whoever searches the other blocks for a global write will come to the start of history too.
    if (record->has_forgotten)
        *lost = "earlier in its block than warpstep can keep a record of";
    else if (record->starts_late && sought->space != FLOW_IN_GLOBAL)
        *lost = "before the start of its launch's history";
    return NULL;
}

// The record as a whole

struct error *dataflow_record(struct launch *launch, struct dim3 block, uint64_t until, const atomic_bool *interrupt,
                              struct dataflow **record)
{
    *record = NULL;
    if (!launch->history.checkpoints.count)
        return error_new("This launch keeps no history, so its values cannot be followed.");

    uint64_t cluster = launch_cluster_of(launch, block);
    struct dataflow *made = NEW(struct dataflow);
    *made = (struct dataflow){
        .launch = launch,
        .interrupt = interrupt,
        .kernel = function_code(launch->config.kernel->function),
        .grid = launch->config.grid,
        .block = launch->config.block,
        .cluster_size = launch->cluster_size,
        .first_block = launch_block_at(launch, cluster, 0),
        .cluster = cluster,
        .warps_per_block = launch->warps_per_block,
    };
    made->parameters.size = launch->parameters.size;
    made->parameters.data = arena_copy(&made->arena, launch->parameters.bytes, launch->parameters.size);

    struct error *error = recorder_run(made, until);
    if (error) {
        dataflow_destroy(made);
        return error;
    }

    *record = made;
    return NULL;
}

void dataflow_destroy(struct dataflow *record)
{
    if (!record)
        return;

    VEC_EACH(segment, record->segments) {
        segment_release(*segment);
        free(*segment);
    }
    VEC_FREE(record->segments);

    for (size_t i = 0; i < record->register_maps.capacity; i++)
        if (record->register_maps.entries[i].value)
            number_map_release(record->register_maps.entries[i].value);
    number_map_release(&record->register_maps);

    name_map_release(&record->chains);
    arena_release(&record->arena);
    VEC_FREE(record->inputs);
    free(record);
}

bool dataflow_is_whole(const struct dataflow *record)
{
    VEC_EACH(segment, record->segments)
        if (!(*segment)->is_loaded)
            return false;
    return true;
}

void dataflow_set_launch(struct dataflow *record, struct launch *launch)
{
    record->launch = launch;
}
