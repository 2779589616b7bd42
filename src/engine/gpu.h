// The virtual GPU's state that outlives a launch: memory, the heap, textures, and the hooks that lead back to the
// device. All the launches of one program share it.
#pragma once

#include "base/texture.h"
#include "engine/memory_map.h"

struct launch_config;

struct device_copy {
    uint64_t to, from, size;
};

struct gpu {
    struct memory_map memory;
    unsigned threads; // How many of the host's threads may run blocks.
    unsigned multiprocessors;
    bool repeatable; // Results are those of running the blocks in index order, however many threads run them.
    uint32_t seed;   // Unless it is zero, it varies the turns that a block's warps take.

    uint64_t heap_limit, heap_used;
    uint64_t heap_next;   // The address of the heap's next allocation.
    uint64_t stack_limit; // What the program has allowed a thread, or zero if that is not known.
    uint64_t launch_count;
    uint64_t nanoseconds;           // The virtual time that finished launches have taken.
    VEC(struct texture *) textures; // Indexed by handle. It may hold nulls.

    void *context; // The first argument of every hook.
    void (*print)(void *context, const char *text, size_t length);

    // Called from any thread before a REGION_REGISTERED is used.
    void (*fetch)(void *context, struct region *region);
    // Called from any thread before a remote region is used. It may narrow the part that is then there, as offsets.
    bool (*bring)(void *context, struct region *region, uint64_t address, bool writes, uint64_t *start, uint64_t *size);
    // If set, it is asked from any thread about an address that is in no region.
    struct region *(*discover)(void *context, uint64_t address);

    // A kernel launches another, to run once its own grid has ended. The check gives a CUDA error code.
    int (*check_child)(void *context, const struct launch_config *config);
    void (*launch_child)(void *context, const struct launch_config *config, bool tail);
    // A kernel makes a copy, which takes its turn among the kernel's launches.
    void (*copy_as_child)(void *context, struct device_copy copy, bool tail);

    // If set, it hears of each page that a launch has written, as history lets go of what the page held `before`.
    void (*note_write)(void *context, uint64_t address, const uint8_t *before, const uint8_t *now, size_t size);

    // These serve the history of the whole run, and may be null. A launch that keeps history calls the first before it
    // first writes some bytes, and perhaps again. The second is called from any thread before an observed region is
    // used, and may narrow the part that can then be used, as offsets.
    void (*before_write)(void *context, const struct region *region, uint64_t offset, uint64_t size);
    void (*note_use)(void *context, struct region *region, uint64_t offset, uint64_t *first, uint64_t *size);
    uint64_t other_history_bytes; // What that history takes. It counts against a launch's budget.
};

void gpu_init(struct gpu *gpu, unsigned threads);
void gpu_deinit(struct gpu *gpu);

// Fetches some of a remote region's bytes, before they are used directly. For any other region it gives true at once.
bool gpu_bring(struct gpu *gpu, struct region *region, uint64_t address, uint64_t size, bool writes);
