// Compares a watched variable with its last value, step by step.
#include "debugger/breakpoints/watch_steps.h"

#include "debugger/breakpoints/watch_hits.h"
#include "debugger/state.h"
#include "eval/access.h"

// Their addresses are kept in a watch's `compiled`, for instructions at which its variable is not in scope, and for
// those at which an inner one of the same name hides it.
static char meaningless_here, hidden_here;

bool watches_need_steps(const struct debugger *debugger)
{
    VEC_EACH(breakpoint, debugger->watches)
        if ((*breakpoint)->watch->has_frame)
            return true;
    return false;
}

uint32_t watches_followed_lanes(const struct debugger *debugger, const struct warp *warp)
{
    uint32_t lanes = 0;
    VEC_EACH(breakpoint, debugger->watches)
        if ((*breakpoint)->watch->has_frame)
            lanes |= watch_own_lane((*breakpoint)->watch, warp);
    return lanes;
}

// Gives false if the thread is not in the watch's routine, or in anything that the routine has called.
static bool find_frame(const struct debugger *debugger, const struct watch *watch, struct thread thread,
                       struct stack_frame *frame)
{
    struct call_frame call;
    if (!thread.warp || !thread_top_frame(thread, &call))
        return false;
    while (call.depth > watch->depth)
        if (!warp_caller_frame(thread.warp, &call))
            return false;
    if (call.depth != watch->depth || call.function != watch->scope.function)
        return false;

    *frame = innermost_frame(debugger, call);
    if (!routine_is_within(frame->scope.routine, watch->scope.routine))
        return false;
    frame->scope.routine = watch->scope.routine;
    return true;
}

static const void *compile_for_instruction(const struct breakpoint *breakpoint, struct environment environment)
{
    struct watch *watch = breakpoint->watch;
    const struct expression *expression;
    environment.subject = (struct subject){0}; // The result is kept, so it must not depend on present values.
    struct error *error = expression_compile(breakpoint->text, &environment, &watch->arena, &expression);
    if (error) {
        error_free(error);
        return &meaningless_here;
    }

    unsigned line = expression_newest_variable(expression).line;
    if (watch->variable.name && line > watch->variable.line)
        return &hidden_here;

    bool names_other = line != watch->variable.line && !expression_is_constant(expression);
    if ((watch->variable.name && names_other) || expression_type(expression)->size != watch->type->size)
        return &meaningless_here;
    return expression;
}

// A variable is in different places at different instructions, so the expression is compiled for each.
static bool read_value(struct debugger *debugger, struct breakpoint *breakpoint, struct thread thread,
                       const struct stack_frame *frame, void *bytes)
{
    struct watch *watch = breakpoint->watch;
    struct environment environment = source_frame_environment(debugger, thread, frame);
    const void *compiled = number_map_get(&watch->compiled, frame->call.instruction);
    if (!compiled) {
        compiled = compile_for_instruction(breakpoint, environment);
        number_map_put(&watch->compiled, frame->call.instruction, (void *)compiled);
    }

    if (compiled == &meaningless_here || compiled == &hidden_here)
        return false;
    return expression_read(compiled, environment.subject, bytes);
}

// For a value that could not be read. It may only be hidden, or the compiler's own code may lie outside its block.
static bool is_only_out_of_sight(const struct watch *watch, const struct stack_frame *frame)
{
    if (number_map_get(&watch->compiled, frame->call.instruction) == &hidden_here)
        return true;
    return !scope_position(frame->scope).line || is_misplaced(frame->scope);
}

static bool differs_from_last(const struct watch *watch, const uint8_t *now)
{
    if (watch->last_value_state == LAST_VALUE_KNOWN)
        return memcmp(now, watch->last_value, watch->type->size) != 0;
    return watch->last_value_state == LAST_VALUE_UNASSIGNED;
}

static bool offer_change(struct debugger *debugger, struct breakpoint *breakpoint, struct thread thread,
                         const uint8_t *now)
{
    const struct watch *watch = breakpoint->watch;
    AUTO_ARENA struct arena arena = {0};
    struct watch_event event = {
        .thread = thread, .name = breakpoint->text, .after = expression_of_bytes(watch->type, now, &arena)};
    if (watch->last_value_state == LAST_VALUE_KNOWN)
        event.before = expression_of_bytes(watch->type, watch->last_value, &arena);
    return watch_offer_event(debugger, breakpoint, &event);
}

// Takes the value as it is now. With `reports`, it offers a change as a hit, and gives whether that stops.
static bool update_value(struct debugger *debugger, struct breakpoint *breakpoint, struct thread thread,
                         const struct stack_frame *frame, bool reports)
{
    struct watch *watch = breakpoint->watch;
    AUTO_FREE uint8_t *now = allocate(MAX(watch->type->size, sizeof(uint64_t)));
    if (!read_value(debugger, breakpoint, thread, frame, now)) {
        // For `origin`, an assignment counts even if it gives the value of the loop's last lap.
        bool forgets = watch->last_value_state == LAST_VALUE_UNKNOWN || watch->stops_at_any_write;
        if (forgets && !is_only_out_of_sight(watch, frame))
            watch->last_value_state = LAST_VALUE_UNASSIGNED;
        return false;
    }

    bool stops = false;
    if (reports && differs_from_last(watch, now))
        stops = offer_change(debugger, breakpoint, thread, now);

    memcpy(watch->last_value, now, watch->type->size);
    watch->last_value_state = LAST_VALUE_KNOWN;
    return stops;
}

// A replay runs forwards. So when the user goes back, the scope ends for them where the replay enters it.
static bool has_left_scope(const struct debugger *debugger, bool was_in_scope, bool is_in_scope)
{
    if (debugger->going_back)
        return !was_in_scope && is_in_scope;
    return was_in_scope && !is_in_scope;
}

static bool last_step_was_in_body(const struct watch *watch)
{
    return watch->call.function && watch->call.instruction >= function_body_start(watch->call.function);
}

// Without `reports`, this only takes things as they are.
static bool check_frame(struct debugger *debugger, struct breakpoint *breakpoint, bool reports)
{
    struct watch *watch = breakpoint->watch;
    uint64_t time = launch_time(debugger->launch);
    struct thread thread = {0};
    launch_find_thread(debugger->launch, watch->block, watch->thread, &thread);

    struct stack_frame frame;
    bool was_in_scope = watch->in_scope;
    watch->in_scope = find_frame(debugger, watch, thread, &frame);
    if (!reports && debugger->going_back && watch->in_scope)
        watch->last_value_state = LAST_VALUE_UNKNOWN;
    else if (!reports || !was_in_scope)
        watch->last_value_state = LAST_VALUE_UNASSIGNED;

    bool stops = false;
    if (reports && thread.warp && has_left_scope(debugger, was_in_scope, watch->in_scope)) {
        struct hit hit = {.breakpoint = breakpoint, .time = time, .left_scope = true};
        stops = hit_offer(debugger, hit, thread.warp, lane_bit(thread.lane));
    }
    if (watch->in_memory)
        return stops;

    if (watch->in_scope) {
        // Putting an argument in its place, before the function's body, is no change.
        bool reports_change = reports && was_in_scope && last_step_was_in_body(watch);
        if (update_value(debugger, breakpoint, thread, &frame, reports_change))
            stops = true;
        watch->call = frame.call;
    }
    watch->time = time;
    return stops;
}

bool watches_check_frames(struct debugger *debugger, const struct warp *running)
{
    bool stops = false;
    VEC_EACH(breakpoint, debugger->watches) {
        const struct watch *watch = (*breakpoint)->watch;
        if (!watch->has_frame)
            continue;
        if (running && !(watch_own_lane(watch, running) & warp_running_lanes(running)))
            continue;
        if (check_frame(debugger, *breakpoint, true))
            stops = true;
    }
    return stops;
}

void watches_refresh(struct debugger *debugger)
{
    VEC_EACH(breakpoint, debugger->watches)
        if ((*breakpoint)->watch->has_frame)
            check_frame(debugger, *breakpoint, false);
}
