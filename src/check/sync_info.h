// What an instruction's modifiers mean for the order of accesses. It is part of an op's info.
#pragma once

#include "engine/op.h"
#include "ptx/opcode.h"

struct sync_info {
    uint8_t scope;        // enum memory_scope
    uint8_t proxy_spaces; // Of a proxy fence: which of ORDERS_FOR_ASYNC it gives.
    uint8_t queue;        // Of an asynchronous operation: its enum async_queue.

    bool acquires : 1, releases : 1;
    bool is_async : 1;         // It goes on using memory after its thread has moved on.
    bool uses_async_proxy : 1; // It sees the threads' own writes only after a proxy fence.
    bool syncs_warp : 1;       // It is __syncwarp.
    bool is_by_whole_warp : 1; // PTX does not say which lane accesses which element.
    bool renews_mbarrier : 1;  // It is mbarrier.init or mbarrier.inval.
};

struct sync_info sync_info_of(const struct op *op, const struct ptx_opcode *opcode);
