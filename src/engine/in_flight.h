// Asynchronous operations that have been issued and are not known to be complete: copies, products and their kin.
//
// An operation moves its data when it is issued, which is one of the orders that PTX allows. It then stays *in flight*
// for as long as the program may not rely on it. What completes it is one of two things:
//
//   - A wait of the thread that issued it. Such an operation is in one of the thread's *queues*, where commits divide
//     the operations into groups.
//   - An mbarrier. The operation's bytes, or its arrival, are counted only when some thread needs that barrier's phase
//     to end. Until then the barrier shows them as pending.
//
// The records are part of the cluster, so they run ahead and go back in time with it. The checkers hear of each wait
// and each completion.
#pragma once

#include "engine/cluster.h"

enum async_kind {
    ASYNC_COPY,         // cp.async
    ASYNC_BULK_COPY,    // cp.async.bulk and cp.reduce.async.bulk
    ASYNC_TENSOR_COPY,  // The same with a tensor map.
    ASYNC_REMOTE_STORE, // st.async and red.async
    ASYNC_PRODUCT,      // wgmma.mma_async and tcgen05.mma
    ASYNC_TENSOR_MEMORY_COPY,
    ASYNC_ARRIVAL, // An arrival at an mbarrier that follows earlier operations, as tcgen05.commit makes.
};

enum async_queue {
    QUEUE_NONE, // Only an mbarrier completes it.
    QUEUE_COPIES,
    QUEUE_BULK_COPIES,
    QUEUE_WARPGROUP,
    QUEUE_TENSOR_CORE,
    QUEUE_TENSOR_LOADS,
    QUEUE_TENSOR_STORES,
    QUEUE_COUNT
};

enum extent_space { EXTENT_NONE, EXTENT_MEMORY, EXTENT_REGISTERS, EXTENT_TENSOR_MEMORY };

// Something that an operation reads or writes.
struct async_extent {
    enum extent_space space;
    uint32_t bytes; // How many it touches.
    uint64_t start; // Its lowest generic or tensor memory address, as the issuing thread sees it.
    uint64_t span;  // From `start` to the end of its last byte, if there are gaps. Otherwise it may be zero.
};

// Widens an extent in memory, which may still be empty, to cover some more bytes.
static inline void extent_add(struct async_extent *extent, uint64_t address, uint32_t bytes)
{
    if (extent->space == EXTENT_NONE)
        *extent = (struct async_extent){.space = EXTENT_MEMORY, .start = address};

    uint64_t end = MAX(extent->start + extent->span, address + bytes);
    extent->start = MIN(extent->start, address);
    extent->span = end - extent->start;
    extent->bytes += bytes;
}

// An instruction that a thread was at, in one of its calls.
struct call_position {
    const struct code *code;
    const struct op *op;
};

enum { MOST_ASYNC_READS = 3, MOST_ISSUING_CALLS = 12 };

struct async_operation {
    enum async_kind kind;
    uint32_t lanes; // Those that issued it, and have not waited for it.
    struct async_extent reads[MOST_ASYNC_READS], writes;

    // Of cp.async: each lane writes `lane_bytes` at its own offset in the block's shared memory.
    uint32_t lane_bytes, lane_offsets[WARP_SIZE];

    enum async_queue queue;
    uint64_t mbarrier;       // With QUEUE_NONE: its generic address, as the issuing thread sees it.
    uint32_t mbarrier_bytes; // What it completes there. An ASYNC_ARRIVAL arrives instead.
    bool continues_last;     // The same instruction has issued the one before it.

    // in_flight.c fills in the rest.
    const struct code *code;
    const struct op *op;
    struct call_position calls[MOST_ISSUING_CALLS]; // The outermost that led to it, from the kernel inwards.
    uint32_t call_count;
    uint32_t warp; // An index into the cluster's warps.
    // How many instructions its warp had issued to the queue before. An ASYNC_ARRIVAL has the count of the queue that
    // it follows.
    uint32_t serial;
    uint32_t group;        // How many commits its warp had made to the queue before it.
    uint32_t commits;      // How many groups its lanes have committed since. With none, it is in no group yet.
    uint32_t mbarrier_key; // See mbarriers.h. It is NO_MBARRIER while the operation waits in a queue.
    bool has_read;         // A wait has shown that its sources may be reused.
};

// Why an operation is no longer in flight.
enum async_end {
    ASYNC_AWAITED,   // Its thread has waited for it.
    ASYNC_SIGNALLED, // It has been counted at an mbarrier.
    ASYNC_FORGOTTEN, // Too many were in flight, and it was among the oldest.
};

// Records an operation that has moved its data. A handler that stops is run again from its start, so it calls this only
// when nothing can stop it any more. It must have passed the operation's barrier to mbarrier_check before that.
void in_flight_issue(struct warp *warp, const struct op *op, const struct async_operation *operation);

// The serial number that the warp's next operation in a queue will have.
uint32_t in_flight_next_serial(const struct warp *warp, enum async_queue queue);

// Closes the group of what these lanes have issued to a queue.
void in_flight_commit(struct warp *warp, uint32_t lanes, enum async_queue queue);

// Completes all but the lanes' latest groups. With `only_reads` the operations stay, but are done with their sources.
void in_flight_wait(struct warp *warp, uint32_t lanes, enum async_queue queue, uint32_t groups_left, bool only_reads);

// Completes all that the lanes have in a queue, whether it is in a group or not.
void in_flight_finish(struct warp *warp, uint32_t lanes, enum async_queue queue, enum async_end end);

// Has a barrier complete all that the lane has in a queue, and then receive one arrival. As for in_flight_issue, the
// barrier must have been checked.
void in_flight_arrive_after(struct warp *warp, const struct op *op, unsigned lane, enum async_queue queue,
                            uint64_t mbarrier);

// Completes the operations that an mbarrier is to count, in the order of their issue.
void in_flight_deliver(struct cluster *cluster, uint32_t mbarrier_key);

// Visits what is in flight: first each warp's queues, then what mbarriers are to count.
void in_flight_each(const struct cluster *cluster, void (*visit)(void *context, const struct async_operation *),
                    void *context);

// Gives the clone of a cluster records of its own.
void in_flight_clone(struct cluster *to, const struct cluster *from);
void in_flight_release(struct cluster *cluster);
