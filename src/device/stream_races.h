// Finds races between pieces of work: in different streams, in the branches of a graph, or in a dependent launch and
// its primary. stream_order.h gives each piece a clock.
//
// When work has run, its footprint is compared with those of earlier work whose ticks its clock lacks. A footprint is
// kept until the host has waited for its work, since all that is submitted afterwards follows it, or until later work
// in the same strand has repeated it. There is a limit to what is kept, so a race can be missed but not invented.
//
// A kernel may also order other work through a flag of its own. Where there is any sign that another has looked at such
// a flag, the kernel and all that came before it are forgotten. So is a transfer that sets a flag for a kernel.
#pragma once

#include "check/footprint.h"

struct node_edge;
struct stream_races;
struct work;

void stream_races_destroy(struct stream_races *races);

void stream_races_note_submission(const struct work *work);
// This takes the place of the last for REQUEST_ENTER_NODE.
void stream_races_note_node(const struct work *work, const struct node_edge *edges, size_t count);
// A query has told the host that a wait would end at once, which is as good as having waited.
void stream_races_note_query(const struct work *wait);
void stream_races_note_finish(const struct work *work);
void stream_races_forget_event(struct stream_races *races, uint64_t handle);

// Whether the work with this serial has run, and there is no sign that the host knows it has ended. `races` may be
// null.
bool stream_races_is_unsettled(const struct stream_races *races, uint64_t serial);

// Whether the work has a clock. It has none unless races are checked on the virtual GPU.
bool stream_races_tracks(const struct work *work);
// Reports the races of tracked work that has just run, and takes its footprint over.
void stream_races_add_footprint(struct work *work, footprint *touches);
// The work is the turn of the allocation at this address, which all its uses must follow.
void stream_races_note_allocation(struct work *work, uint64_t address);
