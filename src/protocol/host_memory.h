// What the shim tells warpstep about host memory that a graph uses after it has ended.
#pragma once

#include "protocol/messages.h"

enum memory_end {
    MEMORY_IS_LIVE,
    MEMORY_WAS_FREED,
    MEMORY_WAS_UNMAPPED,
    MEMORY_LEFT_THE_STACK,
};

// The payload of REQUEST_LOST_BUFFER.
struct lost_buffer {
    uint64_t address, size;
    uint32_t is_written;
    uint32_t how_it_ended;           // An enum memory_end.
    uint64_t ended_at[ORIGIN_DEPTH]; // It is all zeros for memory on the stack.
};
static_assert(sizeof(struct lost_buffer) == 280, "raise PROTOCOL_VERSION");
