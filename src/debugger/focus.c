// The thread in focus, and its frames.
#include "debugger/session.h"
#include "symbols/host.h"

struct thread focused_thread(const struct debugger *debugger)
{
    struct thread thread = {0};
    if (debugger->has_focus && debugger->launch)
        launch_find_thread(debugger->launch, debugger->block, debugger->thread, &thread);
    return thread;
}

void focus_on(struct debugger *debugger, struct thread thread)
{
    debugger->has_focus = true;
    debugger->block = warp_block(thread.warp);
    debugger->thread = thread_index(thread);
}

void end_copy(struct debugger *debugger)
{
    if (debugger->launch && debugger->shown_copy != BLOCK_RESIDENT)
        launch_end_preview(debugger->launch);
    debugger->shown_copy = BLOCK_RESIDENT;
}

// A stray instruction is shown at the line of the call that follows it.
static struct source_position position_in(struct scope scope)
{
    for (struct scope later = scope;
         is_stray(later) && ++later.instruction < scope.function->body->instruction_count;) {
        if (!routine_is_within(symbols_scope(scope.symbols, scope.function, later.instruction).routine, scope.routine))
            break;
        if (!is_stray(later))
            return scope_position(later);
    }
    return scope_position(scope);
}

struct stack_frame innermost_frame(const struct debugger *debugger, struct call_frame call)
{
    struct scope scope =
        symbols_scope(library_symbols(&debugger->library, call.function->module), call.function, call.instruction);
    return (struct stack_frame){scope, scope_position(scope), call};
}

void list_frames(const struct debugger *debugger, struct thread thread, const struct routine *shown, frame_list *frames)
{
    struct call_frame call;
    frames->count = 0;
    for (bool more = thread.warp && thread_top_frame(thread, &call); more;
         more = warp_caller_frame(thread.warp, &call)) {
        if (!call.function->body) // It could not be parsed, and has stopped to say so.
            continue;
        struct stack_frame frame = innermost_frame(debugger, call);
        if (!frames->count && shown && routine_is_within(frame.scope.routine, shown))
            frame.scope.routine = shown;
        for (; frame.scope.routine; frame.scope.routine = frame.scope.routine->caller) {
            frame.position = position_in(frame.scope);
            VEC_PUSH(*frames, frame);
        }
    }
}

size_t users_frame(const frame_list *frames)
{
    for (size_t i = 0; i < frames->count; i++)
        if (frames->items[i].position.file && !is_system_source(frames->items[i].position.file))
            return i;
    return 0;
}

void refresh_frames(struct debugger *debugger)
{
    list_frames(debugger, focused_thread(debugger), debugger->shown, &debugger->frames);
    debugger->selected = 0;
    debugger->host.has_selection &= !debugger->has_focus;
}

struct error *need_kernel(const struct debugger *debugger)
{
    if (debugger->has_focus && debugger->launch)
        return NULL;
    return error_new(debugger->device ? "No kernel is stopped." : "The program is not being run.");
}

struct error *debugger_focus(const struct debugger *debugger, struct focus *focus)
{
    TRY(need_kernel(debugger));
    const struct launch_config *config = launch_describe(debugger->launch);
    struct thread thread = {0};
    enum block_state block_state = launch_find_thread(debugger->launch, debugger->block, debugger->thread, &thread);
    *focus = (struct focus){debugger->block,
                            debugger->thread,
                            config->grid,
                            config->block,
                            kernel_describe(config->kernel)->function,
                            thread.warp ? thread_state(thread) : THREAD_EXITED,
                            block_state,
                            thread.warp && warp_is_frozen(thread.warp)};
    return NULL;
}

static struct error *check_within(const char *what, struct dim3 position, const char *whole, struct dim3 size)
{
    if (position.x < size.x && position.y < size.y && position.z < size.z)
        return NULL;
    return error_new("There is no %s (%u,%u,%u): the %s is (%u,%u,%u).", what, position.x, position.y, position.z,
                     whole, size.x, size.y, size.z);
}

static bool show_copy(struct debugger *debugger, const struct focus *focus, enum block_state state)
{
    const struct ptx_function *kernel = focus->kernel;
    end_copy(debugger);
    if (state != BLOCK_RESIDENT &&
        !preview_block(debugger, focus->block, focus->thread, kernel->body ? function_body_start(kernel) : 0))
        return false;
    debugger->shown_copy = state;
    debugger->block = focus->block;
    debugger->thread = focus->thread;
    return true;
}

struct error *debugger_set_focus(struct debugger *debugger, struct dim3 block, struct dim3 thread)
{
    struct focus old = {0};
    struct thread found;
    TRY(debugger_focus(debugger, &old));
    TRY(check_within("block", block, "grid", old.grid_size));
    TRY(check_within("thread", thread, "block", old.block_size));
    enum block_state old_copy = debugger->shown_copy;
    bool shown = show_copy(debugger, &(struct focus){block, thread, .kernel = old.kernel},
                           launch_find_thread(debugger->launch, block, thread, &found));
    if (!shown)
        show_copy(debugger, &old, old_copy);
    debugger->shown = NULL;
    refresh_frames(debugger);
    debugger->selected = users_frame(&debugger->frames);
    return shown ? NULL
                 : error_new("That thread finished before the start of the launch's history. To stop in its block, run "
                             "again with a breakpoint that has the condition @blockIdx(%u,%u,%u).",
                             block.x, block.y, block.z);
}

enum thread_state debugger_peek(struct debugger *debugger, struct dim3 thread, struct stack_frame *frame)
{
    struct thread found = {0};
    struct call_frame call;
    launch_find_thread(debugger->launch, debugger->block, thread, &found);
    if (!found.warp || !thread_top_frame(found, &call) || !call.function->body)
        return THREAD_EXITED;
    *frame = innermost_frame(debugger, call);
    return thread_state(found);
}

struct error *debugger_frames(const struct debugger *debugger, const struct stack_frame **frames, size_t *count)
{
    *frames = debugger->frames.items;
    *count = debugger->frames.count;
    TRY(need_kernel(debugger));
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
    debugger->host.has_selection &= !debugger->has_focus;
}

struct environment frame_environment(const struct debugger *debugger, struct thread thread,
                                     const struct stack_frame *frame)
{
    if (!frame)
        return (struct environment){.history = &debugger->history, .subject.thread = thread};
    return (struct environment){frame->scope, current_image(debugger), &debugger->history, {thread, frame->call.id}};
}

struct environment debugger_environment(const struct debugger *debugger, size_t frame)
{
    return frame_environment(debugger, focused_thread(debugger),
                             frame < debugger->frames.count ? &debugger->frames.items[frame] : NULL);
}

struct environment debugger_selected_environment(const struct debugger *debugger)
{
    return debugger_environment(debugger, debugger->selected);
}

bool has_kernel(const struct debugger *debugger)
{
    return debugger->has_focus && debugger->launch;
}

struct error *need_device_frames(const struct debugger *debugger)
{
    const struct stack_frame *frames;
    size_t count;
    return debugger_frames(debugger, &frames, &count);
}
