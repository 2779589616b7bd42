// A *runner* is what one of the engine's threads keeps for itself while it runs a launch's clusters: why it stopped,
// and a cache of where global memory is. No other thread touches it.
#pragma once

#include "engine/memory_map.h"
#include "engine/stop.h"

// A range of addresses that are known to be in one object.
struct window {
    uint64_t start;
    uint8_t *bytes;
    uint32_t size;
    // enum memory_mode. MEMORY_READ and MEMORY_WRITE say that such an access needs no more than a range check.
    // MEMORY_GLOBAL says that a write to the region is permitted, though it may have to go through the speculation.
    uint32_t allows;
    struct region *region;
};

struct known_address {
    const struct ptx_variable *variable;
    uint64_t address;
};

enum { WINDOW_CACHE_SIZE = 128, KNOWN_ADDRESSES = 8 };

struct runner {
    struct launch *launch;
    struct speculation *speculation; // Set while it runs ahead of its turn.

    struct launch_stop stop;
    bool stopped;
    bool hit_watchpoint; // The `on_access` hook wants a stop after the op that is running.
    bool must_rerun;     // What it has run ahead must not commit.
    struct thread alarm; // The thread at which the observer wants a stop. Without a warp, there is none.

    struct runner_checks *checks;                     // The observer's own state.
    _Alignas(16) uint8_t dummy_bytes[16 * WARP_SIZE]; // Where a bad access goes if the observer has it skipped.

    uint64_t map_generation; // The memory map's, when the caches were last emptied.
    struct window windows[WINDOW_CACHE_SIZE];
    // Breakpoints' conditions look variables up here. Otherwise they would all wait for one lock.
    struct known_address addresses[KNOWN_ADDRESSES];

    struct cluster *spare; // One that has finished, whose memory the next will use.
};

// Empties the caches. This is needed whenever a region may have gone, and when speculation begins or ends.
void runner_forget_windows(struct runner *runner);

// Fills a window for a global address. It is left empty if the address is bad.
void runner_open_window(struct runner *runner, struct window *window, uint64_t address, uint32_t mode);

// The place in the cache for a global address. It may hold a window on something else.
static inline struct window *runner_window(struct runner *runner, uint64_t address)
{
    // Allocations are at least 2 MiB apart, so the hash starts at bit 21.
    return &runner->windows[(address >> 21 ^ address >> 28 ^ address >> 40) % WINDOW_CACHE_SIZE];
}

static inline void runner_stop(struct runner *runner, enum launch_outcome outcome, struct thread thread)
{
    runner->stopped = true;
    runner->stop.outcome = outcome;
    runner->stop.thread = thread;
}
