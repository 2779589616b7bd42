// What a record holds, and how it stays within its budget. Only dataflow/ sees this.
#pragma once

#include "dataflow/writes.h"

enum {
    SEGMENT_BYTES = 32 << 20,
    RECORD_BUDGET = 256 << 20,

    // The summaries of emptied segments may take this much of it. Beyond that, the oldest steps are forgotten.
    SUMMARY_BUDGET = 64 << 20,

    MOST_CALL_CHAINS = 1 << 20,
};

// Some bytes whose value a node has told, though no write in the record may have it.
struct known_bytes {
    struct flow_place place;
    uint64_t value;
};

struct dataflow {
    struct launch *launch; // It may be null.
    const atomic_bool *interrupt;

    const struct code *kernel;
    struct dim3 grid, block, cluster_size;
    struct dim3 first_block; // Of the cluster.
    uint64_t cluster;
    uint32_t warps_per_block;
    struct bytes parameters;

    // It has the steps before `end`, which is TIME_UNKNOWN once the cluster has finished.
    uint64_t end;
    bool starts_late;   // The launch's history began after the cluster did.
    bool has_forgotten; // Its oldest segments have gone, summaries and all.

    VEC(struct flow_segment *) segments; // In the order of time.
    uint64_t uses;                       // It counts the searches, to tell which segment was used longest ago.

    struct arena arena;
    struct name_map chains;
    struct number_map register_maps; // From a code to a map from its slots to its PTX registers plus one.

    VEC(struct flow_input) inputs; // Of the last node.
    struct known_bytes last_read;
};

// Adds an empty segment that begins at this time, and ends the one before.
struct flow_segment *record_add_segment(struct dataflow *record, uint64_t start);

// The chain for a frame that `caller` made. It gives null if there are too many.
const struct call_chain *record_chain(struct dataflow *record, const struct call_chain *caller,
                                      const struct warp_frame *frame);

// The PTX register that a slot of the chain's function is, or FLOW_NO_REGISTER.
uint32_t record_register(struct dataflow *record, const struct call_chain *chain, slot_t slot);

// Finds the last write of any of the bytes, which lasts until the next search. If there is none, `lost` is null or
// says why that cannot be told, and completes "It comes from ...".
MUST_CHECK struct error *record_find(struct dataflow *record, const struct sought *sought, struct found_write *found,
                                     const char **lost);
