// The device's life, and its loop: report what has been found, advance the work, and serve the program.
#include "device/device.h"

#include "device/backend.h"
#include "device/clients.h"
#include "device/cuda_events.h"
#include "device/process.h"
#include "device/reports/dumps.h"
#include "device/scheduler.h"
#include "device/state.h"
#include "device/timeline/visit.h"
#include "device/windows/launcher.h"
#include "device/windows/terminal.h"

struct error *device_create(const struct backend *backend, struct device_options options, struct library *library,
                            struct device **result)
{
    struct device *device = NEW(struct device);
    *device = (struct device){.options = options, .backend = backend, .library = library, .listener = -1};
    device->check_options = (struct check_options){.kinds = options.checks,
                                                   .forgives = options.forgives,
                                                   .samples = options.samples,
                                                   .strict_writes = options.strict_writes};
    work_queue_init(&device->queue);

    struct error *error = pool_open(&device->pool);
    if (error) {
        device_destroy(device);
        return error;
    }

    *result = device;
    return NULL;
}

struct error *device_start(const char *path, char *const *arguments, struct device_options options,
                           struct library *library, struct device **result)
{
    struct device *device = NULL;
    *result = NULL;
    TRY(device_create(backend_for(path, &options), options, library, &device));

    struct error *error = device->backend->start(device, path, arguments);
    if (error) {
        device_destroy(device);
        return error;
    }

    *result = device;
    return NULL;
}

// NVTX loads only one tool, and the user's own comes first.
bool device_may_be_nvtx_tool(struct device *device, const char *library)
{
    if (!device->options.checks && !device->options.debugging)
        return false;

    const char *chosen = getenv(NVTX_TOOL_VARIABLE);
    if (!chosen || !*chosen || string_equal(chosen, library))
        return true;

    event_raise(&device->pending_event, DEVICE_NOTICE, "%s is set, so pools that NVTX describes are not checked",
                NVTX_TOOL_VARIABLE);
    return false;
}

static const char *purpose_of(const struct device_options *options)
{
    if (options->debugging)
        return "debug";
    return options->checks ? "check" : "run";
}

struct error *device_spawn_program(struct device *device, const char *path, char *const *arguments,
                                   const struct injected_library *library)
{
    AUTO_TEXT struct text library_path = {0};
    AUTO_TEXT struct text agent_path = {0};
    AUTO_TEXT struct text socket_name = {0};
    TRY(program_find_library(library->name, &library_path));
    TRY(program_find_part("python/warpstep/agent/start.py", &agent_path));
    TRY(clients_listen(device, &socket_name));

    struct program_setup setup = {.start = device->options.start,
                                  .library = library,
                                  .library_path = library_path.bytes,
                                  .socket_name = socket_name.bytes,
                                  .agent_path = agent_path.bytes,
                                  .purpose = purpose_of(&device->options),
                                  .is_nvtx_tool = device_may_be_nvtx_tool(device, library->soname),
                                  .is_debugged = device->options.debugging};
    return program_spawn(&device->program, path, arguments, &setup);
}

// The first process goes first. If it is a script, it would otherwise go on to its next command.
void device_kill_program(struct device *device)
{
    if (!program_is_running(&device->program))
        return;

    program_kill_process(device->program.pid);
    VEC_EACH(process, device->processes)
        program_kill_process((*process)->pid);
}

void device_destroy(struct device *device)
{
    if (!device)
        return;

    device_kill_program(device);
    if (program_is_running(&device->program))
        program_await_end(&device->program);
    if (device->program.is_windows)
        lent_terminal_restore();
    clients_close(device);

    if (device->backend->release)
        device->backend->release(device);
    cuda_events_release(device);
    reported_dump_destroy(device->reported_dump);
    finding_log_release(&device->findings);
    text_release(&device->pending_event.message);
    VEC_FREE(device->processes);
    VEC_FREE(device->checked_processes);
    pool_close(&device->pool);
    free(device);
}

static void release_held_client(struct device *device)
{
    if (device->held_client)
        client_reply(device->held_client, (struct reply){0}, NULL);
    device->held_client = NULL;
}

// Findings come first, and then what a request has raised. Gives false if nothing waits to be heard.
static bool take_waiting_event(struct device *device, struct device_event *event)
{
    const struct finding *finding = finding_log_take_unreported(&device->findings);
    if (finding) {
        *event = (struct device_event){.kind = DEVICE_FOUND, .finding = finding};
        return true;
    }

    release_held_client(device);
    if (!device->pending_event.is_raised)
        return false;

    *event = event_take(&device->pending_event);
    return true;
}

// How long the device may sleep while it waits for the program.
static int sleep_milliseconds(const struct device *device, enum schedule_result result)
{
    enum { HOST_CALL_POLL_MILLISECONDS = 5 };
    if (result == SCHEDULE_BUSY || device->program.has_exited)
        return 0;

    // Work that is left over waits for a word, which must be polled, or for a host function, whose hold may time out.
    return device->queue.first ? HOST_CALL_POLL_MILLISECONDS : WAIT_WITHOUT_LIMIT;
}

void device_run(struct device *device, const struct launch_control *control, const struct launch *subject,
                struct device_event *event)
{
    const struct backend *backend = device->backend;
    const struct program *program = &device->program;
    if (device->visit) {
        visit_run(device, control, subject, event);
        return;
    }

    *event = (struct device_event){0};
    if (backend->resume)
        backend->resume(device);

    // A launch that waits for the host gets no turn until the host has had one.
    if (device->queue.resume_after)
        clients_serve(device, 0);

    while (!take_waiting_event(device, event)) {
        enum schedule_result result = SCHEDULE_IDLE;
        if (!program->has_exited)
            result = scheduler_advance(device, control, subject, event);
        if (result == SCHEDULE_HAS_EVENT)
            return;
        if (finding_log_has_unreported(&device->findings))
            continue;

        if (backend->on_queue_empty && !device->queue.first && !program->has_exited)
            backend->on_queue_empty(device);

        bool is_interrupted = control->interrupt && *control->interrupt;
        if (is_interrupted && result == SCHEDULE_IDLE && !program->has_exited) {
            event->kind = DEVICE_INTERRUPTED;
            return;
        }

        // The exit is reported only once the last of the program's messages has been read.
        bool anything_happened = clients_serve(device, sleep_milliseconds(device, result));
        if (!anything_happened && program->has_exited) {
            *event = (struct device_event){.kind = DEVICE_EXITED, .wait_status = program->wait_status};
            return;
        }
    }
}

void device_wake(void)
{
    program_wake();
}

void device_refresh_stops(struct device *device)
{
    if (device->backend->refresh_stops)
        device->backend->refresh_stops(device);
}

void device_pause_program(struct device *device, bool paused)
{
    VEC_EACH(process, device->processes) {
        if ((*process)->is_windows)
            launcher_pause(*process, paused);
        else
            program_pause_process((*process)->pid, paused);
    }
    program_pause(&device->program, paused);
}

struct text device_take_output(struct device *device)
{
    struct text all = {0};
    VEC_EACH(process, device->processes) {
        text_append(&all, text_string(&(*process)->output), (*process)->output.length);
        (*process)->output.length = 0;
    }
    return all;
}

struct device_statistics device_statistics(const struct device *device)
{
    struct device_statistics statistics = device->statistics;
    if (device->backend->add_statistics)
        device->backend->add_statistics(device, &statistics);
    return statistics;
}

const struct finding *const *device_findings(const struct device *device, size_t *count, size_t *suppressed)
{
    *count = device->findings.shown.count;
    *suppressed = device->findings.suppressed_count;
    return (const struct finding *const *)device->findings.shown.items;
}
