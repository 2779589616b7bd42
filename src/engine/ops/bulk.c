// Runs the lanes of a bulk copy as one batch, and makes its reductions.
#include "engine/ops/bulk.h"

#include <math.h>

#include "base/minifloat.h"
#include "engine/access.h"
#include "engine/mbarriers.h"
#include "engine/observer.h"
#include "engine/shared_ranks.h"

// The memory's adder passes a double's NaN on as it is, even one that signals.
static uint64_t combine(struct bulk_reduction how, uint64_t old, uint64_t value)
{
    if (how.type == PTX_F64 && isnan(double_from_bits(value)))
        return value;
    if (how.type == PTX_F64 && isnan(double_from_bits(old)))
        return old;
    return atomic_combine(how.operation, how.type, how.flushes_subnormals, old, value, 0);
}

static void reduce(const struct pending_reduction *reduction)
{
    unsigned element = ptx_type_bits(reduction->how.type) / 8;
    for (unsigned at = 0; at + element <= reduction->size; at += element) {
        uint64_t value = 0;
        memcpy(&value, reduction->values + at, element);

        uint8_t *word = reduction->target + at;
        uint64_t old = atomic_load_word(word, element);
        while (!atomic_swap_if_unchanged(word, element, old, combine(reduction->how, old, value)))
            old = atomic_load_word(word, element);
    }
}

bool bulk_add_reduction(struct warp *warp, const struct op *op, unsigned lane, struct bulk_batch *batch,
                        struct bulk_reduction how, uint64_t to, const uint8_t *values, size_t size)
{
    const uint32_t mode = MEMORY_GLOBAL | MEMORY_SHARED | MEMORY_READ | MEMORY_WRITE | MEMORY_VOLATILE;
    uint32_t part = BULK_UNIT;

    for (size_t done = 0; done < size; done += part) {
        while (part > size - done)
            part /= 2;

        uint8_t *target = access_lane(warp, op, lane, to + done, part, mode);
        if (!target)
            return false;

        VEC_PUSH(batch->reductions, {how, target, part});
        memcpy(VEC_LAST(batch->reductions).values, values + done, part);
    }
    return true;
}

bool bulk_add_operation(struct warp *warp, const struct op *op, struct bulk_batch *batch,
                        const struct async_operation *operation)
{
    if (operation->queue == QUEUE_NONE && !mbarrier_check(warp, op, first_lane(operation->lanes), operation->mbarrier))
        return false;

    VEC_PUSH(batch->operations, *operation);
    VEC_LAST(batch->operations).continues_last = batch->operations.count > 1;
    return true;
}

const struct op *bulk_run(struct warp *warp, const struct op *op, uint32_t lanes, bulk_lane_fn *add_lane)
{
    struct bulk_batch batch = {0};
    bool has_passed = true;
    EACH_LANE(lane, lanes)
        has_passed = has_passed && add_lane(warp, op, lane, &batch) && !warp_was_alarmed(warp, op);

    if (has_passed) {
        VEC_EACH(reduction, batch.reductions)
            reduce(reduction);
        VEC_EACH(operation, batch.operations)
            in_flight_issue(warp, op, operation);
    }

    VEC_FREE(batch.reductions);
    VEC_FREE(batch.operations);
    return has_passed ? op + 1 : LEAVE;
}

size_t multicast_destinations(uint64_t to, uint16_t ranks, uint64_t destinations[MOST_DESTINATIONS])
{
    size_t count = 0;
    EACH_LANE(rank, ranks) {
        destinations[count] = shared_address_in_block(SHARED_WINDOW + (uint32_t)to, rank);
        count++;
    }
    return count;
}

uint64_t receiving_mbarrier(uint64_t mbarrier, uint64_t to)
{
    uint64_t receiver = to - low_bits(to, SHARED_RANK_SHIFT);
    return receiver + low_bits(mbarrier, SHARED_RANK_SHIFT);
}
