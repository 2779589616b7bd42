// A launch's history, and jumps within it.
//
// The engine keeps checkpoints, and a launch is a function of its state. So any time since the first checkpoint can be
// reached by restoring an earlier checkpoint and running forwards, which is a *replay*. That holds only while nothing
// from outside changes the launch. Whatever does, such as an assignment or a frozen warp, must begin a new history.
#pragma once

#include "device/timeline/entries.h"

struct debugger;

// Times count warp instructions from the start of the launch.
struct history_status {
    uint64_t budget; // In bytes.
    uint64_t bytes;
    uint64_t start;
    uint64_t now;
    bool is_partial; // A real GPU has run some blocks, and their instructions were not counted.

    struct timeline_status run;
    uint64_t oldest_launch; // The number of the first that can be entered, or zero.
    size_t run_checkpoints; // How many of its entries can be reached without running others again.
};

struct history_status debugger_history_status(const struct debugger *debugger);
void debugger_set_history_budget(struct debugger *debugger, uint64_t bytes);

// The rest is for debugger/ itself, and needs a launch.

// Forgets the past and the future.
void begin_history(struct debugger *debugger);
// Call this before the debugger changes the order in which the launch's warps run. The reason completes "because ...".
void note_reordering(struct debugger *debugger, const char *reason);
// Puts the launch at that time, or at the start of history if that is later. Nothing else in the debugger changes.
void replay_to(struct debugger *debugger, uint64_t time);
// The same, for a time that the user will go on from. Every later breakpoint will stop the launch again.
void move_present_to(struct debugger *debugger, uint64_t time);
// Asserts that a replay that has just ended has arrived at the time that it aimed at.
void assert_replay_arrived(const struct debugger *debugger, uint64_t time);
