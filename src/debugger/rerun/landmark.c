#include "debugger/rerun/landmark.h"

#include "debugger/dumps.h"
#include "debugger/host/threads.h"
#include "debugger/host/tokens.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/history.h"
#include "debugger/stack.h"
#include "debugger/state.h"
#include "device/inspect.h"
#include "engine/history.h"

static struct error *refuse(const char *reason)
{
    return error_new("This stop cannot be found in another run, because %s. Use `set history run on` and `run`.",
                     reason);
}

// In a launch

struct op_counter {
    struct launch *launch;
    uint64_t now;
    unsigned lane;
    uint64_t count;
};

static bool count_op(void *context, struct thread thread)
{
    struct op_counter *counter = context;
    if (has_lane(warp_running_lanes(thread.warp), counter->lane) && launch_time(counter->launch) < counter->now)
        counter->count++;
    return false;
}

// Leaves the launch at some earlier time if it fails.
static struct error *count_earlier_ops(struct debugger *debugger, struct landmark *landmark, unsigned lane)
{
    struct launch *launch = debugger->launch;
    struct op_counter counter = {.launch = launch, .now = launch_time(launch), .lane = lane};
    launch_rewind(launch, launch_history_start(launch));

    // A segment starts between blocks. Any other history may start in the middle of the thread's.
    struct thread found;
    bool starts_with_segment = launch_time(launch) == bookmark_now(debugger).segment.time;
    enum block_state state = launch_find_thread(launch, landmark->running_block, landmark->running_thread, &found);
    if (!starts_with_segment && state != BLOCK_NOT_STARTED)
        return refuse("history starts partway through its block");

    struct launch_control control = {.context = &counter,
                                     .on_follow = count_op,
                                     .followed_block = landmark->running_block,
                                     .followed_thread = landmark->running_thread,
                                     .until = counter.now,
                                     .interrupt = &debugger->interrupt};
    struct launch_stop stop;
    launch_replay(launch, &control, &stop);
    landmark->op_number = counter.count + 1;
    return debugger->interrupt ? error_new("Interrupted.") : NULL;
}

static struct error *find_running_thread(struct debugger *debugger, struct landmark *landmark)
{
    // A replay of no length says which thread runs next.
    struct launch_stop next;
    launch_replay(debugger->launch, &(struct launch_control){.until = launch_time(debugger->launch)}, &next);
    if (next.outcome == LAUNCH_FINISHED) {
        landmark->kind = LANDMARK_LAUNCH_END;
        return NULL;
    }

    landmark->running_block = warp_block(next.thread.warp);
    landmark->running_thread = thread_index(next.thread);
    if (!has_fatal_fault(debugger))
        return count_earlier_ops(debugger, landmark, next.thread.lane);

    landmark->op_number = UINT64_MAX;
    return NULL;
}

// Counting replays the launch, which ends any preview and makes the frames stale.
static struct error *describe_place_in_launch(struct debugger *debugger, struct landmark *landmark)
{
    uint64_t now = launch_time(debugger->launch);
    bool had_preview = debugger->focus.preview != BLOCK_RESIDENT;
    bool had_host_selection = debugger->host.has_selection;
    size_t selected = debugger->focus.selected;

    focus_end_preview(debugger);
    struct error *error = find_running_thread(debugger, landmark);
    replay_to(debugger, now);

    if (had_preview)
        error_free(debugger_set_focus(debugger, debugger->focus.block, debugger->focus.thread));
    focus_refresh_frames(debugger);
    debugger->focus.selected = selected;
    debugger->host.has_selection = had_host_selection;
    return error;
}

static struct error *describe_launch(struct debugger *debugger, struct arena *arena, struct landmark *landmark)
{
    landmark->kind = debugger->is_at_launch_end ? LANDMARK_LAUNCH_END : LANDMARK_IN_LAUNCH;
    landmark->launch_number = launch_number(debugger->launch);
    landmark->kernel = arena_format(arena, "%s", current_kernel(debugger)->name);
    landmark->focus_block = debugger->focus.block;
    landmark->focus_thread = debugger->focus.thread;
    return debugger->is_at_launch_end ? NULL : describe_place_in_launch(debugger, landmark);
}

// In host code

static bool is_integer_text(const char *text)
{
    const char *digits = *text == '-' ? text + 1 : text;
    return *digits && !digits[strspn(digits, "0123456789")];
}

static void add_index(const struct frame *frame, const char *name, struct text *indices)
{
    AUTO_TEXT struct text value = {0};
    if (succeeded(frame_display(frame, name, 0, &value)) && is_integer_text(text_string(&value)))
        text_format(indices, "%s%s == %s", indices->length ? " && " : "", name, text_string(&value));
}

// Gives "row == 3 && i == 17" for "table[row].x[i]", or null. A variable that is the whole expression is left out,
// since its value is what may differ next time.
static const char *describe_indices(const struct frame *frame, const char *expression, struct arena *arena)
{
    if (word_length(expression) == strlen(expression))
        return NULL;

    AUTO_TEXT struct text indices = {0};
    bool is_member = false;
    for (const char *at = skip_spaces(expression); *at;) {
        size_t length = word_length(at);
        if (length && is_name_start(*at) && *at != '$' && !is_member)
            add_index(frame, arena_string(arena, at, length), &indices);

        is_member = *at == '.' || starts_with(at, "->");
        at = skip_spaces(at + (length ? length : other_token_length(at)));
    }
    return indices.length ? arena_format(arena, "%s", text_string(&indices)) : NULL;
}

// A condition may have changed since the earlier hits, so those count only where there is none.
static void describe_breakpoint(const struct breakpoint *breakpoint, struct arena *arena, struct landmark *landmark)
{
    if (breakpoint->condition)
        landmark->condition = arena_format(arena, "%s", breakpoint->condition);
    else if (breakpoint->hits)
        landmark->hits_before = breakpoint->hits - 1;

    if (breakpoint->place.function)
        landmark->place = arena_format(arena, "%s", breakpoint->text);
}

static struct error *describe_host_stop(struct debugger *debugger, const struct frame_stack *stack, struct arena *arena,
                                        struct landmark *landmark)
{
    landmark->submissions = device_count_submissions(debugger->device);
    landmark->event = debugger->last_stop.kind;
    if (landmark->event == STOP_SIGNAL || landmark->event == STOP_FAULT) {
        landmark->kind = LANDMARK_HOST_EVENT;
        return NULL;
    }

    const struct frame *users = stack_find_users_frame(stack);
    if (!users || users->side != FRAME_HOST)
        return refuse("it is at no line that a breakpoint can be set on");
    landmark->kind = LANDMARK_HOST_LINE;
    landmark->place = arena_format(arena, "'%s':%u", users->position.file, users->position.line);

    const struct breakpoint *breakpoint = debugger_find_breakpoint(debugger, debugger->last_stop.breakpoint);
    bool is_at_breakpoint = landmark->event == STOP_BREAKPOINT && breakpoint && breakpoint->kind == BREAK_AT_PLACE;
    bool is_its_place = is_at_breakpoint && (breakpoint->place.function || users == &stack->frames[0]);
    if (is_its_place && !breakpoint->sites.count)
        describe_breakpoint(breakpoint, arena, landmark);
    return NULL;
}

// Any stop

static void describe_selected_frame(const struct frame_stack *stack, struct arena *arena, struct landmark *landmark)
{
    if (stack->selected >= stack->count)
        return;

    const struct frame *frame = &stack->frames[stack->selected];
    landmark->frame_index = stack->selected;
    landmark->function = frame->function ? arena_format(arena, "%s", frame->function) : NULL;
    landmark->line = frame->position.line;
}

struct error *landmark_make(struct debugger *debugger, const char *expression, struct arena *arena,
                            struct landmark *landmark)
{
    *landmark = (struct landmark){0};
    if (debugger_dump(debugger)) {
        landmark->kind = LANDMARK_GPU_FAULT;
        return NULL;
    }

    // A thread that has finished has no stack, and then no frame is selected afterwards either.
    struct frame_stack stack = {0};
    error_free(stack_of_selection(debugger, 1, arena, &stack));
    describe_selected_frame(&stack, arena, landmark);
    if (has_kernel(debugger))
        return describe_launch(debugger, arena, landmark);

    if (expression && stack.selected < stack.count)
        landmark->indices = describe_indices(&stack.frames[stack.selected], expression, arena);
    return describe_host_stop(debugger, &stack, arena, landmark);
}
