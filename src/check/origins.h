// Carries taints (taints.h) into memory and out again.
//
// A shadow (shadow.h) says only that a byte is unknown. That is too little for a value that passes through shared
// memory or the stack on its way to a product, since the report should name the memory that it first came from. So such
// a byte is BYTE_TRACED, and a table keeps its whole taint. The table has one entry for each word, and the last store
// wins.
#pragma once

#include "check/taints.h"
#include "engine/tensor_memory.h"

// An entry means something only while a byte of its word is BYTE_TRACED. A table grows on demand.
typedef VEC(struct lane_taint) origin_table;

struct cluster_origins {
    origin_table shared, tensor;
    uint8_t *tensor_states; // The shadow of each block's tensor memory in turn. It is null until that is first used.
};

// Some bytes of one lane's access, or of tensor memory. There are at most eight.
struct stored_value {
    const struct access *access; // Null for tensor memory.
    unsigned lane;
    uint32_t at; // From the start of the lane's access, or of `tensor_states`.
    uint32_t size;
};

// Gives the states that a tainted value is to leave in memory, and keeps its origin if they refer to that.
void origins_store(struct warp *warp, struct stored_value value, const struct lane_taint *taint, uint8_t *states);

// Gives the taint of a value that `op` reads, whose bytes have these states. It has no bits if they are all written.
struct lane_taint origins_load(struct warp *warp, const struct op *op, struct stored_value value,
                               const uint8_t *states);

// Copies origins from one offset in the stack to another.
void origins_copy_local(struct warp *warp, uint32_t to, uint32_t from, uint32_t size, uint32_t lanes);

enum { TENSOR_SHADOW_BYTES = sizeof((struct tensor_memory *)NULL)->cells };

// Gives the cluster's `tensor_states`, in which everything starts out unwritten.
uint8_t *tensor_states_of(const struct warp *warp);

// Replaces the pointers in a bitwise copy of a cluster's state with copies of its own.
void origins_unshare(struct cluster *cluster);
// Frees the state, and leaves it empty.
void origins_release(struct cluster *cluster);
