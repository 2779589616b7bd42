// Visits the launch's intervals, latest first, as search.h does. But it looks for many writes at once, and jumps back
// to the present after each interval.
#include "debugger/motion/own_writes.h"

#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/history.h"
#include "debugger/motion/writes.h"
#include "debugger/state.h"
#include "device/inspect.h"
#include "engine/history.h"

// The targets that are in one region lie within this.
struct target_extent {
    const struct region *region;
    uint64_t low, high;
};

typedef VEC(struct target_extent) extent_list;

// Targets that are in no region of the launch's are left out.
static void list_extents(const struct own_search *search, extent_list *extents)
{
    extents->count = 0;
    VEC_EACH(target, search->catcher.targets) {
        bool is_in_last = extents->count && region_holds(VEC_LAST(*extents).region, target->address, 1);
        if (!is_in_last) {
            const struct region *region = launch_region(search->debugger->launch, target->address);
            if (!region)
                continue;
            VEC_PUSH(*extents, {region, target->address, target->address});
        }

        struct target_extent *extent = &VEC_LAST(*extents);
        extent->low = MIN(extent->low, target->address);
        extent->high = MAX(extent->high, target->address + target->size);
    }
}

// The engine's history takes no replay to tell which pages each interval has written.
static uint64_t find_end_of_writes(const struct own_search *search, uint64_t time)
{
    extent_list extents = {0};
    list_extents(search, &extents);

    uint64_t end = 0;
    VEC_EACH(extent, extents) {
        uint64_t written_by =
            launch_written_by(search->debugger->launch, extent->low, extent->high - extent->low, time);
        end = MAX(end, written_by);
    }
    VEC_FREE(extents);
    return end;
}

// A replay makes the launch's warps anew.
static void refresh_frames(struct debugger *debugger)
{
    list_frames(debugger, focused_thread(debugger), debugger->focus.shown, &debugger->focus.frames);
}

// One segment

static void replay_interval(struct launch *launch, uint64_t now, void *control)
{
    struct launch_stop stop;
    launch_replay(launch, control, &stop);
}

static void take_written_targets(struct own_search *search)
{
    const struct debugger *debugger = search->debugger;
    size_t entry = debugger_run_time(debugger).entry;
    struct segment segment = bookmark_now(debugger).segment;

    size_t kept = 0;
    VEC_EACH(target, search->catcher.targets) {
        if (!target->was_written) {
            search->catcher.targets.items[kept++] = *target;
            continue;
        }

        target->write->kind = WRITE_BY_THREAD;
        target->write->entry = entry;
        target->write->is_in_own_launch = true;
        target->write->segment = segment;
    }
    search->catcher.targets.count = kept;
}

static void search_segment(struct own_search *search, uint64_t time)
{
    struct debugger *debugger = search->debugger;
    while (search->catcher.targets.count && !debugger->interrupt) {
        uint64_t end = find_end_of_writes(search, time);
        time = launch_checkpoint_before(debugger->launch, end);
        if (time == TIME_UNKNOWN)
            return;

        struct launch_control control = write_catcher_control(&search->catcher, end, &debugger->interrupt);
        launch_visit_time(debugger->launch, time, replay_interval, &control);
        take_written_targets(search);
    }
}

// The blocks that a real GPU has run

// The scout finds the blocks that touch what the debugger's `watches` are on.
static bool enter_segment_with_write(struct own_search *search, uint64_t most_blocks)
{
    struct debugger *debugger = search->debugger;
    AUTO_ARENA struct arena arena = {0};
    extent_list extents = {0};
    list_extents(search, &extents);

    debugger->watches.count = 0;
    VEC_EACH(extent, extents) {
        const struct type *type = type_array_of(&arena, type_builtin("unsigned char"), extent->high - extent->low);
        struct breakpoint *probe = breakpoint_create(BREAK_ON_CHANGE, "");
        probe->watch = watch_of_global_memory(type, extent->low);
        VEC_PUSH(debugger->watches, probe);
    }

    bool has_entered = extents.count && enter_segment_with_last_stop(debugger, false, most_blocks);
    VEC_EACH(probe, debugger->watches)
        breakpoint_free(*probe);
    debugger->watches.count = 0;
    VEC_FREE(extents);
    return has_entered;
}

// The time may be that of a write which an earlier search found in another segment.
static void enter_segment_with_time(struct own_search *search, uint64_t time)
{
    VEC_EACH(end, search->segment_ends) {
        if (end->segment.time <= time && time <= end->time) {
            replay_to(search->debugger, enter_segment_of(search->debugger, *end));
            return;
        }
    }
}

static void search_every_segment(struct own_search *search, uint64_t time)
{
    struct debugger *debugger = search->debugger;
    struct bookmark now = bookmark_now(debugger);
    if (time < now.segment.time || time > now.time)
        enter_segment_with_time(search, time);
    search_segment(search, MIN(time, launch_time(debugger->launch)));

    bool has_left = bookmark_now(debugger).segment.time != now.segment.time;
    for (uint64_t blocks = 1; search->catcher.targets.count && !debugger->interrupt; blocks *= 2) {
        // Even a search that finds no block spoils the memory of a replayed segment.
        has_left = true;
        if (!enter_segment_with_write(search, blocks))
            break;

        VEC_PUSH(search->segment_ends, bookmark_now(debugger));
        search_segment(search, launch_time(debugger->launch));
    }

    if (has_left)
        replay_to(debugger, enter_segment_of(debugger, now));
}

struct error *search_own_launch(struct own_search *search, uint64_t time)
{
    struct debugger *debugger = search->debugger;
    if (bookmark_now(debugger).segment.block)
        search_every_segment(search, time);
    else
        search_segment(search, MIN(time, launch_time(debugger->launch)));

    refresh_frames(debugger);
    return debugger->interrupt ? error_new("Interrupted.") : NULL;
}

// Reading

struct past_reading {
    struct device *device;
    uint64_t address;
    void *bytes;
    size_t size;
};

static void read_in_visit(struct launch *launch, uint64_t now, void *context)
{
    struct past_reading *reading = context;
    reading->size = device_read(reading->device, reading->address, reading->bytes, reading->size);
}

size_t read_at_history_start(struct debugger *debugger, uint64_t address, void *bytes, size_t size)
{
    struct past_reading reading = {debugger->device, address, bytes, size};
    launch_visit_time(debugger->launch, 0, read_in_visit, &reading);
    refresh_frames(debugger);
    return reading.size;
}
