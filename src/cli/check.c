// Runs a program under the checks, prints its findings as they come, and then sums them up and writes the reports.
#include "cli/check.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/limits.h"
#include "cli/check_reports.h"
#include "cli/finding_list.h"
#include "cli/plain_run.h"
#include "cli/progress.h"
#include "cli/report_paths.h"
#include "cli/sanitizer_log.h"
#include "cli/statistics.h"
#include "cli/terminal.h"
#include "commands/wording/findings.h"
#include "commands/wording/plural.h"
#include "debugger/event_loop.h"
#include "symbols/names.h"

static const struct checked_process all_processes = {.pid = 0};

struct check_run {
    struct check_request *request;
    struct plain_run run;
    FILE *log_file; // A standard stream, unless the request names a file.
    struct sink log;
    struct sanitizer_log prefixed; // If it has a prefix, `log` writes through it.
    struct progress_line progress;
    size_t findings_printed;
    bool is_incomplete; // The program could not be started, or could not be run to its end.
    int wait_status;
};

// Running

static struct error *start_program(struct check_run *check, const struct session_options *options)
{
    TRY(executable_open(options->program[0], &check->run.executable));
    return plain_run_start(&check->run, options->program, check_device_options(check->request, options->device));
}

static bool ends_launch(const struct device_event *event)
{
    if (event->kind == DEVICE_LAUNCH_STOPS)
        return event->stop.outcome == LAUNCH_FINISHED || event->stop.outcome == LAUNCH_FAULTED;
    return event->kind == DEVICE_EXITED || event->kind == DEVICE_REFUSED;
}

static void print_kernel_name(const struct sink *log, enum kernel_name_style style, const char *symbol)
{
    AUTO_FREE char *name = style == KERNEL_NAMES_FULL ? demangle(symbol) : copy_string(symbol);
    sink_print(log, "      the kernel is %s\n", name);
}

static void log_finding(const struct check_run *check, const struct finding *finding)
{
    const struct check_request *request = check->request;
    if (request->prints_only_totals)
        return;

    if (check->prefixed.prefix)
        sanitizer_log_defect(&check->prefixed, finding_kind_names[finding->kind]);
    print_finding(&check->log, &check->run.executable, finding);
    if (finding->kernel_symbol && request->kernel_names != KERNEL_NAMES_BRIEF)
        print_kernel_name(&check->log, request->kernel_names, finding->kernel_symbol);
    sink_flush(&check->log);
}

static void print_new_findings(struct check_run *check, const struct device_event *event)
{
    size_t count;
    size_t suppressed;
    const struct finding *const *findings = device_findings(check->run.device, &count, &suppressed);
    while (check->findings_printed < count) {
        // Until its launch ends, a use of an unwritten value may yet turn out to be a race.
        const struct finding *finding = findings[check->findings_printed];
        if (finding->kind == FINDING_UNINITIALIZED && !ends_launch(event))
            return;

        if (!finding->tests.began_under_runner)
            log_finding(check, finding);
        check->findings_printed++;
    }
}

// A test runner shows the findings of its tests, so only the others are printed. A log of its own has them all.
static void print_held_findings(const struct check_run *check)
{
    bool wants_all = check->request->log_path || check->request->stands_in || check->is_incomplete;
    size_t count;
    size_t suppressed;
    const struct finding *const *findings = device_findings(check->run.device, &count, &suppressed);
    for (size_t i = 0; i < count; i++) {
        const struct test_charges *charges = &findings[i]->tests;
        if (charges->began_under_runner && (wants_all || charges->unsettled))
            log_finding(check, findings[i]);
    }
}

// Gives whether the program goes on.
static bool handle_event(void *context, const struct device_event *event)
{
    struct check_run *check = context;
    progress_line_update(&check->progress, check->run.device, event);

    print_new_findings(check, event);
    print_event_message(&check->log, event);
    sink_flush(&check->log);
    if (is_kernel_fault(event))
        device_abandon_launch(check->run.device, &event->stop.fault);
    if (is_unsupported_code(event))
        print_unsupported_code(&check->log, &check->run, event);

    check->is_incomplete = event->kind == DEVICE_REFUSED || is_unsupported_code(event);
    check->wait_status = event->wait_status;
    return !check->is_incomplete && event->kind != DEVICE_EXITED;
}

static void run_to_end(struct check_run *check)
{
    struct event_loop loop = {.context = check, .interrupt = progress_line_pause_flag(), .handle = handle_event};
    check->progress = progress_line_start();
    event_loop_run(check->run.device, &loop);
    progress_line_stop(&check->progress);

    device_drop_excused_findings(check->run.device);
    print_held_findings(check);
}

// Summing up

static bool has_findings(const struct check_report *report)
{
    for (size_t i = 0; i < report->finding_count; i++)
        if (check_report_covers(report, report->findings[i]->pid))
            return true;
    return false;
}

static bool has_checked_something(const struct check_run *check, const struct check_report *report)
{
    if (report->launches || has_findings(report))
        return true;

    size_t processes = 0;
    if (check->request->stands_in && check->run.device)
        device_checked_processes(check->run.device, &processes);
    return processes > 0;
}

// CTest judges a test by its own status, which may mean that it was skipped or was meant to fail.
static int stand_in_status(const struct check_run *check, const struct check_report *report)
{
    const struct check_request *request = check->request;
    if (has_findings(report) && request->status_if_found)
        return (int)request->status_if_found;
    if (check->is_incomplete)
        return CHECK_INCOMPLETE;
    if (check->wait_status)
        return exit_status_of(check->wait_status);
    return report->is_complete ? CHECK_CLEAN : CHECK_INCOMPLETE;
}

static int exit_status(const struct check_run *check, const struct check_report *report)
{
    const struct check_request *request = check->request;
    if (request->stands_in)
        return stand_in_status(check, report);

    if (has_findings(report))
        return (int)request->status_if_found;
    if (!report->is_complete)
        return CHECK_INCOMPLETE;
    if (!request->judges_program_status)
        return exit_status_of(check->wait_status);
    return check->wait_status ? CHECK_PROGRAM_FAILED : CHECK_CLEAN;
}

static struct check_report report_on(const struct check_run *check, struct checked_process process)
{
    struct check_report report = {.process = process};
    if (check->run.device) {
        report.findings = device_findings(check->run.device, &report.finding_count, &report.suppressed_count);

        size_t count;
        const struct checked_process *processes = device_checked_processes(check->run.device, &count);
        for (size_t i = 0; i < count; i++)
            if (check_report_covers(&report, processes[i].pid))
                report.launches += processes[i].launches;
    }

    report.is_complete =
        !check->is_incomplete && (has_checked_something(check, &report) || !check->request->requires_launch);
    report.status = exit_status(check, &report);
    return report;
}

static void print_program_failure(const struct sink *log, int wait_status)
{
    if (WIFSIGNALED(wait_status))
        sink_print(log, "warpstep: the program was ended by a signal: %s.\n", strsignal(WTERMSIG(wait_status)));
    else if (wait_status)
        sink_print(log, "warpstep: the program exited with status %d.\n", WEXITSTATUS(wait_status));
}

// The end of the sentence of totals, which says what was not checked.
static const char *totals_ending(const struct check_run *check, const struct check_report *report)
{
    const struct launch_filter *filter = &check->request->launches;
    if (check->is_incomplete)
        return "; the rest of the program was not checked.";
    if (report->launches || report->finding_count)
        return ".";
    if (filter->matched || filter->patterns.count)
        return ". The filters chose no launch.";
    return ". No kernel ran, so none was checked.";
}

static bool has_finding_in_kernel(const struct check_report *report)
{
    for (size_t i = 0; i < report->finding_count; i++)
        if (report->findings[i]->kernel && report->findings[i]->kind != FINDING_API_ERROR)
            return true;
    return false;
}

static void print_totals(const struct check_run *check, const struct check_report *report)
{
    const struct sink *log = &check->log;
    if (report->finding_count)
        sink_print_styled(log, STYLE_ALARM, "warpstep: %zu finding%s", report->finding_count,
                          plural(report->finding_count, "s"));
    else
        sink_print(log, "warpstep: no findings");

    // A fault that a GPU has dumped is found even if no launch could be checked.
    if (report->launches || !has_finding_in_kernel(report))
        sink_print(log, " in %lu launch%s", report->launches, plural(report->launches, "es"));
    if (report->suppressed_count)
        sink_print(log, ", and %zu suppressed", report->suppressed_count);
    sink_print(log, "%s\n", totals_ending(check, report));
}

// CTest asks for `--tool memcheck` unless it is told otherwise, so its user may not know that there is more.
static void print_kinds_left_out(const struct sink *log, struct kind_choice choice)
{
    uint32_t observed = CHECK_OF(FINDING_UNINITIALIZED) | CHECK_OF(FINDING_RACE) | CHECK_OF(FINDING_BARRIER);
    uint32_t left_out = observed & ~chosen_kinds(choice) & ~choice.removed;
    if (!left_out)
        return;

    sink_print(log, "warpstep: these kinds were not looked for: ");
    print_finding_kinds(log, left_out);
    sink_print(log, ". The option `check`, in place of --tool, looks for all.\n");
}

static void print_summary(const struct check_run *check, const struct session_options *options)
{
    struct check_report report = report_on(check, all_processes);
    if (check->request->judges_program_status)
        print_program_failure(&check->log, check->wait_status);
    if (check->request->stands_in && options->quiet && report.is_complete && !report.finding_count)
        return;

    print_totals(check, &report);
    print_finding_list(&check->log, &report);

    if (check->request->stands_in)
        print_kinds_left_out(&check->log, check->request->kinds);

    struct device_statistics statistics = device_statistics(check->run.device);
    if (options->device.kind == ON_GPU)
        print_coverage(&check->log, chosen_kinds(check->request->kinds), statistics);
    if (options->device.kind == ON_GPU && check->request->adds_lifetime_races)
        sink_print(&check->log, "warpstep: --track-stream-ordered-races works only with --device cpu.\n");
    if (options->statistics)
        print_statistics(&check->log, statistics);
}

// Files

typedef struct error *report_writer(const char *pattern, const struct check_report *report);

// Writes one report, or one for each process if the pattern names the process. A null pattern asks for none.
static struct error *write_reports(const struct check_run *check, const char *pattern, report_writer *write)
{
    if (!pattern)
        return NULL;

    size_t count = 0;
    const struct checked_process *processes = NULL;
    if (check->run.device && report_path_names_process(pattern))
        processes = device_checked_processes(check->run.device, &count);
    if (!count) {
        processes = &all_processes;
        count = 1;
    }

    for (size_t i = 0; i < count; i++) {
        struct check_report report = report_on(check, processes[i]);
        TRY(write(pattern, &report));
    }
    return NULL;
}

// The user should hear that a report cannot be written before a long run, and not after it.
static struct error *require_writable(const char *pattern)
{
    if (!pattern)
        return NULL;

    AUTO_FREE char *path = report_path(pattern, all_processes);
    AUTO_FREE char *folder = strndup(path, (size_t)(base_name(path) - path));
    if (access(path, W_OK) == 0)
        return NULL;
    if (errno == ENOENT && access(*folder ? folder : ".", W_OK) == 0)
        return NULL;
    return error_new("cannot write %s: %s", path, describe_errno(errno));
}

static struct error *prepare_files(struct check_run *check)
{
    const struct check_request *request = check->request;
    TRY(require_writable(request->json_path));
    TRY(require_writable(request->sarif_path));

    check->log_file = request->stands_in ? stdout : stderr;
    if (request->log_path) {
        AUTO_FREE char *path = report_path(request->log_path, all_processes);
        check->log_file = fopen(path, "we");
        if (!check->log_file)
            return error_new("cannot write %s: %s", path, describe_errno(errno));
    }

    check->log = sink_to_file(check->log_file);
    if (request->log_prefix) {
        check->prefixed = (struct sanitizer_log){.file = check->log, .prefix = request->log_prefix};
        check->log = sanitizer_log_details(&check->prefixed);
    }
    return NULL;
}

static struct error *close_log(struct check_run *check)
{
    sanitizer_log_release(&check->prefixed);
    if (check->request->log_path && fclose(check->log_file) != 0)
        return error_new("cannot write %s: %s", check->request->log_path, describe_errno(errno));
    return NULL;
}

// Tries each file even if another has failed. Gives whether all were written.
static bool finish_files(struct check_run *check)
{
    bool json_failed = complain(write_reports(check, check->request->json_path, write_json_report));
    bool sarif_failed = complain(write_reports(check, check->request->sarif_path, write_sarif_report));
    bool log_failed = complain(close_log(check));
    return !json_failed && !sarif_failed && !log_failed;
}

int check_program(const struct session_options *options, struct check_request *request)
{
    struct check_run check = {.request = request};
    if (complain(prepare_files(&check)))
        return CHECK_INCOMPLETE;

    bool has_frame = request->log_prefix && !options->quiet;
    if (has_frame)
        sanitizer_log_banner(&check.prefixed);

    check.is_incomplete = complain(start_program(&check, options));
    if (check.run.device) {
        run_to_end(&check);
        print_summary(&check, options);
    }

    // CTest should not list a test as clean if it was only partly checked.
    struct check_report report = report_on(&check, all_processes);
    if (request->log_prefix && check.is_incomplete)
        sanitizer_log_defect(&check.prefixed, "incomplete check");
    if (has_frame)
        sanitizer_log_total(&check.prefixed, report.finding_count + check.is_incomplete);

    bool are_files_written = finish_files(&check);
    plain_run_release(&check.run);

    // A finding matters more than a file that could not be written.
    if (!are_files_written && !report.finding_count)
        return CHECK_INCOMPLETE;
    return report.status;
}
