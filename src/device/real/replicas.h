// While the run's history is kept, warpstep has a *replica* of each of the GPU's allocations in its own memory. The
// timeline takes old pages from those, so the past can be read at any stop, and even after a fault has ended the GPU.
//
// An *update* fetches the pieces whose fingerprints have changed, and tells the timeline of the pages that differ.
#pragma once

#include "base/map.h"
#include "device/real/fingerprints.h"
#include "protocol/launch.h"

struct process;

struct replicas {
    struct number_map by_serial; // That of the region.
    uint64_t bytes;
    struct fingerprinter fingerprinters[MOST_GPUS]; // By context.
};

struct replica_update {
    unsigned context;    // The current one, which it is again afterwards.
    uint64_t start, end; // Only the allocations that have some of these addresses are looked at.

    // Otherwise, what an allocation holds when it is first looked at is what it has always held.
    bool new_contents_are_changes;
    // It hears of each change while the replica still has the old bytes.
    void (*note_change)(struct real_gpu *real, const struct region *region, uint64_t offset, uint64_t size);
};

// The GPU must be idle. Gives CUDA's status, or NO_ROOM_FOR_REPLICAS if they would take over half of the host's memory.
int replicas_update(struct real_gpu *real, const struct replica_update *update);
enum { NO_ROOM_FOR_REPLICAS = -1 };

// The backend's `read_recorded` hook. Any thread may call it.
bool replicas_read(struct process *process, const struct region *region, uint64_t offset, void *bytes, size_t size);
// Does to the replica, if there is one, what has just been done to the region.
void replicas_write(struct real_gpu *real, const struct region *region, uint64_t offset, const void *bytes,
                    size_t size);

// The context may have lost its access to the range, so that must be asked about again.
void replicas_doubt_access(struct real_gpu *real, uint64_t start, uint64_t size);
// The backend's `forget_region` hook.
void replicas_forget(struct process *process, const struct region *region);
// Frees the replicas. The fingerprinters are kept for another time.
void replicas_drop(struct replicas *replicas);
void replicas_release(struct replicas *replicas);
