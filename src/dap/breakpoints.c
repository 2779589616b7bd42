// Keeps the list of requested breakpoints in step with the client and with the debugger.
#include "dap/breakpoints.h"

#include <limits.h>

#include "dap/breakpoint_setup.h"
#include "dap/server.h"
#include "dap/sources.h"
#include "debugger/breakpoints/breakpoint.h"
#include "debugger/breakpoints/lines.h"

struct breakpoint *breakpoints_find_actual(struct server *server, const struct requested_breakpoint *requested)
{
    if (!server->debugger || !requested->number)
        return NULL;
    return debugger_find_breakpoint(server->debugger, requested->number);
}

static void forget_problems(struct requested_breakpoint *requested)
{
    free(requested->refusal);
    free(requested->condition_failure);
    requested->refusal = NULL;
    requested->condition_failure = NULL;
    requested->has_problem = false;
}

static void apply(struct server *server, struct requested_breakpoint *requested)
{
    requested->number = 0;
    forget_problems(requested);
    if (!server->debugger)
        return;

    struct error *error = breakpoint_set_up(server, requested);
    if (error)
        requested->refusal = copy_string(error->message);
    error_free(error);
}

void breakpoints_apply(struct server *server)
{
    VEC_EACH(requested, server->breakpoints.list)
        apply(server, requested);
}

static void remove_at(struct server *server, size_t index)
{
    struct requested_breakpoint *requested = &server->breakpoints.list.items[index];
    struct breakpoint *actual = breakpoints_find_actual(server, requested);
    if (actual)
        debugger_delete(server->debugger, actual);

    json_decref(requested->request);
    json_decref(requested->source);
    json_decref(requested->reported);
    forget_problems(requested);
    VEC_REMOVE(server->breakpoints.list, index);
}

void breakpoints_release(struct server *server)
{
    while (server->breakpoints.list.count)
        remove_at(server, server->breakpoints.list.count - 1);
    VEC_FREE(server->breakpoints.list);
}

struct requested_breakpoint *breakpoints_note_hit(struct server *server, unsigned number)
{
    VEC_EACH(requested, server->breakpoints.list) {
        struct breakpoint *actual = breakpoints_find_actual(server, requested);
        if (actual && actual->number == number) {
            actual->ignore_count = requested->hits_between_stops;
            return requested;
        }
    }
    return NULL;
}

// Telling the client

// Gives null for a breakpoint that can stop the program.
static const char *why_unverified(const struct requested_breakpoint *requested, const struct breakpoint *actual)
{
    if (requested->refusal)
        return requested->refusal;
    if (!actual)
        return "No program has been launched yet.";
    if (actual->why_pending)
        return actual->why_pending;
    if (!actual->enabled)
        return "It has been disabled in the debug console.";
    return NULL;
}

static struct source_position bound_position(const struct breakpoint *actual)
{
    return actual->sites.count ? actual->sites.items[0].position : actual->host.position;
}

static json_t *describe(struct server *server, const struct requested_breakpoint *requested)
{
    const struct breakpoint *actual = breakpoints_find_actual(server, requested);
    const char *problem = why_unverified(requested, actual);
    json_t *description = json_pack("{s:i, s:b}", "id", requested->id, "verified", !problem);
    if (problem) {
        const char *reason = requested->refusal ? "failed" : "pending";
        json_add(description, "{s:o, s:s}", "message", json_text(problem), "reason", reason);
    } else {
        add_source_line(server, description, "source", bound_position(actual));
        if (actual->caveat)
            json_add(description, "{s:o}", "message", json_text(actual->caveat));
    }

    if (requested->set == SET_SOURCE) {
        // The file must keep the client's own name for it, or the client would move the breakpoint to another.
        json_add(description, "{s:O}", "source", requested->source);
        if (!json_object_get(description, "line"))
            json_add(description, "{s:O}", "line", json_object_get(requested->request, "line"));
    }
    return description;
}

static void send_breakpoint_event(struct server *server, const char *reason, json_t *description)
{
    wire_event(&server->wire, "breakpoint", json_pack("{s:s, s:O}", "reason", reason, "breakpoint", description));
}

static void report_at(struct server *server, size_t index)
{
    struct requested_breakpoint *requested = &server->breakpoints.list.items[index];
    bool was_deleted = requested->number && !breakpoints_find_actual(server, requested);
    if (was_deleted) {
        send_breakpoint_event(server, "removed", requested->reported);
        remove_at(server, index);
        return;
    }

    json_t *description = describe(server, requested);
    if (!json_equal(description, requested->reported))
        send_breakpoint_event(server, "changed", description);
    json_decref(requested->reported);
    requested->reported = description;
}

void breakpoints_report(struct server *server)
{
    if (!server->debugger)
        return;

    for (size_t i = server->breakpoints.list.count; i > 0; i--)
        report_at(server, i - 1);
}

// Replacing a set

// While a set is replaced, its new members go to the end of the list, and the old ones stay before them.
struct set_replacement {
    enum breakpoint_set set;
    json_t *source;
    size_t old_count; // How many at the start of the list are from before, in any set.
};

static bool is_in_set(const struct requested_breakpoint *requested, const struct set_replacement *replacement)
{
    if (requested->set != replacement->set)
        return false;
    if (requested->set != SET_SOURCE)
        return true;

    const char *key = json_word(replacement->source, "path") ? "path" : "sourceReference";
    return json_equal(json_object_get(requested->source, key), json_object_get(replacement->source, key));
}

static struct error *check_request(json_t *request, enum breakpoint_set set)
{
    static const char *const place_keys[] = {
        [SET_SOURCE] = "line",
        [SET_FUNCTION] = "name",
        [SET_DATA] = "dataId",
        [SET_INSTRUCTION] = "instructionReference",
    };
    const char *text;
    TRY(json_take(request, "{s?s, s?s, s?s}", "condition", &text, "hitCondition", &text, "logMessage", &text));

    int line;
    if (set == SET_SOURCE)
        return json_take(request, "{s:i}", place_keys[set], &line);
    return json_take(request, "{s:s}", place_keys[set], &text);
}

static struct error *check_requests(json_t *requests, enum breakpoint_set set)
{
    // Clients in Lua may write an empty list as an empty object.
    bool is_empty_object = json_is_object(requests) && !json_object_size(requests);
    if (requests && !json_is_array(requests) && !is_empty_object)
        return error_new("\"breakpoints\" must be a list.");

    JSON_EACH(request, requests)
        TRY(check_request(request, set));
    return NULL;
}

// Takes the old breakpoint that was requested in the same words out of the list, or else makes a new one.
static struct requested_breakpoint take_or_create(struct requested_breakpoints *all,
                                                  struct set_replacement *replacement, json_t *request)
{
    for (size_t i = 0; i < replacement->old_count; i++) {
        struct requested_breakpoint old = all->list.items[i];
        if (is_in_set(&old, replacement) && json_equal(old.request, request)) {
            VEC_REMOVE(all->list, i);
            replacement->old_count--;
            return old;
        }
    }

    all->last_id++;
    return (struct requested_breakpoint){.set = replacement->set,
                                         .request = json_incref(request),
                                         .source = json_incref(replacement->source),
                                         .id = all->last_id};
}

// A data breakpoint that was refused is not tried again. At another stop, its expression would mean something else.
static bool should_apply(const struct requested_breakpoint *requested)
{
    bool is_refused_watch = requested->set == SET_DATA && requested->refusal;
    return !requested->number && !is_refused_watch;
}

// Gives the debugger's number for the breakpoint that a request has added, if that is its only one and is as plain as
// the one for Run to Cursor is. Otherwise it gives zero. `last_old_id` is the last from before the request.
static unsigned find_lone_addition(const struct requested_breakpoints *all, unsigned last_old_id)
{
    if (all->last_id != last_old_id + 1)
        return 0;

    VEC_EACH(requested, all->list) {
        const json_t *request = requested->request;
        bool has_rules =
            json_word(request, "condition") || json_word(request, "hitCondition") || json_word(request, "logMessage");
        if (requested->id == all->last_id && requested->set == SET_SOURCE && !has_rules)
            return requested->number;
    }
    return 0;
}

static struct error *replace_set(struct server *server, enum breakpoint_set set, json_t *source, json_t *requests,
                                 json_t *body)
{
    TRY(check_requests(requests, set));

    struct requested_breakpoints *all = &server->breakpoints;
    struct set_replacement replacement = {.set = set, .source = source, .old_count = all->list.count};
    unsigned last_old_id = all->last_id;
    json_t *answers = json_array();
    JSON_EACH(request, requests) {
        struct requested_breakpoint requested = take_or_create(all, &replacement, request);
        if (should_apply(&requested))
            apply(server, &requested);

        json_decref(requested.reported);
        requested.reported = describe(server, &requested);
        json_array_append(answers, requested.reported);
        VEC_PUSH(all->list, requested);
    }

    for (size_t i = replacement.old_count; i > 0; i--)
        if (is_in_set(&all->list.items[i - 1], &replacement))
            remove_at(server, i - 1);

    server->stop.newest_breakpoint = server->stop.is_moving ? 0 : find_lone_addition(all, last_old_id);
    json_add(body, "{s:o}", "breakpoints", answers);
    return NULL;
}

struct error *on_set_breakpoints(struct server *server, json_t *arguments, json_t *body)
{
    // This checks the source, and notes how the editor spells its path, even if the set is empty.
    json_t *source = json_object_get(arguments, "source");
    AUTO_FREE char *file = NULL;
    TRY(source_file_name(server, source, &file));

    json_t *requests = json_object_get(arguments, "breakpoints");
    if (requests)
        return replace_set(server, SET_SOURCE, source, requests, body);

    // The protocol's older form gives only line numbers.
    json_auto_t *from_lines = json_array();
    JSON_EACH(line, json_object_get(arguments, "lines"))
        json_array_append_new(from_lines, json_pack("{s:O}", "line", line));
    return replace_set(server, SET_SOURCE, source, from_lines, body);
}

struct error *on_set_function_breakpoints(struct server *server, json_t *arguments, json_t *body)
{
    return replace_set(server, SET_FUNCTION, NULL, json_object_get(arguments, "breakpoints"), body);
}

struct error *on_set_data_breakpoints(struct server *server, json_t *arguments, json_t *body)
{
    return replace_set(server, SET_DATA, NULL, json_object_get(arguments, "breakpoints"), body);
}

struct error *on_set_instruction_breakpoints(struct server *server, json_t *arguments, json_t *body)
{
    return replace_set(server, SET_INSTRUCTION, NULL, json_object_get(arguments, "breakpoints"), body);
}

struct error *on_breakpoint_locations(struct server *server, json_t *arguments, json_t *body)
{
    json_int_t first;
    json_int_t last = -1;
    TRY(json_take(arguments, "{s:I, s?I}", "line", &first, "endLine", &last));
    first = MAX(MIN(first, INT_MAX), 0);
    last = MAX(MIN(last, INT_MAX), first);

    AUTO_FREE char *file = NULL;
    TRY(source_file_name(server, json_object_get(arguments, "source"), &file));

    const struct dap_client *client = &server->client;
    line_list lines = {0};
    if (server->debugger)
        debugger_lines_with_code(server->debugger, file, (unsigned)line_from_client(client, first),
                                 (unsigned)line_from_client(client, last), &lines);

    json_t *locations = json_array();
    VEC_EACH(line, lines)
        json_array_append_new(locations, json_pack("{s:I}", "line", line_for_client(client, *line)));
    VEC_FREE(lines);

    json_add(body, "{s:o}", "breakpoints", locations);
    return NULL;
}
