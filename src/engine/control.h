// What a debugger does to a stopped launch besides looking at it: travelling in time, changing it, and running
// throwaway copies of its blocks.
#pragma once

#include "engine/engine.h"

// history.c

// As launch_run, but goes past what stopped the launch the first time: alarms, `brkpt` and the ends of threads.
void launch_replay(struct launch *launch, const struct launch_control *control, struct launch_stop *stop);
void launch_travel(struct launch *launch, uint64_t time);
void launch_set_history_budget(struct launch *launch, uint64_t budget);
// A time by which every write to the global bytes before `time` had been made. The start of history if there was none.
uint64_t launch_written_by(struct launch *launch, uint64_t address, uint64_t size, uint64_t time);

// inspect.c

// Blocks that are in one state. Between those of different ranges, `first` and `last` are in the order that they run.
struct block_range {
    enum block_state state;
    struct dim3 first, last;
    uint64_t count;
};

typedef VEC(struct block_range) block_range_list;
// Each resident block is a range of its own.
void launch_list_blocks(struct launch *launch, block_range_list *ranges);
uint64_t launch_number(const struct launch *launch); // Among those of its process, from one.
// The block whose shared memory a generic address names. The address becomes the one that its own threads use.
struct dim3 warp_shared_owner(const struct warp *warp, uint64_t *address);
struct thread warp_sibling(const struct warp *warp, unsigned number); // A thread of the same block.
unsigned warp_number(const struct warp *warp);
uint32_t warp_live_lanes(const struct warp *warp);
uint64_t warp_frame_start(const struct warp *warp, uint32_t frame); // The generic address of its part of the stack.
// The live region that holds a global address, or null.
struct region *launch_region(struct launch *launch, uint64_t address);

// After any of these, begin the launch's history again.
void thread_write_register(struct thread thread, uint32_t frame, uint32_t reg, uint64_t value);
bool thread_write_memory(struct thread thread, uint64_t address, const void *bytes, size_t size);
void warp_freeze(struct warp *warp, bool frozen);
bool warp_is_frozen(const struct warp *warp);

// trial.c

// Shows a block that is not resident in a copy, which launch_find_thread gives until the preview ends. One that has
// not started has run up to `first_instruction`. In one that has finished, the thread is about to end, at `time`.
// Gives false if that is before the start of history.
bool launch_preview(struct launch *launch, struct dim3 block, struct dim3 thread, uint32_t first_instruction,
                    uint64_t *time);
void launch_end_preview(struct launch *launch);

struct call_argument {
    const void *bytes;
    size_t size;
    bool by_address; // The function gets the address of a copy.
};

// Calls a function in a copy of the thread, and then takes back what it wrote. May be used from a launch's hooks,
// but fails in a warp that runs ahead. Gives null, or why it failed.
const char *thread_call(struct thread thread, const struct ptx_function *function,
                        const struct call_argument *arguments, size_t count, void *result, size_t result_size);
