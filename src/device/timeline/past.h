// A *past* is a private virtual GPU that shows the memory of an earlier moment, and runs the timeline's launches again.
//
// Nothing that it does reaches the program, so the present needs no saving and no restoring. Any number of pasts may be
// open at once, and none disturbs another. Each must be closed before the present moves. Opening one costs little,
// since memory is fetched as it is used.
//
// Its launches share their code, and so their traps, with the present's. They print nothing and are not checked.
#pragma once

#include "base/error.h"
#include "device/timeline/entries.h"

struct past;

// The timeline must be kept. The past is at no entry yet.
struct past *past_open(struct device *device);
// It takes null too.
void past_close(struct past *past);

// Makes memory as it was just before the entry, which is from the status's `first_known` up to and including its `end`.
// That may run earlier launches again, which the flag interrupts. Going on to the next entry is always quick if the
// launch has been run to its end. Any launch that was started is destroyed. After an error, the past is at no entry.
MUST_CHECK struct error *past_go_to(struct past *past, size_t entry, const atomic_bool *interrupt);
// Gives NO_ENTRY if it is at none.
size_t past_entry(const struct past *past);

// Creates the launch of the entry that it is at, which must be one that can be entered. The launch is at time zero and
// keeps history, so engine/history.h can move it either way. It must not be run beyond the entry's `exact_until`.
struct launch *past_start_launch(struct past *past);
// Gives null unless one has been started.
struct launch *past_launch(const struct past *past);
// Once the launch has run to its end, this tells whether it has written what it wrote the first time.
bool past_launch_agrees(struct past *past);

// Reads as far as the end of the allocation, and gives how many bytes that was. It sees what the launch has written.
// It gives zero for memory whose contents were not recorded, which are those of:
//
// - memory that the host may write directly, unless a kernel used it or it was small enough to look at each time
// - what a copy wrote and another copy replaced, with no launch between them.
size_t past_read(struct past *past, uint64_t address, void *bytes, size_t size);
// Whether such memory has been asked for, in any way, since the last call.
bool past_take_miss(struct past *past);

// For device/ itself. It has the past's GPU, and what a report needs of the real process.
struct process *past_process(struct past *past);
