// Reaches back past the start of the engine's history, to blocks that a real GPU has run. device/gpu_replay.h explains
// segments. This decides which segment is needed, and tells the user when it cannot be had.
//
// On the virtual GPU there is one segment, and nothing here has to go anywhere.
#pragma once

#include "base/dim3.h"
#include "debugger/motion/bookmark.h"

struct debugger;

struct bookmark bookmark_now(const struct debugger *debugger);
// Takes the launch into the bookmark's segment, and gives the time that it must then be replayed to. If the segment
// cannot be had, that is the time that the launch is left at.
uint64_t enter_segment_of(struct debugger *debugger, struct bookmark bookmark);
// Makes a segment of the last earlier block that may stop and of those just before it, `most_blocks` in all, and leaves
// the launch at its end. Gives false if there is none. Either way, the old present is reached only by a bookmark.
bool enter_segment_with_last_stop(struct debugger *debugger, bool at_breakpoints, uint64_t most_blocks);
// Goes to the earliest block that can be replayed, if that is before the segment.
void enter_first_segment(struct debugger *debugger);

// As launch_preview, for a block of any segment. It sets the focus's `preview_end`.
bool preview_block(struct debugger *debugger, struct dim3 block, struct dim3 thread, uint32_t first_instruction);
// Whether going back can reach the start of the launch.
bool history_is_whole(const struct debugger *debugger);
