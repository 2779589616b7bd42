// The session, the focus and its frames.
#include "debugger/session.h"

struct error *debugger_create(const char *program, struct device_options options, struct listener listener,
                              struct debugger **result)
{
    struct executable executable;
    TRY(executable_open(program, &executable));
    options.debugging = options.repeatable = true;
    *result = NEW(struct debugger);
    **result = (struct debugger){.executable = executable, .options = options, .listener = listener, .generation = 1};
    return NULL;
}

void debugger_kill(struct debugger *debugger)
{
    device_destroy(debugger->device);
    debugger->device = NULL;
    debugger->launch = NULL;
    debugger->has_focus = debugger->faulted = debugger->host_paused = false;
    debugger->frames.count = 0;
    breakpoints_drop_kept(debugger);
}

void debugger_destroy(struct debugger *debugger)
{
    debugger_kill(debugger);
    while (debugger->breakpoints.count)
        debugger_delete(debugger, debugger->breakpoints.items[0]);
    VEC_FREE(debugger->breakpoints);
    VEC_FREE(debugger->seen_times);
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
    debugger->listener.notice(debugger->listener.context, "The program has changed; reading its symbols again.");
    library_retire(&debugger->library);
    debugger->previewed = false;
    load_preview(debugger);
    VEC_EACH(breakpoint, debugger->breakpoints)
        (*breakpoint)->sites.count = (*breakpoint)->units_searched = 0;
    breakpoints_bind(debugger);
    return NULL;
}

struct image *current_image(const struct debugger *debugger)
{
    return kernel_describe(launch_describe(debugger->launch)->kernel)->image;
}

struct thread focused_thread(const struct debugger *debugger)
{
    struct thread thread = {0};
    if (debugger->has_focus)
        launch_find_thread(debugger->launch, debugger->block, debugger->thread, &thread);
    return thread;
}

struct stack_frame innermost_frame(const struct debugger *debugger, struct call_frame call)
{
    struct scope scope =
        symbols_scope(library_symbols(&debugger->library, call.function->module), call.function, call.instruction);
    return (struct stack_frame){scope, scope_position(scope), call};
}

void refresh_frames(struct debugger *debugger)
{
    struct thread thread = focused_thread(debugger);
    struct call_frame call;
    debugger->frames.count = debugger->selected = 0;
    for (bool more = thread.warp && thread_top_frame(thread, &call); more;
         more = warp_caller_frame(thread.warp, &call)) {
        if (!call.function->body) // It could not be parsed, and has stopped to say so.
            continue;
        struct stack_frame frame = innermost_frame(debugger, call);
        if (!debugger->frames.count && debugger->shown && routine_is_within(frame.scope.routine, debugger->shown))
            frame.scope.routine = debugger->shown;
        for (; frame.scope.routine; frame.scope.routine = frame.scope.routine->caller) {
            frame.position = scope_position(frame.scope);
            VEC_PUSH(debugger->frames, frame);
        }
    }
}

static struct error *no_kernel(const struct debugger *debugger)
{
    return error_new(debugger->device ? "No kernel is stopped." : "The program is not being run.");
}

struct error *debugger_focus(const struct debugger *debugger, struct focus *focus)
{
    if (!debugger->has_focus)
        return no_kernel(debugger);
    const struct launch_config *config = launch_describe(debugger->launch);
    struct thread thread = focused_thread(debugger);
    *focus = (struct focus){debugger->block,
                            debugger->thread,
                            config->grid,
                            config->block,
                            kernel_describe(config->kernel)->function,
                            thread.warp ? thread_state(thread) : THREAD_EXITED};
    return NULL;
}

static struct error *check_within(const char *what, struct dim3 position, const char *whole, struct dim3 size)
{
    if (position.x < size.x && position.y < size.y && position.z < size.z)
        return NULL;
    return error_new("There is no %s (%u,%u,%u): the %s is (%u,%u,%u).", what, position.x, position.y, position.z,
                     whole, size.x, size.y, size.z);
}

struct error *debugger_set_focus(struct debugger *debugger, struct dim3 block, struct dim3 thread)
{
    struct focus focus = {0};
    struct thread found;
    TRY(debugger_focus(debugger, &focus));
    TRY(check_within("block", block, "grid", focus.grid_size));
    TRY(check_within("thread", thread, "block", focus.block_size));
    enum block_state state = launch_find_thread(debugger->launch, block, thread, &found);
    if (state != BLOCK_RESIDENT)
        return error_new("Block (%u,%u,%u) %s. Blocks run in order; to stop in it, give a breakpoint the condition "
                         "@blockIdx(%u,%u,%u).",
                         block.x, block.y, block.z, state == BLOCK_FINISHED ? "has finished" : "has not started",
                         block.x, block.y, block.z);
    debugger->block = block;
    debugger->thread = thread;
    debugger->shown = NULL;
    refresh_frames(debugger);
    return NULL;
}

enum thread_state debugger_peek(struct debugger *debugger, struct dim3 thread, struct stack_frame *frame)
{
    struct thread found;
    struct call_frame call;
    if (launch_find_thread(debugger->launch, debugger->block, thread, &found) != BLOCK_RESIDENT ||
        !thread_top_frame(found, &call) || !call.function->body)
        return THREAD_EXITED;
    *frame = innermost_frame(debugger, call);
    return thread_state(found);
}

struct error *debugger_frames(const struct debugger *debugger, const struct stack_frame **frames, size_t *count)
{
    *frames = debugger->frames.items;
    *count = debugger->frames.count;
    if (!debugger->has_focus)
        return no_kernel(debugger);
    return *count ? NULL
                  : error_new("The thread in focus has finished. Choose another with `cuda thread`, or `continue`.");
}

size_t debugger_selected_frame(const struct debugger *debugger)
{
    return debugger->selected;
}

void debugger_select_frame(struct debugger *debugger, size_t index)
{
    debugger->selected = index;
}

struct environment debugger_environment(const struct debugger *debugger, size_t frame)
{
    struct environment environment = {.history = &debugger->history, .subject.thread = focused_thread(debugger)};
    if (frame < debugger->frames.count) {
        environment.scope = debugger->frames.items[frame].scope;
        environment.image = current_image(debugger);
        environment.subject.frame = debugger->frames.items[frame].call.id;
    }
    return environment;
}

struct value_history *debugger_history(struct debugger *debugger)
{
    return &debugger->history;
}
