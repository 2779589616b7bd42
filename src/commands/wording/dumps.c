#include "commands/wording/dumps.h"

#include "commands/wording/table.h"
#include "commands/wording/threads.h"

enum { MOST_ROWS = 200 };

static const char *kernel_name(const struct dump_view *view, const struct dump_grid *grid)
{
    const struct machine_place *entry = dump_place_at(view->dump, grid->entry);
    return entry->frames[entry->frame_count - 1].function;
}

static const char *describe_memory(const struct dump_view *view)
{
    bool has_shared = view->thread && view->thread->warp->block->shared_memory.size;
    bool has_local = view->thread && view->thread->local_memory.bytes.size;
    if (view->dump->global_memory.count || has_shared || has_local)
        return "It holds memory, which `x` can show";
    return "It holds no memory";
}

void print_dump_summary(const struct sink *out, const struct dump_view *view)
{
    const struct dump_gpu *gpu = view->fault.gpu;
    sink_print(out, "A core dump of GPU %u, %s (sm_%u)", gpu->number, gpu->name, gpu->architecture);
    if (view->dump->driver_version)
        sink_print(out, ", by driver %u", view->dump->driver_version);
    sink_print(out, ". %s.\n", describe_memory(view));

    const struct dump_grid *grid = view->fault.grid;
    if (!grid)
        return;

    struct dim3 blocks = grid->grid_size;
    struct dim3 threads = grid->block_size;
    sink_print(out, "The fault is in grid %lu, %s<<<(%u,%u,%u), (%u,%u,%u)>>>.\n", grid->id, kernel_name(view, grid),
               blocks.x, blocks.y, blocks.z, threads.x, threads.y, threads.z);
}

void print_dump_thread(const struct sink *out, const struct dump_view *view)
{
    const struct dump_thread *thread = view->thread;
    if (!thread) {
        sink_print(out, "a thread that has exited");
    } else if (thread == view->fault.thread && !view->fault.is_thread_exact) {
        print_warp(out, thread->warp->block->index, dump_warp_number(thread->warp));
    } else {
        print_coordinates(out, thread->warp->block->index, thread->index);
    }
}

// The thread's own place, as in "scatter at crashes.cu:21".
static void add_place(struct text *text, const struct dump_view *view, const struct dump_thread *thread)
{
    machine_frame_list frames = {0};
    dump_add_frames(view->dump, thread->pc, thread, &frames);
    const struct machine_frame *frame = &frames.items[0];
    text_add(text, frame->function);
    if (frame->position.file)
        text_format(text, " at %s:%u", base_name(frame->position.file), frame->position.line);
    VEC_FREE(frames);
}

static void print_later_place(const struct sink *out, const struct dump_view *view)
{
    const struct dump_thread *thread = view->thread;
    if (!thread || !thread->exception || !thread->warp->exception.has_pc || thread->warp->exception.pc == thread->pc)
        return;

    AUTO_TEXT struct text place = {0};
    add_place(&place, view, thread);
    sink_print_styled(out, STYLE_QUIET,
                      "(Thread (%u,%u,%u) is in focus. Its registers are from a later instruction, in %s.)\n",
                      thread->index.x, thread->index.y, thread->index.z, text_string(&place));
}

void print_dump_remarks(const struct sink *out, const struct dump_view *view)
{
    print_later_place(out, view);
    if (!view->is_file)
        sink_print_styled(out, STYLE_QUIET,
                          "(The GPU has ended this kernel. Its core dump has registers and arguments, but no memory. "
                          "`continue` gives the program the error.)\n");
}

// Tables

void print_dump_gpus(const struct sink *out, const struct dump_view *view)
{
    AUTO_TABLE struct text_table table = table_with_titles("Device|Name|Architecture");
    VEC_EACH(gpu, view->dump->gpus) {
        table_start_row(&table, *gpu == view->fault.gpu);
        table_add_cell(&table, "%u", (*gpu)->number);
        table_add_cell(&table, "%s", (*gpu)->name);
        table_add_cell(&table, "sm_%u", (*gpu)->architecture);
    }
    table_print(&table, out);
}

void print_dump_kernels(const struct sink *out, const struct dump_view *view)
{
    if (!view->dump->grids.count) {
        sink_print(out, "No kernel was still running when the GPU stopped.\n");
        return;
    }

    AUTO_TABLE struct text_table table = table_with_titles("Grid|Device|Blocks|Threads|Kernel");
    VEC_EACH(each, view->dump->grids) {
        const struct dump_grid *grid = *each;
        table_start_row(&table, view->thread && grid == view->thread->warp->block->grid);
        table_add_cell(&table, "%lu", grid->id);
        table_add_cell(&table, "%u", grid->gpu->number);
        table_add_dim3(&table, grid->grid_size);
        table_add_dim3(&table, grid->block_size);
        table_add_cell(&table, "%s", kernel_name(view, grid));
    }
    table_print(&table, out);
}

static const char *state_of(const struct dump_thread *thread)
{
    if (thread->exception || (thread->warp->has_trapped && thread->is_active))
        return thread->warp->exception.has_pc ? "warp faulted" : "faulted";
    return thread->is_active ? "active" : "diverged";
}

// Counts the neighbours in its warp, from this one on, that are at one instruction in one state.
static size_t count_alike(const struct dump_thread *first)
{
    const struct dump_thread *end = first->warp->threads + first->warp->thread_count;
    const struct dump_thread *next = first + 1;
    while (next < end && next->pc == first->pc && string_equal(state_of(next), state_of(first)))
        next++;
    return (size_t)(next - first);
}

static void add_threads(struct text_table *table, const struct dump_view *view, const struct dump_thread *first,
                        size_t count)
{
    AUTO_TEXT struct text place = {0};
    add_place(&place, view, first);

    const struct dump_thread *focus = view->thread;
    table_start_row(table, focus && focus->warp == first->warp && focus >= first && focus < first + count);
    table_add_cell(table, "%lu", first->warp->block->grid->id);
    table_add_dim3(table, first->warp->block->index);
    table_add_dim3(table, first->index);
    table_add_dim3(table, first[count - 1].index);
    table_add_cell(table, "%zu", count);
    table_add_cell(table, "%s", state_of(first));
    table_add_cell(table, "%s", text_string(&place));
}

void print_dump_threads(const struct sink *out, const struct dump_view *view)
{
    if (!view->dump->warps.count) {
        sink_print(out, "Every thread had exited when the GPU stopped.\n");
        return;
    }

    // However many warps there are, the one in focus is shown.
    AUTO_TABLE struct text_table table = table_with_titles("Grid|Block|Thread|To thread|Count|State|Where");
    size_t left_out = 0;
    for (size_t i = 0; i < view->dump->warps.count; i++) {
        const struct dump_warp *warp = view->dump->warps.items[i];
        if (i >= MOST_ROWS && !(view->thread && view->thread->warp == warp)) {
            left_out++;
            continue;
        }

        for (size_t first = 0, count; first < warp->thread_count; first += count) {
            count = count_alike(&warp->threads[first]);
            add_threads(&table, view, &warp->threads[first], count);
        }
    }

    table_print(&table, out);
    if (left_out)
        sink_print(out, "(%zu more warps are in the dump.)\n", left_out);
}

static void add_range(struct text_table *table, const char *space, uint64_t start, struct bytes bytes)
{
    if (!bytes.size)
        return;

    table_start_row(table, false);
    table_add_cell(table, "%s", space);
    table_add_cell(table, "0x%lx", start);
    table_add_cell(table, "%zu", bytes.size);
}

void print_dump_memory(const struct sink *out, const struct dump_view *view)
{
    AUTO_TABLE struct text_table table = table_with_titles("Memory|Address|Bytes");
    size_t title_count = table.cells.count;
    VEC_EACH(range, view->dump->global_memory)
        add_range(&table, "global", range->start, range->bytes);

    const struct dump_thread *thread = view->thread;
    if (thread) {
        const struct dump_block *block = thread->warp->block;
        add_range(&table, "shared", block->grid->shared_window, block->shared_memory);
        add_range(&table, "local", block->grid->local_window + thread->local_memory.start, thread->local_memory.bytes);
    }

    if (table.cells.count > title_count)
        table_print(&table, out);
}
