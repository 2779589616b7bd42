// Connects the checkers to a process's launches, allocations and transfers.
//
// The checkers look inside one launch. Two checks look across pieces of work, and both use the *footprint* that each
// piece leaves, which is the bytes that it read and wrote: stream_races.h, and guards.h for races with the host.
#pragma once

#include "check/kinds.h"
#include "engine/memory_map.h"

struct process;
struct work;

// The process gets a checker only if the device checks or debugs.
void checking_init_process(struct process *process);
void checking_deinit_process(struct process *process);

// Whether the checks keep track of which of the region's bytes have been written.
bool checking_tracks(const struct process *process, const struct region *region);
void checking_note_allocation(struct process *process, struct region *region);
// The shim is going to write the region unseen, so all of it counts as written from now on.
void checking_note_exposure(struct region *region);

// Call the first before a grid runs, and the second only if it has finished.
void checking_begin_launch(struct work *work);
void checking_end_launch(struct work *work);

// Call these when the work's turn has come.
void checking_note_transfer(struct work *work);
void checking_note_free(struct work *work, const struct region *region);

// Whether the device is looking for this kind of finding.
bool checking_looks_for(const struct process *process, enum finding_kind kind);
