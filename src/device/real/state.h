// The real backend's state: one part for the device, one for each process, and one for the launch that is held.
#pragma once

#include "device/process.h"
#include "device/real/idle_access.h"
#include "device/real/recorder.h"
#include "device/real/records.h"
#include "device/real/scratch.h"
#include "device/real/segments.h"
#include "device/real/textures.h"
#include "device/state.h"
#include "protocol/tap.h"

struct real_device {
    uint64_t stops_version;  // The version of the debugger's stops that the tap was last told of.
    bool needs_every_launch; // Some module stays on the CPU, so the tap may not let launches pass unseen.

    // These two last until the device runs again.
    bool has_synced_memory_maps;
    char *access_obstacle; // Why the last idle access failed, or null.
};

enum launch_plan {
    PLAN_UNDECIDED,
    PLAN_SCOUTED, // The scout picks the blocks that the engine runs, and the GPU runs the others.
    PLAN_ON_CPU,  // The engine runs all the blocks that are left.
    PLAN_DONE,    // The GPU has been given all the blocks that were left.
};

// A launch is *held* from the tap's request until the device's reply, and a process has one held at a time. The thread
// that made it waits inside the tap meanwhile, and carries out the device's commands.
struct held_launch {
    struct work *work; // Null until the launch first runs.
    struct tap_launch details;
    char *obstacle;  // Why the tap cannot let the engine have this launch, or null.
    bool is_settled; // Earlier work on the GPU has been waited for.
    bool is_broken;  // The GPU has faulted or could not be reached.
    bool is_alone;   // As recorder.h uses the word.

    // The grid that is under way. It may be a child of the program's launch.
    const struct launch *launch;
    struct kernel_record *record;
    enum launch_plan plan;
    const char *why_not_on_engine; // It completes "it ...", and is sought only if the engine may be needed.
    uint64_t gpu_blocks;           // How many blocks the GPU has run.

    // The GPU's memory is as it was before this block, so the GPU could take the launch over from there. It is
    // SCOUT_NO_BLOCK while that memory is in no such state.
    uint64_t takeover_block;

    // The engine is given a *batch* of blocks at a time.
    uint64_t batch_end, batch_size;
    uint64_t activity_before_batch, resumptions_before_batch;
    bool expects_stop; // The scout chose the batch's first block, and nothing has come of that yet.
    bool told_of_mismatch;
    double batch_began_at, progress_told_at;
    double waiting_since; // Zero unless the launch is waiting for something outside it.

    struct scratch scout_table;     // The scout's report, followed by its table of allocations.
    struct scratch moved_maps;      // Its struct scout_moved_maps, if it needs one.
    VEC(struct region_copy) copies; // What a dry run writes to, in place of the allocations.
    struct segment_state segments;

    VEC(struct region *) viewed;     // The regions that have views.
    VEC(struct region *) discovered; // The regions that only the driver knew of.
    struct number_map missing_pages; // The pages that the driver knows nothing of either.
};

struct real_gpu {
    struct process *process;
    struct client *client;        // The connection that commands go down. Null once the program has gone.
    uint64_t shared_at;           // Where the program has mapped the shared file.
    pthread_mutex_t command_lock; // The engine's threads take it to give commands. Others give none meanwhile.

    struct code_records records;
    struct texture_list textures;
    struct held_launch hold;
    struct idle_access idle_access;
    struct gpu_recorder recorder;
};

// The flags of a remote region.
enum {
    REGION_STANDS_IN = 1 << 22,         // It is scratch memory, for a variable that the machine code does not have.
    REGION_NOT_OWNED = MEMORY_IMPORTED, // The program did not allocate it, and so cannot leak it.
};

static inline struct real_device *real_device_of(const struct device *device)
{
    return device->backend_state;
}

static inline struct real_gpu *real_gpu_of(const struct process *process)
{
    return process->backend_state;
}

static inline const struct device_options *real_options(const struct real_gpu *real)
{
    return &real->process->device->options;
}

// Whether the launch that ran last is this process's. Only then does its tap take commands between requests.
static inline bool holds_launch(const struct real_gpu *real)
{
    const struct work *current = real->process->device->queue.current;
    return current && current->process == real->process;
}

// It is all zeros if there is no debugger.
static inline struct stop_summary summarize_stops(const struct device *device)
{
    const struct stop_sources *sources = &device->options.sources;
    return sources->summarize ? sources->summarize(sources->context) : (struct stop_summary){0};
}
