// Requests that move the program, and what the client hears while it moves.
#include "dap/server.h"

// The host frame that a step out of the kernel goes on in, or null if the step stays inside.
static const struct host_frame *way_out_of_kernel(struct server *server, enum motion motion)
{
    const struct stack_frame *frames;
    const struct host_frame *hosts;
    size_t count, host_count = 0;
    error_free(debugger_frames(server->debugger, &frames, &count));
    if (count <= (motion == MOTION_FINISH))
        error_free(debugger_host_frames(server->debugger, 0, &hosts, &host_count));
    for (size_t i = 0; i < host_count; i++)
        if (hosts[i].thread && hosts[i].is_users)
            return &hosts[i];
    return NULL;
}

// The protocol's motions are a thread's, whichever frame is selected.
static struct error *move(struct server *server, json_t *arguments, enum motion by_line, enum motion by_instruction)
{
    struct stop stop;
    unsigned thread;
    const char *granularity = "line";
    TRY(json_take(arguments, "{s?s}", "granularity", &granularity));
    TRY(requested_thread(server, arguments, &thread));
    enum motion motion = string_equal(granularity, "instruction") ? by_instruction : by_line;
    bool steps_on = motion != MOTION_CONTINUE && motion < MOTION_REVERSE_CONTINUE;
    debugger_select_frame(server->debugger, 0);
    const struct host_frame *outside =
        steps_on && !thread && !server->stop.on_host ? way_out_of_kernel(server, motion) : NULL;
    if (outside)
        debugger_select_host_frame(server->debugger, outside);
    else if (steps_on && (thread || server->stop.on_host))
        TRY(debugger_select_host_thread(server->debugger, thread));
    return debugger_resume(server->debugger, outside ? MOTION_NEXT : motion, NULL, &stop);
}

struct error *on_continue(struct server *server, json_t *arguments, json_t *body)
{
    return move(server, arguments, MOTION_CONTINUE, MOTION_CONTINUE);
}

struct error *on_next(struct server *server, json_t *arguments, json_t *body)
{
    return move(server, arguments, MOTION_NEXT, MOTION_NEXT_INSTRUCTION);
}

struct error *on_step_in(struct server *server, json_t *arguments, json_t *body)
{
    return move(server, arguments, MOTION_STEP, MOTION_STEP_INSTRUCTION);
}

struct error *on_step_out(struct server *server, json_t *arguments, json_t *body)
{
    return move(server, arguments, MOTION_FINISH, MOTION_FINISH);
}

struct error *on_step_back(struct server *server, json_t *arguments, json_t *body)
{
    return move(server, arguments, MOTION_REVERSE_NEXT, MOTION_REVERSE_STEP_INSTRUCTION);
}

struct error *on_reverse_continue(struct server *server, json_t *arguments, json_t *body)
{
    return move(server, arguments, MOTION_REVERSE_CONTINUE, MOTION_REVERSE_CONTINUE);
}

// While the program runs, the inbox takes these. So it has stopped already.
struct error *on_pause(struct server *server, json_t *arguments, json_t *body)
{
    return NULL;
}

void show_progress(struct server *server, const char *title, const char *message)
{
    if (!json_flag(server->client, "supportsProgressReporting") ||
        (title ? server->progress && string_equal(server->progress, message) : !server->progress))
        return;
    json_t *body = json_pack("{s:s, s:o*}", "progressId", "warpstep", "message", json_text(message));
    if (!server->progress)
        json_add(body, "{s:s, s:b}", "title", title, "cancellable", true);
    wire_event(&server->wire, !title ? "progressEnd" : server->progress ? "progressUpdate" : "progressStart", body);
    free(server->progress);
    server->progress = title ? copy_string(message) : NULL;
}

static void on_notice(void *context, const char *message)
{
    findings_report(context); // One that does not stop the program may be gone by the next stop.
    tell_user(context, "console", "%s\n", message);
}

// Not through `stdout`, which a command in the console has borrowed.
static void on_output(void *context, const char *text)
{
    dprintf(1, "%s", text);
}

static void on_log(void *context, const char *line)
{
    tell_user(context, "console", "%s", line);
}

static void on_bound(void *context, const struct breakpoint *breakpoint)
{
    wishes_report(context);
}

static void on_moving(void *context)
{
    struct server *server = context;

    if (server->answers_on_moving && server->unanswered)
        answer_now(server, json_pack("{s:b}", "allThreadsContinued", true));
    else if (server->unanswered && !server->stop_due)
        wire_event(&server->wire, "continued",
                   json_pack("{s:i, s:b}", "threadId", DEVICE_THREAD, "allThreadsContinued", true));
    server->stop_due = server->ended = false;
    server->moving = true;
    items_forget(server);
    findings_report(server); // Which also notes that a new run has none.
    inbox_set_running(&server->inbox, server->debugger);
}

static void on_called_back(void *context, const struct progress *progress)
{
    struct server *server = context;
    AUTO_TEXT struct text message = {0};
    serve_meanwhile(server);
    if (progress->kernel) {
        AUTO_FREE char *name = demangle_briefly(progress->kernel->name);
        text_format(&message, "%s, block %lu of %lu", name, MIN(progress->block + 1, progress->blocks),
                    progress->blocks);
    }
    show_progress(server, progress->kernel ? "Running" : NULL, message.bytes);
}

static void on_stopped(void *context, const struct stop *stop)
{
    struct server *server = context;
    inbox_set_running(&server->inbox, NULL);
    show_progress(server, NULL, NULL);
    findings_report(server);
    server->stop = *stop;
    server->stop_due = true;
    server->moving = false;
}

struct listener server_listener(struct server *server)
{
    return (struct listener){.context = server,
                             .notice = on_notice,
                             .output = on_output,
                             .log = on_log,
                             .bound = on_bound,
                             .moving = on_moving,
                             .called_back = on_called_back,
                             .stopped = on_stopped};
}
