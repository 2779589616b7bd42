#include "device/python/test_findings.h"

#include <stdio.h>

#include "base/json.h"
#include "device/process.h"
#include "device/state.h"

enum { MOST_ANCESTORS = 256 };

// What one test has seen of a finding.
struct test_sighting {
    struct finding *logged;
    struct finding first; // As it was worded when this test first came to it.
    uint64_t filings;
};

typedef VEC(struct test_sighting) test_sighting_list;

// The processes that it covers share it.
struct test_runner {
    pid_t pid;
    unsigned process_count;
    test_sighting_list fresh, taken;
    uint64_t last_serial; // That of the latest work when the runner last took its findings.
};

// Runners

// Gives zero if the process has gone.
static pid_t parent_of(pid_t pid)
{
    AUTO_TEXT struct text path = {0};
    text_format(&path, "/proc/%d/status", (int)pid);
    FILE *status = fopen(path.bytes, "re");
    if (!status)
        return 0;

    static const char label[] = "PPid:";
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    pid_t parent = 0;
    while (!parent && getline(&line, &capacity, status) > 0)
        if (starts_with(line, label))
            parent = (pid_t)strtol(line + strlen(label), NULL, 10);

    fclose(status);
    return parent;
}

static bool has_any_runner(const struct device *device)
{
    VEC_EACH(process, device->processes)
        if ((*process)->test_runner)
            return true;
    return false;
}

static void join(struct process *process, struct test_runner *runner)
{
    process->test_runner = runner;
    runner->process_count++;
}

void test_runner_inherit(struct process *process)
{
    if (!has_any_runner(process->device))
        return;

    pid_t pid = parent_of(process->pid);
    for (unsigned i = 0; pid && i < MOST_ANCESTORS; i++) {
        const struct process *ancestor = process_find(process->device, pid);
        if (ancestor && ancestor->test_runner) {
            join(process, ancestor->test_runner);
            return;
        }
        pid = parent_of(pid);
    }
}

static void release_sightings(test_sighting_list *sightings)
{
    VEC_EACH(sighting, *sightings)
        VEC_FREE(sighting->first.related);
    VEC_FREE(*sightings);
    *sightings = (test_sighting_list){0};
}

void test_runner_leave(struct process *process)
{
    struct test_runner *runner = process->test_runner;
    process->test_runner = NULL;
    if (!runner)
        return;

    runner->process_count--;
    if (runner->process_count)
        return;

    release_sightings(&runner->fresh);
    release_sightings(&runner->taken);
    free(runner);
}

static struct test_runner *own_runner(struct process *process)
{
    if (process->test_runner && process->test_runner->pid == process->pid)
        return process->test_runner;

    test_runner_leave(process);
    struct test_runner *runner = NEW(struct test_runner);
    runner->pid = process->pid;
    join(process, runner);
    return runner;
}

// Noting findings

// This takes over the list that `occurrence` has.
static void note_sighting(struct test_runner *runner, struct finding *logged, struct finding occurrence)
{
    VEC_EACH(sighting, runner->fresh) {
        if (sighting->logged == logged) {
            sighting->filings++;
            VEC_FREE(occurrence.related);
            return;
        }
    }
    VEC_PUSH(runner->fresh, {.logged = logged, .first = occurrence, .filings = 1});
}

struct finding *test_runner_log(struct process *process, struct finding candidate, const struct finding_cause *cause,
                                bool *is_news)
{
    struct device *device = process->device;
    struct test_runner *runner = process->test_runner;
    candidate.tests.began_under_runner = runner != NULL;

    // The log frees the candidate's list if it knows the cause.
    struct finding occurrence = candidate;
    memset(&occurrence.related, 0, sizeof occurrence.related);
    for (size_t i = 0; runner && i < candidate.related.count; i++)
        VEC_PUSH(occurrence.related, candidate.related.items[i]);

    struct finding *logged = finding_log_add(&device->findings, &device->options.filter, candidate, cause, is_news);
    logged->tests.unsettled++;
    if (runner)
        note_sighting(runner, logged, occurrence);
    return logged;
}

// The runner's requests

// A finding that has been suppressed or withdrawn is not.
static bool is_shown(const struct device *device, const struct finding *finding)
{
    VEC_EACH(shown, device->findings.shown)
        if (*shown == finding)
            return true;
    return false;
}

// A launch holds its thread, unless it has to wait for something such as a host function.
static const char *state_of_work(const struct process *process, const struct test_runner *runner)
{
    if (process->sticky_status)
        return "faulted";

    for (const struct work *work = process->device->queue.first; work; work = work->next)
        if (work->process == process && work->serial > runner->last_serial)
            return "busy";
    if (work_is_queued_for(process))
        return "lingering";

    bool has_launched = process->checker && process->device->checked_processes.items[process->checked_index].launches;
    return has_launched || process->stream_races ? "done" : "none";
}

struct error *describe_test_work(struct process *process, const json_t *request, json_t *reply)
{
    json_object_set_new(reply, "work", json_string(state_of_work(process, own_runner(process))));
    return NULL;
}

static json_t *describe_sighting(const struct device *device, const struct test_sighting *sighting)
{
    AUTO_TEXT struct text report = {0};
    device->options.filter.word(device->library->executable, &sighting->first, &report);
    return json_pack("{s:s, s:o}", "kind", finding_kind_names[sighting->first.kind], "report",
                     json_text(text_string(&report)));
}

static json_t *take_sightings(struct device *device, struct test_runner *runner)
{
    release_sightings(&runner->taken);

    json_t *list = json_array();
    VEC_EACH(sighting, runner->fresh) {
        if (is_shown(device, sighting->logged)) {
            json_array_append_new(list, describe_sighting(device, sighting));
            VEC_PUSH(runner->taken, *sighting);
        } else {
            VEC_FREE(sighting->first.related);
        }
    }
    runner->fresh.count = 0;

    // A checker only counts a cause that it knows, so the next test would not be heard of.
    VEC_EACH(process, device->processes)
        if ((*process)->test_runner == runner)
            checker_forget_causes((*process)->checker);
    return list;
}

static json_t *list_kinds(void)
{
    json_t *list = json_array();
    for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
        json_array_append_new(list, json_string(finding_kind_names[kind]));
    return list;
}

struct error *take_test_findings(struct process *process, const json_t *request, json_t *reply)
{
    struct device *device = process->device;
    if (!device->options.filter.word)
        return error_new("only `warpstep check` charges findings to tests");

    struct test_runner *runner = own_runner(process);
    runner->last_serial = device->queue.last_serial;
    json_object_set_new(reply, "findings", take_sightings(device, runner));
    json_object_set_new(reply, "kinds", list_kinds());
    return NULL;
}

struct error *settle_test_findings(struct process *process, const json_t *request, json_t *reply)
{
    struct test_runner *runner = own_runner(process);
    const json_t *excused = json_object_get(request, "excused");
    if (json_array_size(excused) != runner->taken.count)
        return error_new("\"excused\" needs a flag for each finding that was taken");

    for (size_t i = 0; i < runner->taken.count; i++) {
        const struct test_sighting *sighting = &runner->taken.items[i];
        struct test_charges *charges = &sighting->logged->tests;
        charges->unsettled -= sighting->filings;
        if (!json_is_true(json_array_get(excused, i)))
            charges->has_failed_test = true;
    }

    release_sightings(&runner->taken);
    return NULL;
}

void device_drop_excused_findings(struct device *device)
{
    struct finding_log *log = &device->findings;
    for (size_t i = log->shown.count; i > 0; i--) {
        const struct finding *finding = log->shown.items[i - 1];
        const struct test_charges *charges = &finding->tests;
        if (charges->began_under_runner && !charges->unsettled && !charges->has_failed_test) {
            finding_log_withdraw(log, finding);
            log->suppressed_count++;
        }
    }
}
