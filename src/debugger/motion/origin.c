// Searches for the last write of a value, or explains why there is none.
#include "debugger/motion/origin.h"

#include "debugger/host/objects.h"
#include "debugger/host/threads.h"
#include "debugger/motion/events.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/history.h"
#include "debugger/motion/reverse.h"
#include "debugger/motion/running.h"
#include "debugger/motion/search.h"
#include "debugger/motion/writes.h"
#include "debugger/state.h"
#include "device/capabilities.h"
#include "device/inspect.h"
#include "engine/history.h"

// A capture holds one launch, so it has no more of the run to search.
static void suggest_whole_run(const struct debugger *debugger, const char *name, struct text *text)
{
    const struct device_capabilities *capabilities = device_capabilities(debugger->device);
    if (capabilities->sees_all_writes || capabilities->is_hardware)
        text_format(text, "`origin` stays within a launch. `origin/all %s` goes back through the whole run.\n", name);
}

// For a value that the launch's history has no write of.
static void explain_origin(struct debugger *debugger, const struct watch *watch, const char *name, struct text *text)
{
    bool is_global = watch->in_memory && !watch->launch;
    bool is_parameter = in_window(watch->address, PARAMETER_WINDOW);

    // Only the user can change a kernel's parameters.
    bool has_lost_writes = !history_is_whole(debugger) && (!is_parameter || debugger->user_writes.count);
    if (is_global) {
        suggest_whole_run(debugger, name, text);
        describe_earlier_write(debugger, watch->address, watch->type->size, name, history_is_whole(debugger), text);
    } else if (user_wrote_at_history_start(debugger, watch)) {
        text_format(text, "%s was last written by you, in the debugger. History starts there.", name);
    } else if (has_lost_writes) {
        text_format(text, "Nothing has written %s since the start of history, which is partway through the launch.",
                    name);
    } else if (!watch->in_memory || is_parameter) {
        AUTO_FREE char *site = device_launch_site(debugger->device);
        text_format(text, "%s has not changed since the kernel was launched", name);
        if (site)
            text_format(text, " at %s", site);
        text_add(text, ".");
    } else {
        text_format(text, "Nothing has written %s%s.", name, watch->has_frame ? " since its function was called" : "");
    }
}

// Where the user was before the search.
struct starting_place {
    struct bookmark time;
    enum block_state preview;
    size_t selected;
};

static void stop_without_moving(struct debugger *debugger, const struct breakpoint *probe, struct starting_place before,
                                struct stop *stop)
{
    replay_to(debugger, enter_segment_of(debugger, before.time));
    if (before.preview != BLOCK_RESIDENT)
        error_free(debugger_set_focus(debugger, debugger->focus.block, debugger->focus.thread));
    focus_refresh_frames(debugger);
    debugger->focus.selected = before.selected;

    struct text message = {0};
    explain_origin(debugger, probe->watch, probe->text, &message);
    stop->kind = STOP_ORIGIN_ELSEWHERE;
    stop->message = keep_for_stop(debugger, text_take(&message));
    end_moving(debugger, stop);
}

// From a function's first instruction, goes back to the call.
static void step_back_to_call(struct debugger *debugger)
{
    step_reset(debugger, MOTION_REVERSE_STEP_INSTRUCTION);
    uint64_t time = search_back(debugger, (struct search_goal){.at_step = true}).step_time;
    move_present_to(debugger, time == TIME_UNKNOWN ? launch_time(debugger->launch) : time);
}

// The search may have reached the start of the variable's function without finding a write. For an argument that is in
// a register, the call then counts as the write.
static bool has_found_origin(const struct debugger *debugger, const struct watch *watch)
{
    if (!debugger->hit.breakpoint)
        return false;
    return !debugger->hit.left_scope || (watch->depth > 0 && !watch->in_memory);
}

static void stop_at_origin(struct debugger *debugger, const struct breakpoint *probe, struct stop *stop)
{
    move_present_to(debugger, debugger->hit.time);
    report_hit(debugger, stop);
    stop->kind = STOP_ORIGIN;

    if (debugger->hit.left_scope) {
        stop->watch.name = arena_format(&debugger->stop_arena, "%s", probe->text);
        step_back_to_call(debugger);
    }
}

// `probe` is the hidden watchpoint.
static struct search_result search_for_write(struct debugger *debugger, struct breakpoint *probe)
{
    probe->watch->stops_at_any_write = true;
    debugger->watches.count = 0;
    VEC_PUSH(debugger->watches, probe);
    struct search_result found = search_back(debugger, (struct search_goal){.written = probe->watch});
    debugger->watches.count = 0;
    return found;
}

static void find_origin(struct debugger *debugger, struct breakpoint *probe, struct stop *stop)
{
    struct watch *watch = probe->watch;
    struct starting_place before = {bookmark_now(debugger), debugger->focus.preview, debugger->focus.selected};
    begin_going_back(debugger, MOTION_REVERSE_CONTINUE, stop);

    // The preview of a finished block shows global memory as it is now, but everything else as it was at its end.
    if (before.preview == BLOCK_FINISHED && watch->launch)
        replay_to(debugger, enter_segment_of(debugger, debugger->focus.preview_end));

    if (search_for_write(debugger, probe).was_interrupted) {
        stop_search_interrupted(debugger, stop);
        settle_at_stop(debugger, stop);
    } else if (has_found_origin(debugger, watch)) {
        stop_at_origin(debugger, probe, stop);
        settle_at_stop(debugger, stop);
    } else {
        stop_without_moving(debugger, probe, before, stop);
    }
}

// Takes over the watch.
static void trace_watch(struct debugger *debugger, struct watch *watch, const char *expression, struct stop *stop)
{
    struct breakpoint *probe = breakpoint_create(BREAK_ON_CHANGE, expression);
    probe->watch = watch;
    debugger->interrupt = false;
    find_origin(debugger, probe, stop);
    breakpoint_free(probe);
}

void stop_at_known_write(struct debugger *debugger, struct watch *watch, const char *name, struct bookmark write,
                         const char *message, struct stop *stop)
{
    struct breakpoint *probe = breakpoint_create(BREAK_ON_CHANGE, name);
    probe->watch = watch;
    begin_going_back(debugger, MOTION_REVERSE_CONTINUE, stop);

    // A search from just after the write comes to it first, and puts its values into words.
    uint64_t after = enter_segment_of(debugger, write) + 1;
    if (after < launch_time(debugger->launch))
        launch_rewind(debugger->launch, after);
    struct launch_stop unused;
    launch_replay(debugger->launch, &(struct launch_control){.until = after, .interrupt = &debugger->interrupt},
                  &unused);

    bool was_interrupted = debugger->interrupt || search_for_write(debugger, probe).was_interrupted;
    if (was_interrupted || !debugger->hit.breakpoint) {
        stop_search_interrupted(debugger, stop);
    } else {
        stop_at_origin(debugger, probe, stop);
        stop->message = message ? arena_format(&debugger->stop_arena, "%s", message) : NULL;
    }

    settle_at_stop(debugger, stop);
    breakpoint_free(probe);
}

static struct error *origin_from_host(struct debugger *debugger, const char *expression, struct stop *stop)
{
    AUTO_ARENA struct arena arena = {0};
    const struct type *type;
    uint64_t address;
    TRY(host_locate(debugger, expression, &arena, &address, &type));

    char byte;
    if (!device_read(debugger->device, address, &byte, 1))
        return error_new("%s is not in device memory, and host code has no history. If a copy from the device has "
                         "filled it, `origin/all %s` follows that.",
                         expression, expression);
    if (debugger->focus.exists) {
        trace_watch(debugger, watch_of_global_memory(type, address), expression, stop);
        return NULL;
    }

    // Between launches there is no history, but only the record of who wrote what.
    struct text message = {0};
    suggest_whole_run(debugger, expression, &message);
    device_describe_last_write(debugger->device, address, type->size, expression, false, &message);
    *stop = (struct stop){
        .kind = STOP_ORIGIN_ELSEWHERE, .on_host = true, .message = keep_for_stop(debugger, text_take(&message))};
    return NULL;
}

struct error *debugger_origin(struct debugger *debugger, const char *expression, struct stop *stop)
{
    if (host_selected_frame(debugger))
        return origin_from_host(debugger, expression, stop);

    struct watch *watch = NULL;
    TRY(watch_create(debugger, expression, &watch));
    if (!watch->in_memory && watch->last_value_state != LAST_VALUE_KNOWN) {
        watch_destroy(watch);
        return error_new("%s has no value here, so it has no origin.", expression);
    }

    if (watch->began_as_constant) {
        watch_destroy(watch);
        return error_new("%s is a constant here, which no instruction wrote.", expression);
    }

    trace_watch(debugger, watch, expression, stop);
    return NULL;
}
