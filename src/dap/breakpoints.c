// The client's breakpoints. It sends a whole set at a time; those that have not changed keep their hit counts.
#include <ctype.h>
#include <limits.h>

#include "dap/server.h"

// "5" and ">=5" stop from the fifth hit on, ">5" after it, "==5" only at it, and "%5" at every fifth.
static struct error *read_hit_condition(const char *text, unsigned long *ignored, unsigned long *between)
{
    enum { BARE, AT_LEAST, ABOVE, EQUAL, SINGLE_EQUAL, EVERY };
    const char *sign = skip_spaces(text), *digits = skip_spaces(sign + strspn(sign, ">=%"));
    int form = digits == sign ? BARE : word_index("N|>=|>|==|=|%", sign, strspn(sign, ">=%"));
    char *end;
    unsigned long count = strtoul(digits, &end, 10);
    if (form < 0 || !isdigit((unsigned char)*digits) || *skip_spaces(end) || count > INT_MAX ||
        (!count && form > ABOVE))
        return error_new("\"%s\" is not a hit count. Write N or >=N, >N, ==N or %%N.", text);
    *ignored = form == ABOVE || !count ? count : count - 1;
    *between = form == EVERY ? count - 1 : form > ABOVE ? UINT_MAX : 0;
    return NULL;
}

static struct error *place_of(struct server *server, const struct wish *wish, struct text *place)
{
    AUTO_FREE char *file = NULL;
    uint64_t reference, address;
    if (wish->set == SET_INSTRUCTION) {
        TRY(read_address(wish->request, "instructionReference", &reference, &address));
        text_format(place, "*0x%lx", address);
        return NULL;
    }
    if (wish->set == SET_FUNCTION) {
        const char *name = json_word(wish->request, "name");
        text_add(place, name ? name : "");
        return name ? NULL : error_new("Name a function.");
    }
    TRY(source_file(server, wish->source, &file));
    text_format(place, "%s:%lld", file,
                json_integer_value(json_object_get(wish->request, "line")) + 1 - server->first_line);
    return NULL;
}

static struct error *watch(struct server *server, const json_t *request, const struct breakpoint **made)
{
    static const enum breakpoint_kind kinds[] = {BREAK_ON_CHANGE, BREAK_ON_READ, BREAK_ON_ACCESS};
    const char *id = json_string_value(json_object_get(request, "dataId")), *access = json_word(request, "accessType");
    int kind = access ? word_index("write|read|readWrite", access, strlen(access)) : 0;
    char *expression;
    json_auto_t *named = json_pack("{s:I}", "frameId", strtoll(id, &expression, 10));
    if (kind < 0 || *expression != ':')
        return error_new("A data breakpoint needs an id and an access type from \"dataBreakpointInfo\".");
    if (server->moving || !debugger_is_running(server->debugger))
        return error_new("A data breakpoint can be set only at a stop, and lasts for that run of the program.");
    struct dap_frame frame =
        selected_frame(server); // An id comes back from an earlier stop when its condition is edited.
    error_free(requested_frame(server, named, &frame));
    struct dap_frame selected = borrow_frame(server, frame);
    struct error *error =
        debugger_watch(server->debugger, kinds[kind], expression + 1, json_word(request, "condition"), made);
    borrow_frame(server, selected);
    return error;
}

static struct error *break_at_place(struct server *server, const struct wish *wish, const struct breakpoint **made)
{
    AUTO_TEXT struct text place = {0};
    const char *message = json_word(wish->request, "logMessage");
    if (message && wish->hits_between_stops)
        return error_new("A logpoint's hit count must be N, >=N or >N.");
    TRY(place_of(server, wish, &place));
    TRY(debugger_break(server->debugger, place.bytes, json_word(wish->request, "condition"), false, made));
    struct breakpoint *breakpoint = debugger_find_breakpoint(server->debugger, (*made)->number);
    struct error *error = message ? debugger_set_log(server->debugger, breakpoint, message, LOG_BRACES) : NULL;
    if (error)
        debugger_delete(server->debugger, breakpoint);
    return error;
}

static struct error *grant(struct server *server, struct wish *wish)
{
    const struct breakpoint *made;
    const char *hit_condition = json_word(wish->request, "hitCondition");
    unsigned long ignored = 0;
    if (server->configuration.only_runs)
        return error_new("The program is being run without debugging.");
    if (hit_condition)
        TRY(read_hit_condition(hit_condition, &ignored, &wish->hits_between_stops));
    TRY(wish->set == SET_DATA ? watch(server, wish->request, &made) : break_at_place(server, wish, &made));
    wish->number = made->number;
    debugger_find_breakpoint(server->debugger, made->number)->ignore_count = (unsigned)ignored;
    return NULL;
}

static void apply(struct server *server, struct wish *wish)
{
    wish->number = 0;
    struct error *error = server->debugger ? grant(server, wish) : NULL;
    free(wish->refusal);
    wish->refusal = error ? copy_string(error->message) : NULL;
    error_free(error);
}

void wishes_apply(struct server *server)
{
    VEC_EACH(wish, server->wishes)
        apply(server, wish);
}

static struct breakpoint *granted(struct server *server, const struct wish *wish)
{
    return server->debugger && wish->number ? debugger_find_breakpoint(server->debugger, wish->number) : NULL;
}

static json_t *describe(struct server *server, const struct wish *wish)
{
    const struct breakpoint *breakpoint = granted(server, wish);
    const char *problem = wish->refusal             ? wish->refusal
                          : !breakpoint             ? "No program has been launched yet."
                          : breakpoint->why_pending ? breakpoint->why_pending
                          : !breakpoint->enabled    ? "It has been disabled in the debug console."
                                                    : NULL;
    json_t *description = json_pack("{s:i, s:b}", "id", wish->id, "verified", !problem);
    if (problem)
        json_add(description, "{s:o, s:s}", "message", json_text(problem), "reason",
                 wish->refusal ? "failed" : "pending");
    else
        add_source_line(server, description, "source",
                        breakpoint->sites.count ? breakpoint->sites.items[0].position : breakpoint->host.position);
    if (wish->set == SET_SOURCE) // Under the client's own name for the file, or it would move the breakpoint.
        json_add(description, "{s:O}", "source", wish->source);
    if (wish->set == SET_SOURCE && !json_object_get(description, "line"))
        json_add(description, "{s:O}", "line", json_object_get(wish->request, "line"));
    return description;
}

static void forget(struct server *server, size_t index)
{
    struct wish *wish = &server->wishes.items[index];
    if (granted(server, wish))
        debugger_delete(server->debugger, granted(server, wish));
    json_decref(wish->request);
    json_decref(wish->source);
    json_decref(wish->reported);
    free(wish->refusal);
    VEC_REMOVE(server->wishes, index);
}

void wishes_release(struct server *server)
{
    while (server->wishes.count)
        forget(server, server->wishes.count - 1);
    VEC_FREE(server->wishes);
}

void wishes_report(struct server *server)
{
    for (size_t i = server->wishes.count; server->debugger && i-- > 0;) {
        struct wish *wish = &server->wishes.items[i];
        bool deleted = wish->number && !granted(server, wish);
        json_t *description = deleted ? json_incref(wish->reported) : describe(server, wish);
        if (deleted || !json_equal(description, wish->reported))
            wire_event(&server->wire, "breakpoint",
                       json_pack("{s:s, s:O}", "reason", deleted ? "removed" : "changed", "breakpoint", description));
        json_decref(wish->reported);
        wish->reported = description;
        if (deleted)
            forget(server, i);
    }
}

const struct wish *wish_hit(struct server *server, unsigned number)
{
    VEC_EACH(wish, server->wishes) {
        if (wish->number == number && granted(server, wish)) {
            granted(server, wish)->ignore_count = (unsigned)wish->hits_between_stops;
            return wish;
        }
    }
    return NULL;
}

static bool belongs_to(const struct wish *wish, enum breakpoint_set set, const json_t *source)
{
    const char *key = json_word(source, "path") ? "path" : "sourceReference";
    return wish->set == set &&
           (set != SET_SOURCE || json_equal(json_object_get(wish->source, key), json_object_get(source, key)));
}

static struct error *replace_set(struct server *server, enum breakpoint_set set, json_t *source, json_t *requests,
                                 json_t *body)
{
    static const char *const shapes[] = {"{s?s, s?s, s?s, s:i}", "{s?s, s?s, s?s, s:s}"};
    static const char *const essentials[] = {"line", "name", "dataId", "instructionReference"};
    union {
        const char *text;
        int number;
    } unused;
    if (requests && !json_is_array(requests) && (!json_is_object(requests) || json_object_size(requests)))
        return error_new("\"breakpoints\" must be a list.");
    JSON_EACH(request, requests) {
        TRY(json_take(request, shapes[set != SET_SOURCE], "condition", &unused, "hitCondition", &unused, "logMessage",
                      &unused, essentials[set], &unused));
    }
    json_t *answers = json_array();
    size_t old_count = server->wishes.count;
    JSON_EACH(request, requests) {
        size_t at = 0;
        while (at < old_count && !(belongs_to(&server->wishes.items[at], set, source) &&
                                   json_equal(server->wishes.items[at].request, request)))
            at++;
        struct wish wish =
            at < old_count ? server->wishes.items[at]
                           : (struct wish){set, ++server->wishes_made, 0, json_incref(request), json_incref(source)};
        if (at < old_count) {
            VEC_REMOVE(server->wishes, at);
            old_count--;
        }
        if (!wish.number && (set != SET_DATA || !wish.refusal)) // Elsewhere, its expression would mean something else.
            apply(server, &wish);
        json_decref(wish.reported);
        wish.reported = describe(server, &wish);
        json_array_append(answers, wish.reported);
        VEC_PUSH(server->wishes, wish);
    }
    while (old_count-- > 0)
        if (belongs_to(&server->wishes.items[old_count], set, source))
            forget(server, old_count);
    json_add(body, "{s:o}", "breakpoints", answers);
    return NULL;
}

struct error *on_set_breakpoints(struct server *server, json_t *arguments, json_t *body)
{
    AUTO_FREE char *file = NULL;
    json_t *source = json_object_get(arguments, "source"), *requests = json_object_get(arguments, "breakpoints");
    json_auto_t *plain = json_array();
    TRY(source_file(server, source, &file));
    JSON_EACH(line, json_object_get(arguments, "lines")) // The protocol's older form.
        json_array_append_new(plain, json_pack("{s:O}", "line", line));
    return replace_set(server, SET_SOURCE, source, requests ? requests : plain, body);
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
    AUTO_FREE char *file = NULL;
    line_list lines = {0};
    json_int_t first, last = -1, shift = 1 - server->first_line;
    TRY(json_take(arguments, "{s:I, s?I}", "line", &first, "endLine", &last));
    TRY(source_file(server, json_object_get(arguments, "source"), &file));
    first = MAX(MIN(first, INT_MAX), 0);
    last = MAX(MIN(last, INT_MAX), first);
    if (server->debugger)
        debugger_lines_with_code(server->debugger, file, (unsigned)(first + shift), (unsigned)(last + shift), &lines);
    json_t *list = json_array();
    VEC_EACH(line, lines)
        json_array_append_new(list, json_pack("{s:I}", "line", *line - shift));
    VEC_FREE(lines);
    json_add(body, "{s:o}", "breakpoints", list);
    return NULL;
}
