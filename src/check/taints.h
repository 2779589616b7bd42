// A *taint* marks the bits of a register whose value is unknown, and says where they came from: unwritten memory, a
// variable that was never assigned, a shuffle of an absent lane, or a NaN. This file moves taints between registers,
// frames and lanes, and uses.h decides when one has been used.
//
// A warp is observed op by op only while it has a taint, which is why the check costs little on correct code.
#pragma once

#include "check/op_info.h"
#include "engine/observer.h"

// The taint of one lane's register.
struct lane_taint {
    uint64_t bits; // Those that are unknown.
    union {
        uint64_t address;       // For SYMPTOM_UNWRITTEN_MEMORY, where they were loaded from.
        uint64_t shuffle_lanes; // For SYMPTOM_ABSENT_LANE, as in a suspicion.
    };
    site_id origin;
    site_id first_use; // Where something was first computed from the value. It is zero while it has only been copied.
    uint32_t load_instruction; // For SYMPTOM_UNWRITTEN_MEMORY, the load's index in its function.
    uint8_t symptom;           // enum symptom
    uint8_t size;              // The bytes that were loaded.
};

struct taint {
    uint32_t lanes;
    struct lane_taint of[WARP_SIZE]; // Only those of `lanes` are set.
};

// A load is seen before it takes effect, so its taints wait here until the warp's next op.
struct tainted_load {
    const struct op *op;
    uint32_t frame_offset;
    uint32_t lanes;
    site_id site;
    uint64_t addresses[WARP_SIZE];
    uint8_t states[WARP_SIZE][WIDEST_ACCESS];
};

struct warp_taints {
    struct number_map registers; // From a register's offset among the warp's to its taint.
    struct tainted_load *load;   // It may be null.
};

// Replaces the pointers in a bitwise copy of a warp's state with copies of its own.
void taints_unshare(struct warp_taints *taints);
// Frees the state, and leaves it empty.
void taints_release(struct warp_taints *taints);

// A register is named by its slot and the `offset` of its frame. Finding one gives null unless some of the lanes are
// tainted. Setting a taint that has no bits clears it.
struct taint *taint_find(const struct warp *warp, uint32_t frame_offset, slot_t slot, uint32_t lanes);
void taint_set(struct warp *warp, uint32_t frame_offset, slot_t slot, unsigned lane, struct lane_taint taint);
void taint_clear(struct warp *warp, uint32_t frame_offset, slot_t slot, uint32_t lanes);

// Gives the states that a lane's value leaves in memory. The taint may be null.
void taint_to_states(const struct taint *taint, unsigned lane, uint8_t *states, uint32_t size);

// Keeps the states that one lane of a plain load is about to read.
void taints_begin_load(struct warp *warp, const struct op *op, unsigned lane, uint64_t address, const uint8_t *states,
                       uint32_t size);

// Taints the results of the warp's last load, if there was one, now that `next` is about to run.
void taints_finish_load(struct warp *warp, const struct op *next, uint32_t lanes);

// These take the observer's events of the same names.
void taints_enter(struct warp *warp, uint32_t lanes);
void taints_leave(struct warp *warp, const struct warp_frame *frame);
void taints_transfer(struct warp *warp, struct located_place to, struct located_place from, uint32_t lanes);
void taints_meet(struct warp *warp, const struct meeting *meeting);
