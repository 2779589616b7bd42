#include "device/stream_order.h"

#include "device/work.h"

// A graph that is wider than this has strands that are used for several paths, which hides the races between those.
enum { MOST_BRANCHES = 256 };

// What the next work in a stream or a node will follow, or what a wait for an event adds to that.
struct position {
    stream_clock all;      // Everything that it follows.
    stream_clock awaited;  // The part that comes from ordinary events and edges since the last work here.
    serial_list primaries; // The launches that programmatic events and edges have added since then.

    stream_clock last_work;
    uint64_t last_launch;       // The serial of the last work here if that is a launch, and otherwise zero.
    stream_clock before_launch; // What that launch follows.

    uint32_t strand;
    bool is_continued; // A node has taken the strand over.
};

struct ordered_stream {
    struct position position;
    uint32_t gpu;
    bool is_blocking;

    // These are for the graph that is being launched in it. Later graphs use the same strands for their branches.
    uint64_t graph_launch;
    stream_clock before_graph;
    struct number_map nodes; // Their positions.
    VEC(uint32_t) branch_strands;
    size_t branch_count;
};

// Positions

static void position_release(struct position *position)
{
    VEC_FREE(position->all);
    VEC_FREE(position->awaited);
    VEC_FREE(position->primaries);
    VEC_FREE(position->last_work);
    VEC_FREE(position->before_launch);
}

static void position_destroy(struct position *position)
{
    if (position)
        position_release(position);
    free(position);
}

static void replace_position(struct number_map *positions, uint64_t key, struct position *position)
{
    position_destroy(number_map_get(positions, key));
    number_map_put(positions, key, position);
}

static void release_positions(struct number_map *positions)
{
    for (size_t i = 0; i < positions->capacity; i++)
        position_destroy(positions->entries[i].value);
    number_map_release(positions);
}

static void await_clock(struct position *position, const stream_clock *clock)
{
    stream_clock_join(&position->all, clock);
    stream_clock_join(&position->awaited, clock);
}

// Only a launch has other edges than the ordinary one.
static enum edge_kind edge_from(const struct position *source, uint32_t wanted)
{
    bool is_special = wanted == EDGE_PROGRAMMATIC || wanted == EDGE_LAUNCH_ORDER;
    return source->last_launch && is_special ? (enum edge_kind)wanted : EDGE_ORDINARY;
}

static void follow_edge(struct position *position, const struct position *source, enum edge_kind kind)
{
    if (kind == EDGE_PROGRAMMATIC) {
        stream_clock_join(&position->all, &source->all);
        VEC_PUSH(position->primaries, source->last_launch);
    } else {
        await_clock(position, kind == EDGE_LAUNCH_ORDER ? &source->before_launch : &source->all);
    }
}

static void await_event(struct position *position, const struct position *event)
{
    stream_clock_join(&position->all, &event->all);
    stream_clock_join(&position->awaited, &event->awaited);
    VEC_EACH(serial, event->primaries)
        VEC_PUSH(position->primaries, *serial);
}

static void note_primaries(struct work_order *launch, const struct position *position, const struct request *request)
{
    VEC_EACH(serial, position->primaries)
        VEC_PUSH(launch->primaries, *serial);

    stream_clock_join(&launch->firm, &position->awaited);
    if (edge_from(position, request->edge) == EDGE_PROGRAMMATIC)
        VEC_PUSH(launch->primaries, position->last_launch);
    else
        stream_clock_join(&launch->firm, &position->last_work);
}

// The position moves on to just after the work.
static void pass_work(struct position *position, const struct work *work, struct work_order *result)
{
    position->last_launch = 0;
    if (work->request.kind == REQUEST_LAUNCH) {
        position->last_launch = work->serial;
        stream_clock_set(&position->before_launch, &position->all);
    }

    stream_clock_add(&position->all, result->tick);
    stream_clock_set(&position->last_work, &position->all);
    position->awaited.count = 0;
    position->primaries.count = 0;
}

// Streams

// Each GPU has a legacy stream of its own. Their keys are small numbers that no real stream has.
static uint64_t stream_key(const struct request *request)
{
    return request->stream == LEGACY_STREAM ? NO_STREAM + 1 + request->device : request->stream;
}

static struct ordered_stream *find_or_add_stream(struct stream_order *order, const struct request *request)
{
    struct ordered_stream *stream = number_map_get(&order->streams, stream_key(request));
    if (!stream) {
        stream = NEW(struct ordered_stream);
        *stream = (struct ordered_stream){
            .position.strand = order->strand_count, .gpu = request->device, .is_blocking = !request->non_blocking};
        order->strand_count++;
        number_map_put(&order->streams, stream_key(request), stream);
    }
    return stream;
}

static void stream_destroy(struct ordered_stream *stream)
{
    position_release(&stream->position);
    VEC_FREE(stream->before_graph);
    release_positions(&stream->nodes);
    VEC_FREE(stream->branch_strands);
    free(stream);
}

void stream_order_release(struct stream_order *order)
{
    for (size_t i = 0; i < order->streams.capacity; i++)
        if (order->streams.entries[i].value)
            stream_destroy(order->streams.entries[i].value);
    number_map_release(&order->streams);
    release_positions(&order->events);

    VEC_FREE(order->host);
    for (size_t gpu = 0; gpu < MOST_GPUS; gpu++)
        VEC_FREE(order->peer_copies[gpu]);
    order->strand_count = 0;
}

void stream_order_forget_event(struct stream_order *order, uint64_t handle)
{
    position_destroy(number_map_remove(&order->events, handle));
}

void work_order_destroy(struct work_order *order)
{
    if (!order)
        return;

    VEC_FREE(order->clock);
    VEC_FREE(order->firm);
    VEC_FREE(order->primaries);
    free(order);
}

// Graphs

static uint32_t begin_branch(struct stream_order *order, struct ordered_stream *stream)
{
    size_t branch = stream->branch_count % MOST_BRANCHES;
    stream->branch_count++;
    if (branch == stream->branch_strands.count) {
        VEC_PUSH(stream->branch_strands, order->strand_count);
        order->strand_count++;
    }
    return stream->branch_strands.items[branch];
}

static void begin_graph(struct ordered_stream *stream, uint64_t serial)
{
    stream->graph_launch = serial;
    stream->branch_count = 0;
    stream_clock_set(&stream->before_graph, &stream->position.all);
}

void stream_order_enter_node(struct stream_order *order, const struct work *work, const struct node_edge *edges,
                             size_t count)
{
    struct ordered_stream *stream = find_or_add_stream(order, &work->request);
    if (!stream->graph_launch)
        begin_graph(stream, work->serial);

    struct position *node = NEW(struct position);
    struct position *continued = NULL;
    await_clock(node, &stream->before_graph);
    for (size_t i = 0; i < count; i++) {
        struct position *source = number_map_get(&stream->nodes, edges[i].source);
        if (!source)
            continue;

        enum edge_kind kind = edge_from(source, edges[i].kind);
        follow_edge(node, source, kind);
        if (!continued && !source->is_continued && kind != EDGE_LAUNCH_ORDER)
            continued = source;
    }

    if (continued) {
        continued->is_continued = true;
        node->strand = continued->strand;
    } else {
        node->strand = begin_branch(order, stream);
    }
    replace_position(&stream->nodes, work->request.node, node);
}

// The stream has followed each node as it came, so nothing is left to join.
static void end_graph(struct ordered_stream *stream)
{
    stream->graph_launch = 0;
    release_positions(&stream->nodes);
}

// Work

// Whether the work follows the stream with no event to say so. The stream is not its own.
static bool follows_by_default(const struct work *work, const struct ordered_stream *stream, bool is_legacy)
{
    const struct request *request = &work->request;
    if (work->timing.ordered_gpus & gpu_bit(stream->gpu))
        return true;
    if (stream->gpu != request->device)
        return false;

    // CUDA frees what came from a pool without waiting for anything.
    if (request->stream == NO_STREAM)
        return request->kind != REQUEST_WAIT_EVENT && (request->kind != REQUEST_FREE || work->host_waits);
    if (request->stream == LEGACY_STREAM)
        return stream->is_blocking;
    return is_legacy && !request->non_blocking;
}

// Adds what the work follows besides its own stream and its event.
static void join_surroundings(const struct stream_order *order, const struct work *work, stream_clock *clock)
{
    const struct request *request = &work->request;

    // What the host has learnt while it submitted the graph's earlier nodes, the program itself does not know.
    if (!request->node)
        stream_clock_join(clock, &order->host);
    if (request->stream != NO_STREAM || request->kind != REQUEST_WAIT_EVENT)
        stream_clock_join(clock, &order->peer_copies[request->device]);

    uint64_t legacy_key = stream_key(&(struct request){.stream = LEGACY_STREAM, .device = request->device});
    for (size_t i = 0; i < order->streams.capacity; i++) {
        const struct number_entry *entry = &order->streams.entries[i];
        const struct ordered_stream *stream = entry->value;
        if (stream && entry->key != stream_key(request) && follows_by_default(work, stream, entry->key == legacy_key))
            stream_clock_join(clock, &stream->position.all);
    }
}

static const struct position *awaited_event(const struct stream_order *order, const struct request *request)
{
    return request->kind == REQUEST_WAIT_EVENT ? number_map_get(&order->events, request->event) : NULL;
}

void stream_order_look_ahead(const struct stream_order *order, const struct work *work, stream_clock *clock)
{
    join_surroundings(order, work, clock);

    const struct position *event = awaited_event(order, &work->request);
    if (event)
        stream_clock_join(clock, &event->all);

    const struct ordered_stream *stream = number_map_get(&order->streams, stream_key(&work->request));
    if (stream)
        stream_clock_join(clock, &stream->position.all);
}

static void record_event(struct stream_order *order, const struct request *request, const struct position *source)
{
    struct position *event = NEW(struct position);
    follow_edge(event, source, edge_from(source, request->edge));
    replace_position(&order->events, request->event, event);
}

// Events and waits touch no memory, and on a GPU they do not part a dependent launch from its primary.
static bool only_marks_its_place(const struct request *request)
{
    return request->kind == REQUEST_RECORD || request->kind == REQUEST_WAIT_EVENT ||
           request->kind == REQUEST_WAIT_STREAM;
}

static void add_at_position(struct stream_order *order, const struct work *work, struct position *position,
                            struct work_order *result)
{
    const struct request *request = &work->request;
    join_surroundings(order, work, &result->firm);
    await_clock(position, &result->firm);

    const struct position *event = awaited_event(order, request);
    if (event)
        await_event(position, event);
    if (request->kind == REQUEST_RECORD)
        record_event(order, request, position);
    if (request->kind == REQUEST_LAUNCH)
        note_primaries(result, position, request);

    result->tick = (struct stream_tick){position->strand, work->serial};
    if (!only_marks_its_place(request))
        pass_work(position, work, result);
    stream_clock_set(&result->clock, &position->all);
}

static void add_to_stream(struct stream_order *order, const struct work *work, struct work_order *result)
{
    struct ordered_stream *stream = find_or_add_stream(order, &work->request);
    struct position *node = work->request.node ? number_map_get(&stream->nodes, work->request.node) : NULL;
    if (!node) {
        end_graph(stream);
        add_at_position(order, work, &stream->position, result);
        return;
    }

    add_at_position(order, work, node, result);
    result->graph_launch = stream->graph_launch;
    await_clock(&stream->position, &result->clock);
    stream->position.last_launch = 0;
}

struct work_order *stream_order_add(struct stream_order *order, const struct work *work)
{
    const struct request *request = &work->request;
    struct work_order *result = NEW(struct work_order);
    if (request->stream != NO_STREAM) {
        add_to_stream(order, work, result);
    } else {
        stream_order_look_ahead(order, work, &result->clock);
        if (request->kind == REQUEST_RECORD)
            record_event(order, request, &(struct position){.all = result->clock});
    }

    for (unsigned gpu = 0; gpu < MOST_GPUS; gpu++)
        if (work->timing.ordered_gpus & gpu_bit(gpu))
            stream_clock_join(&order->peer_copies[gpu], &result->clock);
    return result;
}
