// Makes previews: of a block to come by running its prologue, and of a finished one by replaying it.
#include "engine/preview.h"

#include "engine/cluster.h"
#include "engine/history.h"
#include "engine/launch_state.h"
#include "engine/scratch.h"
#include "engine/speculation.h"
#include "engine/warp_run.h"

enum { LONGEST_PROLOGUE = 1 << 16 };

void launch_end_preview(struct launch *launch)
{
    // The observer never heard of the preview, so it must not be asked to release it.
    const struct observer *observer = launch->observer;
    launch->observer = NULL;
    cluster_destroy(launch->preview);
    launch->preview = NULL;
    launch->observer = observer;
}

// The preview, if there is one, was made for a scratch launch. This gives it to the real one.
static void adopt_preview(struct launch *launch)
{
    if (!launch->preview)
        return;

    launch->preview->launch = launch;
    for (uint32_t i = 0; i < launch->warps_per_cluster; i++)
        launch->preview->warps[i].runner = &launch->runner;
}

static void run_prologue(struct warp *warp, uint32_t first_instruction)
{
    for (int steps = 0; steps < LONGEST_PROLOGUE; steps++) {
        if (warp->runner->stopped || !warp_choose_group(warp))
            return;

        bool is_in_call = warp->running->frame != 0;
        if (is_in_call || warp->running->pc->instruction >= first_instruction)
            return;
        warp_run(warp, 1);
    }
}

static void preview_unstarted(struct launch *launch, uint64_t index, uint32_t first_instruction)
{
    struct launch *scratch = scratch_launch_create(launch);
    struct runner *runner = &scratch->runner;
    launch->preview = cluster_start(runner, index);

    // The speculation is never committed, so nothing is written, whatever the prologue does.
    runner->speculation = speculation_create();
    speculation_reset(runner->speculation, scratch);
    for (uint32_t i = 0; i < launch->warps_per_cluster; i++)
        run_prologue(&launch->preview->warps[i], first_instruction);
    speculation_destroy(runner->speculation);

    adopt_preview(launch);
    scratch_launch_destroy(scratch);
}

// A replay of a finished block, which copies each warp just before its first lanes end. The wanted thread's warp is
// copied again just before that thread ends.
struct exit_replay {
    struct launch *launch, *scratch;
    struct dim3 block;
    uint64_t thread;       // The wanted thread's number in the block.
    bool in_callee;        // As launch_preview takes it.
    uint64_t exit_time;    // When it was about to end, or TIME_UNKNOWN.
    uint32_t copied_warps; // A bit for each.
};

static uint32_t lanes_of_block(void *context, const struct warp *warp)
{
    const struct exit_replay *replay = context;
    return dim3_equal(warp->block->index, replay->block) ? EVERY_LANE : 0;
}

static uint32_t lanes_about_to_end(const struct exit_replay *replay, const struct warp *warp)
{
    const struct group *running = warp->running;
    bool returns_to_kernel = running->pc->kind == OP_RETURN && warp->frame->depth == 1;
    if (running->pc->kind != OP_EXIT && !(replay->in_callee && returns_to_kernel))
        return 0;
    return has_guard(running->pc) ? warp_guarded_lanes(warp, running->pc, running->lanes) : running->lanes;
}

// This is asked before each step of the block. It stops the replay when the block's last lanes are about to end.
static bool copy_at_exit(void *context, struct thread thread)
{
    struct exit_replay *replay = context;
    struct launch *launch = replay->launch;
    const struct warp *warp = thread.warp;
    uint32_t exiting = lanes_about_to_end(replay, warp);
    if (!exiting)
        return false;

    if (!launch->preview)
        launch->preview = scratch_launch_clone(replay->scratch, warp->block->cluster);
    struct block *copy = &launch->preview->blocks[warp->block->rank];
    memcpy(copy->shared, warp->block->shared, launch->shared_extent);

    bool is_wanted = warp->index == replay->thread / WARP_SIZE && has_lane(exiting, replay->thread % WARP_SIZE);
    bool exits = warp->running->pc->kind == OP_EXIT;
    if (exits && replay->exit_time != TIME_UNKNOWN)
        is_wanted = false; // It has been copied in the callee.

    uint32_t warp_bit = 1U << warp->index;
    if (is_wanted || !(replay->copied_warps & warp_bit)) {
        warp_release(&copy->warps[warp->index]);
        warp_copy(&copy->warps[warp->index], warp);
        replay->copied_warps |= warp_bit;
    }
    if (is_wanted)
        replay->exit_time = launch->time;

    return exits && warp->block->live_warps == 1 && exiting == warp->alive;
}

static void replay_to_exit(struct launch *launch, uint64_t now, void *context)
{
    struct exit_replay *replay = context;
    struct launch_control control = {
        .context = replay,
        .on_follow = copy_at_exit,
        .followed_block = replay->block,
        .also_follows = lanes_of_block,
        .until = now,
    };
    struct launch_stop stop;
    launch_replay(launch, &control, &stop);
}

// Gives the time at which the thread was about to end, or TIME_UNKNOWN.
static uint64_t preview_finished(struct launch *launch, struct dim3 block, struct dim3 thread, bool in_callee)
{
    struct exit_replay replay = {
        .launch = launch,
        .scratch = scratch_launch_create(launch),
        .block = block,
        .thread = dim3_index(launch->config.block, thread),
        .in_callee = in_callee,
        .exit_time = TIME_UNKNOWN,
    };
    launch_visit_past(launch, launch_cluster_of(launch, block), replay_to_exit, &replay);

    adopt_preview(launch);
    scratch_launch_destroy(replay.scratch);
    return replay.exit_time;
}

void launch_preview_start(struct launch *launch, struct dim3 block, uint32_t first_instruction)
{
    launch_end_preview(launch);
    preview_unstarted(launch, launch_cluster_of(launch, block), first_instruction);
}

bool launch_preview(struct launch *launch, struct dim3 block, struct dim3 thread, uint32_t first_instruction,
                    bool in_callee, uint64_t *time)
{
    launch_end_preview(launch);

    uint64_t index = launch_cluster_of(launch, block);
    if (index >= launch->next_cluster) {
        preview_unstarted(launch, index, first_instruction);
        return true;
    }

    *time = preview_finished(launch, block, thread, in_callee);
    if (*time == TIME_UNKNOWN) {
        launch_end_preview(launch);
        return false;
    }
    return true;
}
