// Turns a host step into gdb's commands, and decides where it ends.
#include "debugger/host/stepping.h"

#include "base/assert.h"
#include "debugger/host/history.h"
#include "debugger/host/process.h"
#include "debugger/host/requests.h"
#include "debugger/host/threads.h"
#include "debugger/state.h"
#include "device/inspect.h"
#include "symbols/host.h"

static struct error *ask_depth(struct debugger *debugger, unsigned thread, unsigned *depth)
{
    json_auto_t *results = NULL;
    TRY(host_ask(debugger, &results, "-stack-info-depth --thread %u", thread));
    *depth = (unsigned)mi_number(results, "depth");
    return NULL;
}

// How many frames the stepping thread has now. Zero if there is no step, or if its thread has ended.
static unsigned stepping_depth(struct debugger *debugger)
{
    const struct host_step *step = &debugger->host.step;
    unsigned depth = 0;
    if (step->motion != MOTION_CONTINUE)
        error_free(ask_depth(debugger, step->thread, &depth));
    return depth;
}

// Beginning

void host_step_end(struct debugger *debugger)
{
    struct host_step *step = &debugger->host.step;
    struct breakpoint *target = step->has_target ? debugger_find_breakpoint(debugger, STEP_TARGET_BREAKPOINT) : NULL;
    if (target)
        debugger_delete(debugger, target);

    free(step->file);
    *step = (struct host_step){0};
}

static struct error *set_target(struct debugger *debugger, const char *place)
{
    const struct breakpoint *made;
    TRY(debugger_break(debugger, place, NULL, false, &made));

    // The user's next breakpoint gets the number that this one took.
    struct breakpoint *target = debugger_find_breakpoint(debugger, made->number);
    target->number = STEP_TARGET_BREAKPOINT;
    debugger->breakpoints_made--;
    debugger->host.step.has_target = true;

    if (target->why_pending)
        return error_new("%s", target->why_pending);
    return NULL;
}

struct error *host_step_begin(struct debugger *debugger, enum motion motion, const char *place)
{
    const struct host_frame *frame = host_selected_frame(debugger);
    ASSERT(frame);
    if (motion > MOTION_ADVANCE)
        return error_new("Warps and blocks are stepped in a kernel, and this is host code.");

    // The answer is not needed. Asking pauses the program, and fails if gdb cannot reach the frame.
    struct host_request request = {.frame = frame, .operation = "-stack-info-frame", .parameters = ""};
    TRY(host_ask_in_frame(debugger, request, NULL, NULL));

    unsigned depth;
    TRY(ask_depth(debugger, frame->thread, &depth));
    depth -= frame->level;
    if (motion == MOTION_FINISH && depth == 1)
        return error_new("\"finish\" is not meaningful in the outermost frame.");

    // A step to a place runs until its frame returns, unless the target's breakpoint comes first.
    if (place)
        motion = depth > 1 ? MOTION_FINISH : MOTION_CONTINUE;
    debugger->host.step = (struct host_step){.motion = motion,
                                             .thread = frame->thread,
                                             .depth = depth,
                                             .file = frame->position.file ? copy_string(frame->position.file) : NULL,
                                             .line = frame->position.line};

    struct error *error = place ? set_target(debugger, place) : NULL;
    if (error)
        host_step_end(debugger);
    return error;
}

struct error *host_resume(struct debugger *debugger)
{
    static const char *const operations[] = {
        [MOTION_NEXT] = "-exec-next",
        [MOTION_STEP] = "-exec-step",
        [MOTION_NEXT_INSTRUCTION] = "-exec-next-instruction",
        [MOTION_STEP_INSTRUCTION] = "-exec-step-instruction",
        [MOTION_FINISH] = "-exec-finish",
        [MOTION_UNTIL] = "-exec-until",
    };

    const struct host_step *step = &debugger->host.step;
    host_forget_stop(debugger);
    unsigned depth = stepping_depth(debugger);
    if (!depth)
        return host_ask(debugger, NULL, "-exec-continue");

    ASSERT(step->motion < COUNT_OF(operations));
    if (depth <= step->depth)
        return host_ask(debugger, NULL, "%s --thread %u --frame 0", operations[step->motion], step->thread);

    // The thread is inside a call. It must first return to the step's frame or, for `finish`, from that frame.
    unsigned steps_level = depth - step->depth;
    unsigned returning_level = step->motion == MOTION_FINISH ? steps_level : steps_level - 1;
    return host_ask(debugger, NULL, "-exec-finish --thread %u --frame %u", step->thread, returning_level);
}

// Ending

bool host_steps_into_launch(struct debugger *debugger)
{
    const struct host_step *step = &debugger->host.step;
    if (step->motion != MOTION_STEP || !users_file_of(current_kernel(debugger)))
        return false;

    // If the launching thread cannot be told, it is taken to be the one that is stepping.
    struct host_caller launcher = device_launcher(debugger->device, NULL);
    unsigned thread = step->thread;
    if (launcher.thread && launcher.pid == debugger->host.pid)
        error_free(host_thread_with_id(debugger, launcher.thread, &thread));
    return thread == step->thread;
}

static struct host_frame read_innermost_frame(struct debugger *debugger, unsigned thread)
{
    json_auto_t *results = NULL;
    error_free(host_ask(debugger, &results, "-stack-info-frame --thread %u --frame 0", thread));
    return host_parse_frame(debugger, json_object_get(results, "frame"), thread);
}

static void note_returned_value(struct debugger *debugger, const json_t *gdb_stop, struct stop *stop)
{
    const char *variable = mi_text(gdb_stop, "gdb-result-var"); // Such as "$3".
    if (!variable)
        return;

    stop->returned_on_host = mi_keep(&debugger->stop_arena, gdb_stop, "return-value", NULL);
    unsigned gdbs_number = (unsigned)strtoul(variable + 1, NULL, 10);
    stop->returned_number = host_remember(debugger, mi_text_or(gdb_stop, "return-value", ""), gdbs_number);
}

// The step's frame has returned.
static bool ends_in_caller(struct debugger *debugger, const json_t *gdb_stop, const struct host_frame *frame,
                           unsigned depth, struct stop *stop)
{
    // A step out of a function such as cudaMalloc goes on past the template in CUDA's headers that called it.
    struct host_step *step = &debugger->host.step;
    if (!step->file && frame->position.file && is_system_source(frame->position.file)) {
        step->motion = MOTION_FINISH;
        step->depth = depth;
        return false;
    }

    if (step->motion == MOTION_FINISH && !step->has_target)
        note_returned_value(debugger, gdb_stop, stop);
    return true;
}

static bool is_on_another_line(const struct host_step *step, struct source_position position)
{
    if (!position.file)
        return false;
    return !step->file || position.line != step->line || !string_equal(position.file, step->file);
}

bool host_step_ends(struct debugger *debugger, const json_t *gdb_stop, struct stop *stop)
{
    const struct host_step *step = &debugger->host.step;
    unsigned depth = stepping_depth(debugger);
    if (!depth)
        return false;

    struct host_frame frame = read_innermost_frame(debugger, step->thread);
    stop->kind = STOP_STEPPED;
    stop->new_routine = depth != step->depth;
    if (depth < step->depth)
        return ends_in_caller(debugger, gdb_stop, &frame, depth, stop);
    if (step->motion == MOTION_FINISH)
        return false;

    bool gdb_has_stepped =
        mi_is(gdb_stop, "reason", "end-stepping-range") || mi_is(gdb_stop, "reason", "location-reached");
    if (motion_is_by_instruction(step->motion))
        return gdb_has_stepped || mi_is(gdb_stop, "reason", "function-finished");

    // CUDA's and the system's functions are stepped over, as are nvcc's launch stubs.
    if (depth > step->depth)
        return step->motion == MOTION_STEP && frame.is_users && !mi_text(gdb_stop, "signal-name");
    return gdb_has_stepped || is_on_another_line(step, frame.position);
}
