// The check for races within a launch: an access meets a record that conflicts with it and does not happen before it.
//
// records.h says what conflicts, clocks.h what happens before what, and race_scan.h compares one access with the
// records. This decides which accesses are scanned, and when. Shared memory has a table for each cluster, and global
// memory one for the launch.
//
// Reads cannot conflict while their object has not been written, so most are never scanned. Those of shared memory wait
// in a log, which is scanned if a write comes before the next barrier. Those of a large allocation are dropped, except
// in the first blocks. A runner that is ahead logs its global accesses, which are scanned when it commits.
#pragma once

#include "check/access_log.h"

// Some lanes of a warp that have been found to come after a record.
struct order_memo {
    access_record old;
    uint32_t warp;
    uint32_t need; // enum order_strength
    uint32_t lanes;
};

enum { ORDER_MEMO_BITS = 4 };

struct cluster_races {
    struct record_table records, tensor_records;
    struct access_log unscanned_reads;
    // A bit for each class of shared variable: those with reads in the log, and those written since the last barrier.
    uint64_t read_objects, written_objects;
    uint64_t async_objects; // Those that an asynchronous operation has written, which no barrier waits for.
    struct order_memo memos[1 << ORDER_MEMO_BITS];
};

static inline struct order_memo *order_memo_for(struct cluster_races *races, access_record old)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    return &races->memos[old * golden_ratio >> (64 - ORDER_MEMO_BITS)];
}

// What a runner has done to global memory while it runs ahead.
struct runner_races {
    struct access_log log;
    uint64_t written_classes; // The classes of the regions that it has written.
    uint64_t skipped_classes; // Those of the regions whose reads it has dropped.
};

struct launch_races {
    struct record_table records;
    _Atomic uint64_t written_classes;
    uint64_t latest_time; // When a record was last made.
};

void races_start(struct cluster_races *races);
// Replaces the pointers in a bitwise copy of a cluster's state with copies of its own.
void races_unshare(struct cluster_races *races);
void races_release(struct cluster_races *races);

// The access is of shared or global memory.
void races_access(struct warp *warp, const struct op *op, const struct access *access);

// Every warp of the cluster has passed a barrier.
void races_pass_barrier(struct cluster_races *races);

// Replaces the asynchronous records of a write to global memory with ordinary ones.
void races_settle(struct warp *warp, uint64_t start, uint32_t size, access_record pending, access_record settled);

// Gives the record of the last plain write to a byte in the array of the cluster's shared memory, or zero.
access_record races_last_shared_write(const struct warp *warp, uint32_t offset);

// Scans what a runner has logged, if it is to commit. Gives whether it still may.
bool races_end_speculation(struct runner *runner, bool commits);
