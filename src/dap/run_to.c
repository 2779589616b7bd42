// Steps the thread in focus to a breakpoint's place, where it can get there.
#include "dap/run_to.h"

#include "dap/server.h"
#include "dap/sources.h"
#include "dap/stack.h"
#include "debugger/breakpoints/breakpoint.h"
#include "debugger/motion/motion.h"

// False if no kernel is stopped, or if the place is only in host code or in other kernels.
static bool may_be_in_launch(struct server *server, const struct breakpoint *breakpoint)
{
    struct focus focus;
    if (!find_focus(server, &focus))
        return false;

    VEC_EACH(site, breakpoint->sites)
        if (site->scope.function == focus.kernel || !site->scope.function->is_kernel)
            return true;
    return false;
}

static bool focus_has_finished(struct server *server)
{
    struct focus focus;
    find_focus(server, &focus);
    return focus.state == THREAD_EXITED || focus.block_state == BLOCK_FINISHED;
}

// `advance` also ends when the selected frame returns, so it starts from the kernel's own.
static struct error *advance_focus(struct server *server, const char *place, struct stop *stop)
{
    AUTO_ARENA struct arena arena = {0};
    struct frame_stack stack;
    TRY(stack_of_thread(server->debugger, THREAD_IN_FOCUS, 0, &arena, &stack));

    struct frame previous = select_frame_briefly(&stack.frames[stack.device_count - 1]);
    struct error *error = debugger_resume(server->debugger, MOTION_ADVANCE, place, stop);
    if (error)
        frame_select(&previous);
    return error;
}

static struct error *continue_plainly(struct server *server)
{
    struct stop stop; // The listener keeps its own copy.
    return debugger_resume_thread(server->debugger, THREAD_IN_FOCUS, MOTION_CONTINUE, &stop);
}

struct error *continue_program(struct server *server)
{
    unsigned number = server->stop.newest_breakpoint;
    const struct breakpoint *added = number ? debugger_find_breakpoint(server->debugger, number) : NULL;
    if (!added || !may_be_in_launch(server, added) || focus_has_finished(server))
        return continue_plainly(server);

    // The breakpoint may be deleted while the program runs.
    AUTO_FREE char *place = copy_string(added->text);
    struct stop stop;
    struct error *refusal = advance_focus(server, place, &stop);

    // A thread that is frozen or has faulted cannot be stepped. A step also ends at the place of a breakpoint that
    // has been taken away meanwhile.
    bool has_nothing_to_show = refusal || stop.kind == STOP_THREAD_FINISHED || stop.kind == STOP_STEPPED;
    error_free(refusal);
    if (has_nothing_to_show && client_stays(server))
        return continue_plainly(server);
    return NULL;
}

static void delete_if_left(struct server *server, unsigned number)
{
    struct breakpoint *breakpoint = debugger_find_breakpoint(server->debugger, number);
    if (breakpoint)
        debugger_delete(server->debugger, breakpoint);
}

static struct error *run_to_breakpoint(struct server *server, const struct breakpoint *target, const char *place)
{
    // Running on would lose the stop for a line that may never be reached.
    if (target->why_pending)
        return error_new("%s", target->why_pending);
    if (!may_be_in_launch(server, target))
        return continue_plainly(server);
    if (focus_has_finished(server))
        return error_new("The thread in focus has finished. Go to another thread first, or step back.");

    struct stop stop; // The listener keeps its own copy.
    delete_if_left(server, target->number);
    return advance_focus(server, place, &stop);
}

struct error *on_run_to(struct server *server, json_t *arguments, json_t *body)
{
    json_int_t line;
    AUTO_FREE char *file = NULL;
    TRY(json_take(arguments, "{s:I}", "line", &line));
    TRY(source_file_name(server, json_object_get(arguments, "source"), &file));
    TRY(debugger_need_run(server->debugger));

    AUTO_TEXT struct text place = {0};
    text_format(&place, "%s:%lld", file, line_from_client(&server->client, line));
    const struct breakpoint *target;
    TRY(debugger_break(server->debugger, text_string(&place), NULL, true, &target));

    unsigned number = target->number;
    struct error *error = run_to_breakpoint(server, target, text_string(&place));
    delete_if_left(server, number);
    return error;
}
