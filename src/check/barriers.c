// Barriers that only some of a block's threads reach.
//
// A thread that has exited no longer counts at a barrier, so an early return is fine. What is not fine is to go round
// the barrier into the code after it. That shows in the last thing that the thread wrote before it exited.
#include "check/watch.h"
#include "engine/lowering.h"

static void trace_path(const struct warp *warp, const struct op *op, struct path *path)
{
    const struct warp_frame *frame = warp->frame;
    path->length = MIN(frame->depth + 1U, PATH_DEPTH);
    path->site = site_at(warp, frame, op);
    for (;; op = frame->call, frame = &warp->frames.items[frame->parent]) {
        if (frame->depth < PATH_DEPTH) {
            path->ops[frame->depth] = op;
            path->codes[frame->depth] = frame->code;
        }
        if (!frame->depth)
            return;
    }
}

// The depth at which two paths part within one function, or -1.
static int parting_depth(const struct path *a, const struct path *b)
{
    for (uint32_t depth = 0; depth < MIN(a->length, b->length) && a->codes[depth] == b->codes[depth]; depth++)
        if (a->ops[depth] != b->ops[depth])
            return (int)depth;
    return -1;
}

// A flag for each op that may run after this one. The caller frees them.
static bool *ops_after(const struct code *code, const struct op *start)
{
    bool *reached = NEW_ARRAY(bool, code->op_count + 1);
    VEC(const struct op *) pending = {0};
    for (const struct op *op = start; op; op = pending.count ? pending.items[--pending.count] : NULL) {
        const struct jump_table *table = op->body == run_jump_table ? op->data : NULL;
        uint32_t jumps = table ? table->count : op->flags & OP_BRANCH ? 1 : 0;
        bool goes_on = (!(op->flags & OP_ENDS) || has_guard(op)) && op + 1 < code->ops + code->op_count;
        for (uint32_t i = 0; i < jumps + goes_on; i++) {
            const struct op *next = i == jumps ? op + 1 : table ? table->ops[i] : op->target;
            if (!reached[next - code->ops])
                VEC_PUSH(pending, next);
            reached[next - code->ops] = true;
        }
    }
    VEC_FREE(pending);
    return reached;
}

// A loop with two ways out that each write has a path of its own for those who leave early.
static bool has_other_way_out(const struct code *code, const struct op *barrier, const struct op *effect,
                              const bool *after_barrier, const bool *after_effect)
{
    for (uint32_t i = 0; i < code->op_count; i++) {
        if (!after_barrier[i] || after_effect[i] || &code->ops[i] == effect || code->notes->ops[i].role != ROLE_STORE)
            continue;
        AUTO_FREE bool *after_other = ops_after(code, &code->ops[i]);
        if (!after_other[effect - code->ops] && !after_other[barrier - code->ops])
            return true;
    }
    return false;
}

static uint32_t column_of(const struct code *code, const struct op *op)
{
    const struct ptx_location *location = code->function->source->body->instructions[op->instruction].location;
    while (location && location->inlined_at)
        location = location->inlined_at;
    return location && location->line ? location->column : 0;
}

static bool lies_beyond(const struct path *barrier, const struct path *effect)
{
    int depth = parting_depth(barrier, effect);
    if (depth < 0)
        return false;
    const struct code *code = barrier->codes[depth];
    size_t barrier_index = (size_t)(barrier->ops[depth] - code->ops), index = (size_t)(effect->ops[depth] - code->ops);
    // An optimiser merges the last stores of two paths into one. Only the indentation still shows that they were two.
    uint32_t column = column_of(code, effect->ops[depth]);
    if (!code->notes->as_written && (!column || column >= column_of(code, barrier->ops[depth])))
        return false;
    AUTO_FREE bool *after_barrier = ops_after(code, barrier->ops[depth]);
    AUTO_FREE bool *after_effect = ops_after(code, effect->ops[depth]);
    return after_barrier[index] && !after_effect[barrier_index] &&
           !(after_barrier[barrier_index] &&
             has_other_way_out(code, barrier->ops[depth], effect->ops[depth], after_barrier, after_effect));
}

static struct thread thread_numbered(const struct warp *warp, uint32_t number)
{
    return (struct thread){&warp->block->warps[number / WARP_SIZE], number % WARP_SIZE};
}

static uint32_t first_thread(const struct warp *warp, uint32_t lanes)
{
    return warp->index * WARP_SIZE + first_lane(lanes);
}

static void report(struct warp *warp, uint32_t lanes, enum symptom symptom, const struct effect *waiting,
                   const struct effect *other)
{
    struct witness witness = {other->path.site, true, warp->block->index,
                              thread_index(thread_numbered(warp, other->lanes))};
    suspect(warp, lanes,
            (struct suspicion){symptom, thread_numbered(warp, waiting->lanes), waiting->path.site, witness});
}

static void forget_effects(struct warp_checks *watch, uint32_t lanes)
{
    for (size_t i = 0; i < KEPT_EFFECTS; i++)
        watch->effects[i].lanes &= ~lanes;
}

void barriers_note_effect(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct effect *effect = warp->checks->effects;
    forget_effects(warp->checks, lanes);
    while (effect->lanes && effect + 1 < warp->checks->effects + KEPT_EFFECTS)
        effect++;
    effect->lanes = lanes;
    trace_path(warp, op, &effect->path);
}

static bool is_aligned(const struct warp *warp, const struct op *op)
{
    return note_of(warp->frame, op)->flags & NOTE_ALIGNED;
}

void barriers_arrive(struct warp *warp, const struct op *op, uint32_t lanes, unsigned barrier)
{
    struct block_watch *block = warp->checks->block;
    forget_effects(warp->checks, lanes);
    if (barrier != 0 || !(note_of(warp->frame, op)->flags & NOTE_WAITS) || warp->block->barriers[0].expected_warps)
        return;
    struct effect arriving;
    arriving.lanes = first_thread(warp, lanes);
    trace_path(warp, op, &arriving.path);
    if (!block->waiting.path.length) {
        block->waiting = arriving;
        for (uint32_t i = 0; i < block->departed_count; i++)
            if (lies_beyond(&arriving.path, &block->departed[i].path))
                report(warp, lanes, SYMPTOM_SKIPPED_BARRIER, &arriving, &block->departed[i]);
        return;
    }
    int depth = parting_depth(&block->waiting.path, &arriving.path);
    if (depth < 0 || !is_aligned(warp, op) || block->waiting.path.site == arriving.path.site)
        return;
    bool arrives_first = arriving.path.ops[depth] < block->waiting.path.ops[depth];
    report(warp, lanes, SYMPTOM_SPLIT_BARRIER, arrives_first ? &arriving : &block->waiting,
           arrives_first ? &block->waiting : &arriving);
}

void barriers_exit(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct block_watch *block = warp->checks->block;
    for (struct effect *own = warp->checks->effects; own < warp->checks->effects + KEPT_EFFECTS; own++) {
        if (!(own->lanes & lanes))
            continue;
        bool known = false;
        for (uint32_t i = 0; i < block->departed_count; i++)
            known |= parting_depth(&block->departed[i].path, &own->path) < 0;
        if (known && !block->waiting.path.length)
            continue;
        struct effect departing = {first_thread(warp, own->lanes & lanes), own->path};
        if (block->waiting.path.length && lies_beyond(&block->waiting.path, &own->path))
            report(warp, own->lanes & lanes, SYMPTOM_SKIPPED_BARRIER, &block->waiting, &departing);
        if (!known && block->departed_count < KEPT_EFFECTS)
            block->departed[block->departed_count++] = departing;
    }
}

void barriers_stray(struct warp *warp, const struct op *op, uint32_t lanes, uint32_t mask)
{
    if (looks_for(warp, FINDING_BARRIER))
        suspect(warp, lanes,
                (struct suspicion){SYMPTOM_OUTSIDE_MASK, .site = site_at(warp, warp->frame, op), .address = mask});
}
