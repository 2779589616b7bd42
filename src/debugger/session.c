// Creates and ends a session, and keeps its settings.
#include "debugger/session.h"

#include <unistd.h>

#include "base/descriptors.h"
#include "binary/sources.h"
#include "debugger/breakpoints/stop_sources.h"
#include "debugger/breakpoints/watch.h"
#include "debugger/dumps.h"
#include "debugger/host/process.h"
#include "debugger/motion/running.h"
#include "debugger/skips.h"
#include "debugger/state.h"
#include "debugger/surroundings.h"
#include "debugger/why/tree.h"
#include "debugger/windows.h"
#include "symbols/data_model.h"
#include "symbols/source/sites.h"

#define DEFAULT_HISTORY_BUDGET (UINT64_C(1) << 30)

static struct debugger *create(struct executable executable, struct device_options options, struct listener listener)
{
    struct debugger *debugger = NEW(struct debugger);
    options.debugging = true;
    options.repeatable = true;
    options.checks = DEFAULT_CHECKS;
    options.samples = true;
    options.history_budget = DEFAULT_HISTORY_BUDGET;
    options.sources = stop_sources_of(debugger);
    if (executable.capture)
        options.architecture = executable.capture->architecture;

    *debugger = (struct debugger){.executable = executable,
                                  .options = options,
                                  .listener = listener,
                                  .authors = authors_create(),
                                  .skips = skips_create(),
                                  .source_paths = NEW(struct source_paths),
                                  .generation = 1,
                                  .api_failures = FAILURES_WARNED_OF,
                                  .focus.preview = BLOCK_RESIDENT};
    debugger->library.executable = &debugger->executable;
    debugger->executable.source_paths = debugger->source_paths;
    return debugger;
}

struct error *debugger_create(const char *program, struct device_options options, struct listener listener,
                              struct debugger **result)
{
    struct executable executable;
    TRY(executable_open(program, &executable));
    data_model_set_program(executable_has_windows_code(&executable));

    struct error *error = options.waits_for_debugger ? check_can_wait_for_debugger(&executable) : NULL;
    if (error) {
        executable_close(&executable);
        return error;
    }

    *result = create(executable, options, listener);
    return NULL;
}

struct error *debugger_create_for_dump(const char *path, struct listener listener, struct debugger **result)
{
    struct core_dump *dump = NULL;
    TRY(core_dump_open(path, &dump));

    // The executable has no contents. It serves only to find sources, which may lie beside the dump.
    *result = create((struct executable){.path = copy_string(path)}, (struct device_options){0}, listener);
    dumps_enter_file(*result, dump);
    return NULL;
}

void debugger_kill(struct debugger *debugger)
{
    why_forget(debugger);
    if (debugger->device)
        device_kill_program(debugger->device);
    host_end_run(debugger);
    if (debugger->device)
        debugger->statistics = device_statistics(debugger->device);
    device_destroy(debugger->device);
    debugger->device = NULL;

    present_forget(debugger);
    forget_launch(debugger);
    watches_forget_launch(debugger, NULL);
    debugger->faulted = false;
    debugger->paused_by_signal = false;
    dumps_leave(debugger);
    debugger->focus.exists = false;
    debugger->focus.frames.count = 0;
}

void debugger_destroy(struct debugger *debugger)
{
    debugger_kill(debugger);
    while (debugger->breakpoints.count)
        debugger_delete(debugger, debugger->breakpoints.items[0]);

    forget_arguments(debugger);
    VEC_FREE(debugger->breakpoints);
    VEC_FREE(debugger->watches);
    VEC_FREE(debugger->seen_moments);
    VEC_FREE(debugger->user_writes);
    VEC_FREE(debugger->focus.frames);
    VEC_FREE(debugger->step.targets);
    number_map_release(&debugger->traps.by_instruction);
    arena_release(&debugger->traps.arena);
    arena_release(&debugger->stop_arena);
    settings_release(&debugger->settings);
    history_release(&debugger->values);
    dumps_release(debugger);
    authors_destroy(debugger->authors);
    skips_destroy(debugger->skips);
    source_paths_release(debugger->source_paths);
    free(debugger->source_paths);
    library_release(&debugger->library);
    source_build_destroy(debugger->host_sources);
    executable_close(&debugger->executable);
    free(debugger);
}

const char *debugger_program(const struct debugger *debugger)
{
    return debugger->executable.path;
}

const struct capture *debugger_capture(const struct debugger *debugger)
{
    return debugger->executable.capture;
}

const struct executable *debugger_executable(const struct debugger *debugger)
{
    return &debugger->executable;
}

struct device_statistics debugger_statistics(const struct debugger *debugger)
{
    return debugger->device ? device_statistics(debugger->device) : debugger->statistics;
}

bool debugger_embeds_code(const struct debugger *debugger)
{
    return debugger->executable.fatbins.count > 0;
}

bool debugger_is_running(const struct debugger *debugger)
{
    return debugger->device != NULL;
}

struct error *debugger_need_run(const struct debugger *debugger)
{
    TRY(refuse_dump_file(debugger));
    if (!debugger_is_running(debugger))
        return error_new("The program is not being run.");
    return NULL;
}

void debugger_interrupt(struct debugger *debugger)
{
    debugger->interruptions++;
    debugger->interrupt = true;
    wake_debugger(debugger);
}

unsigned debugger_interruptions(const struct debugger *debugger)
{
    return debugger->interruptions;
}

void debugger_call_back(struct debugger *debugger)
{
    debugger->call_back = true;
    wake_debugger(debugger);
}

void debugger_notice_death(struct debugger *debugger)
{
    struct gdb *gdb = debugger->host.gdb;
    if (!debugger->host.is_at_stop || debugger->launch || !gdb || !gdb_has_ended(gdb))
        return;

    notify(debugger, "gdb, which was looking after the program's host code, has ended, and the program with it.");
    debugger_kill(debugger);
}

struct error *debugger_take_missed_answer(struct debugger *debugger)
{
    return debugger->host.gdb ? gdb_take_failed_wait(debugger->host.gdb) : NULL;
}

void debugger_flush_output(struct debugger *debugger)
{
    if (!debugger->device)
        return;

    AUTO_TEXT struct text output = device_take_output(debugger->device);
    if (!output.length)
        return;

    if (surroundings_output(debugger) == STDOUT_FILENO)
        debugger->listener.output(debugger->listener.context, &output);
    else
        write_all(surroundings_output(debugger), output.bytes, output.length);
}

uint32_t debugger_checks(const struct debugger *debugger)
{
    return debugger->options.checks;
}

void debugger_check_every_block(struct debugger *debugger)
{
    debugger->options.samples = false;
    if (debugger->device)
        device_set_sampling(debugger->device, false);
}

void debugger_set_checks(struct debugger *debugger, uint32_t kinds)
{
    debugger->options.checks = kinds;
    if (debugger->device)
        device_set_checks(debugger->device, kinds);
}

void debugger_set_api_failures(struct debugger *debugger, enum api_failures choice)
{
    uint32_t kinds = debugger->options.checks & ~CHECK_OF(FINDING_API_ERROR);
    if (choice != FAILURES_IGNORED)
        kinds |= CHECK_OF(FINDING_API_ERROR);

    debugger->api_failures = choice;
    debugger_set_checks(debugger, kinds);
}

const struct finding *const *debugger_findings(const struct debugger *debugger, size_t *count)
{
    const struct dump_view *dump = debugger->focus.dump;
    if (dump && dump->finding) {
        *count = 1;
        return &dump->finding;
    }

    *count = 0;
    if (!debugger->device)
        return NULL;

    size_t suppressed;
    return device_findings(debugger->device, count, &suppressed);
}
