// The order that CUDA promises between pieces of work. The device runs work as it comes, which is a stricter order, so
// this keeps the real one in clocks (stream_clocks.h).
//
// Streams follow the rules of ordering.h. Each stream, each event and the host has a clock. When work is submitted, its
// own clock is the join of the host's and of all those that it must follow. When the host waits for work, it joins that
// work's clock.
//
// A graph's nodes all arrive in the stream that it was launched in. Each is treated as a small stream of its own, which
// follows what came before the graph and the nodes that its edges come from.
//
// A dependent launch may start before its *primaries* have ended, though it never ends before them. What it follows
// from its start depends on what they did, so that is left to stream_races.h, which has seen them run.
#pragma once

#include "base/map.h"
#include "device/stream_clocks.h"
#include "protocol/messages.h"

struct work;

typedef VEC(uint64_t) serial_list;

// Where one piece of work stands in the order.
struct work_order {
    struct stream_tick tick; // It is not set for work in no stream.
    stream_clock clock;      // All that ends before it does. The work's own tick is among them.
    stream_clock firm;       // For a dependent launch: what has ended at its start, whatever its primaries do.
    serial_list primaries;
    uint64_t graph_launch; // The same for all the nodes of one launch of a graph. Zero for other work.
};

struct stream_order {
    stream_clock host;
    stream_clock peer_copies[MOST_GPUS]; // What all later work on each GPU follows.
    struct number_map streams;           // By the stream's id, or for a legacy stream by a small number.
    struct number_map events;            // By handle.
    uint32_t strand_count;
};

// Afterwards the order is empty, and may be used again.
void stream_order_release(struct stream_order *order);

// Takes note of work that is being submitted. The caller destroys the result.
struct work_order *stream_order_add(struct stream_order *order, const struct work *work);
// This is for REQUEST_ENTER_NODE, which needs no other note.
void stream_order_enter_node(struct stream_order *order, const struct work *work, const struct node_edge *edges,
                             size_t count);
// Adds to the clock all that the work would follow if it were submitted now.
void stream_order_look_ahead(const struct stream_order *order, const struct work *work, stream_clock *clock);
void stream_order_forget_event(struct stream_order *order, uint64_t handle);

void work_order_destroy(struct work_order *order);
