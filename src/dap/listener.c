// The debugger's calls to the server during a motion.
#include "dap/listener.h"

#include <unistd.h>

#include "base/descriptors.h"
#include "dap/server.h"
#include "dap/stack.h"
#include "dap/terminal.h"
#include "debugger/breakpoints/breakpoint.h"
#include "symbols/names.h"

static void on_notice(void *context, const char *message)
{
    findings_report(context); // A finding that does not stop the program may be gone by the next stop.
    tell_user(context, "console", "%s\n", message);
}

// A kernel's output goes where the host's does, which may be a file or a terminal. It is not buffered.
static void on_output(void *context, const struct text *text)
{
    write_all(STDOUT_FILENO, text->bytes, text->length);
}

static void on_log(void *context, const char *line)
{
    tell_user(context, "console", "%s", line);
}

static void on_bound(void *context, const struct breakpoint *breakpoint)
{
    breakpoints_report(context);
    problems_report(context);
}

// The answer to a motion's request says that the program runs. If another request has set it going, such as a command
// in the console, an event says so, unless the client never heard of the last stop.
static void announce_motion(struct server *server)
{
    if (!server->request.unanswered)
        return;

    if (server->request.answers_on_moving) {
        answer_now(server, json_pack("{s:b}", "allThreadsContinued", true));
    } else if (!server->stop.news.stopped) {
        wire_event(&server->wire, "continued",
                   json_pack("{s:i, s:b}", "threadId", DEVICE_THREAD_ID, "allThreadsContinued", true));
    }
}

static void on_moving(void *context)
{
    struct server *server = context;
    announce_motion(server);

    server->stop.is_moving = true;
    server->stop.news.stopped = false;
    server->stop.newest_breakpoint = 0;
    server->stop.input_announced = false;
    server->lifecycle.end_announced = false;
    items_forget(&server->items);
    findings_report(server); // At the start of a run, this notes that it has none.

    inbox_program_running(&server->inbox, server->debugger);
}

// The editor may be showing something else in the terminal's place.
static void announce_wait_for_input(struct server *server)
{
    bool is_waiting = terminal_is_being_read(&server->streams);
    if (is_waiting && !server->stop.input_announced) {
        const char *title = base_name(debugger_program(server->debugger));
        wire_event(&server->wire, "warpstep/input", json_pack("{s:o}", "title", json_text(title)));
    }
    server->stop.input_announced = is_waiting;
}

static void on_called_back(void *context, const struct progress *progress)
{
    struct server *server = context;
    serve_while_running(server);
    problems_report(server);
    announce_wait_for_input(server);

    if (!progress->kernel) {
        progress_end(server);
        return;
    }

    AUTO_FREE char *name = demangle_briefly(progress->kernel->name);
    AUTO_TEXT struct text message = {0};
    uint64_t ordinal = MIN(progress->block + 1, progress->blocks);
    text_format(&message, "%s, block %lu of %lu", name, ordinal, progress->blocks);
    progress_show(server, "Running", text_string(&message));
}

static void on_stopped(void *context, const struct stop *stop)
{
    struct server *server = context;
    inbox_program_stopped(&server->inbox);
    progress_end(server);
    findings_report(server);

    server->stop.latest = *stop;
    server->stop.is_moving = false;
    server->stop.awaits_commands = true;
    server->stop.focus_has_left = false;
    server->stop.news.stopped = true;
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
