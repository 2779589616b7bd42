// The latest launches, kept while a core dump is expected. A dump names a kernel, and this tells which launch of it.
#pragma once

#include "cuda/graphs.h"
#include "inject/tap/launches.h"

// The kernels of an executable graph, as they were when it was made.
struct logged_graph;

// These do nothing unless a dump is expected.
void log_launch(const struct program_launch *launch);
void log_graph_launch(struct logged_graph *graph, CUstream stream, const struct graph_step *step);
// Narrows the latest launch of a graph down to the one node that has just been launched.
void log_graph_node(CUstream stream, const struct graph_step *step);
// The launch has just been added to the graph that its stream is being captured into.
void log_captured_launch(const struct program_launch *launch);

// A wait that has found no fault, not even a late one, clears the launches that came before it. It takes the log's
// position before it starts.
uint64_t log_position(void);
void log_stream_wait(CUstream stream, uint64_t position);
void log_context_wait(CUcontext context, uint64_t position); // A null context is the current one.

// Whether the stream has had a launch since it was last waited for. The legacy stream also waits for others, so
// there any launch counts.
#define ALL_STREAMS ((CUstream)UINTPTR_MAX)
bool log_has_unawaited_launch(CUstream stream);

// Gives null unless a dump is expected. The other two take null.
struct logged_graph *logged_graph_create(CUgraph graph);
void logged_graph_release(struct logged_graph *graph);
// The program has changed some node, so from now on only the kernels' names are relied on.
void logged_graph_note_change(struct logged_graph *graph);

// Carries out TAP_COMMAND_FIND_LAUNCH.
void log_find_launch(const struct tap_launch_search *search, struct tap_launch_suspects *suspects);
