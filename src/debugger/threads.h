// Where the threads and blocks of the stopped launch are, and what the launch and its GPU are.
#pragma once

#include "debugger/source_frames.h"
#include "engine/blocks.h"

// Threads that are at one instruction in one state, or those of consecutive blocks that are not resident.
struct thread_group {
    enum block_state block_state;
    enum thread_state state;
    bool frozen;
    bool has_focus;
    struct stack_frame frame; // The user's own innermost. It is set if the threads are resident and have not exited.
    struct dim3 first_block, first_thread;
    struct dim3 last_block, last_thread;
    uint64_t count;
    uint32_t lanes; // It means something only when the threads are of one warp.
};

typedef VEC(struct thread_group) thread_group_list;

MUST_CHECK struct error *debugger_group_threads(struct debugger *debugger, thread_group_list *groups);
// Groups only the threads of one warp of the block in focus.
MUST_CHECK struct error *debugger_group_lanes(struct debugger *debugger, unsigned warp, thread_group_list *groups);
// Neighbouring blocks in one state are joined into one range.
MUST_CHECK struct error *debugger_list_blocks(struct debugger *debugger, block_range_list *ranges);

struct launch_summary {
    const struct launch_config *config;
    uint64_t number;  // Among the launches of its process, from one.
    const char *site; // "FILE:LINE" of the host code that made it, or null.
    unsigned device;
    const char *whereabouts; // Its graph, GPU and process, or null if there is nothing to tell apart.
};

MUST_CHECK struct error *debugger_describe_launch(struct debugger *debugger, struct launch_summary *summary);

struct gpu_summary {
    unsigned count;
    unsigned architecture;
    unsigned multiprocessors;
    uint64_t memory;
};

MUST_CHECK struct error *debugger_describe_gpus(struct debugger *debugger, struct gpu_summary *summary);
