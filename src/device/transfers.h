// Copies and fills, which are together called *transfers*. The device makes those that lie wholly in the pool. It only
// finds the turn of the others, and the shim makes them, since only the shim can reach the program's own memory.
#pragma once

#include "base/memory.h"
#include "protocol/messages.h"

struct process;

// Either kind of transfer, as rows of bytes. A fill is a copy from address zero.
struct transfer_shape {
    struct copy_side to, from;
    uint64_t width, height, depth;
    uint64_t to_extent, from_extent; // From the first byte of a side to its last. UINT64_MAX if that overflows.
};

// Why a call that is not Async may return before its transfer has ended.
enum early_return { NO_EARLY_RETURN, EARLY_RETURN_PAGEABLE, EARLY_RETURN_ON_DEVICE, EARLY_RETURN_FILL };

// What CUDA promises about when a transfer happens. See "API synchronization behavior" in its manual.
struct transfer_timing {
    enum waiting waiting; // When to reply. It is never WAIT_BY_MEMORY.
    bool host_waits;      // The call does not return before the transfer has ended.
    enum early_return early_return;

    // A bit for each GPU whose earlier work the transfer follows, and whose later work follows it.
    uint32_t ordered_gpus;
    bool is_between_gpus; // Both sides are device memory, so the order with those GPUs is certain.
};

static inline bool request_is_transfer(const struct request *request)
{
    return request->kind == REQUEST_COPY || request->kind == REQUEST_FILL;
}

// An access and a word have shapes too, and transfer_check takes them.
struct transfer_shape transfer_shape(const struct request *request);

static inline uint64_t transfer_row_address(const struct copy_side *side, uint64_t y, uint64_t z)
{
    return side->address + z * side->slice_pitch + y * side->pitch;
}

struct transfer_timing transfer_timing(struct process *process, const struct request *request);

// If the transfer is valid, the reply's `copy` says where its sides are in the pool, and whether the shim must make it.
enum status transfer_check(struct process *process, const struct request *request, struct reply *reply);
// If the transfer is not valid any more, this sets the process's sticky status.
void transfer_perform(struct process *process, const struct request *request);
