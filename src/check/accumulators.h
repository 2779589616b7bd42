// The check of wgmma's registers. Until a wgmma.wait_group has covered a product, no other instruction may touch its
// accumulators, nor change the registers that hold its A. And a wgmma.fence must come between other instructions' use
// of such registers and the product.
//
// PTX's registers are not the GPU's: nvcc copies accumulators about between a product and its wait, and under -G keeps
// them on the stack. So this follows values (marks.h), and a warp is observed op by op from its first wgmma on.
//
// The registers of tcgen05.ld need no such check, since PTX says that whatever reads them waits for them.
#pragma once

#include "check/marks.h"

struct warp_accumulators {
    bool is_followed;
    struct warp_marks marks;

    uint32_t fences;
    uint32_t completed; // How many of the warp's products have been waited for.
    bool has_waited_since_fence;
    bool lacks_fences; // It has been reported for issuing a product before any fence, and has still had none.
    struct value_mark read_since_fence; // The last sum that was read, with the site of the read.

    // The last wait, and how many products the warp had then issued and committed.
    site_id wait_site;
    uint32_t wait_groups, issued_at_wait, committed_at_wait;
};

// Checks an op that is about to run, and marks its results unless there is an alarm. The warp must be followed.
void accumulators_step(struct warp *warp, const struct op *op, uint32_t lanes);

// These take the observer's events of the same names.
void accumulators_meet(struct warp *warp, const struct meeting *meeting);
void accumulators_access(struct warp *warp, const struct op *op, const struct access *access);

// Frees the state, and leaves it as it is before the first wgmma instruction.
void accumulators_release(struct warp_accumulators *state);
