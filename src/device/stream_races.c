#include "device/stream_races.h"

#include "base/assert.h"
#include "check/habits.h"
#include "device/checking.h"
#include "device/memory.h"
#include "device/process.h"
#include "device/state.h"
#include "device/stream_order.h"
#include "device/unsettled_work.h"

enum {
    STRANDS_WORTH_PRUNING = 64,
    MOST_REPORTS_PER_WORK = 32,
};

struct stream_races {
    struct stream_order order;
    struct number_map queued_work; // Each one's work_order, by serial.
    struct unsettled_list unsettled;
};

// Keeping the order

void stream_races_destroy(struct stream_races *races)
{
    if (!races)
        return;

    for (size_t i = 0; i < races->queued_work.capacity; i++)
        work_order_destroy(races->queued_work.entries[i].value);
    number_map_release(&races->queued_work);
    unsettled_release(&races->unsettled);
    stream_order_release(&races->order);
    free(races);
}

// The host's clock has moved on.
static void settle(struct stream_races *races)
{
    unsettled_forget_ended(&races->unsettled, &races->order.host);

    // With nothing left to race with, the clocks can start again.
    bool is_quiet = !races->unsettled.works.count && !races->queued_work.count;
    if (is_quiet && races->order.strand_count > STRANDS_WORTH_PRUNING)
        stream_order_release(&races->order);
}

// Gives null if the work is not to be tracked.
static struct stream_races *races_for(const struct work *work)
{
    struct process *process = work->process;
    if (!process->checker || !checking_looks_for(process, FINDING_RACE))
        return NULL;
    if (!device_capabilities(process->device)->sees_all_writes)
        return NULL;

    if (!process->stream_races)
        process->stream_races = NEW(struct stream_races);
    return process->stream_races;
}

void stream_races_note_submission(const struct work *work)
{
    struct stream_races *races = races_for(work);
    if (!races) {
        // The user may turn the check on again, and it would then not know what this work has ordered.
        if (work->process->stream_races)
            unsettled_release(&work->process->stream_races->unsettled);
        return;
    }

    number_map_put(&races->queued_work, work->serial, stream_order_add(&races->order, work));
}

void stream_races_note_node(const struct work *work, const struct node_edge *edges, size_t count)
{
    struct stream_races *races = races_for(work);
    if (races)
        stream_order_enter_node(&races->order, work, edges, count);
}

void stream_races_note_query(const struct work *wait)
{
    // Only the shim asks in the middle of a graph's launch, and a launch is asked about only to check its shape.
    struct stream_races *races = races_for(wait);
    if (!races || wait->request.node || wait->request.kind == REQUEST_LAUNCH)
        return;

    stream_order_look_ahead(&races->order, wait, &races->order.host);
    settle(races);
}

void stream_races_note_finish(const struct work *work)
{
    struct stream_races *races = work->process->stream_races;
    struct work_order *order = races ? number_map_remove(&races->queued_work, work->serial) : NULL;
    if (!order)
        return;

    // Any work that has run may be what wrote the awaited word.
    uint32_t kind = work->request.kind;
    if (kind == REQUEST_AWAIT_WORD)
        unsettled_release(&races->unsettled);

    // A host function or a written word may tell the host that its stream has come this far.
    bool tells_host = work->host_waits || kind == REQUEST_HOST_CALL || kind == REQUEST_WRITE_WORD;
    if (tells_host)
        stream_clock_join(&races->order.host, &order->clock);

    // A copy from pageable memory waits for its stream, and returns once it has taken the bytes.
    bool waits_for_turn = work->timing.early_return == EARLY_RETURN_PAGEABLE;
    if (waits_for_turn)
        stream_clock_join_before(&races->order.host, &order->clock, order->tick);

    // The graph's other nodes do not follow the host, so they still need the footprints.
    if ((tells_host || waits_for_turn) && !work->request.node)
        settle(races);
    work_order_destroy(order);
}

void stream_races_forget_event(struct stream_races *races, uint64_t handle)
{
    if (races)
        stream_order_forget_event(&races->order, handle);
}

bool stream_races_is_unsettled(const struct stream_races *races, uint64_t serial)
{
    for (size_t i = races ? races->unsettled.works.count : 0; i-- > 0;) {
        struct stream_tick tick = races->unsettled.works.items[i]->tick;
        if (tick.serial == serial)
            return !stream_clock_includes(&races->order.host, tick);
    }
    return false;
}

bool stream_races_tracks(const struct work *work)
{
    const struct stream_races *races = work->process->stream_races;
    return races && number_map_get(&races->queued_work, work->serial);
}

// Order through a kernel's own flags

static bool may_see_flags(const struct unsettled_work *reader, const struct unsettled_work *releaser)
{
    if (!releaser->conduct.releases || !(reader->region_classes & releaser->region_classes))
        return false;

    VEC_EACH(flag, releaser->touches) {
        VEC_EACH(touch, reader->touches) {
            uint64_t address;
            bool may_poll = touch->kind == TOUCH_ATOMIC || reader->summary.sort == WORK_COPY;
            if (flag->kind == TOUCH_ATOMIC && may_poll && touches_overlap(flag, touch, &address))
                return true;
        }
    }
    return false;
}

// Whether a transfer sets a flag that a kernel polls, as one that tells a persistent kernel to stop does.
static bool sets_flag_for(const struct unsettled_work *transfer, const struct unsettled_work *kernel,
                          bool ran_meanwhile)
{
    bool is_transfer = transfer->summary.sort == WORK_COPY || transfer->summary.sort == WORK_FILL;
    if (!is_transfer || !(transfer->region_classes & kernel->region_classes))
        return false;

    VEC_EACH(write, transfer->touches) {
        VEC_EACH(poll, kernel->touches) {
            uint64_t address;
            bool is_polled_word = poll->only_polls && write->high - write->low <= sizeof(uint64_t);
            bool may_be_flag = write->kind == TOUCH_WRITE && poll->kind == TOUCH_ATOMIC;
            if (may_be_flag && (ran_meanwhile || is_polled_word) && touches_overlap(write, poll, &address))
                return true;
        }
    }
    return false;
}

// Whether the flags may have been read where no footprint shows it: by the host, or by another process.
static bool has_exposed_flags(struct process *process, const footprint *touches)
{
    if (footprint_is_full(touches))
        return true;

    VEC_EACH(touch, *touches) {
        const struct region *region = memory_map_find(&process->gpu.memory, touch->start);
        if (touch->kind != TOUCH_ATOMIC || !region)
            continue;
        if (is_host_visible_kind(region->kind) || region->kind == REGION_REGISTERED ||
            region->flags & (MEMORY_IMPORTED | MEMORY_EXPOSED))
            return true;
    }
    return false;
}

// Such a launch has no footprint yet, and may be passing on what a flag has told it.
static bool is_other_launch_under_way(const struct work *work)
{
    for (const struct work *other = work->process->device->queue.first; other; other = other->next)
        if (other != work && other->launch)
            return true;
    return false;
}

// `started` is what had ended when the work started. Gives false if the work itself must be forgotten too.
static bool forget_what_flags_order(struct stream_races *races, const struct work *work,
                                    const struct unsettled_work *own, const stream_clock *started)
{
    bool has_unseen_reader = is_other_launch_under_way(work);
    bool has_reader = own->conduct.releases && (has_unseen_reader || has_exposed_flags(work->process, &own->touches));

    stream_clock released = {0};
    VEC_EACH(each, races->unsettled.works) {
        const struct unsettled_work *earlier = *each;
        if (stream_clock_includes(started, earlier->tick))
            continue;

        bool has_signalled = earlier->conduct.releases && (has_unseen_reader || may_see_flags(own, earlier));
        if (has_signalled || sets_flag_for(earlier, own, earlier->tick.serial > own->tick.serial))
            stream_clock_join(&released, &earlier->clock);
        else if (may_see_flags(earlier, own) || sets_flag_for(own, earlier, false))
            has_reader = true;
    }

    if (has_reader)
        stream_clock_join(&released, &own->clock);
    if (released.count)
        unsettled_forget_ended(&races->unsettled, &released);
    VEC_FREE(released);
    return !has_reader;
}

// Comparing footprints

// Whether a primary's access may still take effect once its dependents have started. By then each of its warps has
// triggered or ended, so their earlier reads are done. Their earlier writes need a fence as well.
static bool outlasts_trigger(const struct touch *touch, const struct unsettled_work *primary,
                             const struct unsettled_work *dependent)
{
    if (touch->phase & PHASE_AFTER_TRIGGER)
        return true;

    // CUB's merge sort in CUDA 13.0 reads its partitions before its wait, and a user can do nothing about that.
    if (primary->habits & dependent->habits & HABIT_UNFENCED_TRIGGER)
        return false;
    if (touch->phase & PHASE_AFTER_FENCE)
        return !primary->conduct.fences_again;
    return touch_writes(touch) && !primary->conduct.fences_before_trigger;
}

// With `only_overlap`, the work is a dependent launch that ends after the earlier one.
static bool find_clash(const struct unsettled_work *own, const struct unsettled_work *earlier, bool only_overlap,
                       struct work_race *race)
{
    VEC_EACH(touch, own->touches) {
        if (only_overlap && touch->phase & PHASE_AFTER_WAIT)
            continue;

        VEC_EACH(other, earlier->touches) {
            if (only_overlap && !outlasts_trigger(other, earlier, own))
                continue;

            // Before its allocation, memory must not even be written with the value that it has.
            bool is_allocation = earlier->summary.sort == WORK_ALLOCATION;
            if (is_allocation ? touches_overlap(other, touch, &race->address)
                              : touches_clash(other, touch, &race->address)) {
                race->later_touch = touch;
                race->earlier_touch = other;
                return true;
            }
        }
    }
    return false;
}

// Some races with an allocation only repeat what another has said. And cudaFree needs only the uses to have ended.
static bool is_worth_reporting(const struct work *work, const struct unsettled_work *earlier, bool work_has_raced)
{
    if (earlier->summary.sort != WORK_ALLOCATION)
        return true;
    if (work->request.kind == REQUEST_FREE && (earlier->has_raced || work->request.stream == NO_STREAM))
        return false;
    return !work_has_raced;
}

static void report_races(struct stream_races *races, struct work *work, const struct unsettled_work *own,
                         const stream_clock *started, const stream_clock *ended)
{
    unsigned report_count = 0;
    const uint64_t *last_reported = NULL;
    for (size_t i = races->unsettled.works.count; i-- > 0 && report_count < MOST_REPORTS_PER_WORK;) {
        struct unsettled_work *earlier = races->unsettled.works.items[i];
        if (!(own->region_classes & earlier->region_classes) || stream_clock_includes(started, earlier->tick))
            continue;
        if (earlier->summary.origin == last_reported || !is_worth_reporting(work, earlier, report_count > 0))
            continue;

        struct work_race race = {.earlier = &earlier->summary,
                                 .later = &own->summary,
                                 .is_in_one_graph = own->graph_launch && own->graph_launch == earlier->graph_launch,
                                 .is_dependent_launch = stream_clock_includes(ended, earlier->tick)};
        if (!find_clash(own, earlier, race.is_dependent_launch, &race))
            continue;

        report_work_race(work, &race);
        earlier->has_raced = true;
        last_reported = earlier->summary.origin;
        report_count++;
    }
}

// Gives what had ended when the work could first start.
static stream_clock clock_at_start(const struct stream_races *races, const struct work_order *order)
{
    stream_clock clock = {0};
    if (!order->primaries.count) {
        stream_clock_set(&clock, &order->clock);
        return clock;
    }

    stream_clock_set(&clock, &order->firm);
    VEC_EACH(serial, order->primaries) {
        const struct unsettled_work *primary = unsettled_find_launch(&races->unsettled, *serial);
        stream_clock_join(&clock, primary ? &primary->at_trigger : &order->clock);
    }
    return clock;
}

static void describe_launch(struct unsettled_work *own, const struct work *work, const struct work_order *order,
                            const stream_clock *started)
{
    own->conduct = work->conduct;
    own->habits = habits_of(work_kernel(work));
    stream_clock_join_before(&own->at_trigger, work->conduct.waits_before_trigger ? &order->clock : started,
                             order->tick);
}

void stream_races_add_footprint(struct work *work, footprint *touches)
{
    struct stream_races *races = work->process->stream_races;
    struct work_order *order = number_map_get(&races->queued_work, work->serial);
    ASSERT(order);

    stream_clock started = clock_at_start(races, order);
    struct unsettled_work *own = unsettled_work_create(touches);
    own->tick = order->tick;
    stream_clock_set(&own->clock, &order->clock);
    own->graph_launch = order->graph_launch;
    own->summary = summarize_work(work);
    if (work->launch)
        describe_launch(own, work, order, &started);

    bool is_comparable = forget_what_flags_order(races, work, own, &started);
    if (is_comparable && own->summary.sort != WORK_ALLOCATION)
        report_races(races, work, own, &started, &order->clock);

    // Nothing can race with a free later on, since the memory is gone.
    if (is_comparable && work->request.kind != REQUEST_FREE)
        unsettled_add(&races->unsettled, own);
    else
        unsettled_work_destroy(own);

    // The grids that a kernel launches in turn start after it.
    order->primaries.count = 0;
    VEC_FREE(started);
}

void stream_races_note_allocation(struct work *work, uint64_t address)
{
    const struct region *region = memory_map_find(&work->process->gpu.memory, address);
    if (!region || !stream_races_tracks(work))
        return;

    footprint touches = {0};
    touch_add(footprint_touch(&touches, region, 0, TOUCH_WRITE), 0, region->size);
    stream_races_add_footprint(work, &touches);
}
