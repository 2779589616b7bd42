#include "device/reports/barrier_list.h"

#include "device/reports/shared_names.h"
#include "device/reports/thread_sets.h"
#include "device/state.h"
#include "device/timeline/visit.h"
#include "device/work.h"
#include "engine/in_flight.h"
#include "engine/launch_state.h"
#include "engine/mbarriers.h"
#include "engine/ops/warpgroup.h"

// Who waits

// Threads that wait at one place.
struct waiting_threads {
    const char *lines;
    struct thread_set threads;
};

// Gives the lanes of a group that wait for a barrier, which is known by a number.
typedef uint32_t waiting_lanes_fn(const struct warp *warp, const struct group *group, uint32_t barrier);

static uint32_t lanes_at_mbarrier(const struct warp *warp, const struct group *group, uint32_t key)
{
    uint32_t lanes = 0;
    EACH_LANE(lane, group->lanes)
        if (group->state != GROUP_AT_BARRIER && mbarrier_awaited(warp, lane) == key)
            lanes |= lane_bit(lane);
    return lanes;
}

static uint32_t lanes_at_barrier(const struct warp *warp, const struct group *group, uint32_t id)
{
    return group->state == GROUP_AT_BARRIER && group->barrier == id ? group->lanes : 0;
}

static const char *describe_waiting(const struct draft *draft, const struct block *block, struct arena *arena,
                                    waiting_lanes_fn *waiting_lanes, uint32_t barrier)
{
    VEC(struct waiting_threads) places = {0};
    for (struct warp *warp = block->warps; warp < block->warps + block->cluster->launch->warps_per_block; warp++) {
        for (const struct group *group = warp->groups; group < warp->groups + warp->group_count; group++) {
            uint32_t lanes = waiting_lanes(warp, group, barrier);
            if (!lanes)
                continue;

            const char *lines = describe_thread_lines(draft->process, (struct thread){warp, first_lane(lanes)}, arena);
            size_t i = 0;
            while (i < places.count && !string_equal(places.items[i].lines, lines))
                i++;
            if (i == places.count)
                VEC_PUSH(places, {.lines = lines});
            places.items[i].threads.lanes[warp->index] |= lanes;
        }
    }

    AUTO_TEXT struct text text = {0};
    VEC_EACH(place, places) {
        text_add(&text, text.length ? "; " : "");
        add_thread_set(&text, &place->threads);
        text_format(&text, " at %s", place->lines);
    }
    VEC_FREE(places);
    return text.length ? arena_format(arena, "%s", text_string(&text)) : NULL;
}

// mbarriers

struct flight_count {
    uint32_t key;
    struct barrier_summary *summary;
};

static void count_in_flight(void *context, const struct async_operation *operation)
{
    const struct flight_count *count = context;
    if (operation->mbarrier_key != count->key)
        return;

    count->summary->bytes_in_flight += operation->mbarrier_bytes;
    count->summary->arrivals_in_flight += operation->kind == ASYNC_ARRIVAL;
}

static void list_mbarriers(const struct draft *draft, const struct block *block, struct arena *arena,
                           barrier_summary_list *list)
{
    const struct cluster *cluster = block->cluster;
    size_t count;
    const struct known_mbarrier *known = mbarriers_known(cluster, &count);
    if (!count)
        return;

    struct shared_namer namer = shared_namer_create(draft, block, arena);
    for (size_t i = 0; i < count; i++) {
        uint32_t key = known[i].key;
        const union mbarrier *barrier = mbarrier_at(cluster, key);
        if (mbarrier_block(cluster, key) != block || barrier->bits != known[i].bits)
            continue;

        struct barrier_summary summary = {
            .kind = BARRIER_IN_MEMORY,
            .name = name_shared(&namer, mbarrier_address(cluster, key), sizeof *barrier),
            .expected = barrier->expected,
            .pending = barrier->pending,
            .waiting = describe_waiting(draft, block, arena, lanes_at_mbarrier, key),
            .phase = known[i].phases_ended,
            .pending_bytes = barrier->transactions,
        };
        in_flight_each(cluster, count_in_flight, &(struct flight_count){key, &summary});
        VEC_PUSH(*list, summary);
    }
    shared_namer_release(&namer);
}

// Barriers that have numbers

// A barrier counts a warp as 32 threads, however many of them are alive.
static void list_numbered_barrier(const struct draft *draft, const struct block *block, struct arena *arena,
                                  unsigned id, barrier_summary_list *list)
{
    const struct barrier *barrier = &block->barriers[id];
    uint32_t arrived = 0;
    uint32_t alive = 0;
    for (const struct warp *warp = block->warps; warp < block->warps + block->cluster->launch->warps_per_block;
         warp++) {
        uint32_t whole = barrier->expected_warps ? EVERY_LANE : warp->alive;
        arrived += (uint32_t)__builtin_popcount(warp->barriers_reached >> id & 1 ? whole : warp->arrived[id]);
        alive += (uint32_t)__builtin_popcount(warp->alive);
    }
    if (!arrived)
        return;

    uint32_t expected = barrier->expected_warps ? barrier->expected_warps * WARP_SIZE : alive;
    struct barrier_summary summary = {
        .kind = BARRIER_OF_BLOCK,
        .name = arena_format(arena, "barrier %u", id),
        .expected = expected,
        .pending = expected - MIN(arrived, expected),
        .waiting = describe_waiting(draft, block, arena, lanes_at_barrier, id),
    };
    VEC_PUSH(*list, summary);
}

static void list_cluster_barrier(const struct draft *draft, const struct block *block, struct arena *arena,
                                 barrier_summary_list *list)
{
    const struct cluster *cluster = block->cluster;
    if (!cluster->arrived_threads)
        return;

    struct barrier_summary summary = {
        .kind = BARRIER_OF_CLUSTER,
        .name = "cluster barrier",
        .expected = cluster->live_threads,
        .pending = cluster->live_threads - cluster->arrived_threads,
        .waiting = describe_waiting(draft, block, arena, lanes_at_barrier, CLUSTER_BARRIER),
    };
    VEC_PUSH(*list, summary);
}

// Warpgroups

static uint32_t lanes_at_warpgroup(const struct warp *warp, const struct group *group, uint32_t number)
{
    return warp->index / WARPGROUP_WARPS == number && waits_for_warpgroup(group) ? group->lanes : 0;
}

// A wait for wgmma's products is a barrier too, at which a warp arrives by issuing them.
static void list_warpgroup(const struct draft *draft, const struct block *block, struct arena *arena, uint32_t number,
                           barrier_summary_list *list)
{
    unsigned late_warps = 0;
    for (uint32_t i = 0; i < WARPGROUP_WARPS; i++) {
        const struct warp *warp = &block->warps[number * WARPGROUP_WARPS + i];
        for (const struct group *group = warp->groups; group < warp->groups + warp->group_count; group++)
            if (waits_for_warpgroup(group))
                late_warps = MAX(late_warps, warpgroup_late_warps(warp, group->pc));
    }
    if (!late_warps)
        return;

    struct barrier_summary summary = {
        .kind = BARRIER_OF_BLOCK,
        .name = arena_format(arena, "wgmma of warpgroup %u", number),
        .expected = WARPGROUP_WARPS * WARP_SIZE,
        .pending = late_warps * WARP_SIZE,
        .waiting = describe_waiting(draft, block, arena, lanes_at_warpgroup, number),
    };
    VEC_PUSH(*list, summary);
}

void list_barriers(const struct draft *draft, const struct block *block, struct arena *arena,
                   barrier_summary_list *list)
{
    list_mbarriers(draft, block, arena, list);
    for (unsigned id = 0; id < BARRIER_COUNT; id++)
        list_numbered_barrier(draft, block, arena, id, list);
    for (uint32_t number = 0; number < block->cluster->launch->warps_per_block / WARPGROUP_WARPS; number++)
        list_warpgroup(draft, block, arena, number, list);
    list_cluster_barrier(draft, block, arena, list);
}

void device_list_barriers(struct device *device, struct thread thread, struct arena *arena, barrier_summary_list *list)
{
    struct draft draft = draft_on_device(device_current_work(device), thread, FINDING_DEADLOCK);
    list_barriers(&draft, thread.warp->block, arena, list);
    draft_discard(&draft);
}
