// Going back in time in a launch that has stopped. history.c explains how.
//
// A launch keeps no history until launch_begin_history. It must be repeatable, and whoever changes its state from
// outside must begin its history again, because a replay would not make that change.
#pragma once

#include "engine/launch.h"

struct cluster;

// Forgets the past and the future, and from now on keeps checkpoints in about `budget` bytes.
void launch_begin_history(struct launch *launch, uint64_t budget);
void launch_set_history_budget(struct launch *launch, uint64_t budget);

// Forgets the past, and keeps no more history.
void launch_forget(struct launch *launch);

bool launch_keeps_history(const struct launch *launch);
uint64_t launch_furthest_time(const struct launch *launch); // The latest time that it has been at.
uint64_t launch_history_start(const struct launch *launch); // The earliest time that can be gone back to.
uint64_t launch_history_bytes(const struct launch *launch);

// The time of the latest checkpoint strictly before `time`, or TIME_UNKNOWN.
uint64_t launch_checkpoint_before(const struct launch *launch, uint64_t time);

// A time by which every write to the global bytes before `time` had been made. The start of history if there was none.
uint64_t launch_written_by(struct launch *launch, uint64_t address, uint64_t size, uint64_t time);

// Goes back to the latest checkpoint at or before `time`, or else to the first. Output is not repeated afterwards.
void launch_rewind(struct launch *launch, uint64_t time);

// As launch_run, but goes past what stopped the launch the first time: alarms, `brkpt` and the ends of threads.
void launch_replay(struct launch *launch, const struct launch_control *control, struct launch_stop *stop);

// Goes backwards or forwards to exactly `time`, but not beyond the start of history or the launch's end.
void launch_travel(struct launch *launch, uint64_t time);

typedef void past_visitor(struct launch *launch, uint64_t now, void *context);

// Takes the launch back as launch_rewind does, lets `visit` replay it no further than `now`, and returns to now. That
// usually takes no replay, and leaves the history as it was.
void launch_visit_time(struct launch *launch, uint64_t time, past_visitor *visit, void *context);

// The rest is for the engine's own use.

// Adds a checkpoint at the launch's time. The clusters are given, since parallel.c keeps them outside the launch.
void launch_take_checkpoint(struct launch *launch, struct cluster *const *resident, size_t count,
                            uint64_t next_cluster);

// Takes the launch back to before a cluster's end, lets `visit` replay it no further than `now`, and returns to now.
void launch_visit_past(struct launch *launch, uint64_t cluster, past_visitor *visit, void *context);
