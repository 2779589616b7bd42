// Before a scouted launch first changes an allocation on the GPU, a snapshot is taken of it. The memory as it was
// before any block is then had by running the scout from the snapshots, on its copies. Nothing that the engine does in
// a recalled stretch is kept, since the scout can always make it again.
#include "device/real/internal.h"
#include "engine/control.h"

// So that no time in a recalled stretch is mistaken for one in another.
#define TIME_BETWEEN_VISITS (UINT64_C(1) << 36)

const struct copy *snapshot_of(const struct real_gpu *real, const struct region *region)
{
    VEC_EACH(snapshot, real->hold.past.snapshots)
        if (snapshot->region == region)
            return snapshot;
    return NULL;
}

void past_release(struct real_gpu *real)
{
    struct kept_past *past = &real->hold.past;
    VEC_EACH(snapshot, past->snapshots)
        scratch_return(real, &snapshot->scratch);
    VEC_FREE(past->snapshots);
    past->is_kept = false;
}

void past_keep(struct real_gpu *real, const struct region *region)
{
    struct kept_past *past = &real->hold.past;
    struct copy snapshot = {region};
    if (!past->is_kept || real->hold.plan != PLAN_SCOUTED || snapshot_of(real, region))
        return;
    if (scratch_take(real, region->size, &snapshot.scratch) &&
        DRIVE(real, cuMemcpyAsync, snapshot.scratch.address, region->start, region->size, real->hold.details.stream) ==
            SUCCESS &&
        DRIVE(real, cuStreamSynchronize, real->hold.details.stream) == SUCCESS) {
        VEC_PUSH(past->snapshots, snapshot);
        return;
    }
    scratch_return(real, &snapshot.scratch);
    past_release(real);
    past->obstacle = "there was no room for a snapshot of the memory that the launch writes";
}

void past_begin(struct real_gpu *real)
{
    struct kept_past *past = &real->hold.past;
    if (past->is_kept || past->obstacle || !real->process->device->options.debugging)
        return;
    past->is_kept = true;
    past->first = launch_next_block(real->hold.launch);
    past->stretch = (struct stretch){past->first, launch_time(real->hold.launch)};
}

void past_note_skip(struct real_gpu *real)
{
    real->hold.past.stretch = (struct stretch){launch_next_block(real->hold.launch), launch_time(real->hold.launch)};
}

void past_forget(struct real_gpu *real)
{
    struct hold *hold = &real->hold;
    if (hold->past.is_visited) {
        VEC_EACH(copy, hold->copies)
            if (snapshot_of(real, copy->region))
                hold->broken |= DRIVE(real, cuMemcpyAsync, copy->region->start, copy_start(copy), copy->region->size,
                                      hold->details.stream) != SUCCESS;
        hold->broken |= DRIVE(real, cuStreamSynchronize, hold->details.stream) != SUCCESS;
        hold->gpu_blocks = MIN(hold->gpu_blocks, hold->past.stretch.block);
        launch_stop_repeating(hold->work->launch);
    }
    hold->past.is_visited = false;
    past_release(real);
}

// The GPU's memory is left as it was at the start of the stretch.
static void leave_present(struct real_gpu *real)
{
    struct hold *hold = &real->hold;
    struct kept_past *past = &hold->past;
    past->present_end = MAX(hold->cpu_end, launch_next_block(hold->launch));
    launch_rewind(hold->work->launch, past->stretch.time);
    views_write_back(real);
    past->present = past->stretch;
    past->is_visited = true;
}

static void enter(struct real_gpu *real, struct stretch stretch)
{
    struct hold *hold = &real->hold;
    struct kept_past *past = &hold->past;
    past->is_visited = stretch.block < past->present.block;
    past->stretch = stretch;
    past->is_stale = hold->expects_stop = false;
    hold->cpu_end = past->is_visited ? stretch.block + 1 : past->present_end;
    views_invalidate(real);
    launch_jump_to(hold->work->launch, stretch.block, stretch.time, past->is_visited);
}

void past_return(struct real_gpu *real)
{
    if (real->hold.past.is_visited)
        enter(real, real->hold.past.present);
}

struct error *past_rerun(struct real_gpu *real, struct scout_pass *pass)
{
    struct kept_past *past = &real->hold.past;
    pass->first = past->first;
    pass->is_rerun = true;
    past->is_stale = past->is_visited;
    TRY(scouting_prepare(real, pass));
    TRY(scouting_rerun(real, pass));
    return pass->called_off ? error_new("they do not end when they are run again") : NULL;
}

static struct error *visit(struct real_gpu *real, struct stretch stretch)
{
    struct kept_past *past = &real->hold.past;
    if (!past->is_visited)
        leave_present(real);
    // Any scout will do, and the last is compiled already.
    uint64_t shape = real->hold.record->shape;
    struct scout_pass pass = {.end = stretch.block,
                              .hits_from = SCOUT_NO_BLOCK,
                              .has_watches = shape & SHAPE_HAS_WATCHES,
                              .ignores_breakpoints = shape & SHAPE_IGNORES_BREAKPOINTS};
    struct error *error = stretch.block >= past->present.block ? NULL
                          : !past->is_kept                     ? error_new("%s", past->obstacle)
                                                               : past_rerun(real, &pass);
    enter(real, error || stretch.block >= past->present.block ? past->present : stretch);
    return error;
}

struct error *past_visit(struct real_gpu *real, uint64_t block)
{
    struct kept_past *past = &real->hold.past;
    past->clock = MAX(past->clock, launch_time(real->hold.launch)) + TIME_BETWEEN_VISITS;
    return visit(real, (struct stretch){block, past->clock});
}

static struct real_gpu *holder(const struct device *device)
{
    const struct work *work = device->current;
    return work && work->launch && work->process->real && work->process->real->hold.launch == work->launch
               ? work->process->real
               : NULL;
}

struct past device_past(const struct device *device)
{
    const struct real_gpu *real = holder(device);
    if (!real)
        return (struct past){0};
    const struct kept_past *past = &real->hold.past;
    bool is_joined = past->is_kept && real->hold.plan == PLAN_SCOUTED &&
                     launch_history_start(real->hold.launch) == past->stretch.time;
    return (struct past){is_joined ? past->first : past->stretch.block, past->stretch, past->is_visited,
                         real->hold.record->survey.may_wait, past->obstacle};
}

struct error *device_recall(struct device *device, uint64_t first, uint64_t end, const atomic_bool *interrupt)
{
    struct real_gpu *real = holder(device);
    struct launch *launch = real->hold.work->launch;
    struct launch_stop stop;
    TRY(past_visit(real, first));
    real->hold.cpu_end = MAX(real->hold.cpu_end, end);
    for (bool goes_on = true; goes_on;) {
        launch_run_below(launch, end, &(struct launch_control){.until = TIME_UNKNOWN, .interrupt = interrupt}, &stop);
        goes_on = stop.outcome == LAUNCH_FAULTED && stop.fault.kind == FAULT_BREAKPOINT;
        if (goes_on)
            launch_pass_breakpoint(launch);
    }
    if (stop.outcome == LAUNCH_FINISHED)
        return NULL;
    past_return(real);
    return error_new(stop.outcome == LAUNCH_PAUSED ? "that was interrupted" : "they do not end on the CPU as they did");
}

struct error *device_return_to(struct device *device, struct stretch stretch)
{
    struct real_gpu *real = holder(device);
    const struct kept_past *past = real ? &real->hold.past : NULL;
    if (!past || (past->stretch.time == stretch.time && !past->is_stale))
        return NULL;
    if (!past->is_visited && stretch.block < device_past(device).first)
        return error_new("history has started again since");
    return visit(real, stretch);
}

struct error *device_find_last_stop(struct device *device, bool at_breakpoints, bool at_watches, uint64_t *end)
{
    struct real_gpu *real = holder(device);
    struct scout_pass pass = {.end = real->hold.past.stretch.block, .ignores_breakpoints = !at_breakpoints};
    device_refresh_stops(device);
    TRY(at_watches ? scouting_add_watches(real, &pass) : NULL);
    TRY(past_rerun(real, &pass));
    *end = pass.hits_end;
    return NULL;
}

void device_forget_past(struct device *device)
{
    if (holder(device))
        past_forget(holder(device));
}
