// Which bytes of global, shared and local memory have been written.
//
// Each byte has a state in a *shadow*. A region of global memory has its own shadow, or none if all of it is written.
// Shared memory's belongs to the cluster. Local memory's belongs to the warp, and has a bit for each lane.
#pragma once

#include "engine/observer.h"

enum byte_state {
    BYTE_UNWRITTEN = 0,
    BYTE_POISONED = 1, // Its value was computed from one that was never written.
    BYTE_TRACED = 2,   // It is unknown, and origins.h says why. No byte of global memory has this state.
    BYTE_WRITTEN = 0xff,
};

// The lanes in which one byte of the stack is not written, and those of them in which it is poisoned or traced.
struct local_byte_state {
    uint32_t unwritten, poisoned, traced;
};

struct warp_shadow {
    VEC(struct local_byte_state) local; // Indexed by the offset in the stack. It grows on demand.
};

struct cluster_shadow {
    uint8_t *states;          // For each byte of the array of the cluster's shared memory.
    uint32_t *written_prefix; // For each shared variable of each block, how much of it is known to be written.
};

struct runner_shadow {
    bool holds_back_unwritten; // While running ahead, it has stored an unknown value to global memory.
};

void shadow_start(struct cluster *cluster);
// Replaces the pointers in a bitwise copy of a cluster's state with copies of its own.
void shadow_unshare(struct cluster *cluster);
void shadow_release(struct cluster *cluster);

// Lanes have entered the warp's frame, so its part of the stack is unwritten for them.
void shadow_enter(struct warp *warp, uint32_t lanes);

// The lanes of an access that may touch a byte that is not written. While a runner is ahead, this may name too many.
uint32_t shadow_doubtful_lanes(struct warp *warp, const struct access *access);

// Marks all the bytes of an access as written.
void shadow_define(struct warp *warp, const struct access *access);

// These get and set the states of the bytes that one lane accesses.
void shadow_get(struct warp *warp, const struct access *access, unsigned lane, uint8_t *states);
void shadow_set(struct warp *warp, const struct access *access, unsigned lane, uint8_t *states);

// Copies states from one offset in the stack to another.
void shadow_copy_local(struct warp *warp, uint32_t to, uint32_t from, uint32_t size, uint32_t lanes);

// The lanes in which one byte of the stack is BYTE_TRACED.
uint32_t shadow_traced_lanes(const struct warp *warp, uint32_t offset);

// How many bytes from the start are written.
static inline size_t count_written(const uint8_t *states, size_t size)
{
    size_t count = 0;
    while (count + sizeof(uint64_t) <= size) {
        uint64_t eight_states;
        memcpy(&eight_states, states + count, sizeof eight_states);
        if (eight_states != UINT64_MAX)
            break;
        count += sizeof eight_states;
    }

    while (count < size && states[count] == BYTE_WRITTEN)
        count++;
    return count;
}
