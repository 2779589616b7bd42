// Enters and leaves a dump, and moves the focus within one.
#include "debugger/dumps.h"

#include "debugger/host/origins.h"
#include "debugger/motion/running.h"
#include "debugger/state.h"

const struct dump_view *debugger_dump(const struct debugger *debugger)
{
    return debugger->focus.dump;
}

size_t dump_find_users_frame(const struct debugger *debugger)
{
    const machine_frame_list *frames = &debugger->focus.dump->frames;
    for (enum author author = AUTHOR_USER; author <= AUTHOR_LIBRARY; author++)
        for (size_t i = 0; i < frames->count; i++)
            if (author_of_file(debugger, frames->items[i].position.file) <= author)
                return i;
    return 0;
}

// A null thread stands for the one that faulted and has exited.
static void put_in_focus(struct debugger *debugger, const struct dump_thread *thread)
{
    struct dump_view *view = debugger->focus.dump;
    view->thread = thread;
    view->frames.count = 0;
    if (thread)
        dump_add_thread_frames(view->dump, thread, &view->frames);
    else
        dump_add_fault_frames(view->dump, &view->fault, &view->frames);
    if (!view->frames.count)
        VEC_PUSH(view->frames, {.function = "??"});

    focus_select_frame(debugger, dump_find_users_frame(debugger));
}

void dumps_enter(struct debugger *debugger, const struct reported_dump *reported)
{
    struct core_dump *dump = reported->dump;
    struct dump_view *view = NEW(struct dump_view);
    *view = (struct dump_view){
        .dump = dump, .fault = core_dump_fault(dump), .pid = reported->pid, .earlier = debugger->dumps};
    memcpy(view->origin, reported->origin, sizeof view->origin);
    debugger->dumps = view;
    debugger->focus.dump = view;
    debugger->focus.exists = true;

    bool has_only_bystanders = view->fault.kind == DUMPED_NOTHING && dump->warps.count;
    put_in_focus(debugger, has_only_bystanders ? dump->warps.items[0]->threads : view->fault.thread);
}

void dumps_enter_file(struct debugger *debugger, struct core_dump *dump)
{
    dumps_enter(debugger, &(struct reported_dump){.dump = dump});
    struct dump_view *view = debugger->focus.dump;
    view->is_file = true;

    struct ownership ownership = {0};
    struct finding finding = finding_of_dump(dump, &ownership, &view->arena);
    ownership_release(&ownership);
    if (view->fault.kind != DUMPED_NOTHING)
        view->finding = arena_copy(&view->arena, &finding, sizeof finding);

    // With no host code to go by, the kernel's own file tells whose project this is.
    authors_note_main(debugger, VEC_LAST(view->frames).position.file);
    focus_select_frame(debugger, dump_find_users_frame(debugger));
}

void debugger_stop_at_dump_file(struct debugger *debugger, struct stop *stop)
{
    const struct dump_view *view = debugger->focus.dump;
    begin_moving(debugger, stop);
    *stop = (struct stop){.kind = STOP_FAULT, .is_fatal = true, .finding = view->finding};
    stop->message = view->finding ? view->finding->message : "No kernel had faulted when this dump was written";
    end_moving(debugger, stop);
}

void dumps_leave(struct debugger *debugger)
{
    if (!debugger->focus.dump || debugger->focus.dump->is_file)
        return;
    debugger->focus.dump = NULL;
    debugger->focus.exists = false;
}

void dumps_release(struct debugger *debugger)
{
    while (debugger->dumps) {
        struct dump_view *view = debugger->dumps;
        debugger->dumps = view->earlier;

        core_dump_close(view->dump);
        VEC_FREE(view->frames);
        arena_release(&view->arena);
        free(view);
    }
}

struct host_stack dump_launcher_stack(struct debugger *debugger)
{
    const struct dump_view *view = debugger->focus.dump;
    if (!view->origin[0])
        return (struct host_stack){0};
    return host_stack_of_origin(debugger, view->pid, view->origin);
}

// The focus

// If the faulting warp has exited, the first launch that is left is the one whose threads can be chosen.
static const struct dump_thread *thread_to_start_from(const struct dump_view *view)
{
    if (view->thread || !view->dump->warps.count)
        return view->thread;
    return view->dump->warps.items[0]->threads;
}

struct error *debugger_focus_to_move(const struct debugger *debugger, struct focus *focus)
{
    const struct dump_view *view = debugger->focus.dump;
    if (!view)
        return debugger_focus(debugger, focus);

    const struct dump_thread *thread = thread_to_start_from(view);
    if (!thread)
        return error_new("The core dump holds no thread: every one had exited when the GPU stopped.");

    const struct dump_block *block = thread->warp->block;
    *focus = (struct focus){.block = block->index,
                            .thread = thread->index,
                            .grid_size = block->grid->grid_size,
                            .block_size = block->grid->block_size,
                            .state = thread->is_active ? THREAD_ACTIVE : THREAD_DIVERGED,
                            .block_state = BLOCK_RESIDENT};
    return NULL;
}

struct error *debugger_any_focus(const struct debugger *debugger, struct focus *focus)
{
    if (debugger->focus.dump && !debugger->focus.dump->thread)
        return error_new("No thread is in focus: the one that faulted had exited when the GPU stopped.");
    return debugger_focus_to_move(debugger, focus);
}

const char *dump_focus_kernel(const struct debugger *debugger)
{
    const struct dump_view *view = debugger->focus.dump;
    const char *symbol = dump_kernel_symbol(view->dump, view->thread->warp->block->grid);
    return symbol ? symbol : "??";
}

struct error *dump_set_focus(struct debugger *debugger, struct dim3 block, struct dim3 thread)
{
    const struct dump_view *view = debugger->focus.dump;
    const struct dump_thread *present = thread_to_start_from(view);
    const struct dump_thread *found =
        present ? core_dump_find_thread(view->dump, present->warp->block->grid, block, thread) : NULL;
    if (!found)
        return error_new(
            "The core dump does not hold block (%u,%u,%u), thread (%u,%u,%u). It has only the threads that "
            "were running, which `info cuda threads` lists.",
            block.x, block.y, block.z, thread.x, thread.y, thread.z);

    put_in_focus(debugger, found);
    return NULL;
}

// Refusals

struct error *debugger_need_run_or_dump(const struct debugger *debugger)
{
    return debugger->focus.dump ? NULL : debugger_need_run(debugger);
}

struct error *refuse_dump_file(const struct debugger *debugger)
{
    if (debugger->dumps && debugger->dumps->is_file)
        return error_new("That needs a running program, and this is a core dump.");
    return NULL;
}

struct error *refuse_dump_in_focus(const struct debugger *debugger)
{
    TRY(refuse_dump_file(debugger));
    if (debugger->focus.dump)
        return error_of_kind(ERROR_NO_HISTORY,
                             "That needs a kernel that can run, and only a core dump is left of this one.");
    return NULL;
}
