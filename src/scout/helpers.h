// The PTX functions that every scout has:
//
//     warpstep_hit()                         Reports the calling thread's block.
//     warpstep_poll()                        Ends the thread if a dry run has abandoned its block.
//     warpstep_locate(address, size, flags)  Gives where to make an access, or zero if it must not be made.
#pragma once

#include "scout/writer.h"

// The flags of warpstep_locate. Their low byte is the mask of address bits that must be zero.
enum { LOCATE_WRITES = 1 << 8, LOCATE_READS = 1 << 9 };

void write_helpers(struct scout_writer *writer);

// The start of the kernel, which ends the blocks that this run is not for.
void write_kernel_entry(struct scout_writer *writer);
