// Finds races between streams. The device runs work as it comes, which hides them, so this keeps track of the order
// that CUDA really promises. The rules are those of ordering.h, applied to vector clocks.
//
// A *tick* is a stream and the serial of some work in it. A clock holds, for each stream, the latest tick that is
// certain to have ended. Each stream, each event and the host has a clock. When work is submitted, its own clock is the
// join of the host's and of all those that it must follow. When the host waits for work, it joins that work's clock.
//
// When work has run, its footprint is compared with those of earlier work in other streams whose ticks its clock lacks.
// A footprint is kept until the host has waited for its work, since all that is submitted afterwards follows it. Only
// the latest few are kept, so a race can be missed but not invented.
#pragma once

#include "check/footprint.h"

struct stream_races;
struct work;

void stream_races_destroy(struct stream_races *races);

void stream_races_note_submission(const struct work *work);
// A query has told the host that a wait would end at once, which is as good as having waited.
void stream_races_note_query(const struct work *wait);
void stream_races_note_finish(const struct work *work);

// Whether the work has a clock. It has none unless races are checked and the program has made streams.
bool stream_races_tracks(const struct work *work);
// Reports the races of tracked work that has just run, and takes its footprint over.
void stream_races_add_footprint(struct work *work, footprint *touches);
