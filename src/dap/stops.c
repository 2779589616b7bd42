// Tells the client where the program has got to, and why.
#include <sys/wait.h>

#include "dap/server.h"

void describe_access(struct server *server, const struct stop *stop, struct text *text)
{
    const struct watch_report *watch = &stop->watch;
    struct focus focus = {0};
    error_free(debugger_focus(server->debugger, &focus));
    if (!watch->after) {
        text_format(text, "%s has not changed since this call.", watch->name);
        return;
    }
    text_format(text, "%s %s %s", watch->name, stop->backwards ? "is about to be" : "was",
                watch->before ? "written" : "read");
    if (watch->position.file)
        text_format(text, " at %s:%u", base_name(watch->position.file), watch->position.line);
    if (!stop->on_host)
        text_format(text, " by block (%u,%u,%u), thread (%u,%u,%u)", focus.block.x, focus.block.y, focus.block.z,
                    focus.thread.x, focus.thread.y, focus.thread.z);
    text_format(text, ": %s%s%s.", watch->before ? watch->before : "", watch->before ? " becomes " : "", watch->after);
}

static bool is_exception(const struct stop *stop)
{
    return stop->kind == STOP_FAULT || stop->kind == STOP_SIGNAL;
}

static void explain_hit(struct server *server, json_t *event)
{
    const struct wish *wish = wish_hit(server, server->stop.breakpoint);
    if (wish)
        json_add(event, "{s:[i]}", "hitBreakpointIds", wish->id);
    if (wish && (wish->set == SET_FUNCTION || wish->set == SET_INSTRUCTION))
        json_add(event, "{s:s}", "reason",
                 wish->set == SET_FUNCTION ? "function breakpoint" : "instruction breakpoint");
    if (server->stop.breakpoint == server->entry_breakpoint)
        json_add(event, "{s:s}", "reason", "entry");
    if (server->stop.message)
        tell_user(server, "important", "A breakpoint's condition could not be tested. %s\n", server->stop.message);
}

static void explain_stop(struct server *server, json_t *event)
{
    static const struct {
        const char *reason, *description;
    } words[] = {
        [STOP_BREAKPOINT] = {"breakpoint"},
        [STOP_STEPPED] = {"step"},
        [STOP_THREAD_FINISHED] = {"step", "The thread finished"},
        [STOP_FAULT] = {"exception"},
        [STOP_INTERRUPTED] = {"pause"},
        [STOP_INTERRUPTED_ON_HOST] = {"pause"},
        [STOP_WATCHPOINT] = {"data breakpoint"},
        [STOP_WATCH_ENDED] = {"data breakpoint", "The watched variable is out of scope"},
        [STOP_LAUNCH] = {"entry", "Paused on kernel launch"},
        [STOP_HISTORY_START] = {"step", "At the start of history"},
        [STOP_ORIGIN] = {"step", "Before the write"},
        [STOP_ORIGIN_ELSEWHERE] = {"step"},
        [STOP_FROZEN] = {"pause", "Only frozen warps can go on"},
        [STOP_SIGNAL] = {"exception"},
    };
    AUTO_TEXT struct text text = {0};
    const struct stop *stop = &server->stop;
    bool known = stop->kind < COUNT_OF(words) && words[stop->kind].reason;
    json_add(event, "{s:s, s:s*}", "reason", known ? words[stop->kind].reason : "pause", "description",
             known ? words[stop->kind].description : NULL);
    if (stop->kind == STOP_BREAKPOINT || stop->kind == STOP_WATCHPOINT)
        explain_hit(server, event);
    if (stop->kind == STOP_WATCHPOINT || stop->kind == STOP_ORIGIN)
        describe_access(server, stop, &text);
    else if (is_exception(stop) || (stop->kind == STOP_INTERRUPTED_ON_HOST && stop->message))
        text_add(&text, stop->finding ? stop->finding->message : stop->message);
    if (text.length)
        json_add(event, "{s:o}", "text", json_text(text.bytes));
    if (stop->kind == STOP_WATCHPOINT)
        tell_user(server, "console", "%s\n", text.bytes);
    if (stop->returned_on_host)
        tell_user(server, "console", "Value returned is $%zu = %s\n", stop->returned_number, stop->returned_on_host);
}

static void announce_exit(struct server *server)
{
    int status = server->stop.wait_status;
    if (server->stop.kind == STOP_REFUSED)
        tell_user(server, "important", "The program cannot go on: %s.\n", server->stop.message);
    else if (WIFSIGNALED(status))
        tell_user(server, "important", "The program was ended by signal %d, %s.\n", WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status))
        tell_user(server, "console", "The program exited with status %d.\n", WEXITSTATUS(status));
    announce_end(server, server->stop.kind == STOP_EXITED ? &status : NULL);
}

// Without debugging, the report is all that there is of a fault.
static void report_exceptions(struct server *server)
{
    for (bool goes_on = true; goes_on && server->stop_due && is_exception(&server->stop);) {
        AUTO_FREE char *report = full_report(server, &server->stop);
        struct stop stop;
        tell_user(server, "stderr", "%s", report);
        goes_on = server->configuration.only_runs && client_stays(server);
        if (goes_on)
            error_free(debugger_resume(server->debugger, MOTION_CONTINUE, NULL, &stop));
    }
}

void announce_changes(struct server *server)
{
    report_exceptions(server);
    bool stopped = server->stop_due;
    bool focus_moved = server->focus_moved;
    if (server->values_changed && json_flag(server->client, "supportsInvalidatedEvent"))
        wire_event(&server->wire, "invalidated", json_pack("{s:[s]}", "areas", "variables"));
    server->stop_due = server->focus_moved = server->values_changed = false;
    wishes_report(server);
    if (stopped && (server->stop.kind == STOP_EXITED || server->stop.kind == STOP_REFUSED))
        announce_exit(server);
    // A client that is about to end or restart the program need not look at it.
    if (!(stopped || focus_moved) || server->ended || !client_stays(server))
        return;
    const struct host_frame *host = server->stop.on_host ? debugger_host_frame(server->debugger) : NULL;
    json_t *event =
        json_pack("{s:i, s:b}", "threadId", DEVICE_THREAD + (host ? (int)host->thread : 0), "allThreadsStopped", true);
    if (stopped) {
        explain_stop(server, event);
    } else {
        items_forget(server);
        server->stop.returned = NULL;
        json_add(event, "{s:s, s:s}", "reason", "goto", "description", "Focus moved");
    }
    fflush(stdout);
    streams_forward(&server->streams);
    wire_event(&server->wire, "stopped", event);
}
