// Reads a requested breakpoint's place, condition, hit count and log message.
#include "dap/breakpoint_setup.h"

#include <ctype.h>
#include <limits.h>

#include "dap/server.h"
#include "dap/sources.h"
#include "dap/stack.h"
#include "debugger/breakpoints/breakpoint.h"
#include "debugger/breakpoints/logs.h"

// How many hits are passed over.
struct hit_rule {
    unsigned before_first_stop;
    unsigned between_stops;
};

// "5" and ">=5" stop from the fifth hit on, ">5" after it, "==5" or "=5" only at it, and "%5" at every fifth. Gives
// false for any other sign, and for a rule that could never stop.
static bool make_hit_rule(const char *sign, unsigned count, struct hit_rule *rule)
{
    if (!*sign || string_equal(sign, ">=")) {
        *rule = (struct hit_rule){.before_first_stop = MAX(count, 1) - 1};
        return true;
    }
    if (string_equal(sign, ">")) {
        *rule = (struct hit_rule){.before_first_stop = count};
        return true;
    }

    if (!count)
        return false;
    if (string_equal(sign, "==") || string_equal(sign, "=")) {
        *rule = (struct hit_rule){.before_first_stop = count - 1, .between_stops = UINT_MAX};
        return true;
    }
    if (string_equal(sign, "%")) {
        *rule = (struct hit_rule){.before_first_stop = count - 1, .between_stops = count - 1};
        return true;
    }
    return false;
}

static struct error *read_hit_condition(const char *text, struct hit_rule *rule)
{
    const char *start = skip_spaces(text);
    AUTO_FREE char *sign = strndup(start, strspn(start, ">=%"));
    const char *digits = skip_spaces(start + strlen(sign));

    char *end;
    unsigned long count = strtoul(digits, &end, 10);
    bool is_count = isdigit((unsigned char)*digits) && !*skip_spaces(end) && count <= INT_MAX;
    if (!is_count || !make_hit_rule(sign, (unsigned)count, rule))
        return error_new("\"%s\" is not a hit count. Write N or >=N, >N, ==N or %%N.", text);
    return NULL;
}

// Writes the place as the `break` command takes it.
static struct error *write_place(struct server *server, const struct requested_breakpoint *requested,
                                 struct text *place)
{
    if (requested->set == SET_INSTRUCTION) {
        uint64_t reference, address;
        TRY(json_take_address(requested->request, "instructionReference", &reference, &address));
        text_format(place, "*0x%lx", address);
        return NULL;
    }

    if (requested->set == SET_FUNCTION) {
        const char *name = json_word(requested->request, "name");
        if (!name)
            return error_new("Name a function.");
        text_add(place, name);
        return NULL;
    }

    AUTO_FREE char *file = NULL;
    TRY(source_file_name(server, requested->source, &file));
    text_format(place, "%s:%lld", file, line_from_client(&server->client, json_number(requested->request, "line")));
    return NULL;
}

// Names the part of the breakpoint that an error is about. This takes over the error, and a null one stays null.
static struct error *blame_part(struct error *error, const char *part, const char *text)
{
    if (!error)
        return NULL;

    struct error *longer =
        error_new("Its %s \"%s\" is refused: %s Edit the %s, or remove it.", part, text, error->message, part);
    error_free(error);
    return longer;
}

static struct error *add_condition_and_log(struct server *server, const json_t *request, struct breakpoint *breakpoint)
{
    const char *condition = json_word(request, "condition");
    if (condition)
        TRY(blame_part(debugger_set_condition(server->debugger, breakpoint, condition), "condition", condition));

    const char *message = json_word(request, "logMessage");
    if (message)
        TRY(blame_part(debugger_set_log(server->debugger, breakpoint, message, LOG_BRACES), "log message", message));
    return NULL;
}

static struct error *break_at_place(struct server *server, const struct requested_breakpoint *requested,
                                    const struct breakpoint **made)
{
    // The count between stops is started again at each stop, and a logpoint never stops.
    if (json_word(requested->request, "logMessage") && requested->hits_between_stops)
        return error_new("A logpoint's hit count must be N, >=N or >N.");

    AUTO_TEXT struct text place = {0};
    TRY(write_place(server, requested, &place));
    TRY(debugger_break(server->debugger, text_string(&place), NULL, false, made));

    struct breakpoint *breakpoint = debugger_find_breakpoint(server->debugger, (*made)->number);
    struct error *error = add_condition_and_log(server, requested->request, breakpoint);
    if (error)
        debugger_delete(server->debugger, breakpoint);
    return error;
}

// An id from an earlier stop comes back when the user edits the condition. Its frame has gone, so the selected one
// stands in.
static struct frame frame_to_watch_in(struct server *server, json_int_t frame_id)
{
    const struct tree_item *item = item_with_number(&server->items, frame_id);
    return item ? item->frame : frame_selected(server->debugger);
}

// A "dataId" is a frame's id and an expression, as in "7:tile[3]". on_data_breakpoint_info makes it.
static struct error *watch(struct server *server, const json_t *request, const struct breakpoint **made)
{
    static const enum breakpoint_kind kinds[] = {BREAK_ON_CHANGE, BREAK_ON_READ, BREAK_ON_ACCESS};
    const char *access = json_word(request, "accessType");
    int kind = access ? word_index("write|read|readWrite", access, strlen(access)) : 0;

    char *colon;
    json_int_t frame_id = strtoll(json_string_value(json_object_get(request, "dataId")), &colon, 10);
    if (kind < 0 || *colon != ':')
        return error_new("A data breakpoint needs an id and an access type from \"dataBreakpointInfo\".");
    if (server->stop.is_moving || !debugger_is_running(server->debugger))
        return error_new("A data breakpoint can be set only at a stop, and lasts for that run of the program.");

    struct frame frame = frame_to_watch_in(server, frame_id);
    struct frame previous = select_frame_briefly(&frame);
    struct error *error =
        debugger_watch(server->debugger, kinds[kind], colon + 1, json_word(request, "condition"), made);
    frame_select(&previous);
    return error;
}

struct error *breakpoint_set_up(struct server *server, struct requested_breakpoint *requested)
{
    if (server->lifecycle.configuration.only_runs)
        return error_new("The program is being run without debugging.");

    struct hit_rule rule = {0};
    const char *hit_condition = json_word(requested->request, "hitCondition");
    if (hit_condition)
        TRY(read_hit_condition(hit_condition, &rule));
    requested->hits_between_stops = rule.between_stops;

    const struct breakpoint *made;
    if (requested->set == SET_DATA)
        TRY(watch(server, requested->request, &made));
    else
        TRY(break_at_place(server, requested, &made));

    requested->number = made->number;
    debugger_find_breakpoint(server->debugger, made->number)->ignore_count = rule.before_first_stop;
    return NULL;
}
