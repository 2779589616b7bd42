// Recognises a launch that will spin for ever. It has *stalled* if it keeps coming back to states that it has been in.
// It is deadlocked if, besides, nothing is left that could write what it waits for. A launch that reads the clock never
// stalls, so now and then it gets the *trial* of engine/timed_waits.h instead. A stream's wait for a word is
// deadlocked in the same way.
#pragma once

#include "engine/seen_states.h"

struct work;

struct spin_record {
    struct seen_states waits; // The launch's state at each.
    unsigned stalled_waits;   // How many waits in a row found the launch in one of those states.
    unsigned hopeless_waits;  // How many waits in a row found that nothing else could move.
    unsigned hopeless_trials; // How many trials in a row found that.
    uint64_t finished_work;   // For a wait for a word: how much work had been finished at its last turn.
};

// Call this each time that the work's launch gives up its turn to wait. Gives true if it is deadlocked.
bool deadlock_note_wait(struct work *work);

// Call this each time that a stream's wait for a word has its turn and must go on. Gives true if it is deadlocked.
bool deadlock_note_word_wait(struct work *work);

// A trial is slow, so only some waits are followed by one.
bool deadlock_trial_is_due(const struct spin_record *spins);
