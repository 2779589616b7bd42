// Tests a watchpoint's condition, and words its hit while the values are still there to be read.
#include "debugger/breakpoints/watch_hits.h"

#include <stdio.h>

#include "debugger/state.h"
#include "eval/format.h"

// The condition is tested in the innermost frame that has all its names. One that cannot be tested counts as met, and
// the hit says why.
static bool meets_condition(struct debugger *debugger, const struct watch_event *event, struct hit *hit)
{
    AUTO_ARENA struct arena arena = {0};
    struct condition_result result = {.failed = 1};
    stack_frame_list frames = {0};
    list_frames(debugger, event->thread, NULL, &frames);
    VEC_EACH(frame, frames) {
        struct environment environment = source_frame_environment(debugger, event->thread, frame);
        environment.new_value = event->after;
        environment.old_value = event->before ? event->before : event->after;

        const struct expression *compiled;
        struct error *error = condition_compile(hit->breakpoint->condition, &environment, &arena, &compiled);
        if (!error) {
            condition_test(compiled, event->thread.warp, frame->call.id, lane_bit(event->thread.lane), &result);
            break;
        }
        snprintf(result.message, sizeof result.message, "%s", error_to_arena(error, &arena));
    }
    VEC_FREE(frames);

    if (result.failed)
        snprintf(hit->problem, sizeof hit->problem, "%s", result.message);
    return result.failed || result.holds;
}

static void format_value(const struct expression *value, struct thread thread, struct format format, struct text *text)
{
    if (value)
        error_free(expression_format(value, (struct subject){.thread = thread}, format, text));
    else
        text_add(text, "<not assigned yet>");
}

// An atomic is a call into CUDA's headers, and is shown at the user's line.
static struct source_position position_of(const struct debugger *debugger, struct call_frame call, struct thread thread)
{
    if (!call.function)
        return (struct source_position){0};
    struct source_position position = innermost_frame(debugger, call).position;
    if (author_of_file(debugger, position.file) == AUTHOR_USER)
        return position;

    stack_frame_list frames = {0};
    list_frames(debugger, thread, NULL, &frames);
    if (frames.count)
        position = frames.items[find_users_frame(debugger, &frames)].position;
    VEC_FREE(frames);
    return position;
}

bool watch_offer_event(struct debugger *debugger, struct breakpoint *breakpoint, const struct watch_event *event)
{
    struct watch *watch = breakpoint->watch;
    struct hit hit = {.breakpoint = breakpoint, .time = watch->time};
    if (breakpoint->condition && !meets_condition(debugger, event, &hit))
        return false;
    if (!hit_offer(debugger, hit, event->thread.warp, lane_bit(event->thread.lane)))
        return false;

    struct format format = debugger_format(debugger, (struct format){0}, true);
    watch->name.length = 0;
    watch->before.length = 0;
    watch->after.length = 0;
    text_add(&watch->name, event->name);
    if (!event->is_read)
        format_value(event->before, event->thread, format, &watch->before);
    format_value(event->after, event->thread, format, &watch->after);
    watch->position = position_of(debugger, watch->call, event->thread);
    return true;
}

struct watch_report watch_report(struct debugger *debugger, const struct watch *watch)
{
    struct arena *arena = &debugger->stop_arena;
    return (struct watch_report){.name = arena_format(arena, "%s", text_string(&watch->name)),
                                 .before = watch->before.length ? arena_format(arena, "%s", watch->before.bytes) : NULL,
                                 .after = arena_format(arena, "%s", text_string(&watch->after)),
                                 .position = watch->position};
}
