// One thread's tcgen05.mma while it runs, for tcgen05_product.c, which computes it, and tcgen05_trace.c.
#pragma once

#include "engine/ops/tcgen05_sums.h"
#include "engine/ops/tcgen05_tiles.h"

// The op's args. What a form lacks is zero. The masks have a bit for each lane of the group that is to keep its D.
enum { ARG_D, ARG_A, ARG_B, ARG_METADATA, ARG_DESCRIPTOR, ARG_A_SCALES, ARG_B_SCALES, ARG_MASKS };
enum { MASKS_PER_BLOCK = TENSOR_LANES / WARP_SIZE, ARG_ADDS_D = ARG_MASKS + MASKS_PER_BLOCK * MOST_GROUP_BLOCKS };

struct product_job {
    struct issuer issuer;
    const struct mma_form *form;
    struct product_plan plan;
    struct block *group[MOST_GROUP_BLOCKS];
    uint32_t blocks;

    struct tensor_place d, a, metadata, a_scales, b_scales;
    bool adds_d;

    uint8_t *a_rows; // Each block's in turn, unless A is in tensor memory.
    struct b_columns b;
    struct async_operation operation;
    const struct tracer *tracer; // It may be null.
};

static inline uint64_t job_argument(const struct product_job *job, unsigned index)
{
    return lane_get(job->issuer.warp, job->issuer.op->args[index], job->issuer.lane);
}

// Each block of the group has such a tile. In a pair, each holds half of B's columns.
static inline struct shared_tile tile_of(const struct product_job *job, unsigned arg)
{
    const struct factor_plan *factor = arg == ARG_A ? &job->plan.a : &job->plan.b;
    return (struct shared_tile){
        .name = arg == ARG_A ? "A" : "B",
        .descriptor = job_argument(job, arg),
        .lines = arg == ARG_A ? job->plan.rows : job->plan.columns / job->blocks,
        .line_bytes = factor->line_bytes,
        .is_mn_major = factor->is_mn_major,
        .element_bytes = factor->element_bits / 8,
    };
}

// Each warp's lanes have all the lines' scale factors: those of line i are in its lane i % 32, and in column i / 32.
static inline const uint32_t *scales_of(const struct tensor_memory *memory, struct tensor_place start, uint32_t lane,
                                        uint32_t line)
{
    return &memory->cells[lane / WARP_SIZE * WARP_SIZE + line % WARP_SIZE][start.column + line / WARP_SIZE];
}
