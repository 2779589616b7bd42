// Answers each request to cancel a cluster with a failure, and reads such answers.
#include "engine/ops/launch_control.h"

#include "engine/access.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/ops/addresses.h"
#include "engine/ops/bulk.h"
#include "engine/shared_ranks.h"

// An answer is opaque. That of a failure is all zeros.
enum { ANSWER_BYTES = 16 };

// The args of a request, and its `operation`.
enum { REQUEST_ANSWER, REQUEST_MBARRIER };
enum { TO_OWN_BLOCK, TO_EVERY_BLOCK };

static uint32_t receiving_ranks(const struct warp *warp, const struct op *op)
{
    if (op->operation == TO_EVERY_BLOCK)
        return (uint32_t)low_bits(UINT32_MAX, warp->runner->launch->blocks_per_cluster);
    return 1U << warp->block->rank;
}

static uint64_t address_for(const struct warp *warp, slot_t source, unsigned lane, uint32_t rank)
{
    uint64_t address = lane_get(warp, source, lane);
    return rank == warp->block->rank ? address : shared_address_in_block(address, rank);
}

static bool answer_lane(struct warp *warp, const struct op *op, unsigned lane, struct bulk_batch *batch)
{
    EACH_LANE(rank, receiving_ranks(warp, op)) {
        uint64_t address = address_for(warp, op->arg[REQUEST_ANSWER], lane, rank);
        uint8_t *bytes = access_lane(warp, op, lane, address, ANSWER_BYTES, MEMORY_SHARED | MEMORY_WRITE);
        if (!bytes)
            return false;
        memset(bytes, 0, ANSWER_BYTES);

        struct async_operation answer = {
            .kind = ASYNC_REMOTE_STORE,
            .lanes = lane_bit(lane),
            .writes = {EXTENT_MEMORY, ANSWER_BYTES, address},
            .mbarrier = address_for(warp, op->arg[REQUEST_MBARRIER], lane, rank),
            .mbarrier_bytes = ANSWER_BYTES,
        };
        if (!bulk_add_operation(warp, op, batch, &answer))
            return false;
    }
    return true;
}

static const struct op *try_to_cancel(struct warp *warp, const struct op *op, uint32_t lanes)
{
    return bulk_run(warp, op, lanes, answer_lane);
}

// Whether the cluster was cancelled is false, and which cluster it was is undefined. Zero serves for both.
static const struct op *read_answer(struct warp *warp, const struct op *op, uint32_t lanes)
{
    for (unsigned i = 0; i < op->result_count; i++)
        EACH_LANE(lane, lanes)
            lane_set(warp, op->arg[i], lane, 0);
    return op + 1;
}

static void decode_request(struct decoder *decoder)
{
    take_all(decoder, "async|mbarrier::complete_tx::bytes|b128");
    enum ptx_space space = take(decoder, "shared::cta") ? PTX_SHARED : PTX_GENERIC;
    decoder->op.operation = take(decoder, "multicast::cluster::all") ? TO_EVERY_BLOCK : TO_OWN_BLOCK;

    add_generic_address(decoder, operand_at(decoder, REQUEST_ANSWER), space);
    add_generic_address(decoder, operand_at(decoder, REQUEST_MBARRIER), space);
    emit(decoder, OP_ASYNC_STORE, try_to_cancel);
}

static void decode_query(struct decoder *decoder)
{
    take(decoder, "b128");
    if (!take(decoder, "is_canceled|get_first_ctaid|get_first_ctaid::x|get_first_ctaid::y|get_first_ctaid::z"))
        refuse(decoder, "this form is not modelled");

    enum ptx_type type = take_any(decoder, "pred|b32") == 0 ? PTX_PRED : PTX_B32;
    add_results(decoder, operand_at(decoder, 0), take(decoder, "v4") ? 4 : 1, type);
    add_sources(decoder, operand_at(decoder, 1), 2, PTX_B64);
    emit(decoder, OP_READ_SPECIAL, read_answer);
}

void decode_launch_control(struct decoder *decoder, int unused)
{
    if (take(decoder, "try_cancel"))
        decode_request(decoder);
    else if (take(decoder, "query_cancel"))
        decode_query(decoder);
    else
        refuse(decoder, "it is not modelled");
}
