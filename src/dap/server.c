// Takes each request to its handler, if this is a time for it.
#include "dap/server.h"

#include <unistd.h>

#include "dap/dap.h"

enum {
    NEEDS_LAUNCH = 1,
    NEEDS_STOP = 2 | NEEDS_LAUNCH,
    MOVES = 4 | NEEDS_STOP, // It is answered when the program starts to move.
    ENDS_RUN = 8,
    URGENT = 16, // No part of the editor shows that it failed.
};

static const struct request_kind {
    const char *command;
    request_handler *serve;
    unsigned traits;
} request_kinds[] = {
    {"initialize", on_initialize},
    {"launch", on_launch, URGENT},
    {"attach", on_attach, URGENT},
    {"configurationDone", on_configuration_done},
    {"restart", on_restart, ENDS_RUN | URGENT},
    {"terminate", on_terminate, ENDS_RUN},
    {"disconnect", on_disconnect, ENDS_RUN},
    {"setBreakpoints", on_set_breakpoints},
    {"setFunctionBreakpoints", on_set_function_breakpoints},
    {"setDataBreakpoints", on_set_data_breakpoints},
    {"setInstructionBreakpoints", on_set_instruction_breakpoints},
    {"setExceptionBreakpoints", on_set_exception_breakpoints},
    {"breakpointLocations", on_breakpoint_locations},
    {"dataBreakpointInfo", on_data_breakpoint_info, NEEDS_STOP},
    {"continue", on_continue, MOVES | URGENT},
    {"next", on_next, MOVES | URGENT},
    {"stepIn", on_step_in, MOVES | URGENT},
    {"stepOut", on_step_out, MOVES | URGENT},
    {"stepBack", on_step_back, MOVES | URGENT},
    {"reverseContinue", on_reverse_continue, MOVES | URGENT},
    {"pause", on_pause, NEEDS_LAUNCH},
    {"cancel", on_pause},
    {"threads", on_threads},
    {"stackTrace", on_stack_trace, NEEDS_STOP},
    {"source", on_source},
    {"exceptionInfo", on_exception_info, NEEDS_STOP},
    {"scopes", on_scopes, NEEDS_STOP},
    {"variables", on_variables, NEEDS_STOP},
    {"evaluate", on_evaluate, NEEDS_STOP},
    {"completions", on_completions, NEEDS_STOP},
    {"setVariable", on_set_variable, NEEDS_STOP},
    {"setExpression", on_set_expression, NEEDS_STOP},
    {"readMemory", on_read_memory, NEEDS_STOP},
    {"writeMemory", on_write_memory, NEEDS_STOP},
    {"disassemble", on_disassemble, NEEDS_STOP},
    {"warpstep/array", on_array, NEEDS_STOP},
    {"warpstep/origin", on_origin, NEEDS_STOP},
    {"warpstep/focus", on_focus, NEEDS_STOP},
    {"warpstep/lanes", on_lanes, NEEDS_STOP},
    {"warpstep/block", on_block, NEEDS_STOP},
    {0},
};

static const struct request_kind *kind_of(const json_t *request)
{
    const struct request_kind *kind = request_kinds;
    while (kind->command && !string_equal(kind->command, json_word(request, "command")))
        kind++;
    return kind;
}

static bool ends_run(const json_t *request)
{
    return kind_of(request)->traits & ENDS_RUN;
}

static bool suits_a_run(const json_t *request)
{
    return !ends_run(request) && (kind_of(request)->traits & NEEDS_STOP) != NEEDS_STOP &&
           kind_of(request)->serve != on_pause && kind_of(request)->serve != on_threads;
}

static bool cancels_progress(const json_t *request)
{
    return string_equal(json_word(request, "command"), "cancel") &&
           json_word(json_object_get(request, "arguments"), "progressId");
}

static bool answer_while_running(void *context, json_t *request)
{
    struct server *server = context;
    const struct request_kind *kind = kind_of(request);
    server->inbox.pause_wanted |=
        ends_run(request) || cancels_progress(request) || string_equal(json_word(request, "command"), "pause");
    if (kind->serve == on_pause)
        wire_respond(&server->wire, request, NULL);
    else if (kind->serve == on_threads)
        wire_respond(&server->wire, request, json_pack("{s:o}", "threads", json_deep_copy(server->threads)));
    else if ((kind->traits & NEEDS_STOP) == NEEDS_STOP)
        wire_refuse(&server->wire, request, "notStopped", false, error_new("The program is running. Pause it first."));
    else
        return false;
    return true;
}

bool client_stays(void *context)
{
    struct inbox *inbox = &((struct server *)context)->inbox;
    return !inbox_says(inbox, &inbox->client_gone) && !inbox_holds(inbox, ends_run) &&
           !inbox_holds(inbox, cancels_progress);
}

void tell_user(struct server *server, const char *category, const char *format, ...)
{
    AUTO_TEXT struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    streams_forward(&server->streams);
    wire_output(&server->wire, category, text_string(&text), text.length);
}

void answer_now(struct server *server, json_t *body)
{
    wire_respond(&server->wire, server->unanswered, body);
    server->unanswered = NULL;
}

static struct error *check_timing(const struct server *server, const struct request_kind *kind, const char *command)
{
    if (!kind->serve)
        return error_new("warpstep does not support the request \"%s\".", command);
    if (!server->client && kind->serve != on_initialize && kind->serve != on_disconnect)
        return error_new("The first request must be \"initialize\".");
    if (kind->traits & NEEDS_LAUNCH && !server->debugger)
        return error_new("No program has been launched.");
    return NULL;
}

static void serve(struct server *server, json_t *request)
{
    const struct request_kind *kind = kind_of(request);
    json_t *given = json_object_get(request, "arguments"), *outer = server->unanswered;
    json_auto_t *arguments = json_is_object(given) ? json_incref(given) : json_object();
    json_auto_t *body = json_object();
    server->unanswered = request;
    server->answers_on_moving = (kind->traits & MOVES) == MOVES;
    struct error *error = check_timing(server, kind, json_word(request, "command"));
    if (!error && given && !json_is_object(given) && !(json_is_array(given) && !json_array_size(given)))
        error = error_new("The request's \"arguments\" must be an object.");
    error = error ? error : kind->serve(server, arguments, body);
    if (error && server->unanswered) {
        wire_refuse(&server->wire, request, NULL, kind->traits & URGENT, error);
    } else if (error) {
        tell_user(server, "important", "%s\n", error->message);
        error_free(error);
    } else if (server->unanswered) {
        answer_now(server, json_incref(body));
    }
    server->unanswered = outer;
    server->answers_on_moving = false;
    json_decref(request);
}

void serve_meanwhile(struct server *server)
{
    for (json_t *request; (request = inbox_take_if(&server->inbox, suits_a_run));)
        serve(server, request);
}

// Breakpoints can be judged only once the program is known, so they are invited after `launch`. But some clients send
// that only when they have been invited.
static void serve_all(struct server *server)
{
    enum { LAUNCH_PATIENCE_MILLISECONDS = 250 };
    while (!server->leaving) {
        bool awaits_launch = server->client && !server->invited;
        json_t *request = inbox_take(&server->inbox, awaits_launch ? LAUNCH_PATIENCE_MILLISECONDS : -1);
        if (!request && inbox_says(&server->inbox, &server->inbox.client_gone))
            return;
        if (request)
            serve(server, request);
        if (awaits_launch && (!request || server->debugger)) {
            server->invited = true;
            wire_event(&server->wire, "initialized", NULL);
        }
        if (server->debugger && server->configured && server->start_due)
            start_program(server);
        announce_changes(server);
    }
}

static void server_release(struct server *server)
{
    close_program(server);
    inbox_close(&server->inbox);
    streams_close(&server->streams);
    wire_close(&server->wire);
    wishes_release(server);
    paths_release(&server->paths);
    surroundings_release(&server->surroundings);
    VEC_FREE(server->items);
    json_t *const owned[] = {server->client, server->launch, server->sources, server->threads};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        json_decref(owned[i]);
}

int run_dap(int count, char **arguments)
{
    if (count == 3 && string_equal(arguments[1], "--terminal"))
        return lend_terminal(arguments[2]);
    if (count > 1 || isatty(STDIN_FILENO))
        fputs("`warpstep dap` is started by an editor, and speaks the Debug Adapter Protocol on standard input and "
              "output.\nIt takes no arguments: the program and its options go in the launch configuration.\n",
              stderr);
    if (count > 1)
        return string_equal(arguments[1], "--help") ? 0 : 2;
    struct server server = {.inbox = {&server.wire, &server.streams, answer_while_running, &server}};
    struct error *error = wire_open(&server.wire);
    error = error ? error : streams_open(&server.streams, &server.wire);
    error = error ? error : inbox_open(&server.inbox);
    if (error) {
        fprintf(stderr, "warpstep: %s\n", error->message);
        error_free(error);
        return 2;
    }
    server.threads = json_pack("[{s:i, s:s}]", "id", DEVICE_THREAD, "name", "GPU");
    surroundings_save(&server.surroundings);
    adopt_orphans();
    serve_all(&server);
    server_release(&server);
    return 0;
}
