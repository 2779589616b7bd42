// Findings, which the protocol calls exceptions.
#include "dap/server.h"

static const struct {
    const char *label, *description;
} filters[FINDING_KIND_COUNT] = {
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
#define USUAL_FILTERS (DEFAULT_CHECKS & ~CHECK_OF(FINDING_API_ERROR))

json_t *exception_filters(void)
{
    json_t *list = json_array();
    for (int kind = 0; kind < FINDING_KIND_COUNT; kind++)
        json_array_append_new(list, json_pack("{s:s, s:s, s:s*, s:b}", "filter", finding_kind_names[kind], "label",
                                              filters[kind].label ? filters[kind].label : finding_kind_names[kind],
                                              "description", filters[kind].description, "default",
                                              (USUAL_FILTERS & CHECK_OF(kind)) != 0));
    return list;
}

void filters_apply(struct server *server)
{
    const struct configuration *configuration = &server->configuration;
    uint32_t kinds = configuration->only_runs ? 0 : server->has_filters ? server->filters : USUAL_FILTERS;
    enum api_failures failures = configuration->only_runs              ? FAILURES_IGNORED
                                 : kinds & CHECK_OF(FINDING_API_ERROR) ? FAILURES_STOPPED_AT
                                                                       : configuration->api_failures;
    debugger_set_checks(server->debugger, kinds);
    debugger_set_api_failures(server->debugger, failures);
}

struct error *on_set_exception_breakpoints(struct server *server, json_t *arguments, json_t *body)
{
    json_t *answers = json_array();
    json_add(body, "{s:o}", "breakpoints", answers);
    server->filters = 0;
    server->has_filters = true;
    JSON_EACH(filter, json_object_get(arguments, "filters")) {
        int kind =
            json_is_string(filter) ? finding_kind_named(json_string_value(filter), json_string_length(filter)) : -1;
        server->filters |= kind < 0 ? 0 : CHECK_OF(kind);
        json_array_append_new(answers, json_pack("{s:b, s:s*}", "verified", kind >= 0, "message",
                                                 kind < 0 ? "There is no such kind of finding." : NULL));
    }
    if (server->debugger)
        filters_apply(server);
    return NULL;
}

static json_t *describe_place(struct server *server, const struct finding_place *place)
{
    json_t *description = json_pack("{s:s*}", "role", place->role);
    add_source_line(server, description, "source", (struct source_position){place->file, place->line});
    return description;
}

void findings_report(struct server *server)
{
    size_t count;
    const struct finding *const *findings = debugger_findings(server->debugger, &count);
    for (size_t i = server->findings_reported; i < count; i++) {
        json_t *event = describe_place(server, &findings[i]->place), *related = json_array();
        VEC_EACH(place, findings[i]->related)
            json_array_append_new(related, describe_place(server, place));
        json_add(event, "{s:s, s:o, s:o}", "kind", finding_kind_names[findings[i]->kind], "message",
                 json_text(findings[i]->message), "related", related);
        wire_event(&server->wire, "warpstep/finding", event);
    }
    server->findings_reported = count;
}

char *full_report(const struct server *server, const struct stop *stop)
{
    char *report = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&report, &length);
    if (!stream)
        return copy_string(stop->message);
    if (stop->finding)
        print_finding(stream, debugger_executable(server->debugger), stop->finding);
    else
        fprintf(stream, stop->kind == STOP_SIGNAL ? "The program received signal %s.\n" : "%s.\n", stop->message);
    if (!stop->finding && stop->launch_site)
        fprintf(stream, "The kernel was launched at %s.\n", stop->launch_site);
    fclose(stream);
    return report;
}

struct error *on_exception_info(struct server *server, json_t *arguments, json_t *body)
{
    const struct stop *stop = &server->stop;
    unsigned thread;
    TRY(requested_thread(server, arguments, &thread));
    if (stop->kind != STOP_FAULT && stop->kind != STOP_SIGNAL)
        return error_new("The program is not stopped at a finding.");
    AUTO_FREE char *report = full_report(server, stop);
    const char *kind = stop->finding               ? finding_kind_names[stop->finding->kind]
                       : stop->kind == STOP_SIGNAL ? "signal"
                                                   : "fault";
    const char *message = stop->finding ? stop->finding->message : stop->message, *rest = strchr(report, '\n');
    // An editor shows the description and then the trace, so the report's first line is not given twice.
    json_add(body, "{s:s, s:s, s:o, s:{s:s, s:o, s:o}}", "exceptionId", kind, "breakMode",
             stop->is_fatal ? "unhandled" : "always", "description", json_text(message), "details", "typeName", kind,
             "message", json_text(report), "stackTrace", json_text(rest ? rest + 1 : ""));
    return NULL;
}
