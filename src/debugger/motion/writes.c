// Asks the session's own launch first, and the timeline for whatever that has not written.
#include "debugger/motion/writes.h"

#include "debugger/host/objects.h"
#include "debugger/host/staging.h"
#include "debugger/memory.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/own_writes.h"
#include "debugger/motion/travel.h"
#include "debugger/python/frame.h"
#include "debugger/python/value.h"
#include "debugger/state.h"
#include "device/inspect.h"
#include "device/reports/trails.h"
#include "engine/history.h"

struct write_finder {
    struct debugger *debugger;
    struct write_search *search; // Null if no timeline is kept.
    struct own_search own;
    struct site_table sites;
};

struct write_finder *write_finder_open(struct debugger *debugger)
{
    struct write_finder *finder = NEW(struct write_finder);
    finder->debugger = debugger;
    finder->own = (struct own_search){.debugger = debugger, .catcher.sites = &finder->sites};
    if (timeline_status(debugger->device).pid)
        finder->search = write_search_open(debugger->device, &debugger->interrupt);
    return finder;
}

void write_finder_close(struct write_finder *finder)
{
    if (!finder)
        return;

    write_search_close(finder->search);
    VEC_FREE(finder->own.catcher.targets);
    VEC_FREE(finder->own.segment_ends);
    site_table_release(&finder->sites);
    free(finder);
}

// A launch that has let other work run is no longer the latest of the timeline, and is then searched as any other.
static bool has_own_launch(const struct debugger *debugger)
{
    struct timeline_status status = timeline_status(debugger->device);
    if (has_kernel(debugger) || debugger_past_launch(debugger))
        return true;
    return debugger->launch && (!status.is_kept || status.present < status.end);
}

struct run_time debugger_run_time(const struct debugger *debugger)
{
    struct timeline_status status = timeline_status(debugger->device);
    struct run_time now = {.entry = status.end};
    if (has_own_launch(debugger))
        now = (struct run_time){status.present, launch_time(debugger->launch)};

    if (debugger_past_launch(debugger))
        now.entry = current_entry(debugger);
    else if (!status.is_kept)
        now.entry = NO_ENTRY;
    return now;
}

// Before the own launch's history

static size_t read_now(void *context, uint64_t address, void *bytes, size_t size)
{
    struct debugger *debugger = context;
    size_t done = device_read(debugger->device, address, bytes, size);
    if (done || debugger_past_launch(debugger))
        return done;
    return host_read(debugger, address, bytes, size);
}

static size_t read_before_history(void *debugger, uint64_t address, void *bytes, size_t size)
{
    return read_at_history_start(debugger, address, bytes, size);
}

// The targets that are left have not been written since the start of the own launch's history.
static struct write_query query_before_own_history(struct debugger *debugger, uint64_t time)
{
    struct run_time now = debugger_run_time(debugger);
    struct write_query query = {.before.entry = now.entry, .context = debugger};
    if (time >= now.time)
        query.read = read_now;

    // A timeline that was asked for during a launch begins after it.
    bool has_entry = now.entry < timeline_status(debugger->device).end;
    if (!has_entry || !has_own_launch(debugger) || history_is_whole(debugger))
        return query;

    query.before.time = MIN(time, launch_history_start(debugger->launch));
    query.time_is_partial = bookmark_now(debugger).segment.block > 0;
    if (!query.read && time >= query.before.time)
        query.read = read_before_history;
    return query;
}

static void take_writes_by_user(struct write_finder *finder, uint64_t time)
{
    const struct debugger *debugger = finder->debugger;
    struct write_catcher *catcher = &finder->own.catcher;
    if (time < launch_history_start(debugger->launch))
        return;

    size_t kept = 0;
    VEC_EACH(target, catcher->targets) {
        struct type type = {.size = target->size};
        struct watch watch = {.type = &type, .in_memory = true, .address = target->address};
        if (user_wrote_at_history_start(debugger, &watch))
            target->write->kind = WRITE_BY_USER;
        else
            catcher->targets.items[kept++] = *target;
    }
    catcher->targets.count = kept;
}

// The timeline learns what a real GPU has written only once the launch is let go.
static bool has_unseen_own_writes(const struct debugger *debugger)
{
    bool is_on_gpu = device_capabilities(debugger->device)->is_hardware && !debugger_past_launch(debugger);
    return is_on_gpu && debugger->is_at_launch_end && !history_is_whole(debugger);
}

// Answers for the targets that are left.
static struct error *ask_timeline(struct write_finder *finder, struct write_query query, uint64_t size)
{
    const struct write_catcher *catcher = &finder->own.catcher;
    if (!finder->search && timeline_status(finder->debugger->device).is_kept) {
        // The program has yet to use CUDA.
        VEC_EACH(target, catcher->targets)
            target->write->kind = WRITE_NOT_BY_DEVICE;
        return NULL;
    }
    if (!finder->search) {
        VEC_EACH(target, catcher->targets)
            target->write->reason = "the history of the run is not kept; `rerun` runs the program again with it";
        return NULL;
    }

    query.count = catcher->targets.count;
    query.size = size;
    AUTO_FREE uint64_t *addresses = NEW_ARRAY(uint64_t, query.count);
    AUTO_FREE struct last_write *writes = NEW_ARRAY(struct last_write, query.count);
    for (size_t i = 0; i < query.count; i++)
        addresses[i] = catcher->targets.items[i].address;
    query.addresses = addresses;
    TRY(write_search_find(finder->search, &query, writes));

    for (size_t i = 0; i < query.count; i++)
        *catcher->targets.items[i].write = writes[i];
    return NULL;
}

struct error *write_finder_find(struct write_finder *finder, struct run_time before, const uint64_t *addresses,
                                size_t count, uint64_t size, struct last_write *writes)
{
    struct debugger *debugger = finder->debugger;
    if (count > MOST_WRITES_AT_ONCE)
        return error_new("The writes of at most %d elements can be found at once.", MOST_WRITES_AT_ONCE);

    struct write_catcher *catcher = &finder->own.catcher;
    catcher->targets.count = 0;
    for (size_t i = 0; i < count; i++) {
        writes[i] =
            (struct last_write){.entry = NO_ENTRY, .address = addresses[i], .size = size, .passed_over = NO_ENTRY};
        VEC_PUSH(catcher->targets, {addresses[i], size, &writes[i]});
    }

    bool is_own = before.entry == NO_ENTRY || before.entry == debugger_run_time(debugger).entry;
    if (is_own && has_own_launch(debugger)) {
        for (size_t i = 0; i < count; i++)
            writes[i].region = launch_region(debugger->launch, addresses[i]);
        TRY(search_own_launch(&finder->own, before.time));
        take_writes_by_user(finder, before.time);
    }

    if (!catcher->targets.count)
        return NULL;
    if (is_own && has_unseen_own_writes(debugger)) {
        VEC_EACH(target, catcher->targets)
            target->write->reason = "this launch ran on the GPU alone, and may have written it";
        return NULL;
    }
    if (is_own)
        return ask_timeline(finder, query_before_own_history(debugger, before.time), size);
    return ask_timeline(finder, (struct write_query){.before = before}, size);
}

struct source_position write_position(const struct debugger *debugger, const struct last_write *write)
{
    stack_frame_list frames = {0};
    for (const struct write_site *site = write->site; site; site = site->caller) {
        struct call_frame call = {.function = site->function, .instruction = site->instruction};
        add_frames_of_call(debugger, call, NULL, &frames);
    }

    struct source_position position = {0};
    if (frames.count)
        position = frames.items[find_users_frame(debugger, &frames)].position;
    VEC_FREE(frames);
    return position;
}

// The device's own record of writers is about the present, so in the past the timeline is searched instead.
void describe_earlier_write(struct debugger *debugger, uint64_t address, uint64_t size, const char *name,
                            bool history_is_whole, struct text *text)
{
    if (!debugger_past_launch(debugger)) {
        device_describe_last_write(debugger->device, address, size, name, history_is_whole, text);
        return;
    }

    struct last_write write;
    struct write_query query = {.before = {current_entry(debugger), launch_history_start(debugger->launch)},
                                .addresses = &address,
                                .count = 1,
                                .size = size};
    struct write_search *search = write_search_open(debugger->device, &debugger->interrupt);
    struct error *error = write_search_find(search, &query, &write);
    if (error)
        text_format(text, "What wrote %s has not been found: %s", name, error->message);
    else
        describe_latest_write(debugger->device, &write, name, text);

    error_free(error);
    write_search_close(search);
}

// Host frames

struct error *locate_from_host(struct debugger *debugger, const char *expression, struct arena *arena,
                               uint64_t *address, const struct type **type)
{
    if (python_selected_frame(debugger))
        TRY(python_locate_element(debugger, expression, arena, address, type));
    else
        TRY(host_locate(debugger, expression, arena, address, type));

    if (!(*type)->size)
        return error_new("%s has no known size. Name one element.", expression);

    char byte;
    if (!read_now(debugger, *address, &byte, 1))
        return unreadable_memory(*address);
    return NULL;
}
