// What the bulk copies share, with a tensor map or without: where a multicast goes, and how a reduction is made.
//
// A handler that stops is run again from its start. Copying twice does no harm, but reducing or issuing twice would. So
// a handler collects those in a *batch* while it can still stop, and finishes the batch once every lane has passed.
#pragma once

#include "engine/in_flight.h"
#include "engine/ops/atomic.h"

enum { BULK_UNIT = 16 };

// A multicast names its blocks by a mask of this many bits.
enum { MOST_DESTINATIONS = 16 };

// The `operation` of a bulk copy or a remote store is an enum atomic_operation, or this.
enum { NO_REDUCTION = 0xff };

struct bulk_reduction {
    enum atomic_operation operation;
    enum ptx_type type;
    bool flushes_subnormals;
};

// Some elements that are to be combined with those in memory.
struct pending_reduction {
    struct bulk_reduction how;
    uint8_t *target;
    uint32_t size;
    uint8_t values[BULK_UNIT];
};

struct bulk_batch {
    VEC(struct pending_reduction) reductions;
    VEC(struct async_operation) operations;
};

// Adds one lane's part of an instruction to a batch. Gives false if the warp has stopped.
typedef bool bulk_lane_fn(struct warp *warp, const struct op *op, unsigned lane, struct bulk_batch *batch);

// Runs an op as a batch, and gives what its handler is to return.
const struct op *bulk_run(struct warp *warp, const struct op *op, uint32_t lanes, bulk_lane_fn *add_lane);

// These two give false if the warp has stopped. A reduction of global memory must not run ahead of its turn.
bool bulk_add_reduction(struct warp *warp, const struct op *op, unsigned lane, struct bulk_batch *batch,
                        struct bulk_reduction how, uint64_t to, const uint8_t *values, size_t size);
bool bulk_add_operation(struct warp *warp, const struct op *op, struct bulk_batch *batch,
                        const struct async_operation *operation);

// Gives the same shared address in each block of the mask, and how many there are.
size_t multicast_destinations(uint64_t to, uint16_t ranks, uint64_t destinations[MOST_DESTINATIONS]);

// A barrier is named as the issuing block sees it, but lies in the block that receives the bytes.
uint64_t receiving_mbarrier(uint64_t mbarrier, uint64_t to);
