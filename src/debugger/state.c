// Small services that every part of the debugger uses.
#include "debugger/state.h"

#include "base/assert.h"
#include "engine/loading.h"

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

void wake_debugger(void *context)
{
    struct debugger *debugger = context;
    debugger->wake = true;
    device_wake();
}

bool has_fatal_fault(const struct debugger *debugger)
{
    return debugger->faulted && debugger->fault.kind != FAULT_BREAKPOINT;
}

struct image *current_image(const struct debugger *debugger)
{
    ASSERT(debugger->launch);
    return kernel_describe(launch_describe(debugger->launch)->kernel)->image;
}

const struct ptx_function *current_kernel(const struct debugger *debugger)
{
    ASSERT(debugger->launch);
    return kernel_describe(launch_describe(debugger->launch)->kernel)->function;
}

static unsigned choose_architecture(const struct debugger *debugger)
{
    if (debugger->options.architecture)
        return debugger->options.architecture;

    unsigned architecture = 0;
    for (size_t i = 0; i < debugger->executable.linked_count; i++)
        architecture = library_choose_architecture(debugger->executable.fatbins.items[i], architecture);
    return architecture;
}

void load_own_code(struct debugger *debugger)
{
    if (debugger->own_code_loaded)
        return;
    debugger->own_code_loaded = true;

    const struct executable *executable = &debugger->executable;
    unsigned architecture = choose_architecture(debugger);
    for (size_t i = 0; i < executable->fatbins.count; i++)
        library_add(&debugger->library, executable->fatbins.items[i], architecture, executable_links(executable, i));
}

struct error *reload_if_rebuilt(struct debugger *debugger)
{
    if (!executable_changed(&debugger->executable))
        return NULL;

    struct executable fresh;
    TRY(executable_open(debugger->executable.path, &fresh));
    executable_close(&debugger->executable);
    debugger->executable = fresh;
    debugger->executable.source_paths = debugger->source_paths;
    notify(debugger, "The program has changed; reading its symbols again.");

    // The old symbols are retired and not freed, since the history of values may hold their types.
    library_retire(&debugger->library);
    debugger->own_code_loaded = false;
    load_own_code(debugger);

    // Sites in the old code would show the old lines.
    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        breakpoint->sites.count = 0;
        breakpoint->units_searched = 0;
        breakpoint->host = (struct host_site){0};
    }
    breakpoints_bind(debugger);
    return NULL;
}
