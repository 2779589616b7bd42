// The exception filters, and the events and answers that describe a finding.
#include "dap/findings.h"

#include "commands/wording/findings.h"
#include "dap/server.h"
#include "dap/sources.h"
#include "dap/stack.h"

static const struct {
    const char *label, *description;
} filter_texts[FINDING_KIND_COUNT] = {
    [FINDING_OUT_OF_BOUNDS] = {"Out of bounds", "An access outside its array or allocation"},
    [FINDING_USE_AFTER_FREE] = {"Use after free", "An access to memory that has been freed"},
    [FINDING_MISALIGNED] = {"Misaligned access", "An address that is not a multiple of the size"},
    [FINDING_NULL_POINTER] = {"Null pointer", "An access through a null pointer"},
    [FINDING_HOST_POINTER] = {"Host pointer on the device", "A kernel uses memory that only the host can"},
    [FINDING_DEVICE_POINTER] = {"Device pointer on the host", "The host uses memory that only a kernel can"},
    [FINDING_UNINITIALIZED] = {"Uninitialized value", "A use of memory that has not been written"},
    [FINDING_RACE] = {"Data race", "Two threads reach the same bytes with nothing to order them"},
    [FINDING_BARRIER] = {"Skipped barrier", "A barrier or shuffle that some threads do not reach"},
    [FINDING_DEADLOCK] = {"Deadlock", "Threads wait for others that will never come"},
    [FINDING_ASSERT] = {"Failed assert", "An assert in device code fails"},
    [FINDING_TRAP] = {"Trap", "Device code calls __trap"},
    [FINDING_STACK_OVERFLOW] = {"Stack overflow", "A thread runs out of stack"},
    [FINDING_API_ERROR] = {"Failed CUDA call", "A call or launch returns an error. Otherwise it is only a warning"},
    [FINDING_LEAK] = {"Leak", "Device memory that is never freed. Listed at the end, without a stop"},
    [FINDING_NAN] = {"NaN or infinity", "The operation that first makes one"},
};

#define USUAL_KINDS (DEFAULT_CHECKS & ~CHECK_OF(FINDING_API_ERROR))

json_t *describe_filters(void)
{
    json_t *list = json_array();
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        const char *name = finding_kind_names[kind];
        const char *label = filter_texts[kind].label ? filter_texts[kind].label : name;
        bool is_usual = USUAL_KINDS & CHECK_OF(kind);
        json_array_append_new(list, json_pack("{s:s, s:s, s:s*, s:b}", "filter", name, "label", label, "description",
                                              filter_texts[kind].description, "default", is_usual));
    }
    return list;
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
}

// Adds a filter to the chosen ones, and gives the answer for it.
static json_t *choose_filter(struct finding_filters *filters, const json_t *name)
{
    int kind = -1;
    if (json_is_string(name))
        kind = finding_kind_named(json_string_value(name), json_string_length(name));
    if (kind < 0)
        return json_pack("{s:b, s:s}", "verified", false, "message", "There is no such kind of finding.");

    filters->kinds |= CHECK_OF(kind);
    return json_pack("{s:b}", "verified", true);
}

struct error *on_set_exception_breakpoints(struct server *server, json_t *arguments, json_t *body)
{
    server->filters = (struct finding_filters){.are_chosen = true};
    json_t *answers = json_array();
    JSON_EACH(name, json_object_get(arguments, "filters"))
        json_array_append_new(answers, choose_filter(&server->filters, name));
    json_add(body, "{s:o}", "breakpoints", answers);

    if (server->debugger)
        filters_apply(server);
    return NULL;
}

static json_t *describe_place(struct server *server, const struct finding_place *place)
{
    json_t *description = json_pack("{s:s*}", "role", place->role);
    add_source_line(server, description, "source", (struct source_position){.file = place->file, .line = place->line});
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
