// A *site* is a place in the code together with the calls that lead to it, inlined or not, as one number. Sites form a
// tree, in which each knows its line and its caller's site. They last as long as their checker.
//
// An access record has room only for a *short* number, so the sites that threads really reach get one of those as well,
// while they last. The numbers depend on which thread came first, so nothing may be ordered by them.
//
// Any thread may call these functions.
#pragma once

#include "check/check.h"
#include "engine/warp_state.h"

struct sites *sites_create(void);
void sites_destroy(struct sites *sites);

// Must be called before each launch runs.
void sites_begin_launch(struct sites *sites);

// An instruction's site within its own function, which has only the calls that were inlined there. Code without lines
// is told apart by `instruction`.
site_id site_in_function(struct sites *sites, struct scope scope, uint32_t instruction);

// The site of an op of one of the warp's frames. Of a recursion it has only the innermost call. Once short numbers grow
// scarce, a new site has only the two ends of its path.
site_id site_at(const struct warp *warp, const struct warp_frame *frame, const struct op *op);

// The same without the frames in CUDA's headers, so that there are fewer. If that leaves none, it is only the innermost
// line.
site_id users_site_at(const struct warp *warp, const struct warp_frame *frame, const struct op *op);

// Whether two sites are at one line, however they came there. The lines of CUDA's own headers are passed over.
bool sites_share_line(struct sites *sites, site_id a, site_id b);
