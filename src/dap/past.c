// Goes to other launches, to the write of a value, and through the run again.
#include "dap/past.h"

#include "dap/explanations.h"
#include "dap/server.h"
#include "dap/stack.h"
#include "debugger/motion/origin.h"
#include "debugger/motion/travel.h"
#include "debugger/rerun/rerun.h"
#include "debugger/why/tree.h"

void say_in_past(struct server *server, json_t *object, const char *key)
{
    const char *present_text = json_word(object, key);
    AUTO_TEXT struct text text = {0};
    if (present_text)
        text_format(&text, "%s, in", present_text);
    else
        text_add(&text, "In");

    text_format(&text, " the past: launch %lu", debugger_past_launch(server->debugger)->launch_number);
    json_add(object, "{s:o}", key, json_text(text_string(&text)));
}

struct error *on_goto(struct server *server, json_t *arguments, json_t *body)
{
    struct stop stop; // The listener keeps its own copy.
    if (json_flag(arguments, "present"))
        return debugger_goto_present(server->debugger, &stop);

    if (json_object_get(arguments, "node")) {
        const struct why_node *node;
        TRY(requested_node(server, arguments, &node));
        return why_goto(server->debugger, node, &stop);
    }

    json_int_t launch = json_number(arguments, "launch");
    if (launch < 1)
        return error_new("Say where to go: to a \"launch\" numbered from 1, to a \"node\", or to the \"present\".");
    return debugger_goto_launch(server->debugger, (uint64_t)launch, &stop);
}

// Running again

struct error *on_history(struct server *server, json_t *arguments, json_t *body)
{
    struct error *obstacle = need_timeline(server->debugger);
    json_add(body, "{s:b}", "canRerun", error_is(obstacle, ERROR_NO_HISTORY));
    error_free(obstacle);
    return NULL;
}

struct error *on_rerun(struct server *server, json_t *arguments, json_t *body)
{
    struct stop stop; // The listener keeps its own copy.
    bool has_arrived;
    TRY(debugger_rerun(server->debugger, &stop, &has_arrived));

    json_add(body, "{s:b}", "arrived", has_arrived);
    return NULL;
}

// A value's origin

static struct error *search_for_origin(struct server *server, json_t *arguments, struct stop *stop)
{
    const char *expression;
    struct frame frame;
    TRY(json_take(arguments, "{s:s}", "expression", &expression));
    TRY(requested_frame(server, arguments, &frame));
    frame_select(&frame);

    if (json_flag(arguments, "fromPresent") && debugger_past_launch(server->debugger))
        TRY(debugger_goto_present(server->debugger, stop));

    if (json_flag(arguments, "rerun")) {
        bool has_arrived;
        TRY(debugger_origin_rerun(server->debugger, expression, stop, &has_arrived));
        return has_arrived ? NULL : error_new("The new run did not come to the same point.");
    }

    if (json_flag(arguments, "allLaunches"))
        return debugger_origin_all(server->debugger, expression, stop);
    return debugger_origin(server->debugger, expression, stop);
}

struct error *on_origin(struct server *server, json_t *arguments, json_t *body)
{
    struct stop stop;
    struct error *error = search_for_origin(server, arguments, &stop);

    // An editor is not given the kind of a refusal, so one that it can offer to mend is an answer.
    if (json_flag(arguments, "allLaunches") && error_is(error, ERROR_NO_HISTORY)) {
        json_add(body, "{s:b, s:o, s:b}", "moved", false, "message", json_text(error->message), "canRerun", true);
        error_free(error);
        return NULL;
    }
    TRY(error);

    AUTO_TEXT struct text message = {0};
    if (stop.kind == STOP_ORIGIN)
        describe_access(server, &stop, &message);
    else if (stop.kind == STOP_ORIGIN_ELSEWHERE)
        text_add(&message, stop.message);
    else
        text_add(&message, "The search was interrupted.");

    bool has_moved = stop.kind != STOP_ORIGIN_ELSEWHERE;
    json_add(body, "{s:b, s:o}", "moved", has_moved, "message", json_text(text_string(&message)));
    return NULL;
}
