#include "device/stream_races.h"

#include "base/assert.h"
#include "device/checking.h"
#include "device/process.h"
#include "device/reports/work_races.h"
#include "device/state.h"

enum {
    FOOTPRINTS_PER_STREAM = 32,
    MOST_FOOTPRINTS = 512,
    STREAMS_WORTH_PRUNING = 64,
};

struct stream_tick {
    uint64_t stream, serial;
};

struct stream_clock {
    VEC(struct stream_tick) ticks;

    // These two are set only in the clock of a stream.
    uint32_t gpu;
    bool is_blocking;
};

// Work that has run, and that the host has not waited for.
struct unsettled_work {
    struct stream_tick tick;
    footprint touches;
    const char *kernel; // Null unless it is a launch.
    bool is_library_call;
    const uint64_t *origin;
};

struct stream_races {
    struct stream_clock host;
    struct number_map streams;            // Clocks, by stream_key.
    struct number_map events;             // Clocks, by handle.
    struct number_map queued_work;        // Clocks, by serial.
    VEC(struct unsettled_work) unsettled; // Oldest first.
};

// Vector clocks

static struct stream_tick *find_tick(const struct stream_clock *clock, uint64_t stream)
{
    VEC_EACH(tick, clock->ticks)
        if (tick->stream == stream)
            return tick;
    return NULL;
}

static bool clock_includes(const struct stream_clock *clock, struct stream_tick tick)
{
    const struct stream_tick *latest = find_tick(clock, tick.stream);
    return latest && latest->serial >= tick.serial;
}

static void clock_add(struct stream_clock *clock, struct stream_tick tick)
{
    struct stream_tick *latest = find_tick(clock, tick.stream);
    if (latest)
        latest->serial = MAX(latest->serial, tick.serial);
    else
        VEC_PUSH(clock->ticks, tick);
}

// A null clock is an empty one.
static void clock_join(struct stream_clock *clock, const struct stream_clock *other)
{
    if (!other || other == clock)
        return;

    VEC_EACH(tick, other->ticks)
        clock_add(clock, *tick);
}

static void clock_destroy(struct stream_clock *clock)
{
    if (clock)
        VEC_FREE(clock->ticks);
    free(clock);
}

static struct stream_clock *find_or_add_clock(struct number_map *clocks, uint64_t key)
{
    struct stream_clock *clock = number_map_get(clocks, key);
    if (!clock) {
        clock = NEW(struct stream_clock);
        number_map_put(clocks, key, clock);
    }
    return clock;
}

static void release_clocks(struct number_map *clocks)
{
    for (size_t i = 0; i < clocks->capacity; i++)
        clock_destroy(clocks->entries[i].value);
    number_map_release(clocks);
}

// Keeping the order

// Each GPU has a legacy stream of its own. Their keys are small numbers that no real stream has.
static uint64_t legacy_stream_key(uint32_t gpu)
{
    return NO_STREAM + 1 + gpu;
}

static uint64_t stream_key(const struct request *request)
{
    return request->stream == LEGACY_STREAM ? legacy_stream_key(request->device) : request->stream;
}

static void forget_unsettled(struct stream_races *races, size_t index)
{
    footprint_release(&races->unsettled.items[index].touches);
    VEC_REMOVE(races->unsettled, index);
}

void stream_races_destroy(struct stream_races *races)
{
    if (!races)
        return;

    VEC_EACH(work, races->unsettled)
        footprint_release(&work->touches);
    VEC_FREE(races->unsettled);

    VEC_FREE(races->host.ticks);
    release_clocks(&races->streams);
    release_clocks(&races->events);
    release_clocks(&races->queued_work);
    free(races);
}

static void host_has_waited(struct stream_races *races, const struct stream_clock *clock)
{
    clock_join(&races->host, clock);
    for (size_t i = races->unsettled.count; i-- > 0;)
        if (clock_includes(&races->host, races->unsettled.items[i].tick))
            forget_unsettled(races, i);

    // With nothing left to race with, the clocks can start again.
    bool is_quiet = !races->unsettled.count && !races->queued_work.count;
    if (is_quiet && races->streams.count > STREAMS_WORTH_PRUNING) {
        release_clocks(&races->streams);
        release_clocks(&races->events);
        races->host.ticks.count = 0;
    }
}

static void join_streams_of_gpu(const struct stream_races *races, struct stream_clock *clock, uint32_t gpu,
                                bool only_blocking)
{
    for (size_t i = 0; i < races->streams.capacity; i++) {
        const struct stream_clock *stream = races->streams.entries[i].value;
        if (stream && stream->gpu == gpu && (stream->is_blocking || !only_blocking))
            clock_join(clock, stream);
    }
}

// Gives a new clock that includes all that the request must follow.
static struct stream_clock *clock_before(const struct stream_races *races, const struct request *request)
{
    struct stream_clock *clock = NEW(struct stream_clock);
    clock_join(clock, &races->host);
    if (request->kind == REQUEST_WAIT_EVENT)
        clock_join(clock, number_map_get(&races->events, request->event));

    if (request->stream == NO_STREAM) {
        if (request->kind != REQUEST_WAIT_EVENT)
            join_streams_of_gpu(races, clock, request->device, false);
        return clock;
    }

    clock_join(clock, number_map_get(&races->streams, stream_key(request)));
    if (request->stream == LEGACY_STREAM)
        join_streams_of_gpu(races, clock, request->device, true);
    else if (!request->non_blocking)
        clock_join(clock, number_map_get(&races->streams, legacy_stream_key(request->device)));
    return clock;
}

// Gives null if the work is not to be tracked.
static struct stream_races *races_for(const struct work *work)
{
    struct process *process = work->process;
    if (!work->request.among_streams || !checking_looks_for(process, FINDING_RACE))
        return NULL;

    if (!process->stream_races)
        process->stream_races = NEW(struct stream_races);
    return process->stream_races;
}

void stream_races_note_submission(const struct work *work)
{
    const struct request *request = &work->request;
    struct stream_races *races = races_for(work);
    if (!races)
        return;

    struct stream_clock *clock = clock_before(races, request);
    if (request->stream != NO_STREAM) {
        clock_add(clock, (struct stream_tick){stream_key(request), work->serial});
        struct stream_clock *stream = find_or_add_clock(&races->streams, stream_key(request));
        clock_join(stream, clock);
        stream->gpu = request->device;
        stream->is_blocking = !request->non_blocking;
    }

    if (request->kind == REQUEST_RECORD) {
        clock_destroy(number_map_remove(&races->events, request->event));
        clock_join(find_or_add_clock(&races->events, request->event), clock);
    }
    number_map_put(&races->queued_work, work->serial, clock);
}

void stream_races_note_query(const struct work *wait)
{
    struct stream_races *races = races_for(wait);
    if (!races)
        return;

    struct stream_clock *clock = clock_before(races, &wait->request);
    host_has_waited(races, clock);
    clock_destroy(clock);
}

void stream_races_note_finish(const struct work *work)
{
    struct stream_races *races = work->process->stream_races;
    struct stream_clock *clock = races ? number_map_remove(&races->queued_work, work->serial) : NULL;
    if (!clock)
        return;

    // Any work that has run may be what wrote the awaited word.
    uint32_t kind = work->request.kind;
    while (kind == REQUEST_AWAIT_WORD && races->unsettled.count)
        forget_unsettled(races, races->unsettled.count - 1);

    // A host function or a written word may tell the host that its stream has come this far.
    if (work->host_waits || kind == REQUEST_HOST_CALL || kind == REQUEST_WRITE_WORD)
        host_has_waited(races, clock);
    clock_destroy(clock);
}

bool stream_races_tracks(const struct work *work)
{
    const struct stream_races *races = work->process->stream_races;
    return races && number_map_get(&races->queued_work, work->serial);
}

// Comparing footprints

static void report_first_clash(struct work *work, const footprint *touches, const struct unsettled_work *earlier)
{
    VEC_EACH(own, *touches) {
        VEC_EACH(other, earlier->touches) {
            uint64_t address;
            if (!touches_clash(other, own, &address))
                continue;

            struct racing_work racer = {.kernel = earlier->kernel,
                                        .is_library_call = earlier->is_library_call,
                                        .site = other->site,
                                        .origin = earlier->origin,
                                        .writes = other->kind != TOUCH_READ};
            report_stream_race(work, own, racer, address);
            return;
        }
    }
}

// Forgets the oldest footprint of a stream that has its share, or else the oldest of all if there are too many.
static void make_room(struct stream_races *races, uint64_t stream)
{
    size_t count_in_stream = 0;
    size_t oldest_in_stream = 0;
    for (size_t i = races->unsettled.count; i-- > 0;) {
        if (races->unsettled.items[i].tick.stream == stream) {
            count_in_stream++;
            oldest_in_stream = i;
        }
    }

    if (count_in_stream >= FOOTPRINTS_PER_STREAM)
        forget_unsettled(races, oldest_in_stream);
    else if (races->unsettled.count >= MOST_FOOTPRINTS)
        forget_unsettled(races, 0);
}

static const char *source_name_of_kernel(const struct work *work)
{
    const struct ptx_function *kernel = work_kernel(work);
    struct symbols *symbols = library_symbols(work->process->device->library, kernel->module);
    return symbols_scope(symbols, kernel, 0).routine->name;
}

void stream_races_add_footprint(struct work *work, footprint *touches)
{
    struct stream_races *races = work->process->stream_races;
    const struct stream_clock *clock = number_map_get(&races->queued_work, work->serial);
    ASSERT(clock);

    uint64_t stream = stream_key(&work->request);
    VEC_EACH(earlier, races->unsettled)
        if (earlier->tick.stream != stream && !clock_includes(clock, earlier->tick))
            report_first_clash(work, touches, earlier);

    make_room(races, stream);
    VEC_PUSH(races->unsettled, {.tick = {stream, work->serial},
                                .touches = *touches,
                                .kernel = work->launch ? source_name_of_kernel(work) : NULL,
                                .is_library_call = work->request.kind == REQUEST_ACCESS,
                                .origin = process_keep_origin(work->process, work->request.origin)});
}
