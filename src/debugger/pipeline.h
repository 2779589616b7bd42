// The barriers and the operations in flight of the block in focus. Their text belongs to the arena.
#pragma once

#include "device/pipeline.h"

struct debugger;

MUST_CHECK struct error *debugger_list_barriers(struct debugger *debugger, struct arena *arena,
                                                barrier_summary_list *list);
MUST_CHECK struct error *debugger_list_async(struct debugger *debugger, struct arena *arena, async_summary_list *list);
