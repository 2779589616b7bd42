// Races between streams. The device runs work as it comes, which hides them, so this keeps the order that CUDA really
// promises: for each stream, each event and the host, the latest work of every stream that is certain to have ended.
#include "device/explain.h"

enum { KEPT_PER_STREAM = 32, MOST_KEPT = 512, PRUNED_ABOVE = 64 };

struct tick {
    uint64_t stream, serial;
};

struct vector_clock {
    VEC(struct tick) ticks;
    uint32_t device;
    bool blocking;
};

// Work that the host has not waited for.
struct unsettled {
    struct tick tick;
    footprint touches;
    const char *kernel;
    const uint64_t *origin;
};

struct stream_order {
    struct vector_clock host;
    struct number_map streams, events, of_work;
    VEC(struct unsettled) unsettled;
};

static uint64_t stream_key(const struct request *request)
{
    return request->stream == LEGACY_STREAM ? NO_STREAM + 1 + request->device : request->stream;
}

static bool knows(const struct vector_clock *clock, struct tick tick)
{
    VEC_EACH(known, clock->ticks)
        if (known->stream == tick.stream)
            return known->serial >= tick.serial;
    return false;
}

static void learn(struct vector_clock *clock, struct tick tick)
{
    VEC_EACH(known, clock->ticks) {
        if (known->stream == tick.stream) {
            known->serial = MAX(known->serial, tick.serial);
            return;
        }
    }
    VEC_PUSH(clock->ticks, tick);
}

static void join(struct vector_clock *clock, const struct vector_clock *other)
{
    for (size_t i = 0; other && other != clock && i < other->ticks.count; i++)
        learn(clock, other->ticks.items[i]);
}

static struct vector_clock *clock_in(struct number_map *clocks, uint64_t key)
{
    struct vector_clock *clock = number_map_get(clocks, key);
    if (!clock)
        number_map_put(clocks, key, clock = NEW(struct vector_clock));
    return clock;
}

static void clock_free(struct vector_clock *clock)
{
    if (clock)
        VEC_FREE(clock->ticks);
    free(clock);
}

static void clocks_release(struct number_map *clocks)
{
    for (size_t i = 0; i < clocks->capacity; i++)
        clock_free(clocks->entries[i].value);
    number_map_release(clocks);
}

static void forget(struct stream_order *order, size_t index)
{
    footprint_release(&order->unsettled.items[index].touches);
    VEC_REMOVE(order->unsettled, index);
}

void stream_order_destroy(struct stream_order *order)
{
    if (!order)
        return;
    while (order->unsettled.count)
        forget(order, order->unsettled.count - 1);
    VEC_FREE(order->unsettled);
    VEC_FREE(order->host.ticks);
    clocks_release(&order->streams);
    clocks_release(&order->events);
    clocks_release(&order->of_work);
    free(order);
}

// What the host has waited for is forgotten. With nothing left to race with, the clocks can start again.
static void host_learns(struct stream_order *order, const struct vector_clock *clock)
{
    join(&order->host, clock);
    for (size_t i = order->unsettled.count; i-- > 0;)
        if (knows(&order->host, order->unsettled.items[i].tick))
            forget(order, i);
    if (!order->unsettled.count && !order->of_work.count && order->streams.count > PRUNED_ABOVE) {
        clocks_release(&order->streams);
        clocks_release(&order->events);
        order->host.ticks.count = 0;
    }
}

static void join_streams(struct stream_order *order, const struct request *request, struct vector_clock *clock)
{
    if (request->kind == REQUEST_WAIT_EVENT)
        join(clock, number_map_get(&order->events, request->values[0]));
    if (request->stream != NO_STREAM)
        join(clock, number_map_get(&order->streams, stream_key(request)));
    bool waits_for_all = request->stream == NO_STREAM && request->kind != REQUEST_WAIT_EVENT;
    for (size_t i = 0; (waits_for_all || request->stream == LEGACY_STREAM) && i < order->streams.capacity; i++) {
        const struct vector_clock *other = order->streams.entries[i].value;
        if (other && other->device == request->device && (waits_for_all || other->blocking))
            join(clock, other);
    }
    if (request->stream > NO_STREAM && !request->non_blocking)
        join(clock, number_map_get(&order->streams, stream_key(&(struct request){.device = request->device})));
}

void stream_order_submit(struct work *work, bool only_asks)
{
    struct process *process = work->process;
    const struct request *request = &work->request;
    if (!request->among_streams || !(process->device->check_options.kinds & CHECK_OF(FINDING_RACE)))
        return;
    struct stream_order *order = process->order = process->order ? process->order : NEW(struct stream_order);
    struct vector_clock *clock = NEW(struct vector_clock);
    join(clock, &order->host);
    join_streams(order, request, clock);
    if (only_asks) {
        host_learns(order, clock);
        clock_free(clock);
        return;
    }
    if (request->stream != NO_STREAM) {
        struct vector_clock *stream = clock_in(&order->streams, stream_key(request));
        learn(clock, (struct tick){stream_key(request), work->serial});
        join(stream, clock);
        stream->device = request->device;
        stream->blocking = !request->non_blocking;
    }
    if (request->kind == REQUEST_RECORD) {
        clock_free(number_map_remove(&order->events, request->values[0]));
        join(clock_in(&order->events, request->values[0]), clock);
    }
    number_map_put(&order->of_work, work->serial, clock);
}

bool stream_order_follows(const struct work *work)
{
    return work->process->order && number_map_get(&work->process->order->of_work, work->serial);
}

// A host function may tell the host that the stream has come so far.
void stream_order_finish(struct work *work)
{
    struct stream_order *order = work->process->order;
    struct vector_clock *clock = order ? number_map_remove(&order->of_work, work->serial) : NULL;
    if (clock && (work->host_waits || work->request.kind == REQUEST_HOST_CALL))
        host_learns(order, clock);
    clock_free(clock);
}

static void add_toucher(struct draft *draft, const char *kernel, const struct touch *touch)
{
    text_format(&draft->message, "a %s by %s%s", touch->kind == TOUCH_READ ? "read" : "write",
                kernel ? "the kernel " : "a copy or fill", kernel ? kernel : "");
}

static void report(struct work *work, const struct touch *own, const struct unsettled *earlier,
                   const struct touch *other, uint64_t address)
{
    struct process *process = work->process;
    struct draft draft = work->launch ? draft_on_device(work, (struct thread){0}, FINDING_RACE)
                                      : draft_on_host(process, work->request.origin, FINDING_RACE);
    struct object object = object_near(&draft, address, 0);
    if (work->launch)
        draft.finding.place = place_of_site(process, own->site);
    if (work->request.kind == REQUEST_FREE)
        text_add(&draft.message, "a free");
    else
        add_toucher(&draft, draft.finding.kernel, own);
    if (object.kind) {
        text_add(&draft.message, ", ");
        add_position(&draft, object, address, 1);
        text_add(&draft.message, ",");
    }
    text_add(&draft.message, " races with ");
    add_toucher(&draft, earlier->kernel, other);
    struct finding_place submitted = place_on_host(process, earlier->origin);
    add_related(&draft, "other-access", earlier->kernel ? place_of_site(process, other->site) : submitted);
    text_add(&draft.message, earlier->kernel && submitted.file ? ", launched" : "");
    if (earlier->kernel)
        add_related(&draft, "other-launched", submitted);
    text_add(&draft.message, " in another stream; no event or synchronisation orders them");
    draft_announce(&draft);
}

static void compare(struct work *work, const footprint *touches, const struct unsettled *earlier)
{
    uint64_t address;
    VEC_EACH(own, *touches) {
        VEC_EACH(other, earlier->touches) {
            if (touches_clash(other, own, &address)) {
                report(work, own, earlier, other, address);
                return;
            }
        }
    }
}

void stream_order_touch(struct work *work, footprint *touches)
{
    struct stream_order *order = work->process->order;
    const struct vector_clock *clock = number_map_get(&order->of_work, work->serial);
    struct unsettled own = {{stream_key(&work->request), work->serial}, *touches};
    size_t in_stream = 0, oldest_in_stream = 0;
    for (size_t i = 0; i < order->unsettled.count; i++) {
        const struct unsettled *earlier = &order->unsettled.items[i];
        if (earlier->tick.stream == own.tick.stream)
            oldest_in_stream = in_stream++ ? oldest_in_stream : i;
        else if (!knows(clock, earlier->tick))
            compare(work, touches, earlier);
    }
    if (in_stream >= KEPT_PER_STREAM || order->unsettled.count >= MOST_KEPT)
        forget(order, in_stream >= KEPT_PER_STREAM ? oldest_in_stream : 0);
    if (work->launch) {
        const struct ptx_function *kernel = kernel_describe(launch_describe(work->launch)->kernel)->function;
        own.kernel =
            symbols_scope(library_symbols(work->process->device->library, kernel->module), kernel, 0).routine->name;
    }
    own.origin = keep_origin(work->process, work->request.origin);
    VEC_PUSH(order->unsettled, own);
}
