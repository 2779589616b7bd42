// The exception filters, and the events and answers that describe a finding.
#include "dap/findings.h"

#include "commands/wording/findings.h"
#include "dap/server.h"
#include "dap/sources.h"
#include "dap/stack.h"
#include "debugger/breakpoints/breakpoint.h"

#define MEMORY_KINDS \
    (CHECK_OF(FINDING_OUT_OF_BOUNDS) | CHECK_OF(FINDING_USE_AFTER_FREE) | CHECK_OF(FINDING_MISALIGNED) | \
     CHECK_OF(FINDING_NULL_POINTER) | CHECK_OF(FINDING_HOST_POINTER) | CHECK_OF(FINDING_DEVICE_POINTER) | \
     CHECK_OF(FINDING_UNINITIALIZED) | CHECK_OF(FINDING_STACK_OVERFLOW))
#define ABORT_KINDS (CHECK_OF(FINDING_ASSERT) | CHECK_OF(FINDING_TRAP))
#define ORDER_KINDS (CHECK_OF(FINDING_RACE) | CHECK_OF(FINDING_BARRIER) | CHECK_OF(FINDING_DEADLOCK))
#define USUAL_KINDS (DEFAULT_CHECKS & ~CHECK_OF(FINDING_API_ERROR))

// An editor lists these above the user's own breakpoints, so there must be few.
static const struct offered_filter {
    const char *id;
    uint32_t kinds;
    const char *label, *description;
} offered_filters[] = {
    {"memory", MEMORY_KINDS | ABORT_KINDS, "Memory errors and asserts",
     "A bad address, a use of memory that has not been written, a failed assert or a trap"},
    {"synchronization", ORDER_KINDS, "Races and deadlocks",
     "Accesses that nothing orders, a barrier that some threads skip, or threads that wait for ever"},
    {"api-error", CHECK_OF(FINDING_API_ERROR), "Failed CUDA calls",
     "A call or launch returns an error. Otherwise it is only a warning"},
    {"nan", CHECK_OF(FINDING_NAN), "NaN or infinity", "The operation that first makes one"},
};

_Static_assert((MEMORY_KINDS | ABORT_KINDS | ORDER_KINDS) == USUAL_KINDS, "Each usual kind must be in a filter.");

static const char launch_end_filter[] = "launch-end";

json_t *describe_filters(void)
{
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(offered_filters); i++) {
        const struct offered_filter *filter = &offered_filters[i];
        bool is_usual = filter->kinds & USUAL_KINDS;
        json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:b}", "filter", filter->id, "label", filter->label,
                                              "description", filter->description, "default", is_usual));
    }

    json_array_append_new(list,
                          json_pack("{s:s, s:s, s:s, s:b}", "filter", launch_end_filter, "label", "End of each launch",
                                    "description", "A kernel has finished", "default", false));
    return list;
}

static void apply_launch_end_filter(struct server *server)
{
    struct finding_filters *filters = &server->filters;
    struct breakpoint *catchpoint = debugger_find_breakpoint(server->debugger, filters->launch_end_catchpoint);
    if (filters->stops_at_launch_end && !catchpoint)
        filters->launch_end_catchpoint = debugger_catch_launch_end(server->debugger, "", false)->number;
    else if (!filters->stops_at_launch_end && catchpoint)
        debugger_delete(server->debugger, catchpoint);
}

void filters_apply(struct server *server)
{
    const struct debug_configuration *configuration = &server->lifecycle.configuration;
    if (configuration->only_runs) {
        debugger_set_checks(server->debugger, 0);
        debugger_set_api_failures(server->debugger, FAILURES_IGNORED);
        return;
    }

    uint32_t kinds = server->filters.are_chosen ? server->filters.kinds : USUAL_KINDS;
    bool stops_at_failures = kinds & CHECK_OF(FINDING_API_ERROR);
    debugger_set_checks(server->debugger, kinds);
    debugger_set_api_failures(server->debugger, stops_at_failures ? FAILURES_STOPPED_AT : configuration->api_failures);
    apply_launch_end_filter(server);
}

// Each kind's name is a filter too, though it is not offered. Gives zero for any other name.
static uint32_t kinds_of_filter(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(offered_filters); i++)
        if (string_equal(offered_filters[i].id, name))
            return offered_filters[i].kinds;

    int kind = finding_kind_named(name, strlen(name));
    return kind < 0 ? 0 : CHECK_OF(kind);
}

// Adds a filter to the chosen ones, and gives the answer for it.
static json_t *choose_filter(struct finding_filters *filters, const json_t *name)
{
    if (json_is_string(name) && string_equal(json_string_value(name), launch_end_filter)) {
        filters->stops_at_launch_end = true;
        return json_pack("{s:b}", "verified", true);
    }

    uint32_t kinds = json_is_string(name) ? kinds_of_filter(json_string_value(name)) : 0;
    if (!kinds)
        return json_pack("{s:b, s:s}", "verified", false, "message", "There is no such kind of finding.");

    filters->kinds |= kinds;
    return json_pack("{s:b}", "verified", true);
}

struct error *on_set_exception_breakpoints(struct server *server, json_t *arguments, json_t *body)
{
    unsigned catchpoint = server->filters.launch_end_catchpoint;
    server->filters = (struct finding_filters){.are_chosen = true, .launch_end_catchpoint = catchpoint};

    json_t *answers = json_array();
    JSON_EACH(name, json_object_get(arguments, "filters"))
        json_array_append_new(answers, choose_filter(&server->filters, name));
    json_add(body, "{s:o}", "breakpoints", answers);

    if (server->debugger)
        filters_apply(server);
    return NULL;
}

static json_t *describe_line(struct server *server, const struct finding_place *place)
{
    json_t *description = json_object();
    add_source_line(server, description, "source", (struct source_position){.file = place->file, .line = place->line});
    return description;
}

static json_t *describe_place(struct server *server, const struct finding_place *place)
{
    json_t *frames = json_array();
    for (size_t i = 0; i < place->frame_count; i++) {
        const struct finding_place *frame = &place->frames[i];
        json_t *described = describe_line(server, frame);
        json_add(described, "{s:o, s:b}", "name", json_text(frame->function ? frame->function : "??"), "own",
                 frame->is_own);
        json_array_append_new(frames, described);
    }

    json_t *description = describe_line(server, place);
    json_add(description, "{s:s*, s:o}", "role", place->role, "frames", frames);
    return description;
}

static json_t *describe_finding(struct server *server, const struct finding *finding)
{
    json_t *description = describe_place(server, &finding->place);
    json_t *related = json_array();
    VEC_EACH(place, finding->related)
        json_array_append_new(related, describe_place(server, place));

    json_add(description, "{s:s, s:o, s:o}", "kind", finding_kind_names[finding->kind], "message",
             json_text(finding->message), "related", related);
    return description;
}

void findings_report(struct server *server)
{
    size_t count;
    const struct finding *const *findings = debugger_findings(server->debugger, &count);
    for (size_t i = server->findings_reported; i < count; i++)
        wire_event(&server->wire, "warpstep/finding", describe_finding(server, findings[i]));
    server->findings_reported = count;
}

const char *exception_message(const struct stop *stop)
{
    return stop->finding ? stop->finding->message : stop->message;
}

void write_exception_report(const struct server *server, const struct stop *stop, struct text *report)
{
    if (stop->finding) {
        struct sink sink = sink_to_text(report);
        print_finding(&sink, debugger_executable(server->debugger), stop->finding);
        return;
    }

    if (stop->kind == STOP_SIGNAL)
        text_format(report, "The program received signal %s.\n", stop->message);
    else
        text_format(report, "%s.\n", stop->message);

    if (stop->launch_site)
        text_format(report, "The kernel was launched at %s.\n", stop->launch_site);
}

static const char *exception_kind(const struct stop *stop)
{
    if (stop->finding)
        return finding_kind_names[stop->finding->kind];
    return stop->kind == STOP_SIGNAL ? "signal" : "fault";
}

static json_t *describe_report(const struct server *server, const struct stop *stop)
{
    AUTO_TEXT struct text report = {0};
    write_exception_report(server, stop, &report);

    // An editor shows the description and then the trace, so the trace leaves out the report's first line.
    const char *first_line_end = strchr(text_string(&report), '\n');
    const char *trace = first_line_end ? first_line_end + 1 : "";
    return json_pack("{s:s, s:o, s:o}", "typeName", exception_kind(stop), "message", json_text(text_string(&report)),
                     "stackTrace", json_text(trace));
}

struct error *on_exception_info(struct server *server, json_t *arguments, json_t *body)
{
    unsigned thread; // It is only checked. All threads stop together, for one reason.
    TRY(requested_thread(server, arguments, &thread));

    const struct stop *stop = &server->stop.latest;
    if (!stop_is_exception(stop))
        return error_new("The program is not stopped at a finding.");

    json_add(body, "{s:s}", "exceptionId", exception_kind(stop));
    json_add(body, "{s:s}", "breakMode", stop->is_fatal ? "unhandled" : "always");
    json_add(body, "{s:o}", "description", json_text(exception_message(stop)));
    json_add(body, "{s:o}", "details", describe_report(server, stop));
    return NULL;
}
