// Launches and copies that a kernel asks for. They run after their parent's grid has ended, as part of the same work.
//
// The order is depth first: a grid's children, with all their own descendants, run before whatever followed that grid.
// Its tail launches come after its other children.
#pragma once

#include "engine/gpu.h"
#include "engine/launch.h"

struct work;

struct child_launches {
    VEC(struct child_launch) spawned; // By the grid that is under way, in the order that it asked for them.
    VEC(struct child_launch) waiting; // A stack, whose top runs next.
};

// These three are the engine's hooks, whose context is the process. The children are those of the current work.
int child_launch_check(void *context, const struct launch_config *config);
void child_launch_add(void *context, const struct launch_config *config, bool tail);
void child_launch_add_copy(void *context, struct device_copy copy, bool tail);

// Call this once the work's grid has ended. It makes any copies that come next, and gives the next grid, or null.
struct launch *child_launches_start_next(struct work *work);
void child_launches_release(struct child_launches *children);
