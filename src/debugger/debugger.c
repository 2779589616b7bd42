// The session.
#include "debugger/watches.h"

struct error *debugger_create(const char *program, struct device_options options, struct listener listener,
                              struct debugger **result)
{
    struct executable executable;
    TRY(executable_open(program, &executable));
    options.debugging = options.repeatable = true;
    options.checks = DEFAULT_CHECKS;
    if (executable.capture)
        options.architecture = executable.capture->architecture;
    options.samples = true;
    *result = NEW(struct debugger);
    **result = (struct debugger){.executable = executable,
                                 .options = options,
                                 .listener = listener,
                                 .generation = 1,
                                 .api_failures = FAILURES_WARNED_OF,
                                 .history_budget = UINT64_C(1) << 30,
                                 .shown_copy = BLOCK_RESIDENT};
    (*result)->options.sources = scouting_sources(*result);
    return NULL;
}

void debugger_kill(struct debugger *debugger)
{
    host_end_run(debugger);
    if (debugger->device)
        debugger->statistics = device_statistics(debugger->device);
    device_destroy(debugger->device);
    debugger->device = NULL;
    forget_launch(debugger);
    watches_forget_launch(debugger, NULL);
    debugger->has_focus = debugger->faulted = debugger->host_paused = false;
    debugger->frames.count = 0;
}

void debugger_destroy(struct debugger *debugger)
{
    debugger_kill(debugger);
    while (debugger->breakpoints.count)
        debugger_delete(debugger, debugger->breakpoints.items[0]);
    VEC_FREE(debugger->breakpoints);
    VEC_FREE(debugger->watches);
    VEC_FREE(debugger->seen_moments);
    VEC_FREE(debugger->frames);
    VEC_FREE(debugger->step.targets);
    number_map_release(&debugger->traps);
    arena_release(&debugger->trap_arena);
    arena_release(&debugger->stop_arena);
    history_release(&debugger->history);
    library_release(&debugger->library);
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

void debugger_interrupt(struct debugger *debugger)
{
    debugger->interrupt = true;
    debugger->wake = true;
    device_wake();
}

void debugger_call_back(struct debugger *debugger)
{
    debugger->call_back = true;
    debugger->wake = true;
    device_wake();
}

// The executable's own device code is read before it runs, so that a breakpoint can be judged when it is set.
void load_preview(struct debugger *debugger)
{
    const struct executable *executable = &debugger->executable;
    if (debugger->previewed)
        return;
    debugger->previewed = true;
    unsigned architecture = debugger->options.architecture;
    for (size_t i = 0; i < executable->linked_count && !debugger->options.architecture; i++)
        architecture = library_choose_architecture(executable->fatbins.items[i], architecture);
    for (size_t i = 0; i < executable->fatbins.count; i++)
        library_add(&debugger->library, executable->fatbins.items[i], architecture, executable_links(executable, i));
}

// Sites in the old code would show the old lines. Its symbols stay, since the history may hold their types.
struct error *reload_if_rebuilt(struct debugger *debugger)
{
    struct executable fresh;
    if (!executable_changed(&debugger->executable))
        return NULL;
    TRY(executable_open(debugger->executable.path, &fresh));
    executable_close(&debugger->executable);
    debugger->executable = fresh;
    notify(debugger, "The program has changed; reading its symbols again.");
    library_retire(&debugger->library);
    debugger->previewed = false;
    load_preview(debugger);
    VEC_EACH(breakpoint, debugger->breakpoints) {
        (*breakpoint)->sites.count = (*breakpoint)->units_searched = 0;
        (*breakpoint)->host = (struct host_site){0};
    }
    breakpoints_bind(debugger);
    return NULL;
}

struct image *current_image(const struct debugger *debugger)
{
    return kernel_describe(launch_describe(debugger->launch)->kernel)->image;
}

void notify(const struct debugger *debugger, const char *format, ...)
{
    AUTO_TEXT struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    debugger->listener.notice(debugger->listener.context, text_string(&message));
}

const char *keep_for_stop(struct debugger *debugger, char *text)
{
    const char *kept = text ? arena_format(&debugger->stop_arena, "%s", text) : NULL;
    free(text);
    return kept;
}

struct history_status debugger_history_status(const struct debugger *debugger)
{
    const struct launch *launch = debugger->has_focus ? debugger->launch : NULL;
    if (!launch)
        return (struct history_status){debugger->history_budget};
    return (struct history_status){debugger->history_budget, launch_history_bytes(launch),
                                   history_is_whole(debugger) ? 0 : launch_history_start(launch), launch_time(launch),
                                   device_past(debugger->device).stretch.time > 0};
}

void debugger_set_history_budget(struct debugger *debugger, uint64_t bytes)
{
    debugger->history_budget = bytes;
    if (debugger->launch)
        launch_set_history_budget(debugger->launch, bytes);
}

struct value_history *debugger_history(struct debugger *debugger)
{
    return &debugger->history;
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
    uint32_t others = debugger->options.checks & ~CHECK_OF(FINDING_API_ERROR);
    debugger->api_failures = choice;
    debugger_set_checks(debugger, others | (choice == FAILURES_IGNORED ? 0 : CHECK_OF(FINDING_API_ERROR)));
}

const struct finding *const *debugger_findings(const struct debugger *debugger, size_t *count)
{
    *count = 0;
    return debugger->device ? device_findings(debugger->device, count, &(size_t){0}) : NULL;
}
