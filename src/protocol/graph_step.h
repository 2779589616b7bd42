// Which launch of which graph a piece of work belongs to, and which node it is, so that a finding can say so.
#pragma once

#include <assert.h>
#include <stdint.h>

enum { ORIGIN_DEPTH = 32 };

// It is all zeros for work that no graph has submitted.
struct graph_step {
    uint32_t graph;  // A process's executable graphs count from 1, in the order that they were instantiated.
    uint32_t node;   // Its index in cudaGraphGetNodes. Work in a child graph has that of the outermost node.
    uint64_t launch; // The launches of one graph count from 1.

    // The host's stack at the graph's launch, while the request's own origin is where the node was made. The tap does
    // not know the latter, and so gives the launch as the request's origin and leaves this empty.
    uint64_t launch_origin[ORIGIN_DEPTH];
};
static_assert(sizeof(struct graph_step) == 272, "raise PROTOCOL_VERSION");
