// Keeps the user's breakpoints and the listener out of the new run, and compares the value in the two runs.
#include "debugger/rerun/rerun.h"

#include "debugger/dumps.h"
#include "debugger/frame.h"
#include "debugger/motion/origin.h"
#include "debugger/motion/run_history.h"
#include "debugger/motion/running.h"
#include "debugger/motion/travel.h"
#include "debugger/rerun/approach.h"
#include "debugger/state.h"

// Running in silence

struct silenced_breakpoint {
    unsigned number, hits;
    bool was_enabled;
};

struct silence {
    VEC(struct silenced_breakpoint) breakpoints;
    struct listener listener;
};

// The listener hears of one motion, however many it takes.
static struct silence begin_silence(struct debugger *debugger, struct stop *stop)
{
    struct silence silence = {.listener = debugger->listener};
    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        VEC_PUSH(silence.breakpoints, {breakpoint->number, breakpoint->hits, breakpoint->enabled});
        debugger_enable(debugger, breakpoint, false);
    }

    begin_moving(debugger, stop);
    debugger->listener.moving = NULL;
    debugger->listener.stopped = NULL;
    return silence;
}

// A watchpoint may have gone with the old run.
static void end_silence(struct debugger *debugger, struct silence *silence)
{
    debugger->listener = silence->listener;
    VEC_EACH(silenced, silence->breakpoints) {
        struct breakpoint *breakpoint = debugger_find_breakpoint(debugger, silenced->number);
        if (!breakpoint)
            continue;

        breakpoint->hits = silenced->hits;
        if (silenced->was_enabled)
            debugger_enable(debugger, breakpoint, true);
    }
    VEC_FREE(silence->breakpoints);
}

static struct error *run_again(struct debugger *debugger, const char *expression, struct stop *stop, bool *has_arrived)
{
    AUTO_ARENA struct arena arena = {0};
    struct landmark landmark;
    debugger->interrupt = false;
    TRY(landmark_make(debugger, expression, &arena, &landmark));

    notify(debugger, "Running the program again with `set history run on`. Its output and other effects happen again.");
    debugger_kill(debugger);
    TRY(debugger_set_run_history(debugger, true));

    unsigned interruptions = debugger_interruptions(debugger);
    struct silence silence = begin_silence(debugger, stop);
    struct error *error = run_to_landmark(debugger, &landmark, stop, has_arrived);
    end_silence(debugger, &silence);
    if (error) {
        debugger_kill(debugger);
        *stop = (struct stop){.kind = STOP_REFUSED, .message = keep_for_stop(debugger, copy_string(error->message))};
        error_free(error);
    }

    // The breakpoints are back, and one that is at this very place has had its turn in the first run.
    if (*has_arrived && debugger->launch)
        hits_mark_seen(debugger, launch_time(debugger->launch));
    if (!*has_arrived && !error && debugger_interruptions(debugger) == interruptions)
        notify(debugger, "The program went another way this time, and did not come to the same point.");
    end_moving(debugger, stop);
    return NULL;
}

struct error *debugger_rerun(struct debugger *debugger, struct stop *stop, bool *has_arrived)
{
    TRY(debugger_need_run(debugger));
    TRY(refuse_in_past(debugger, "run the program again to it"));
    return run_again(debugger, NULL, stop, has_arrived);
}

// Going on to a write

// The value is null if it cannot be had, as from a core dump without memory.
static struct error *show_value(struct debugger *debugger, const char *expression, struct arena *arena,
                                const char **value)
{
    struct frame frame = frame_selected(debugger);
    AUTO_TEXT struct text text = {0};
    TRY(frame_display(&frame, expression, 0, &text));
    *value = starts_with(text_string(&text), "<") ? NULL : arena_format(arena, "%s", text_string(&text));
    return NULL;
}

struct error *debugger_origin_rerun(struct debugger *debugger, const char *expression, struct stop *stop,
                                    bool *has_arrived)
{
    *has_arrived = true;
    struct error *error = debugger_origin_all(debugger, expression, stop);
    if (!error_is(error, ERROR_NO_HISTORY))
        return error;
    error_free(error);

    AUTO_ARENA struct arena arena = {0};
    const char *before, *now;
    TRY(show_value(debugger, expression, &arena, &before));
    TRY(run_again(debugger, expression, stop, has_arrived));
    if (!*has_arrived)
        return NULL;

    TRY(show_value(debugger, expression, &arena, &now));
    if (before && now && !string_equal(before, now))
        notify(debugger, "%s is not the same this time: it was %s, and is %s.", expression, before, now);
    return debugger_origin_all(debugger, expression, stop);
}
