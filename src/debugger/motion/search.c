// Replays the past an interval at a time, latest first. search.h has the whole picture.
#include "debugger/motion/search.h"

#include "base/assert.h"
#include "debugger/breakpoints/watch_accesses.h"
#include "debugger/breakpoints/watch_steps.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/history.h"
#include "debugger/motion/step_back.h"
#include "debugger/state.h"
#include "engine/history.h"

// An interval is cut to this many of the launch's steps when a thread's are traced, to bound the trace's memory.
enum { LONGEST_TRACED_INTERVAL = 1 << 19 };

struct backward_search {
    struct debugger *debugger;
    struct search_goal goal;
    VEC(struct traced_op) trace; // The ops of the thread in focus in one interval, earliest first.
    struct step_back step;
    bool was_interrupted;
};

// The engine's hooks. They record, and only `on_access` ever stops the replay, to let an access be judged.

static bool on_trap(void *context, struct warp *warp, uint32_t lanes, void *site, uint64_t time)
{
    const struct backward_search *search = context;
    return hits_on_trap(search->debugger, warp, lanes, site, time);
}

static bool on_access(void *context, struct warp *warp, const struct access *access, uint64_t time)
{
    const struct backward_search *search = context;
    return watches_on_access(search->debugger, warp, access, time);
}

static uint32_t also_follows(void *context, const struct warp *warp)
{
    const struct backward_search *search = context;
    return watches_followed_lanes(search->debugger, warp);
}

static void trace_op(struct backward_search *search, const struct warp *running)
{
    struct thread focus = focused_thread(search->debugger);
    if (focus.warp != running || !has_lane(warp_running_lanes(running), focus.lane))
        return;

    struct traced_op op = {.time = launch_time(search->debugger->launch)};
    if (!thread_top_frame(focus, &op.call) || !op.call.function->body)
        return;
    op.skipped = find_skipped_caller(search->debugger, running, op.call);
    VEC_PUSH(search->trace, op);
}

static bool on_follow(void *context, struct thread thread)
{
    struct backward_search *search = context;
    watches_check_frames(search->debugger, thread.warp);
    if (search->goal.at_step)
        trace_op(search, thread.warp);
    return false;
}

static struct launch_control recording_control(struct backward_search *search, uint64_t end)
{
    struct debugger *debugger = search->debugger;
    struct launch_control control = {.context = search,
                                     .followed_block = debugger->focus.block,
                                     .followed_thread = debugger->focus.thread,
                                     .until = end,
                                     .interrupt = &debugger->interrupt};
    if (search->goal.at_breakpoints)
        control.on_trap = on_trap;
    if (search->goal.at_step || watches_need_steps(debugger))
        control.on_follow = on_follow;
    if (watches_need_steps(debugger))
        control.also_follows = also_follows;
    if (watches_need_accesses(debugger))
        control.on_access = on_access;
    return control;
}

// One interval

// Runs from the launch's time to `end`, recording.
static void record_interval(struct backward_search *search, uint64_t end)
{
    struct debugger *debugger = search->debugger;
    struct launch_control control = recording_control(search, end);
    search->trace.count = 0;
    watches_refresh(debugger);

    struct launch_stop stop;
    launch_replay(debugger->launch, &control, &stop);
    while (stop.outcome == LAUNCH_WATCHED) {
        watches_after_access(debugger, stop.thread.warp);
        launch_replay(debugger->launch, &control, &stop);
    }

    // No later step of this interval would show what the last one has changed.
    watches_check_frames(debugger, NULL);

    search->was_interrupted = debugger->interrupt;
    if (!search->was_interrupted)
        assert_replay_arrived(debugger, end);
}

// Gives whether the step ends within the traced interval.
static bool walk_trace(struct backward_search *search)
{
    for (size_t i = search->trace.count; i-- > 0;)
        if (step_back_take(&search->step, &search->trace.items[i]))
            return true;
    return false;
}

// Finds the interval that comes before `end`, which it may lower. Gives false at the start of history.
static bool choose_interval(const struct backward_search *search, uint64_t *start, uint64_t *end)
{
    struct launch *launch = search->debugger->launch;

    // The checkpoints know which global pages were written after each, so intervals with no such write are skipped.
    const struct watch *written = search->goal.written;
    if (written && !written->launch)
        *end = launch_written_by(launch, written->address, written->type->size, *end);

    *start = launch_checkpoint_before(launch, *end);
    if (*start == TIME_UNKNOWN)
        return false;
    ASSERT(*start < *end); // So every interval brings the search nearer to its end.

    if (search->goal.at_step && *end - *start > LONGEST_TRACED_INTERVAL)
        *start = *end - LONGEST_TRACED_INTERVAL;
    return true;
}

// The search

// A step stays in the block in focus, and only its own block can write a shared or local variable.
static bool is_in_one_block(struct search_goal goal)
{
    return goal.at_step || (goal.written && goal.written->launch);
}

// Whether the goal's block has yet to start at the launch's time, so that no earlier interval can hold the goal.
static bool is_before_goal(const struct backward_search *search)
{
    if (!is_in_one_block(search->goal))
        return false;

    const struct debugger *debugger = search->debugger;
    struct dim3 block = search->goal.at_step ? debugger->focus.block : search->goal.written->block;
    struct thread first;
    return launch_find_thread(debugger->launch, block, (struct dim3){0}, &first) == BLOCK_NOT_STARTED;
}

static void search_intervals(struct backward_search *search)
{
    struct debugger *debugger = search->debugger;
    uint64_t end = launch_time(debugger->launch);
    uint64_t start;
    while (choose_interval(search, &start, &end)) {
        replay_to(debugger, start);
        bool is_last_interval = is_before_goal(search);
        record_interval(search, end);
        if (search->was_interrupted)
            return;

        if (walk_trace(search)) {
            // Going back, the step ends before it comes to a hit that is earlier.
            uint64_t step_time = search->step.best.time;
            if (step_time != TIME_UNKNOWN && debugger->hit.time < step_time)
                debugger->hit.breakpoint = NULL;
            return;
        }
        if (debugger->hit.breakpoint || is_last_interval)
            return;
        end = start;
    }
}

static void search_segment(struct backward_search *search)
{
    struct debugger *debugger = search->debugger;
    debugger->hit.breakpoint = NULL;
    debugger->going_back = true;
    search_intervals(search);
    debugger->going_back = false;
}

struct search_result search_back(struct debugger *debugger, struct search_goal goal)
{
    struct backward_search search = {.debugger = debugger, .goal = goal, .step = step_back_begin(debugger)};
    search_segment(&search);

    // A block is never split between segments. And since a block that the scout chose may not stop after all, each
    // segment that has nothing is followed by one of twice as many blocks.
    bool may_be_in_other_segments = !is_in_one_block(goal);
    for (uint64_t blocks = 1; may_be_in_other_segments; blocks *= 2) {
        if (search.was_interrupted || debugger->hit.breakpoint)
            break;
        if (!enter_segment_with_last_stop(debugger, goal.at_breakpoints, blocks))
            break;
        search_segment(&search);
    }

    VEC_FREE(search.trace);
    return (struct search_result){search.was_interrupted, search.step.best.time};
}
