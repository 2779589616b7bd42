// What follows a launch while a core dump is expected: it is logged, and now and then the dump is looked for.
#pragma once

#include "inject/tap/hooks.h"
#include "inject/tap/launches.h"

// A dump often has only the name of a kernel. So under `check`, each launch is waited for, and then just one can be to
// blame. CUDA_LAUNCH_BLOCKING does the same for the debugger.
bool launches_are_awaited(void);

// `status` is the launch's own. This gives what the program is to get.
enum status watch_launch(const struct hook *hook, const struct program_launch *launch, enum status status);

// For a graph that is being run a node at a time, after a kernel's node.
void watch_graph_node(CUstream stream, const struct graph_step *step);
