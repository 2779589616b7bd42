// `warpstep check`: one run with the checkers on.
#include <errno.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binary/executable.h"
#include "cli/cli.h"
#include "cli/devices.h"

enum { CLEAN, FOUND, CANNOT_CHECK, PROGRAM_FAILED, PROGRESS_MICROSECONDS = 500000 };

struct run {
    struct check_request *request;
    const struct executable *executable;
    struct device *device;
    FILE *log;
    bool shows_progress, progress_shown, incomplete;
    int wait_status;
};

static atomic_bool progress_due;

static void on_timer(int number)
{
    progress_due = true;
}

static void set_progress_timer(suseconds_t microseconds)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static void clear_progress(struct run *run)
{
    if (run->progress_shown)
        fputs("\r\033[K", stderr);
    run->progress_shown = false;
}

// It is there only while a kernel runs, so the program's own output seldom meets it.
static void show_progress(struct run *run, const struct launch *launch)
{
    const struct launch_config *config = launch_describe(launch);
    AUTO_FREE char *name = demangle_briefly(kernel_describe(config->kernel)->function->name);
    size_t count, suppressed;
    device_findings(run->device, &count, &suppressed);
    fputs("\r\033[K", stderr);
    say(stderr, STYLE_QUIET, "Checking launch %lu, %.24s: block %lu of %lu; %zu found",
        device_statistics(run->device).launches + 1, name, launch_blocks_started(launch), dim3_volume(config->grid),
        count);
    run->progress_shown = true;
}

// Gives whether the program can go on.
static bool hear(struct run *run, const struct device_event *event, size_t *printed)
{
    bool stops = event->kind == DEVICE_LAUNCH_STOPS;
    size_t count, suppressed;
    progress_due = false;
    if (stops && event->stop.outcome == LAUNCH_PAUSED && run->shows_progress)
        show_progress(run, event->launch);
    else
        clear_progress(run);
    // Until its launch ends, a use of an unwritten value may yet turn out to be a race.
    bool is_settled = event->kind == DEVICE_EXITED || event->kind == DEVICE_REFUSED ||
                      (stops && (event->stop.outcome == LAUNCH_FINISHED || event->stop.outcome == LAUNCH_FAULTED));
    for (const struct finding *const *all = device_findings(run->device, &count, &suppressed);
         *printed < count && (is_settled || all[*printed]->kind != FINDING_UNINITIALIZED);)
        print_finding(run->log, run->executable, all[(*printed)++]);
    if (event->message)
        say(run->log, event->kind == DEVICE_REFUSED ? STYLE_ALARM : STYLE_PLAIN, "warpstep: %s\n", event->message);
    bool faults = stops && event->stop.outcome == LAUNCH_FAULTED;
    if (faults && event->finding)
        device_abandon_launch(run->device, &event->stop.fault);
    else if (faults)
        print_unsupported(run->log, run->device, &event->stop);
    run->incomplete = event->kind == DEVICE_REFUSED || (faults && !event->finding);
    run->wait_status = event->wait_status;
    return !run->incomplete && event->kind != DEVICE_EXITED;
}

static void serve(struct run *run)
{
    struct device_event event;
    size_t printed = 0;
    run->shows_progress = isatty(STDERR_FILENO);
    if (run->shows_progress)
        set_progress_timer(PROGRESS_MICROSECONDS);
    do
        device_run(run->device, &(struct launch_control){.until = TIME_UNKNOWN, .interrupt = &progress_due}, NULL,
                   &event);
    while (hear(run, &event, &printed));
    if (run->shows_progress)
        set_progress_timer(0);
}

static struct check_report report_on(const struct run *run, struct checked_process only)
{
    struct check_report report = {.process = only};
    size_t process_count = 0, own = 0;
    const struct checked_process *processes =
        run->device ? device_checked_processes(run->device, &process_count) : NULL;
    report.findings = run->device ? device_findings(run->device, &report.count, &report.suppressed) : NULL;
    for (size_t i = 0; i < process_count; i++)
        report.launches += !only.pid || processes[i].pid == only.pid ? processes[i].launches : 0;
    for (size_t i = 0; i < report.count; i++)
        own += !only.pid || report.findings[i]->pid == only.pid;
    bool unchecked = run->incomplete || (!report.launches && !run->request->needs_no_kernel);
    report.status = own                ? (int)run->request->error_status
                    : unchecked        ? CANNOT_CHECK
                    : run->wait_status ? PROGRAM_FAILED
                                       : CLEAN;
    return report;
}

static const char *plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

static void print_summary(const struct run *run, const struct check_report *report)
{
    FILE *log = run->log;
    if (WIFSIGNALED(run->wait_status))
        fprintf(log, "warpstep: the program was ended by a signal: %s.\n", strsignal(WTERMSIG(run->wait_status)));
    else if (run->wait_status)
        fprintf(log, "warpstep: the program exited with status %d.\n", WEXITSTATUS(run->wait_status));
    if (report->count)
        say(log, STYLE_ALARM, "warpstep: %zu finding%s", report->count, plural(report->count, "s"));
    else
        fputs("warpstep: no findings", log);
    fprintf(log, " in %lu launch%s", report->launches, plural(report->launches, "es"));
    if (report->suppressed)
        fprintf(log, ", and %zu suppressed", report->suppressed);
    fputs(run->incomplete                     ? "; the rest of the program was not checked.\n"
          : report->launches || report->count ? ".\n"
          : run->request->launches_matched || run->request->kernels.count ? ". The filters chose no launch.\n"
                                                                          : ". No kernel ran, so none was checked.\n",
          log);
    for (size_t i = 0; i < report->count; i++) {
        const struct finding *finding = report->findings[i];
        say(log, STYLE_PLAIN, "  %-14s ", finding_kind_names[finding->kind]);
        if (finding->place.file)
            say(log, STYLE_FILE, "%s:%u", base_name(finding->place.file), finding->place.line);
        else
            say(log, STYLE_FUNCTION, "%.60s",
                finding->place.function ? finding->place.function : "(no line information)");
        fprintf(log, ", %lu time%s\n", finding->count, plural(finding->count, "s"));
    }
}

static struct error *write_reports(const struct run *run, const char *pattern,
                                   struct error *(*write)(const char *, const struct check_report *))
{
    size_t count = 0;
    const struct checked_process *processes =
        run->device && report_path_names_process(pattern) ? device_checked_processes(run->device, &count) : NULL;
    for (size_t i = 0; pattern && i < MAX(count, 1); i++) {
        struct check_report report = report_on(run, count ? processes[i] : (struct checked_process){0});
        TRY(write(pattern, &report));
    }
    return NULL;
}

// A report that cannot be written should be heard of before a long run, not after it.
static struct error *check_folder_of(const char *pattern)
{
    AUTO_FREE char *path = pattern ? report_path(pattern, (struct checked_process){0}) : NULL;
    AUTO_FREE char *folder = path ? strndup(path, (size_t)(base_name(path) - path)) : NULL;
    bool fine = !path || access(path, W_OK) == 0 || (errno == ENOENT && access(*folder ? folder : ".", W_OK) == 0);
    return fine ? NULL : error_new("cannot write %s: %s", path, strerror(errno));
}

static struct error *open_log(struct run *run)
{
    TRY(check_folder_of(run->request->json));
    TRY(check_folder_of(run->request->sarif));
    AUTO_FREE char *path = run->request->log ? report_path(run->request->log, (struct checked_process){0}) : NULL;
    FILE *log = path ? fopen(path, "we") : stderr;
    run->log = log ? log : stderr;
    return log ? NULL : error_new("cannot write %s: %s", path, strerror(errno));
}

static bool complain(struct error *error)
{
    bool failed = error != NULL;
    if (failed)
        say(stderr, STYLE_PLAIN, "warpstep: %s\n", error->message);
    error_free(error);
    return failed;
}

int check_program(struct options *options)
{
    struct check_request *request = &options->check;
    struct executable executable;
    struct run run = {request, &executable};
    struct library library = {0};
    if (complain(open_log(&run)))
        return CANNOT_CHECK;
    options->device.checks = check_kinds(request);
    options->device.forgives = true;
    options->device.filter =
        (struct finding_filter){request, check_wants_launch, check_suppresses,
                                report_path_names_process(request->json) || report_path_names_process(request->sarif)};
    run.incomplete = complain(executable_open(options->program[0], &executable)) ||
                     complain(device_start(executable.path, options->program, options->device, &library, &run.device));
    if (run.device)
        serve(&run);
    struct check_report report = report_on(&run, (struct checked_process){0});
    if (run.device)
        print_summary(&run, &report);
    if (run.device && options->device.kind == ON_GPU)
        print_coverage(run.log, options->device.checks, device_statistics(run.device));
    if (run.device && options->statistics)
        print_statistics(run.log, device_statistics(run.device));
    bool unwritten = complain(write_reports(&run, request->json, write_json_report));
    unwritten |= complain(write_reports(&run, request->sarif, write_sarif_report));
    if (run.log != stderr && fclose(run.log) != 0)
        unwritten = complain(error_new("cannot write %s: %s", request->log, strerror(errno)));
    device_destroy(run.device);
    library_release(&library);
    executable_close(&executable);
    return unwritten && !report.count ? CANNOT_CHECK : report.status;
}
