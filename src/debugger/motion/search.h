// Finds the place in the past to go back to.
//
// A launch can only run forwards, and the place that is wanted is the *latest* that qualifies. So the past is cut into
// *intervals* at its checkpoints, and those are replayed one at a time, latest first. Each replay runs to the end of
// its interval without stopping, and records its last hit and the steps of the thread in focus. The search ends with
// the first interval that has a place to stop at. The launch is then at that interval's end, so the caller replays once
// more, as far as the place itself.
//
// Say that there are checkpoints at times 0, 100 and 200, that a breakpoint was hit at 30, 120 and 150, and that the
// user says `reverse-continue` at 250:
//
//     0      30             100    120    150     200          250
//     |-------x--------------|------x------x-------|------------|
//                                                  1 ----------->     No hit.
//                            2 -------------------->                  Two hits, of which the last is kept.
//                            3 ------------>                          The final replay, which stops there.
//
// The cost thus grows with the distance gone back, and not with the length of the launch. The hit at 30 is never seen.
//
// On a real GPU, the engine's history covers only one *segment* of the launch: the blocks since the last that the GPU
// ran. When a whole segment has nothing, the scout finds the last earlier block that may stop, a new segment is made of
// it (gpu_replay.h), and that is searched in the same way.
#pragma once

#include "debugger/breakpoints/watch.h"

// The active watchpoints always count.
struct search_goal {
    bool at_breakpoints;
    bool at_step;                // The end of the debugger's `step`, which goes back. See step_back.h.
    const struct watch *written; // For `origin`: the only active watchpoint. Knowing it lets intervals be skipped.
};

// A hit that was found is left in the debugger's `hit`, and then comes before the step.
struct search_result {
    bool was_interrupted;
    uint64_t step_time; // Where the step ends, or TIME_UNKNOWN.
};

// Searches back from the present. It leaves the launch at some earlier time, and perhaps in another segment.
struct search_result search_back(struct debugger *debugger, struct search_goal goal);
