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
        uint64_t address;               // Where they were loaded from, if that is memory or tensor memory.
        uint64_t shuffle_lanes;         // For SYMPTOM_ABSENT_LANE, as in a suspicion.
        struct float_culprit operation; // For SYMPTOM_NAN.
    };
    site_id origin;
    site_id first_use; // Where something was first computed from the value. It is zero while it has only been copied.
    uint32_t load_instruction; // For SYMPTOM_UNWRITTEN_MEMORY, the load's index in its function.
    uint8_t symptom;           // enum symptom
    uint8_t size;              // The bytes that were loaded.
    uint8_t float_type;        // For SYMPTOM_NAN, the enum ptx_type that the bits now have, if that is known.

    // It has been through a matrix instruction. Those work on whole tiles, and so do the steps after them, so such a
    // value counts only once it reaches global memory or is printed.
    bool may_be_padding;
};

static inline bool taint_is_unwritten(const struct lane_taint *taint)
{
    return taint->symptom == SYMPTOM_UNWRITTEN_MEMORY || taint->symptom == SYMPTOM_UNWRITTEN_TENSOR_MEMORY ||
           taint->symptom == SYMPTOM_UNASSIGNED_VARIABLE;
}

struct taint {
    uint32_t lanes;
    struct lane_taint of[WARP_SIZE]; // Only those of `lanes` are set.
};

struct deferred_taint {
    slot_t slot;
    unsigned lane;
    struct lane_taint taint;
};

// A load or a matrix instruction is seen before it takes effect, so its results' taints wait until the warp's next op.
struct deferred_taints {
    const struct op *op;
    uint32_t frame_offset;
    uint32_t lanes;
    VEC(struct deferred_taint) list;
};

struct warp_taints {
    struct number_map registers; // From a register's offset among the warp's to its taint.
    struct deferred_taints deferred;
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

// As taint_find, in the frame that is running.
static inline const struct taint *find_taint(const struct warp *warp, slot_t slot, uint32_t lanes)
{
    return taint_find(warp, warp->frame->offset, slot, lanes);
}

static inline unsigned register_bits(slot_t slot)
{
    static const unsigned bits[] = {[WIDTH_PREDICATE] = 1, [WIDTH_32] = 32, [WIDTH_64] = 64};
    return bits[slot_width(slot)];
}

// Keeps a taint for some bits of one of the results of the op that is running.
void taints_defer(struct warp *warp, const struct op *op, slot_t slot, unsigned lane, struct lane_taint taint);

// Gives the warp's last op its deferred taints, now that `next` is about to run.
void taints_catch_up(struct warp *warp, const struct op *next, uint32_t lanes);

// These take the observer's events of the same names.
void taints_enter(struct warp *warp, uint32_t lanes);
void taints_leave(struct warp *warp, const struct warp_frame *frame);
void taints_transfer(struct warp *warp, struct located_place to, struct located_place from, uint32_t lanes);
void taints_meet(struct warp *warp, const struct meeting *meeting);
