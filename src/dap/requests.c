// The table of requests, and the rules for when each is served.
#include "dap/requests.h"

#include "dap/arrays.h"
#include "dap/changes.h"
#include "dap/comparisons.h"
#include "dap/console.h"
#include "dap/disassembly.h"
#include "dap/explanations.h"
#include "dap/launches.h"
#include "dap/memory.h"
#include "dap/motion.h"
#include "dap/past.h"
#include "dap/run_to.h"
#include "dap/server.h"
#include "dap/sources.h"
#include "dap/stack.h"
#include "dap/variables.h"
#include "dap/views.h"

enum request_timing {
    ANY_TIME,
    AFTER_LAUNCH,
    WHILE_STOPPED, // After a launch too.
};

enum request_trait {
    MOVES = 1 << 0,    // It is answered when the program starts to move.
    ENDS_RUN = 1 << 1, // It interrupts the program.
    ALERTS = 1 << 2,   // No part of the editor shows that it failed, so its error is brought to the user.
    SEARCHES = 1 << 3, // It searches history, and can be cancelled.
};

struct request_definition {
    const char *command;
    request_handler *serve;
    enum request_timing timing;
    unsigned traits;
};

static const struct request_definition request_definitions[] = {
    {"initialize", on_initialize, ANY_TIME},
    {"launch", on_launch, ANY_TIME, ALERTS},
    {"attach", on_attach, ANY_TIME, ALERTS},
    {"configurationDone", on_configuration_done, ANY_TIME},
    {"restart", on_restart, ANY_TIME, ENDS_RUN | ALERTS},
    {"terminate", on_terminate, ANY_TIME, ENDS_RUN},
    {"disconnect", on_disconnect, ANY_TIME, ENDS_RUN},

    {"setBreakpoints", on_set_breakpoints, ANY_TIME},
    {"setFunctionBreakpoints", on_set_function_breakpoints, ANY_TIME},
    {"setDataBreakpoints", on_set_data_breakpoints, ANY_TIME},
    {"setInstructionBreakpoints", on_set_instruction_breakpoints, ANY_TIME},
    {"setExceptionBreakpoints", on_set_exception_breakpoints, ANY_TIME},
    {"breakpointLocations", on_breakpoint_locations, ANY_TIME},
    {"dataBreakpointInfo", on_data_breakpoint_info, WHILE_STOPPED},

    {"continue", on_continue, WHILE_STOPPED, MOVES | ALERTS},
    {"next", on_next, WHILE_STOPPED, MOVES | ALERTS},
    {"stepIn", on_step_in, WHILE_STOPPED, MOVES | ALERTS},
    {"stepOut", on_step_out, WHILE_STOPPED, MOVES | ALERTS},
    {"stepBack", on_step_back, WHILE_STOPPED, MOVES | ALERTS},
    {"reverseContinue", on_reverse_continue, WHILE_STOPPED, MOVES | ALERTS},
    {"pause", on_pause, AFTER_LAUNCH},
    {"cancel", on_pause, ANY_TIME},

    {"threads", on_threads, ANY_TIME},
    {"stackTrace", on_stack_trace, WHILE_STOPPED},
    {"source", on_source, ANY_TIME},
    {"exceptionInfo", on_exception_info, WHILE_STOPPED},
    {"scopes", on_scopes, WHILE_STOPPED},
    {"variables", on_variables, WHILE_STOPPED},
    {"evaluate", on_evaluate, WHILE_STOPPED},
    {"completions", on_completions, WHILE_STOPPED},
    {"setVariable", on_set_variable, WHILE_STOPPED},
    {"setExpression", on_set_expression, WHILE_STOPPED},
    {"readMemory", on_read_memory, WHILE_STOPPED},
    {"writeMemory", on_write_memory, WHILE_STOPPED},
    {"disassemble", on_disassemble, WHILE_STOPPED},

    {"warpstep/array", on_array, WHILE_STOPPED},
    {"warpstep/origin", on_origin, WHILE_STOPPED, SEARCHES},
    {"warpstep/runTo", on_run_to, WHILE_STOPPED},
    {"warpstep/focus", on_focus, WHILE_STOPPED},
    {"warpstep/lanes", on_lanes, WHILE_STOPPED},
    {"warpstep/block", on_block, WHILE_STOPPED},
    {"warpstep/launches", on_launches, WHILE_STOPPED},
    {"warpstep/goto", on_goto, WHILE_STOPPED, SEARCHES},
    {"warpstep/history", on_history, WHILE_STOPPED},
    {"warpstep/rerun", on_rerun, WHILE_STOPPED},
    {"warpstep/why", on_why, WHILE_STOPPED, SEARCHES},
    {"warpstep/whyInputs", on_why_inputs, WHILE_STOPPED, SEARCHES},
    {"warpstep/compare", on_compare, WHILE_STOPPED, SEARCHES},
};

// A request that is not in the table gets one without a handler.
static const struct request_definition *definition_of(const json_t *request)
{
    static const struct request_definition unsupported = {.timing = ANY_TIME};
    for (size_t i = 0; i < COUNT_OF(request_definitions); i++)
        if (json_word_is(request, "command", request_definitions[i].command))
            return &request_definitions[i];
    return &unsupported;
}

static bool ends_run(const json_t *request)
{
    return definition_of(request)->traits & ENDS_RUN;
}

static bool cancels_progress(const json_t *request)
{
    return json_word_is(request, "command", "cancel") && json_word(json_object_get(request, "arguments"), "progressId");
}

// The reader thread

static bool is_for_reader_thread(const struct request_definition *definition)
{
    return definition->serve == on_pause || definition->serve == on_threads || definition->timing == WHILE_STOPPED;
}

struct early_outcome answer_while_running(void *context, const json_t *request)
{
    struct server *server = context;
    const struct request_definition *definition = definition_of(request);
    struct early_outcome outcome = {
        .is_answered = is_for_reader_thread(definition),
        .pauses_program = ends_run(request) || cancels_progress(request) || json_word_is(request, "command", "pause"),
    };
    if (!outcome.is_answered)
        return outcome;

    if (definition->serve == on_pause) {
        wire_respond(&server->wire, request, NULL);
    } else if (definition->serve == on_threads) {
        wire_respond(&server->wire, request, json_pack("{s:o}", "threads", json_deep_copy(server->threads)));
    } else {
        struct error *error = error_new("The program is running. Pause it first.");
        wire_refuse(&server->wire, request, (struct wire_refusal){.error = error, .code = "notStopped"});
    }
    return outcome;
}

// An editor also cancels the hovers and watches that it no longer wants, which must leave the search alone.
bool request_cancels_search(const json_t *request, json_int_t search_seq)
{
    json_int_t target = json_number(json_object_get(request, "arguments"), "requestId");
    if (json_word_is(request, "command", "cancel"))
        return !target || target == search_seq;
    return ends_run(request) || json_word_is(request, "command", "pause");
}

// The main thread

void begin_search(struct server *server)
{
    progress_show(server, "Searching", "the history of the run");
    inbox_search_begun(&server->inbox, server->debugger, json_number(server->request.unanswered, "seq"));
}

void end_search(struct server *server)
{
    inbox_search_ended(&server->inbox);
    progress_end(server);
}

bool client_stays(struct server *server)
{
    struct inbox *inbox = &server->inbox;
    return !inbox_client_gone(inbox) && !inbox_holds(inbox, ends_run) && !inbox_holds(inbox, cancels_progress);
}

void answer_now(struct server *server, json_t *body)
{
    wire_respond(&server->wire, server->request.unanswered, body);
    server->request.unanswered = NULL;
}

static struct error *check_timing(const struct server *server, const struct request_definition *definition)
{
    bool may_come_first = definition->serve == on_initialize || definition->serve == on_disconnect;
    if (!server->client.capabilities && !may_come_first)
        return error_new("The first request must be \"initialize\".");
    if (definition->timing != ANY_TIME && !server->debugger)
        return error_new("No program has been launched.");
    return NULL;
}

static struct error *call_handler(struct server *server, const struct request_definition *definition,
                                  const json_t *request, json_t *body)
{
    if (!definition->serve)
        return error_new("warpstep does not support the request \"%s\".", json_word(request, "command"));
    TRY(check_timing(server, definition));

    json_t *arguments = json_object_get(request, "arguments");
    if (json_is_object(arguments))
        return definition->serve(server, arguments, body);

    // Clients in Lua write an empty object as an empty list.
    bool is_empty_list = json_is_array(arguments) && !json_array_size(arguments);
    if (arguments && !is_empty_list)
        return error_new("The request's \"arguments\" must be an object.");

    json_auto_t *no_arguments = json_object();
    return definition->serve(server, no_arguments, body);
}

// A launch that the user has called off is no failure to bring to their attention.
static struct wire_refusal refusal_of(struct server *server, const struct request_definition *definition,
                                      struct error *error)
{
    bool launches = definition->serve == on_launch || definition->serve == on_restart;
    if (launches && !client_stays(server))
        return (struct wire_refusal){.error = error, .code = "cancelled"};
    return (struct wire_refusal){.error = error, .shows_user = definition->traits & ALERTS};
}

void dispatch_request(struct server *server, json_t *request)
{
    const struct request_definition *definition = definition_of(request);
    struct current_request outer = server->request;
    server->request = (struct current_request){.unanswered = request, .answers_on_moving = definition->traits & MOVES};

    json_auto_t *body = json_object();
    bool searches = (definition->traits & SEARCHES) && server->debugger;
    if (searches)
        begin_search(server);
    struct error *error = call_handler(server, definition, request, body);
    if (searches)
        end_search(server);

    bool is_answered = !server->request.unanswered;
    if (error && is_answered) {
        tell_user(server, "important", "%s\n", error->message);
        error_free(error);
    } else if (error) {
        wire_refuse(&server->wire, request, refusal_of(server, definition, error));
    } else if (!is_answered) {
        answer_now(server, json_incref(body));
    }

    server->request = outer;
    json_decref(request);
}

static bool can_be_served_while_running(const json_t *request)
{
    return !ends_run(request) && !is_for_reader_thread(definition_of(request));
}

void serve_while_running(struct server *server)
{
    for (;;) {
        json_t *request = inbox_take_if(&server->inbox, can_be_served_while_running);
        if (!request)
            return;
        dispatch_request(server, request);
    }
}
