#include "debugger/pipeline.h"

#include "debugger/state.h"

struct error *debugger_list_barriers(struct debugger *debugger, struct arena *arena, barrier_summary_list *list)
{
    TRY(need_kernel(debugger));
    struct thread thread = focused_thread(debugger);
    if (thread.warp)
        device_list_barriers(debugger->device, thread, arena, list);
    return NULL;
}

struct error *debugger_list_async(struct debugger *debugger, struct arena *arena, async_summary_list *list)
{
    TRY(need_kernel(debugger));
    struct thread thread = focused_thread(debugger);
    if (thread.warp)
        device_list_async(debugger->device, thread, arena, list);
    return NULL;
}
