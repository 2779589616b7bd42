// Runs a part of a launch again on a scratch launch, which can have an observer of its own.
//
// The real launch keeps its threads, its history and its checkers' state, and global memory is put back afterwards.
// Only if the launch has used the device heap since that part began does it go back and come forward itself, because
// the heap's events cannot be set aside. Its threads must then be found again.
#pragma once

#include "engine/launch.h"

typedef void rerun_fn(struct launch *scratch, void *context);

// Gives `run` a scratch launch at the latest checkpoint that is not after `time`, or else at the oldest. It may be run
// beyond the real launch's time, and makes no output. The launch must keep history.
void launch_rerun(struct launch *launch, uint64_t time, rerun_fn *run, void *context);

// The time of the latest checkpoint at which the cluster had not started, or else of the oldest.
uint64_t launch_time_before_cluster(const struct launch *launch, uint64_t cluster);
