#include "device/reports/deadlock.h"

#include "device/reports/barrier_list.h"
#include "device/reports/places.h"
#include "device/work.h"
#include "engine/blocks.h"
#include "engine/cluster.h"
#include "engine/launch_state.h"

enum { MOST_GROUPS = 6, MOST_BARRIERS = 6 };

// Threads that are in the same state at the same line.
struct waiting_group {
    enum thread_state state;
    struct finding_place place; // That of its first thread.
    unsigned count;
};

struct waiting_groups {
    struct waiting_group items[MOST_GROUPS];
    size_t count;
};

static struct waiting_group group_of_one(const struct draft *draft, struct thread thread)
{
    struct call_frame call;
    struct scope scope = find_user_scope(draft->process, thread, &call);
    struct finding_place place = scope.routine ? place_of_scope(scope) : (struct finding_place){0};
    struct waiting_group group = {.state = thread_state(thread), .place = place_with_thread(place, thread), .count = 1};

    // Lanes that spin take turns, so it does not matter which of them would run next.
    if (group.state == THREAD_DIVERGED)
        group.state = THREAD_ACTIVE;
    return group;
}

// A thread that would need one group too many is left out.
static void sort_into_group(struct waiting_groups *groups, struct waiting_group thread)
{
    for (size_t i = 0; i < groups->count; i++) {
        struct waiting_group *group = &groups->items[i];
        if (group->state == thread.state && group->place.line == thread.place.line) {
            group->count++;
            return;
        }
    }

    if (groups->count < MOST_GROUPS) {
        groups->items[groups->count] = thread;
        groups->count++;
    }
}

static void add_group(struct draft *draft, const struct waiting_group *group)
{
    static const char *const states[] = {
        [THREAD_ACTIVE] = "spinning",
        [THREAD_AT_BARRIER] = "waiting at a barrier",
        [THREAD_AT_WARP_SYNC] = "waiting for other lanes",
        [THREAD_EXITED] = "finished",
    };

    struct dim3 first = group->place.thread;
    text_format(&draft->message, "thread (%u,%u,%u) ", first.x, first.y, first.z);
    if (group->count > 1)
        text_format(&draft->message, "and %u more are %s", group->count - 1, states[group->state]);
    else
        text_format(&draft->message, "is %s", states[group->state]);

    if (group->state != THREAD_EXITED)
        add_related(draft, "waiting", group->place);
}

static void add_what_is_missing(struct text *text, const struct barrier_summary *barrier)
{
    int32_t bytes = barrier->pending_bytes;
    if (barrier->pending)
        text_format(text, "still expects %u of its %u arrival%s", barrier->pending, barrier->expected,
                    plural_ending(barrier->expected));
    if (barrier->pending && bytes)
        text_add(text, ", and ");

    // A barrier that still lacks arrivals may yet be sent its bytes, or be told to expect them.
    if (bytes > 0)
        text_format(text, "%s%d bytes%s", barrier->pending ? "" : "still expects ", bytes,
                    barrier->pending ? "" : " that no copy will bring");
    else if (bytes < 0)
        text_format(text, "has received %d bytes more than it was told to expect", -bytes);
}

static void add_barrier(struct draft *draft, const struct block *block, const struct barrier_summary *barrier)
{
    struct text *text = &draft->message;
    text_format(text, "; %s ", barrier->name);
    if (block != draft->thread.warp->block)
        text_format(text, "of block (%u,%u,%u) ", block->index.x, block->index.y, block->index.z);
    add_what_is_missing(text, barrier);

    text_add(text, " (");
    if (barrier->kind == BARRIER_IN_MEMORY)
        text_format(text, "phase %u, ", barrier->phase);
    text_format(text, "awaited by %s)", barrier->waiting);
}

// The barriers that threads wait for, in the stopped thread's block and then in the rest of its cluster.
static void add_barriers(struct draft *draft)
{
    const struct block *own = draft->thread.warp->block;
    uint32_t block_count = own->cluster->launch->blocks_per_cluster;
    AUTO_ARENA struct arena arena = {0};
    unsigned shown = 0;

    for (uint32_t i = 0; i < block_count; i++) {
        const struct block *block = &own->cluster->blocks[(own->rank + i) % block_count];
        barrier_summary_list barriers = {0};
        list_barriers(draft, block, &arena, &barriers);

        VEC_EACH(barrier, barriers) {
            if (barrier->waiting && shown < MOST_BARRIERS) {
                add_barrier(draft, block, barrier);
                shown++;
            }
        }
        VEC_FREE(barriers);
    }
}

void add_deadlock(struct draft *draft, const struct fault *fault)
{
    struct launch *launch = draft->work->launch;
    struct dim3 block_size = launch_describe(launch)->block;
    struct dim3 block = warp_block(draft->thread.warp);

    struct waiting_groups groups = {0};
    for (uint64_t number = 0; number < dim3_volume(block_size); number++) {
        struct thread thread;
        launch_find_thread(launch, block, dim3_position(block_size, number), &thread);
        sort_into_group(&groups, group_of_one(draft, thread));
    }

    text_format(&draft->message, "deadlock%s%s; in block (%u,%u,%u), ", *fault->detail ? ": " : "", fault->detail,
                block.x, block.y, block.z);
    for (size_t i = 0; i < groups.count; i++) {
        if (i > 0)
            text_add(&draft->message, ", and ");
        add_group(draft, &groups.items[i]);
    }
    add_barriers(draft);
}
