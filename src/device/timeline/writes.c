// Follows all the trails of a query back through the timeline together.
//
// Copies and fills need nothing to be run, and a launch can only end a trail, never turn it. So the trails are first
// followed back as if no launch had written them, past some launches that have written their pages. Those launches make
// a *window*. They are then searched in their own order, and a later write replaces an earlier one.
//
// Going forwards is what keeps this cheap. In thinned history, each step back runs an interval of launches again, and
// each step forwards runs only one. Every window is twice as long as the last, so the search steps back a few times,
// and searches at most twice as many launches as it had to.
#include "device/timeline/writes.h"

#include "device/capabilities.h"
#include "device/timeline/sweep.h"

// Running a real GPU's launch again on the engine is slow, and most that are given an array only read it.
enum { MOST_SUSPECTED_LAUNCHES = 16 };

struct write_search *write_search_open(struct device *device, const atomic_bool *interrupt)
{
    struct write_search *search = NEW(struct write_search);
    *search = (struct write_search){.device = device, .interrupt = interrupt, .past = past_open(device)};
    return search;
}

void write_search_close(struct write_search *search)
{
    if (!search)
        return;

    past_close(search->past);
    site_table_release(&search->sites);
    arena_release(&search->answers);
    free(search);
}

// Windows

// Each trail's `at_launch` comes forward to the entry. The query is given for the launch that its time is in.
static struct error *search_entry(struct trail_sweep *sweep, size_t entry, const struct write_query *query)
{
    struct write_catcher *catcher = &sweep->catcher;
    catcher->targets.count = 0;
    VEC_EACH(trail, sweep->trails) {
        if (trail->first_entry > entry)
            continue;

        while (trail->at_launch.hops && trail->at_launch.hops->entry < entry)
            trail->at_launch = point_after_hop(trail->at_launch);
        VEC_PUSH(catcher->targets, {trail->at_launch.address, trail->at_launch.size, trail->write, .owner = trail});
    }

    if (catcher->targets.count)
        TRY(search_launch(sweep->search, entry, query, catcher));

    VEC_EACH(target, catcher->targets) {
        struct trail *trail = target->owner;
        if (!target->was_written)
            continue;

        trail->has_ended = true;
        trail->write->entry = entry;
        trail_place_write(sweep, trail->write, query ? entry : entry + 1, trail->at_launch);
    }
    return NULL;
}

static void drop_ended_trails(struct trail_sweep *sweep)
{
    size_t kept = 0;
    VEC_EACH(trail, sweep->trails)
        if (!trail->has_ended)
            sweep->trails.items[kept++] = *trail;
    sweep->trails.count = kept;
}

static struct error *search_window(struct trail_sweep *sweep)
{
    VEC_EACH(trail, sweep->trails)
        trail->at_launch = trail->point;
    for (size_t i = sweep->window.count; i-- > 0;)
        TRY(search_entry(sweep, sweep->window.items[i], NULL));

    drop_ended_trails(sweep);
    return NULL;
}

// The search

static bool may_have_written(const struct trail_sweep *sweep, const struct write_query *query)
{
    if (!device_capabilities(sweep->device)->sees_all_writes)
        return true;

    for (const uint64_t *address = query->addresses; address < query->addresses + query->count; address++)
        if (is_in_heap(*address) ||
            timeline_entry_wrote_page(sweep->device, query->before.entry, *address, query->size))
            return true;
    return false;
}

static struct error *follow_trails(struct trail_sweep *sweep, const struct write_query *query)
{
    if (query->before.time && may_have_written(sweep, query))
        TRY(search_entry(sweep, sweep->entry, query));
    drop_ended_trails(sweep);

    VEC_EACH(trail, sweep->trails)
        trail_find_allocation(sweep, trail, sweep->entry);

    for (size_t length = 1; sweep->trails.count; length *= 2) {
        TRY(sweep_choose_window(sweep, length));
        TRY(search_window(sweep));
    }
    return NULL;
}

// On a real GPU only changes are recorded. So a kernel that has wrongly stored zeros seems not to have written at all.
static bool may_hide_write(const struct last_write *write)
{
    return write->kind == WRITE_BY_FILL || write->kind == WRITE_NEVER || write->kind == WRITE_INITIAL;
}

// The second sweep takes only those answers of the first that may hide a write.
static struct error *run_sweep(struct write_search *search, const struct write_query *query, bool is_second,
                               struct last_write *writes)
{
    struct trail_sweep sweep = {.search = search,
                                .device = search->device,
                                .first = timeline_status(search->device).first_known,
                                .entry = query->before.entry,
                                .catcher.sites = &search->sites,
                                .suspects_unchanged = is_second,
                                .suspects_left = MOST_SUSPECTED_LAUNCHES};
    for (size_t i = 0; i < query->count; i++) {
        if (is_second && !may_hide_write(&writes[i]))
            continue;

        struct trail_point point = {query->addresses[i], query->size};
        writes[i] = (struct last_write){WRITE_FORGOTTEN, NO_ENTRY, point.address, point.size, .passed_over = NO_ENTRY};
        VEC_PUSH(sweep.trails, {.point = point, .write = &writes[i], .at_launch = point});
    }

    bool has_history = query->before.entry >= sweep.first;
    struct error *error = has_history ? follow_trails(&sweep, query) : NULL;
    VEC_FREE(sweep.trails);
    VEC_FREE(sweep.spans);
    VEC_FREE(sweep.window);
    VEC_FREE(sweep.catcher.targets);
    return error;
}

struct error *write_search_find(struct write_search *search, const struct write_query *query, struct last_write *writes)
{
    TRY(run_sweep(search, query, false, writes));
    if (!device_capabilities(search->device)->sees_all_writes)
        TRY(run_sweep(search, query, true, writes));
    TRY(find_host_writes(search, query, writes));

    // A window may have passed over launches from before the write.
    for (struct last_write *write = writes; write < writes + query->count; write++)
        if (write->entry != NO_ENTRY && write->passed_over < write->entry)
            write->passed_over = NO_ENTRY;
    return NULL;
}
