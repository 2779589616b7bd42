// What the program and warpstep tell each other about the GPU, a kernel and a launch.
#pragma once

#include <assert.h>

#include "base/dim3.h"

// Limits that every model of GPU shares.
enum {
    MOST_GPUS = 16,
    MOST_BLOCK_THREADS = 1024,
    REGISTERS_PER_BLOCK = 65536,
    DEFAULT_SHARED_LIMIT = 48 * 1024, // The shared memory that a block may have unless its kernel asks for more.
    PORTABLE_CLUSTER = 8,             // The blocks that a cluster may have unless its kernel asks for more.
    LARGEST_CLUSTER = 16,
};

// A set of GPUs has a bit for each.
static inline uint32_t gpu_bit(unsigned gpu)
{
    return UINT32_C(1) << gpu % MOST_GPUS;
}

// The virtual GPUs of one process, which are all alike. Sizes are in bytes.
struct gpu_model {
    uint32_t count;
    uint32_t architecture; // 90 for sm_90.
    uint32_t multiprocessors;
    uint32_t threads_per_multiprocessor;
    uint32_t blocks_per_multiprocessor;
    uint32_t shared_per_multiprocessor;
    uint32_t shared_per_block; // The most that a kernel can ask for.
    uint32_t shared_reserved;  // What the system takes from each block.
    uint64_t memory;
};
static_assert(sizeof(struct gpu_model) == 40, "raise PROTOCOL_VERSION");

// Where one parameter lies among the bytes that a launch passes.
struct kernel_parameter {
    uint32_t offset, size;
};
static_assert(sizeof(struct kernel_parameter) == 8, "raise PROTOCOL_VERSION");

struct kernel_facts {
    uint64_t id; // It names the kernel, on one GPU, in launches.
    uint32_t parameter_bytes, shared_bytes, local_bytes, constant_bytes;
    uint32_t registers;
    uint32_t most_threads;        // In a block.
    uint32_t architecture;        // The one that its PTX was made for.
    struct dim3 required_cluster; // Zero unless the kernel's source fixes it.
    uint32_t largest_cluster;     // Zero unless the kernel's source limits it.
    uint8_t needs_cluster;        // It cannot be launched without a size of cluster.
    uint8_t grid_counts_clusters;
};
static_assert(sizeof(struct kernel_facts) == 56, "raise PROTOCOL_VERSION");

// How work depends on a launch before it.
enum edge_kind {
    EDGE_ORDINARY,     // It starts when the launch has ended.
    EDGE_PROGRAMMATIC, // A kernel may start once the launch has triggered, and can then wait for its end.
    EDGE_LAUNCH_ORDER, // It may start once the launch has started.
};

// An edge that leads to a node of a graph.
struct node_edge {
    uint64_t source; // The node that it comes from.
    uint32_t kind;   // An enum edge_kind.
};
static_assert(sizeof(struct node_edge) == 16, "raise PROTOCOL_VERSION");

struct launch_request {
    uint64_t kernel;
    struct dim3 grid, block;
    struct dim3 cluster; // Zero for a launch without clusters.
    uint32_t dynamic_shared;
    uint32_t dynamic_shared_limit; // The most that the kernel's attributes allow.
    uint8_t cooperative;
    uint8_t large_clusters; // The kernel's attributes allow clusters beyond PORTABLE_CLUSTER.
    uint16_t buffer_bytes;  // Zero unless the program packed the arguments into one buffer itself.
};
static_assert(sizeof(struct launch_request) == 56, "raise PROTOCOL_VERSION");
