// Compares where threads wait with where others wait or last wrote, by the function's control flow.
#include "check/barriers.h"

#include "check/state.h"
#include "engine/threads.h"

enum {
    BLOCK_BARRIER = 0, // The one that __syncthreads uses. Code that names others is taken to know what it does.
    NO_PARTING = -1,
};

static void trace_path(const struct warp *warp, const struct op *op, struct call_path *path)
{
    const struct warp_frame *frame = warp->frame;
    path->length = MIN(frame->depth + 1U, PATH_DEPTH);
    path->site = site_at(warp, frame, op);

    for (;;) {
        if (frame->depth < PATH_DEPTH) {
            path->ops[frame->depth] = op;
            path->codes[frame->depth] = frame->code;
        }
        if (frame->depth == 0)
            return;
        op = frame->call;
        frame = &warp->frames.items[frame->parent];
    }
}

// The depth at which two paths are at different ops of one function, or NO_PARTING.
static int parting_depth(const struct call_path *a, const struct call_path *b)
{
    for (uint32_t depth = 0; depth < MIN(a->length, b->length) && a->codes[depth] == b->codes[depth]; depth++)
        if (a->ops[depth] != b->ops[depth])
            return (int)depth;
    return NO_PARTING;
}

struct flow_walk {
    const struct code *code;
    bool *reached; // Indexed as the ops are.
    VEC(const struct op *) pending;
};

static void reach(struct flow_walk *walk, const struct op *op)
{
    bool *reached = &walk->reached[op - walk->code->ops];
    if (!*reached)
        VEC_PUSH(walk->pending, op);
    *reached = true;
}

// Gives a flag for each op that may run after this one. The caller frees them.
static bool *ops_after(const struct code *code, const struct op *start)
{
    struct flow_walk walk = {.code = code, .reached = NEW_ARRAY(bool, code->op_count)};
    VEC_PUSH(walk.pending, start);

    while (walk.pending.count) {
        const struct op *op = VEC_LAST(walk.pending);
        walk.pending.count--;

        for (uint32_t i = 0; i < op_target_count(op); i++)
            reach(&walk, op_target(op, i));
        if (op_falls_through(op) && op + 1 < code->ops + code->op_count)
            reach(&walk, op + 1);
    }

    VEC_FREE(walk.pending);
    return walk.reached;
}

// A loop with two ways out that each write has a path of its own for those who leave early. So this looks for a store
// after the barrier that neither leads to the effect nor follows from it, and does not lead back to the barrier.
static bool has_other_way_out(const struct code *code, size_t barrier, size_t effect, const bool *after_barrier,
                              const bool *after_effect)
{
    for (size_t i = 0; i < code->op_count; i++) {
        bool is_other_store = i != effect && code->check_info->ops[i].role == ROLE_STORE;
        if (!is_other_store || !after_barrier[i] || after_effect[i])
            continue;

        AUTO_FREE bool *after_other = ops_after(code, &code->ops[i]);
        if (!after_other[effect] && !after_other[barrier])
            return true;
    }
    return false;
}

// The column of an op in the function's own text, outside any inlined call. Zero is unknown.
static uint32_t column_of(const struct code *code, const struct op *op)
{
    const struct ptx_location *location = code->function->source->body->instructions[op->instruction].location;
    while (location && location->inlined_at)
        location = location->inlined_at;
    return location && location->line ? location->column : 0;
}

// An optimiser merges the last stores of two paths into one. Only the indentation still shows that they were two.
static bool may_be_merged_store(const struct code *code, const struct op *barrier, const struct op *effect)
{
    if (code->check_info->as_written)
        return false;

    uint32_t column = column_of(code, effect);
    return !column || column >= column_of(code, barrier);
}

// Whether an effect is in the code after a barrier, so that a thread which made it without waiting has gone round.
static bool lies_beyond(const struct call_path *barrier_path, const struct call_path *effect_path)
{
    int depth = parting_depth(barrier_path, effect_path);
    if (depth == NO_PARTING)
        return false;

    const struct code *code = barrier_path->codes[depth];
    size_t barrier = (size_t)(barrier_path->ops[depth] - code->ops);
    size_t effect = (size_t)(effect_path->ops[depth] - code->ops);
    if (may_be_merged_store(code, &code->ops[barrier], &code->ops[effect]))
        return false;

    AUTO_FREE bool *after_barrier = ops_after(code, &code->ops[barrier]);
    AUTO_FREE bool *after_effect = ops_after(code, &code->ops[effect]);
    if (!after_barrier[effect] || after_effect[barrier])
        return false;

    bool barrier_is_in_loop = after_barrier[barrier];
    return !barrier_is_in_loop || !has_other_way_out(code, barrier, effect, after_barrier, after_effect);
}

static uint32_t first_thread(const struct warp *warp, uint32_t lanes)
{
    return warp->index * WARP_SIZE + first_lane(lanes);
}

static void report(struct warp *warp, uint32_t lanes, enum symptom symptom, const struct thread_at_path *waiting,
                   const struct thread_at_path *other)
{
    struct witness witness = {
        .site = other->path.site,
        .has_thread = true,
        .block = warp->block->index,
        .thread = thread_index(warp_sibling(warp, other->thread)),
    };

    struct suspicion suspicion = {
        .symptom = symptom,
        .thread = warp_sibling(warp, waiting->thread),
        .site = waiting->path.site,
        .other = witness,
    };
    suspect(warp, lanes, suspicion);
}

static void forget_effects(struct warp_barriers *state, uint32_t lanes)
{
    for (size_t i = 0; i < KEPT_EFFECTS; i++)
        state->effects[i].lanes &= ~lanes;
}

void barriers_start(struct cluster *cluster)
{
    for (uint32_t rank = 0; rank < cluster->launch->blocks_per_cluster; rank++) {
        struct block_barriers *block = &cluster->checks->blocks[rank].barriers;
        block->waiting.path.length = 0;
        block->departed_count = 0;
    }

    for (uint32_t i = 0; i < cluster->launch->warps_per_cluster; i++)
        forget_effects(&cluster->checks->warps[i].barriers, EVERY_LANE);
}

void barriers_note_effect(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct warp_barriers *state = &warp->checks->barriers;
    forget_effects(state, lanes);

    // It takes a free entry, or else replaces the last.
    size_t index = 0;
    while (state->effects[index].lanes && index + 1 < KEPT_EFFECTS)
        index++;
    state->effects[index].lanes = lanes;
    trace_path(warp, op, &state->effects[index].path);
}

static bool has_waiting_thread(const struct block_barriers *block)
{
    return block->waiting.path.length > 0;
}

// The report shows the barrier that comes first in the code, whichever thread got to its own first.
static void check_for_split(struct warp *warp, uint32_t lanes, const struct thread_at_path *waiting,
                            const struct thread_at_path *arriving)
{
    struct sites *sites = launch_checks_of(warp)->checker->sites;
    int depth = parting_depth(&waiting->path, &arriving->path);
    if (depth == NO_PARTING || sites_share_line(sites, waiting->path.site, arriving->path.site))
        return;

    if (arriving->path.ops[depth] < waiting->path.ops[depth])
        report(warp, lanes, SYMPTOM_SPLIT_BARRIER, arriving, waiting);
    else
        report(warp, lanes, SYMPTOM_SPLIT_BARRIER, waiting, arriving);
}

void barriers_arrive(struct warp *warp, const struct op *op, uint32_t lanes, unsigned barrier)
{
    forget_effects(&warp->checks->barriers, lanes);

    uint16_t flags = op_info_of(warp->frame, op)->flags;
    bool waits_for_whole_block =
        barrier == BLOCK_BARRIER && flags & INFO_WAITS && !warp->block->barriers[BLOCK_BARRIER].expected_warps;
    if (!waits_for_whole_block)
        return;

    struct block_barriers *block = &warp->checks->block->barriers;
    struct thread_at_path arriving;
    arriving.thread = first_thread(warp, lanes);
    trace_path(warp, op, &arriving.path);

    if (has_waiting_thread(block)) {
        if (flags & INFO_ALIGNED)
            check_for_split(warp, lanes, &block->waiting, &arriving);
        return;
    }

    block->waiting = arriving;
    for (uint32_t i = 0; i < block->departed_count; i++)
        if (lies_beyond(&arriving.path, &block->departed[i].path))
            report(warp, lanes, SYMPTOM_SKIPPED_BARRIER, &arriving, &block->departed[i]);
}

void barriers_pass(struct block *block, unsigned barrier)
{
    if (barrier == BLOCK_BARRIER)
        block->cluster->checks->blocks[block->rank].barriers.waiting.path.length = 0;
}

static bool has_departed_after(const struct block_barriers *block, const struct call_path *effect)
{
    for (uint32_t i = 0; i < block->departed_count; i++)
        if (parting_depth(&block->departed[i].path, effect) == NO_PARTING)
            return true;
    return false;
}

// The lanes' last effect is compared with the barrier that others wait at, and kept for those that come later.
static void depart(struct warp *warp, uint32_t lanes, const struct call_path *effect)
{
    struct block_barriers *block = &warp->checks->block->barriers;
    uint32_t thread = first_thread(warp, lanes);

    if (has_waiting_thread(block) && lies_beyond(&block->waiting.path, effect))
        report(warp, lanes, SYMPTOM_SKIPPED_BARRIER, &block->waiting, &(struct thread_at_path){thread, *effect});

    if (block->departed_count < KEPT_EFFECTS && !has_departed_after(block, effect)) {
        block->departed[block->departed_count] = (struct thread_at_path){thread, *effect};
        block->departed_count++;
    }
}

void barriers_exit(struct warp *warp, uint32_t lanes)
{
    for (size_t i = 0; i < KEPT_EFFECTS; i++) {
        const struct lanes_at_path *effect = &warp->checks->barriers.effects[i];
        if (effect->lanes & lanes)
            depart(warp, effect->lanes & lanes, &effect->path);
    }
}

void barriers_stray(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t mask)
{
    site_id site = site_at(warp, warp->frame, op);
    suspect(warp, lanes, (struct suspicion){.symptom = SYMPTOM_OUTSIDE_MASK, .site = site, .mask = mask});
}
