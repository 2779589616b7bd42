// Looking at the threads of a launch, and changing them: their calls, registers and memory.
//
// Use these at a stop, or from a launch's hook on the warp that the hook was given. Looking changes nothing.
#pragma once

#include "engine/launch.h"
#include "ptx/module.h"

enum thread_state { THREAD_ACTIVE, THREAD_DIVERGED, THREAD_AT_BARRIER, THREAD_AT_WARP_SYNC, THREAD_EXITED };

enum thread_state thread_state(struct thread thread);
struct dim3 thread_index(struct thread thread);

struct launch *warp_launch(const struct warp *warp);
struct dim3 warp_block(const struct warp *warp);
unsigned warp_number(const struct warp *warp); // Its place among the block's warps.
uint32_t warp_live_lanes(const struct warp *warp);
bool warp_is_frozen(const struct warp *warp);

// Its block's, or null if that has used none.
const struct tensor_memory *warp_tensor_memory(const struct warp *warp);

// The thread of the same block that has this number.
struct thread warp_sibling(const struct warp *warp, unsigned number);

// The lanes that run next, and the id of their frame. There are some at a trap, a fault or a pause.
uint32_t warp_running_lanes(const struct warp *warp);
uint32_t warp_running_frame(const struct warp *warp);

struct call_frame {
    const struct ptx_function *function;
    uint32_t instruction;   // The next to run or, in a caller, the call.
    uint32_t returned_from; // The call that comes just before that instruction, or else the instruction itself.
    uint32_t id;            // What the functions below take as `frame`.
    uint32_t depth;         // The kernel's is 0.
    bool starts_line;
};

// Gives false once the thread has exited.
bool thread_top_frame(struct thread thread, struct call_frame *frame);

// Replaces a frame with its caller's. Gives false for the kernel's.
bool warp_caller_frame(const struct warp *warp, struct call_frame *frame);

// The generic address of a frame's part of the stack.
uint64_t warp_frame_start(const struct warp *warp, uint32_t frame);

// The register must be REGISTER_READY.
void warp_read_register(const struct warp *warp, uint32_t frame, uint32_t reg, uint64_t values[WARP_SIZE]);

// The register's row itself, or null unless it has 32 bits.
const uint32_t *warp_register_words(const struct warp *warp, uint32_t frame, uint32_t reg);

enum coordinate { THREAD_INDEX, BLOCK_INDEX, BLOCK_SIZE, GRID_SIZE };

// The row of threadIdx.x or the like.
const uint32_t *warp_coordinate_words(const struct warp *warp, enum coordinate coordinate, unsigned axis);

// Gives the generic address, or false if the variable has no place in memory.
bool warp_variable_address(const struct warp *warp, uint32_t frame, const struct ptx_variable *variable,
                           uint64_t *address);

bool thread_read_memory(struct thread thread, uint64_t address, void *bytes, size_t size);

// Reads the result of the call that the thread has just returned from.
bool thread_read_returned(struct thread thread, void *bytes, size_t size);

// The same, for a function that writes its result where its first argument points.
bool thread_read_returned_by_address(struct thread thread, void *bytes, size_t size);

// After any of these, begin the launch's history again.
void thread_write_register(struct thread thread, uint32_t frame, uint32_t reg, uint64_t value);
bool thread_write_memory(struct thread thread, uint64_t address, const void *bytes, size_t size);
void warp_freeze(struct warp *warp, bool frozen);
