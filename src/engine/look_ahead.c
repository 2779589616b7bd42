// Runs the warp one op at a time, in a clone of its cluster on a scratch launch, and listens as a watchpoint does.
#include "engine/look_ahead.h"

#include "engine/blocks.h"
#include "engine/launch_state.h"
#include "engine/scratch.h"
#include "engine/warp_run.h"

enum { MOST_STEPS = 1 << 18 };

struct look {
    struct thread thread; // The real one at first, and then its copy.
    uint64_t stack_end;   // Of the frame that is asked about.
    look_guide *guide;
    void *context;
    future_access_list *accesses;
    enum look_end end;

    // These are about the present step.
    const struct ptx_opcode *opcode; // Null unless the step is recorded.
    size_t first_access;
    bool polls;
};

static unsigned count_other_writers(const struct access *access, unsigned lane)
{
    unsigned count = 0;
    EACH_LANE(other, access->lanes & ~lane_bit(lane))
        if (access->mode & MEMORY_WRITE && access_offset(access, other) == access_offset(access, lane))
            count++;
    return count;
}

// A copy is heard of in parts, and the parts of its source and its target may take turns.
static struct future_access *find_continued(const struct look *look, const struct future_access *next)
{
    for (size_t i = look->first_access; i < look->accesses->count; i++) {
        struct future_access *access = &look->accesses->items[i];
        if (access->kind == next->kind && access->address + access->size == next->address)
            return access;
    }
    return NULL;
}

static bool is_callees_stack(const struct look *look, uint64_t address)
{
    return in_window(address, LOCAL_WINDOW) && address >= look->stack_end;
}

// A block's shared memory also has an address among the cluster's, which no variable has.
static void use_own_address(const struct warp *warp, uint64_t *address)
{
    uint64_t own = *address;
    if (in_window(own, SHARED_WINDOW) && dim3_equal(warp_shared_owner(warp, &own), warp_block(warp)))
        *address = own;
}

static bool hear_access(void *context, struct warp *warp, const struct access *access, uint64_t time)
{
    struct look *look = context;
    unsigned lane = look->thread.lane;
    if (!look->opcode || !has_lane(access->lanes, lane) || access->mode & MEMORY_PROBE)
        return false;

    struct future_access heard = {
        .address = access->start + access_offset(access, lane),
        .kind = access_kind_of_mode(access->mode),
        .size = access->size,
        .opcode = look->opcode,
        .other_writers = count_other_writers(access, lane),
        .is_mbarrier = access->mode & MEMORY_MBARRIER,
        .has_values = !(access->mode & MEMORY_OPAQUE),
    };
    use_own_address(warp, &heard.address);
    look->polls |= access->mode & MEMORY_VOLATILE && access->mode & MEMORY_READ;
    if (is_callees_stack(look, heard.address))
        return false;

    struct future_access *record = find_continued(look, &heard);
    if (record) {
        record->size += heard.size;
    } else if (look->accesses->count <= MOST_KEPT_ACCESSES) {
        VEC_PUSH(*look->accesses, heard);
        record = &VEC_LAST(*look->accesses);
    } else {
        return false;
    }

    record->has_values &= record->size <= WIDEST_KEPT_VALUE;
    if (record->has_values)
        record->has_values = thread_read_memory(look->thread, heard.address,
                                                record->before + (heard.address - record->address), heard.size);
    return false;
}

// Whether the step has only looked again at something that has not changed.
static bool repeats_poll(const struct look *look)
{
    if (!look->polls || look->accesses->count != look->first_access + 1)
        return false;

    const struct future_access *last = &VEC_LAST(*look->accesses);
    if (!look->first_access || memcmp(last->before, last->after, sizeof last->before) != 0)
        return false;

    const struct future_access *previous = last - 1;
    return previous->address == last->address && previous->kind == last->kind &&
           memcmp(previous->before, last->before, sizeof last->before) == 0;
}

static void note_fault(struct look *look, const struct launch_stop *stop)
{
    look->accesses->count = look->first_access;
    look->end = LOOK_FAULTS;

    const struct fault *fault = &stop->fault;
    bool is_own = look->opcode && stop->outcome == LAUNCH_FAULTED && stop->thread.lane == look->thread.lane;
    if (is_own && fault->kind <= FAULT_WRONG_SPACE)
        VEC_PUSH(*look->accesses, {fault->address, fault->size, fault->access, look->opcode, .is_bad = true});
}

// Gives whether the look goes on.
static bool take_step(struct look *look)
{
    struct warp *warp = look->thread.warp;
    look->first_access = look->accesses->count;
    look->polls = false;
    warp_run(warp, 1);
    if (warp->runner->stopped) {
        note_fault(look, &warp->runner->stop);
        return false;
    }

    for (size_t i = look->first_access; i < look->accesses->count; i++) {
        struct future_access *access = &look->accesses->items[i];
        if (access->has_values)
            access->has_values = thread_read_memory(look->thread, access->address, access->after, access->size);
    }

    if (look->accesses->count > MOST_KEPT_ACCESSES) {
        look->accesses->count = MOST_KEPT_ACCESSES;
        look->end = LOOK_RUNS_TOO_LONG;
    } else if (warp->polled && repeats_poll(look)) {
        look->accesses->count--;
        look->end = LOOK_WAITS;
    }
    return look->end == LOOK_COMPLETE;
}

// Asks the guide, if the next step is the thread's. Gives whether that step is to be taken.
static bool prepare_step(struct look *look)
{
    struct call_frame call;
    if (!thread_top_frame(look->thread, &call))
        return false;
    enum look_verdict verdict = look->guide(look->context, call);
    if (verdict == LOOK_STOP)
        return false;

    struct warp *warp = look->thread.warp;
    if (thread_state(look->thread) == THREAD_AT_BARRIER || !warp_choose_group_alone(warp)) {
        look->end = LOOK_WAITS;
        return false;
    }

    // The arguments of a call are passed through memory, which is not the program's doing.
    const struct ptx_opcode *opcode = call.function->body->instructions[call.instruction].parsed;
    bool is_own = has_lane(warp->running->lanes, look->thread.lane);
    look->opcode = is_own && verdict == LOOK_RECORD && opcode->space != PTX_PARAM ? opcode : NULL;

    enum op_kind kind = warp->running->pc->kind;
    if (kind == OP_BARRIER && is_own)
        look->end = LOOK_WAITS;
    else if (kind == OP_BUILTIN_CALL)
        look->end = LOOK_CALLS_OUT;
    return look->end == LOOK_COMPLETE;
}

static void look_in_clone(struct launch *scratch, void *context)
{
    struct look *look = context;
    const struct cluster *cluster = look->thread.warp->block->cluster;
    struct cluster *clone = scratch_launch_clone(scratch, cluster);
    look->thread.warp = clone->warps + (look->thread.warp - cluster->warps);
    look->thread.warp->observed = MEMORY_READ | MEMORY_WRITE;

    const struct launch_control *no_hooks = scratch->control;
    struct launch_control control = {.context = look, .on_access = hear_access, .until = TIME_UNKNOWN};
    scratch->control = &control;

    unsigned steps = 0;
    while (steps < MOST_STEPS && prepare_step(look) && take_step(look))
        steps++;
    if (steps == MOST_STEPS)
        look->end = LOOK_RUNS_TOO_LONG;

    scratch->control = no_hooks;
    cluster_destroy(clone);
}

enum look_end thread_look_ahead(struct thread thread, uint32_t frame, look_guide *guide, void *context,
                                future_access_list *accesses)
{
    struct look look = {
        .thread = thread,
        .stack_end = STACK_START + thread.warp->frames.items[frame].local_top,
        .guide = guide,
        .context = context,
        .accesses = accesses,
    };
    scratch_launch_run_and_undo(warp_launch(thread.warp), look_in_clone, &look);
    return look.end;
}
