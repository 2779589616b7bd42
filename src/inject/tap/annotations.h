// Only warpstep knows a pool's regions, so once the program has a pool, warpstep must hear of its copies and fills.
#pragma once

#include "protocol/messages.h"

// `work` is what the call would have been to the virtual GPU.
void annotations_check_transfer(const struct request *work);

// The program has a pool, so its transfers are checked from now on.
void annotations_note_pool(void);
