// The PTX functions that every scout has. pipelines.h and tensor_maps.h describe those that only some have.
//
//     warpstep_hit()                         Reports the calling thread's block.
//     warpstep_poll()                        Ends the thread if a dry run has abandoned its block.
//     warpstep_locate(address, size, flags)  Gives where to make an access, or zero if it must not be made.
#pragma once

#include "scout/writer.h"

// The flags of warpstep_locate. Their low byte is the mask of address bits that must be zero.
enum { LOCATE_USE_SHIFT = 8, LOCATE_READS = 1 << LOCATE_USE_SHIFT, LOCATE_WRITES = 2 << LOCATE_USE_SHIFT };

void write_helpers(struct scout_writer *writer);

// Sets a register to the member of struct scout_control that is at this offset.
void load_control(struct scout_writer *writer, const char *into, size_t offset);
// Sets %ws_block to the block's linear index and %ws_report to the report's address. It declares those, and also
// %ws_value and the predicate %ws_is as temporaries.
void write_block_number(struct scout_writer *writer);

// The start of the kernel, which ends the blocks that this run is not for.
void write_kernel_entry(struct scout_writer *writer);
