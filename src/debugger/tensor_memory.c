// Finds the tensor memory of the block in focus, and the lines that allocated it.
#include "debugger/tensor_memory.h"

#include "debugger/focus.h"

static struct source_position position_of(const struct debugger *debugger, const struct tensor_allocation *allocation)
{
    struct call_frame call = {.function = allocation->kernel, .instruction = allocation->instruction};
    return scope_position(scope_outermost(innermost_frame(debugger, call).scope));
}

struct error *debugger_tensor_memory(const struct debugger *debugger, struct tensor_memory_view *view)
{
    TRY(need_kernel(debugger));
    const struct warp *warp = focused_thread(debugger).warp;
    if (!warp)
        return error_new("The block in focus is not running.");

    *view = (struct tensor_memory_view){.memory = warp_tensor_memory(warp)};
    for (size_t unit = 0; view->memory && unit < TENSOR_UNITS; unit++) {
        const struct tensor_allocation *allocation = &view->memory->allocations[unit];
        if (!allocation->count)
            continue;

        view->allocations[view->allocation_count] =
            (struct listed_allocation){allocation->column, allocation->count, position_of(debugger, allocation)};
        view->allocation_count++;
    }
    return NULL;
}
