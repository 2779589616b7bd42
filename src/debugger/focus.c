// Moves the focus, and keeps the frames of its thread.
#include "debugger/focus.h"

#include "debugger/dump_names.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/instances.h"
#include "debugger/motion/launch_end.h"
#include "debugger/state.h"
#include "debugger/windows.h"
#include "engine/preview.h"
#include "symbols/triton/statements.h"

bool has_kernel(const struct debugger *debugger)
{
    return debugger->focus.exists && debugger->launch && !debugger->focus.dump;
}

struct error *need_kernel(const struct debugger *debugger)
{
    if (has_kernel(debugger))
        return NULL;
    TRY(refuse_dump_in_focus(debugger));
    TRY(debugger_need_run(debugger));
    return error_new("No kernel is stopped.");
}

struct error *need_device_frames(const struct debugger *debugger)
{
    if (debugger->device && !has_kernel(debugger))
        TRY(refuse_for_windows(debugger, "No kernel is stopped."));
    TRY(need_kernel(debugger));
    if (!debugger->focus.frames.count && runs_marked_kernel(debugger))
        return error_new("The instance in focus has finished. Choose another with `cuda program`, or `continue`.");
    if (!debugger->focus.frames.count)
        return error_new("The thread in focus has finished. Choose another with `cuda thread`, or `continue`.");
    return NULL;
}

struct thread focused_thread(const struct debugger *debugger)
{
    struct thread thread = {0};
    if (has_kernel(debugger))
        launch_find_thread(debugger->launch, debugger->focus.block, debugger->focus.thread, &thread);
    return thread;
}

void focus_on(struct debugger *debugger, struct thread thread)
{
    debugger->focus.exists = true;
    debugger->focus.block = warp_block(thread.warp);
    debugger->focus.thread = thread_index(thread);
}

void focus_end_preview(struct debugger *debugger)
{
    if (debugger->launch && debugger->focus.preview != BLOCK_RESIDENT)
        launch_end_preview(debugger->launch);
    debugger->focus.preview = BLOCK_RESIDENT;
}

void focus_select_frame(struct debugger *debugger, size_t index)
{
    debugger->focus.selected = index;

    // With no device thread to go back to, a host frame stays selected.
    if (debugger->focus.exists)
        debugger->host.has_selection = false;
}

void focus_refresh_frames(struct debugger *debugger)
{
    list_frames(debugger, focused_thread(debugger), debugger->focus.shown, &debugger->focus.frames);
    focus_select_frame(debugger, 0);
}

size_t focus_frame_count(const struct debugger *debugger)
{
    return debugger->focus.dump ? debugger->focus.dump->frames.count : debugger->focus.frames.count;
}

const struct stack_frame *focus_frame(const struct debugger *debugger, size_t index)
{
    return index < debugger->focus.frames.count ? &debugger->focus.frames.items[index] : NULL;
}

struct environment focus_environment(const struct debugger *debugger, size_t index)
{
    if (debugger->focus.dump)
        return dump_environment(debugger, index);
    return source_frame_environment(debugger, focused_thread(debugger), focus_frame(debugger, index));
}

struct environment debugger_selected_environment(const struct debugger *debugger)
{
    return focus_environment(debugger, debugger->focus.selected);
}

struct error *debugger_focus(const struct debugger *debugger, struct focus *focus)
{
    TRY(need_kernel(debugger));

    const struct launch_config *config = launch_describe(debugger->launch);
    *focus = (struct focus){.block = debugger->focus.block,
                            .thread = debugger->focus.thread,
                            .grid_size = config->grid,
                            .block_size = config->block,
                            .kernel = current_kernel(debugger),
                            .state = THREAD_EXITED,
                            .is_program = runs_marked_kernel(debugger)};

    struct thread thread = {0};
    focus->block_state = launch_find_thread(debugger->launch, focus->block, focus->thread, &thread);
    if (thread.warp) {
        focus->state = thread_state(thread);
        focus->frozen = warp_is_frozen(thread.warp);
    }
    return NULL;
}

static struct error *check_within(const char *what, struct dim3 position, const char *whole, struct dim3 size)
{
    if (position.x < size.x && position.y < size.y && position.z < size.z)
        return NULL;
    return error_new("There is no %s (%u,%u,%u): the %s is (%u,%u,%u).", what, position.x, position.y, position.z,
                     whole, size.x, size.y, size.z);
}

// Gives false if the block needs a preview, and finished too long ago to have one.
static bool move_focus(struct debugger *debugger, struct dim3 block, struct dim3 thread, enum block_state state)
{
    focus_end_preview(debugger);
    if (state != BLOCK_RESIDENT) {
        const struct ptx_function *kernel = current_kernel(debugger);
        uint32_t first_instruction = 0;
        if (kernel->body)
            first_instruction = first_stopping_place(library_symbols(&debugger->library, kernel->module), kernel);
        if (!preview_block(debugger, block, thread, first_instruction) &&
            !preview_arguments_at_launch_end(debugger, block, thread, first_instruction))
            return false;
    }

    debugger->focus.preview = state;
    debugger->focus.block = block;
    debugger->focus.thread = thread;
    return true;
}

struct error *debugger_set_focus(struct debugger *debugger, struct dim3 block, struct dim3 thread)
{
    if (debugger->focus.dump)
        return dump_set_focus(debugger, block, thread);

    struct focus old = {0};
    TRY(debugger_focus(debugger, &old));
    TRY(check_within("block", block, "grid", old.grid_size));
    TRY(check_within("thread", thread, "block", old.block_size));

    enum block_state old_preview = debugger->focus.preview;
    struct thread found;
    enum block_state state = launch_find_thread(debugger->launch, block, thread, &found);
    bool has_moved = move_focus(debugger, block, thread, state);
    if (!has_moved)
        move_focus(debugger, old.block, old.thread, old_preview);

    debugger->focus.shown = NULL;
    focus_refresh_frames(debugger);
    debugger->focus.selected = find_users_frame(debugger, &debugger->focus.frames);
    if (has_moved)
        return NULL;
    return error_new("That thread finished before the start of the launch's history. To stop in its block, run again "
                     "with a breakpoint that has the condition @blockIdx(%u,%u,%u).",
                     block.x, block.y, block.z);
}

enum thread_state debugger_peek(struct debugger *debugger, struct dim3 thread, struct stack_frame *frame)
{
    struct thread found = {0};
    launch_find_thread(debugger->launch, debugger->focus.block, thread, &found);

    struct call_frame call;
    if (!found.warp || !thread_top_frame(found, &call) || !call.function->body)
        return THREAD_EXITED;
    *frame = innermost_frame(debugger, call);
    return thread_state(found);
}
