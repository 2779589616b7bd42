// The JSON and SARIF reports of `warpstep check`.
#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <unistd.h>

#include "base/json.h"
#include "cli/check.h"

static int own_rank(void)
{
    AUTO_FREE char *names = copy_string(RANK_VARIABLES);
    for (char *rest = names, *name; (name = strsep(&rest, "|"));) {
        const char *value = getenv(name);
        if (value)
            return (int)strtol(value, NULL, 10);
    }
    return 0;
}

bool report_path_names_process(const char *pattern)
{
    for (const char *at = pattern; at && (at = strchr(at, '%')) && at[1]; at += 2)
        if (at[1] == 'p' || at[1] == 'r')
            return true;
    return false;
}

char *report_path(const char *pattern, struct checked_process process)
{
    struct text path = {0};
    for (const char *at = pattern; *at; at++) {
        if (starts_with(at, "%q{") && strchr(at, '}')) {
            AUTO_FREE char *name = strndup(at + 3, strcspn(at + 3, "}"));
            const char *value = getenv(name);
            text_add(&path, value ? value : "");
            at = strchr(at, '}');
        } else if (starts_with(at, "%p") || starts_with(at, "%r")) {
            bool wants_rank = *++at == 'r';
            text_format(&path, "%d",
                        wants_rank    ? (process.pid && process.rank >= 0 ? process.rank : own_rank())
                        : process.pid ? process.pid
                                      : getpid());
        } else {
            text_append(&path, at, 1);
            at += starts_with(at, "%%");
        }
    }
    return text_take(&path);
}

static json_t *dim3_json(bool known, struct dim3 value)
{
    return known ? json_pack("[III]", (json_int_t)value.x, (json_int_t)value.y, (json_int_t)value.z) : json_null();
}

// `file` is what a person would type, and `path` what a tool would open.
static json_t *with_place(json_t *object, const struct finding_place *place)
{
    json_object_update_new(
        object, json_pack("{so so so so so so}", "file", json_name(place->file ? base_name(place->file) : NULL), "line",
                          place->file ? json_integer(place->line) : json_null(), "path", json_name(place->file),
                          "function", json_name(place->function), "block", dim3_json(place->has_thread, place->block),
                          "thread", dim3_json(place->has_thread, place->thread)));
    return object;
}

static json_t *finding_json(const struct finding *finding)
{
    json_t *related = json_array(), *frames = json_array();
    VEC_EACH(place, finding->related)
        json_array_append_new(related, with_place(json_pack("{ss}", "role", place->role), place));
    VEC_EACH(frame, finding->frames)
        json_array_append_new(frames, json_pack("{so so so}", "function", json_name(frame->function), "path",
                                                json_name(frame->file), "line",
                                                frame->file ? json_integer(frame->line) : json_null()));
    json_t *object = with_place(
        json_pack("{ss so}", "kind", finding_kind_names[finding->kind], "message", json_name(finding->message)),
        &finding->place);
    json_object_update_new(object, json_pack("{so sI so so}", "kernel", json_name(finding->kernel), "count",
                                             (json_int_t)finding->count, "related", related, "frames", frames));
    return object;
}

static json_t *list_findings(const struct check_report *report, json_t *(*describe)(const struct finding *))
{
    json_t *list = json_array();
    for (size_t i = 0; i < report->count; i++)
        if (!report->process.pid || report->findings[i]->pid == report->process.pid)
            json_array_append_new(list, describe(report->findings[i]));
    return list;
}

static struct error *write_report(const char *pattern, const struct check_report *report, json_t *json)
{
    AUTO_FREE char *path = report_path(pattern, report->process);
    bool to_output = string_equal(path, "-");
    FILE *file = to_output ? stdout : fopen(path, "we");
    bool written = file && json_dumpf(json, file, JSON_INDENT(2)) == 0 && fputc('\n', file) != EOF;
    written = file && (to_output ? fflush : fclose)(file) == 0 && written;
    json_decref(json);
    return written ? NULL : error_new("cannot write %s: %s", path, strerror(errno));
}

struct error *write_json_report(const char *pattern, const struct check_report *report)
{
    return write_report(pattern, report,
                        json_pack("{si sI si so sI}", "version", 1, "launches", (json_int_t)report->launches,
                                  "exit_code", report->status, "findings", list_findings(report, finding_json),
                                  "suppressed", (json_int_t)report->suppressed));
}

// Code scanners want paths from the root of the repository, which is where CI runs.
static json_t *uri_json(const char *path)
{
    char folder[PATH_MAX];
    AUTO_TEXT struct text uri = {0};
    size_t length = getcwd(folder, sizeof folder) ? strlen(folder) : 0;
    if (length && !strncmp(path, folder, length) && path[length] == '/')
        path += length + 1;
    text_add(&uri, *path == '/' ? "file://" : "");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        text_format(&uri, *at < 0x80 && (isalnum(*at) || strchr("/-._~", *at)) ? "%c" : "%%%02X", *at);
    return json_string(text_string(&uri));
}

static json_t *sarif_location(const struct finding_place *place)
{
    json_t *location = json_object();
    if (place->file)
        json_object_set_new(location, "physicalLocation",
                            json_pack("{s{so} s{si}}", "artifactLocation", "uri", uri_json(place->file), "region",
                                      "startLine", (int)MAX(place->line, 1)));
    if (place->function)
        json_object_set_new(location, "logicalLocations",
                            json_pack("[{so ss}]", "name", json_name(place->function), "kind", "function"));
    return location;
}

static json_t *sarif_result(const struct finding *finding)
{
    json_t *related = json_array();
    VEC_EACH(place, finding->related) {
        json_t *location = sarif_location(place);
        json_object_update_new(location, json_pack("{sI s{ss}}", "id", (json_int_t)json_array_size(related), "message",
                                                   "text", place->role));
        json_array_append_new(related, location);
    }
    return json_pack("{ss si ss s{so} s[o] so sI}", "ruleId", finding_kind_names[finding->kind], "ruleIndex",
                     (int)finding->kind, "level", "error", "message", "text", json_name(finding->message), "locations",
                     sarif_location(&finding->place), "relatedLocations", related, "occurrenceCount",
                     (json_int_t)MAX(finding->count, 1));
}

struct error *write_sarif_report(const char *pattern, const struct check_report *report)
{
    json_t *rules = json_array();
    for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
        json_array_append_new(rules, json_pack("{ss}", "id", finding_kind_names[kind]));
    json_t *run = json_pack("{s{s{ss ss so}} s[{sb si}] so}", "tool", "driver", "name", "warpstep", "version",
                            WARPSTEP_VERSION, "rules", rules, "invocations", "executionSuccessful", report->status != 2,
                            "exitCode", report->status, "results", list_findings(report, sarif_result));
    return write_report(pattern, report,
                        json_pack("{ss ss s[o]}", "$schema", "https://json.schemastore.org/sarif-2.1.0.json", "version",
                                  "2.1.0", "runs", run));
}
