// Searches one launch of the timeline for writes.
//
// As far as running it again gives what happened, its writes are caught. Of the rest of it, only the effect is known,
// so the bytes are then compared with those that it really left.
#include "device/timeline/allocations.h"
#include "device/timeline/long_replays.h"
#include "device/timeline/pages.h"
#include "device/timeline/trail.h"
#include "engine/history.h"

struct launch_search {
    struct write_search *search;
    size_t number;
    const struct timeline_entry *entry;
    const struct write_query *query; // Null unless its time is within this launch.

    bool was_all_run;
    const char *why_different; // Why it may have left other bytes than running it again has, or null.
};

// The bytes are null if they are not known.
static void keep_left_bytes(struct write_search *search, const struct write_target *target, const uint8_t *bytes)
{
    struct last_write *write = target->write;
    if (!bytes) {
        write->left = NULL;
        return;
    }

    // A later launch of the window replaces an earlier one's write, and so it can have that one's room.
    if (write->left && write->size == target->size)
        memcpy(write->left, bytes, target->size);
    else
        write->left = arena_copy(&search->answers, bytes, target->size);
}

// Gives false if the pages that the launch wrote were not recorded. The bytes of the others are left as they are.
static bool read_recorded_result(const struct launch_search *launch, const struct write_target *target, uint8_t *bytes)
{
    const struct device *device = launch->search->device;
    const struct timeline *timeline = timeline_of(device);
    const struct recorded_allocation *allocation = allocations_find(timeline, target->address, launch->number + 1);
    if (!allocation || !region_holds(&allocation->about.region, target->address, target->size))
        return false;

    for (uint64_t done = 0, part; done < target->size; done += part) {
        uint64_t offset = target->address + done - allocation->about.region.start;
        part = MIN(target->size - done, TIMELINE_PAGE - offset % TIMELINE_PAGE);
        if (!timeline_entry_wrote_page(device, launch->number, target->address + done, part))
            continue;

        uint8_t page[TIMELINE_PAGE];
        if (pages_read_result(timeline, allocation, offset / TIMELINE_PAGE, launch->number, page) != PAGE_FOUND)
            return false;
        memcpy(bytes + done, page + offset % TIMELINE_PAGE, part);
    }
    return true;
}

static bool read_real_result(const struct launch_search *launch, const struct write_target *target, uint8_t *bytes)
{
    const struct write_query *query = launch->query;
    if (query)
        return query->read(query->context, target->address, bytes, target->size) == target->size;
    return read_recorded_result(launch, target, bytes);
}

static void blame_launch(struct write_target *target, enum write_kind kind, const char *reason)
{
    target->was_written = true;
    target->write->kind = kind;
    target->write->reason = reason;
}

// `rerun` is what running the launch again has left in the target, or null if that is not known.
static void compare_with_real_result(const struct launch_search *launch, struct write_target *target,
                                     const uint8_t *rerun)
{
    struct last_write *write = target->write;
    AUTO_FREE uint8_t *real = rerun ? copy_of(rerun, target->size) : NULL;
    if (!real || !read_real_result(launch, target, real)) {
        blame_launch(target, WRITE_UNKNOWN, "what that memory held was not recorded");
        return;
    }

    if (memcmp(rerun, real, target->size) != 0) {
        bool keeps_thread = launch->was_all_run && target->was_written;
        blame_launch(target, keeps_thread ? WRITE_BY_THREAD : WRITE_BY_LAUNCH, launch->why_different);
        keep_left_bytes(launch->search, target, real);
    } else if (!launch->was_all_run && (write->passed_over == NO_ENTRY || write->passed_over < launch->number)) {
        write->passed_over = launch->number;
    }
}

static void judge_target(const struct launch_search *launch, struct write_target *target)
{
    bool is_compared = launch->why_different &&
                       (target->was_written || timeline_entry_wrote_page(launch->search->device, launch->number,
                                                                         target->address, target->size));
    if (!target->was_written && !is_compared)
        return;

    AUTO_FREE uint8_t *bytes = allocate(target->size);
    bool is_known = past_read(launch->search->past, target->address, bytes, target->size) == target->size;
    const uint8_t *rerun = is_known ? bytes : NULL;

    if (target->was_written) {
        blame_launch(target, WRITE_BY_THREAD, NULL);
        keep_left_bytes(launch->search, target, rerun);
    }
    if (is_compared)
        compare_with_real_result(launch, target, rerun);
}

// Gives the time up to which running the launch again gives what happened.
static uint64_t find_exact_time(const struct launch_search *launch)
{
    bool has_no_end = !launch->query && launch->number == timeline_status(launch->search->device).present;
    bool has_other_times = launch->query && launch->query->time_is_partial;
    if (!entry_can_be_entered(launch->entry) || has_no_end || has_other_times)
        return 0;
    return launch->entry->exact_until;
}

// Call this once the launch has been run again.
static const char *explain_difference(const struct launch_search *launch)
{
    const struct timeline_entry *entry = launch->entry;
    if (!launch->was_all_run)
        return entry->why_inexact ? entry->why_inexact : "its history does not reach back that far";
    if (launch->query || past_launch_agrees(launch->search->past))
        return NULL;
    return entry->why_may_differ ? entry->why_may_differ : "another thread may have written its memory meanwhile";
}

struct error *search_launch(struct write_search *search, size_t number, const struct write_query *query,
                            struct write_catcher *catcher)
{
    struct launch_search launch = {search, number, timeline_entry(search->device, number), query};
    uint64_t wanted = query ? query->before.time : TIME_UNKNOWN;
    uint64_t until = MIN(wanted, find_exact_time(&launch));
    launch.was_all_run = until == wanted;
    if (!launch.was_all_run && query && !query->read)
        return error_new("Launch %lu cannot be run again that far, because %s.", launch.entry->launch_number,
                         explain_difference(&launch));

    // One step more than it took is enough to see that it has gone another way, and may never end.
    if (launch.entry->duration)
        until = MIN(until, launch.entry->duration + 1);

    TRY(past_go_to(search->past, number, search->interrupt));
    if (until) {
        struct launch_control control = write_catcher_control(catcher, until, search->interrupt);
        struct launch *rerun = past_start_launch(search->past);
        struct launch_stop stop;
        launch_forget(rerun); // It only goes forwards, so it need save no pages.
        replay_with_progress(search->device, rerun, &control, &stop);
        TRY(check_interrupt(search));
    }

    launch.why_different = explain_difference(&launch);
    VEC_EACH(target, catcher->targets)
        judge_target(&launch, target);
    return NULL;
}
