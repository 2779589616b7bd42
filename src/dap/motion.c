// Requests that move the program, and what the client hears while it moves.
#include "dap/server.h"

static struct error *move(struct server *server, json_t *arguments, enum motion by_line, enum motion by_instruction)
{
    struct stop stop;
    const char *granularity = "line";
    TRY(json_take(arguments, "{s?s}", "granularity", &granularity));
    TRY(check_thread(server, arguments));
    debugger_select_frame(server->debugger, 0); // The protocol's motions are a thread's, not a frame's.
    return debugger_resume(server->debugger, string_equal(granularity, "instruction") ? by_instruction : by_line, NULL,
                           &stop);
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
    json_auto_t *listing = json_object();
    if (server->answers_on_moving && server->unanswered)
        answer_now(server, json_pack("{s:b}", "allThreadsContinued", true));
    else if (server->unanswered && !server->stop_due)
        wire_event(&server->wire, "continued",
                   json_pack("{s:i, s:b}", "threadId", DEVICE_THREAD, "allThreadsContinued", true));
    server->stop_due = server->ended = false;
    server->moving = true;
    items_forget(server);
    error_free(on_threads(server, NULL, listing));
    json_decref(server->threads);
    server->threads = json_incref(json_object_get(listing, "threads"));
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
