// How the scout of a *pipelined* kernel gives up: one with mbarriers, bulk copies, wgmma, barriers for a given number
// of threads, or accesses to other blocks' shared memory.
//
// In any other kernel, a thread that must not go on simply exits. Here that could hang the GPU, since wgmma and those
// barriers would wait for it for ever, or fault it, since a copy could arrive in a block that has gone. So:
//
//  - A thread that meets a bad address or a trap skips the instruction, goes on, and reports its block when it ends.
//  - If what it skipped would have signalled an mbarrier, or if the run seems stuck, the block *drains*. Its waits on
//    mbarriers succeed at once, it starts no copies, and it leaves mbarriers and other blocks alone. Its threads thus
//    run to their ends together, through the same barriers and products, and then linger until nothing is in flight.
//  - Only if that does not end the run either do threads exit where they loop.
//
// Such a scout has these PTX functions:
//
//     warpstep_drains()   Gives whether the calling thread's block drains, and if so reports it.
//     warpstep_drain()    Makes it drain.
//     warpstep_linger()   Sleeps for a while if it drains.
#pragma once

#include "scout/statement.h"
#include "scout/writer.h"

void write_pipeline_helpers(struct scout_writer *writer);

// In a kernel of either kind, this keeps the statement from running if %ws_p is set, and counts that as a hit.
void write_rejection(struct scout_writer *writer, const struct ptx_statement *statement);
void write_certain_rejection(struct scout_writer *writer, const struct ptx_statement *statement);

// These write nothing unless the kernel is pipelined.
void write_draining_before(struct scout_writer *writer, const struct ptx_statement *statement);
void write_draining_after(struct scout_writer *writer, const struct ptx_statement *statement);
// Comes before a function's `ret`, or before an `exit`.
void write_leaving(struct scout_writer *writer, bool ends_thread);
// Comes before the guard of any statement. If it is the branch that ends a wait for another block, a draining thread
// stops waiting.
void write_end_of_spinning(struct scout_writer *writer, const struct ptx_statement *statement);
