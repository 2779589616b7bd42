// Builds the "stopped" event, and the messages that go with a stop or with the program's end.
#include "dap/stops.h"

#include <sys/wait.h>

#include "dap/console.h"
#include "dap/past.h"
#include "dap/server.h"
#include "dap/stack.h"
#include "debugger/motion/motion.h"
#include "debugger/motion/travel.h"
#include "debugger/value.h"
#include "debugger/windows.h"

struct stop_wording {
    const char *reason;      // One of the protocol's words.
    const char *description; // Null if the reason says enough.
};

static const struct stop_wording stop_wordings[] = {
    [STOP_BREAKPOINT] = {"breakpoint"},
    [STOP_STEPPED] = {"step"},
    [STOP_THREAD_FINISHED] = {"step", "The thread finished"},
    [STOP_FAULT] = {"exception"},
    [STOP_INTERRUPTED] = {"pause"},
    [STOP_INTERRUPTED_ON_HOST] = {"pause"},
    [STOP_WATCHPOINT] = {"data breakpoint"},
    [STOP_WATCH_ENDED] = {"data breakpoint", "The watched variable is out of scope"},
    [STOP_LAUNCH] = {"entry", "Paused on kernel launch"},
    [STOP_LAUNCH_END] = {"breakpoint", "The launch has finished"},
    [STOP_HISTORY_START] = {"step", "At the start of history"},
    [STOP_ORIGIN] = {"step", "Before the write"},
    [STOP_ORIGIN_ELSEWHERE] = {"step"},
    [STOP_FROZEN] = {"pause", "Only frozen warps can go on"},
    [STOP_SIGNAL] = {"exception"},
    [STOP_ARRIVED] = {"goto"},
    [STOP_PRESENT] = {"goto", "Back in the present"},
};

static struct stop_wording wording_of(enum stop_kind kind)
{
    if (kind < COUNT_OF(stop_wordings) && stop_wordings[kind].reason)
        return stop_wordings[kind];
    return (struct stop_wording){.reason = "pause"};
}

bool stop_is_exception(const struct stop *stop)
{
    return stop->kind == STOP_FAULT || stop->kind == STOP_SIGNAL;
}

void describe_access(struct server *server, const struct stop *stop, struct text *text)
{
    // A write in another launch comes with the way that the value took from there.
    if (stop->kind == STOP_ORIGIN && stop->message)
        text_format(text, "%s ", stop->message);

    const struct watch_report *watch = &stop->watch;
    if (!watch->after) {
        text_format(text, "%s has not changed since this call.", watch->name);
        return;
    }

    const char *tense = stop->backwards ? "is about to be" : "was";
    const char *verb = watch->before ? "written" : "read";
    text_format(text, "%s %s %s", watch->name, tense, verb);
    if (watch->position.file)
        text_format(text, " at %s:%u", base_name(watch->position.file), watch->position.line);

    if (!stop->on_host) {
        struct focus focus;
        find_focus(server, &focus);
        text_format(text, " by %s (%u,%u,%u)", focus.is_program ? "program" : "block", focus.block.x, focus.block.y,
                    focus.block.z);
        if (!focus.is_program)
            text_format(text, ", thread (%u,%u,%u)", focus.thread.x, focus.thread.y, focus.thread.z);
    }

    if (watch->before)
        text_format(text, ": %s becomes %s.", watch->before, watch->after);
    else
        text_format(text, ": %s.", watch->after);
}

// Names the breakpoint, and replaces the event's reason if the protocol has a more exact one.
static void explain_hit(struct server *server, json_t *event)
{
    const struct stop *stop = &server->stop.latest;
    struct requested_breakpoint *requested = breakpoints_note_hit(server, stop->breakpoint);
    if (requested)
        json_add(event, "{s:[i]}", "hitBreakpointIds", requested->id);

    if (stop->breakpoint == server->lifecycle.entry_breakpoint)
        json_add(event, "{s:s}", "reason", "entry");
    else if (requested && requested->set == SET_FUNCTION)
        json_add(event, "{s:s}", "reason", "function breakpoint");
    else if (requested && requested->set == SET_INSTRUCTION)
        json_add(event, "{s:s}", "reason", "instruction breakpoint");

    if (stop->message)
        tell_user(server, "important", "A breakpoint's condition could not be tested. %s\n", stop->message);
    if (stop->message && requested) {
        free(requested->condition_failure);
        requested->condition_failure = copy_string(stop->message);
    }
}

// Most stops have no details.
static void describe_details(struct server *server, const struct stop *stop, struct text *text)
{
    if (stop->kind == STOP_WATCHPOINT || stop->kind == STOP_ORIGIN)
        describe_access(server, stop, text);
    else if (stop_is_exception(stop))
        text_add(text, exception_message(stop));
    else if (stop->kind == STOP_INTERRUPTED_ON_HOST && stop->message)
        text_add(text, stop->message);
}

// A device function's result is listed among the locals. A host function's is not, so it goes to the console.
static void tell_host_result(struct server *server, const struct stop *stop)
{
    AUTO_TEXT struct text result = {0};
    size_t number = 0;
    error_free(debugger_print_returned(server->debugger, stop, &result, &number));
    if (number)
        tell_user(server, "console", "Value returned is $%zu = %s\n", number, text_string(&result));
}

static void explain_stop(struct server *server, json_t *event)
{
    const struct stop *stop = &server->stop.latest;
    struct stop_wording wording = wording_of(stop->kind);
    json_add(event, "{s:s, s:s*}", "reason", wording.reason, "description", wording.description);
    if (stop->kind == STOP_BREAKPOINT || stop->kind == STOP_WATCHPOINT)
        explain_hit(server, event);

    AUTO_TEXT struct text details = {0};
    describe_details(server, stop, &details);
    if (details.length)
        json_add(event, "{s:o}", "text", json_text(text_string(&details)));

    if (stop->kind == STOP_WATCHPOINT)
        tell_user(server, "console", "%s\n", text_string(&details));
    if (stop->on_host)
        tell_host_result(server, stop);
}

// The protocol has no event for a move of the focus, so it is announced as a stop in a new place.
static void explain_focus_move(struct server *server, json_t *event)
{
    items_forget(&server->items);
    server->stop.focus_has_left = true;
    server->stop.newest_breakpoint = 0;
    json_add(event, "{s:s, s:s}", "reason", "goto", "description", "Focus moved");
}

static int stopped_thread_id(struct server *server)
{
    if (!server->stop.latest.on_host)
        return DEVICE_THREAD_ID;
    return thread_id(frame_selected(server->debugger).host_thread);
}

static void send_stopped_event(struct server *server, struct stop_news news)
{
    json_t *event = json_pack("{s:i, s:b}", "threadId", stopped_thread_id(server), "allThreadsStopped", true);
    if (news.stopped)
        explain_stop(server, event);
    else
        explain_focus_move(server, event);
    if (debugger_past_launch(server->debugger))
        say_in_past(server, event, "description");
    problems_report(server);

    fflush(stdout);
    streams_forward(&server->streams);
    wire_event(&server->wire, "stopped", event);
}

static void announce_exit(struct server *server)
{
    const struct stop *stop = &server->stop.latest;
    if (stop->kind == STOP_REFUSED) {
        tell_user(server, "important", "The program cannot go on: %s.\n", stop->message);
        announce_end(server, NULL);
        return;
    }

    int status = stop->wait_status;
    const char *advice = advice_on_windows_crash(server->debugger, status);
    if (advice)
        tell_user(server, "console", "%s\n", advice);

    if (WIFSIGNALED(status))
        tell_user(server, "important", "The program was ended by signal %d, %s.\n", WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status))
        tell_user(server, "console", "The program exited with status %d.\n", WEXITSTATUS(status));
    announce_end(server, &status);
}

// Writes an exception's report to the console. A run without debugging does not stop there, but goes on to the next.
static void report_exceptions(struct server *server)
{
    while (server->stop.news.stopped && stop_is_exception(&server->stop.latest)) {
        AUTO_TEXT struct text report = {0};
        write_exception_report(server, &server->stop.latest, &report);
        tell_user(server, "stderr", "%s", text_string(&report));

        if (!server->lifecycle.configuration.only_runs || !client_stays(server))
            return;

        struct stop stop; // The listener keeps its own copy.
        error_free(debugger_resume(server->debugger, MOTION_CONTINUE, NULL, &stop));
    }
}

void announce_changes(struct server *server)
{
    follow_stop(server);
    report_exceptions(server);
    struct stop_news news = server->stop.news;
    server->stop.news = (struct stop_news){0};

    if (news.values_changed && client_supports(&server->client, "supportsInvalidatedEvent"))
        wire_event(&server->wire, "invalidated", json_pack("{s:[s]}", "areas", "variables"));
    breakpoints_report(server);
    problems_report(server);

    enum stop_kind kind = server->stop.latest.kind;
    if (news.stopped && (kind == STOP_EXITED || kind == STOP_REFUSED))
        announce_exit(server);

    // A client that is about to end or restart the program need not look at it.
    bool is_somewhere_new = news.stopped || news.focus_moved;
    if (is_somewhere_new && !server->lifecycle.end_announced && client_stays(server))
        send_stopped_event(server, news);
}
