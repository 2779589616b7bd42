// What an allocator in the program tells warpstep about the memory that it hands out. NVTX's memory annotations arrive
// this way, but nothing here belongs to NVTX.
//
// A *pool* is a range of addresses that an allocator cuts into *regions*. A region is named by its start, and a pool or
// a set of permissions by the handle that warpstep gave it. An annotation applies to the work that is submitted after
// it.
#pragma once

#include <assert.h>
#include <stdint.h>

// Each kind names the members of the request and of its items that it uses.
enum annotation_kind {
    // The one item's `start` and `size` become a pool, which may be used only where it has regions. The reply has
    // `handle`.
    ANNOTATE_POOL,
    // The same, for memory that may be used anywhere. Its regions only carry names and permissions.
    ANNOTATE_LAYOUT,
    // Releases all the regions of the pool `handle`.
    ANNOTATE_RESET_POOL,
    // Releases the pool `handle` and its regions.
    ANNOTATE_END_POOL,
    // Each item's `start` and `size` become a region of the pool `handle`, or with ANY_POOL of the one that they are
    // in.
    ANNOTATE_REGIONS,
    // The region at each item's `start` gets its `size`.
    ANNOTATE_RESIZE,
    // Releases the region at each item's `start`.
    ANNOTATE_RELEASE,
    // Names the region, pool or allocation at each item's `start`. The `size` bytes of the name follow the item.
    ANNOTATE_NAMES,
    // The same for a pool, whose handle the item has in place of a start.
    ANNOTATE_NAME_POOL,
    // Each item's `start` and `size` count as written.
    ANNOTATE_WRITTEN,
    // The payload is a tensor_event (protocol/tensors.h), and not items. The tap sends a notification instead.
    ANNOTATE_TENSOR,

    // Creates a set of permissions, under which `rights` are withheld from all that it does not mention. The reply has
    // `handle`.
    ANNOTATE_PERMISSIONS,
    // Empties the set `handle`.
    ANNOTATE_RESET_PERMISSIONS,
    // Destroys the set `handle`.
    ANNOTATE_END_PERMISSIONS,
    // In the set `handle`, the region, pool or allocation at each item's `start` gets its `rights`.
    ANNOTATE_RIGHTS,
    // In the set `handle`, the memory of `gpu` gets `rights` wherever nothing more is said of it.
    ANNOTATE_GPU_RIGHTS,
    // Binds the set `handle` to the stream of the sending thread's next launch, and withholds `rights` as above.
    ANNOTATE_BIND,
    // Ends the sending thread's binding.
    ANNOTATE_UNBIND,
};

// What kernels may do with memory.
enum {
    RIGHT_TO_READ = 1,
    RIGHT_TO_WRITE = 2,
    RIGHT_TO_ATOMICS = 4,
    ALL_RIGHTS = RIGHT_TO_READ | RIGHT_TO_WRITE | RIGHT_TO_ATOMICS,
    RIGHTS_UNSAID = 8, // It takes back what was said before.
};

enum { ANY_POOL = 0, ALL_GPUS = -1, LONGEST_ANNOTATED_NAME = 200 };

// These sets of permissions always exist. That of GPU N has the handle GPU_PERMISSIONS + N.
enum { PROCESS_PERMISSIONS = 1, GPU_PERMISSIONS = 2 };

// The reply gives this handle for what could not be registered. An annotation that names it is ignored.
#define NO_ANNOTATION UINT64_MAX

struct annotation_request {
    uint32_t kind; // An enum annotation_kind.
    uint32_t rights;
    uint64_t handle;
    int64_t gpu;
};
static_assert(sizeof(struct annotation_request) == 24, "raise PROTOCOL_VERSION");

struct annotation_item {
    uint64_t start;
    union {
        uint64_t size;
        uint64_t rights;
    };
};
static_assert(sizeof(struct annotation_item) == 16, "raise PROTOCOL_VERSION");
