#include "engine/ops/tcgen05_trace.h"

static void trace_tile(const struct product_job *job, unsigned arg, uint32_t member)
{
    const struct factor_plan *plan = arg == ARG_A ? &job->plan.a : &job->plan.b;
    struct shared_tile tile = tile_of(job, arg);
    struct shared_matrix matrix;
    if (!open_shared_tile(job->issuer, job->group[member], &tile, &matrix))
        return;

    uint32_t piece_bytes = shared_tile_piece_bytes(&tile);
    struct traced_factor factor = {
        .is_b = arg == ARG_B,
        .size = job->plan.chunk_elements * plan->element_bits / 8,
        .type = plan->type,
        .crosses_lines = tile.is_mn_major,
    };

    for (uint32_t line = 0; line < tile.lines; line += CHUNK_BYTES / piece_bytes) {
        factor.line = member * tile.lines + line;
        for (factor.start = 0; factor.start < tile.line_bytes; factor.start += piece_bytes) {
            factor.from = data_in_memory(job->issuer.lane, shared_tile_chunk(&tile, &matrix, line, factor.start));
            job->tracer->factor(job->issuer.warp, job->issuer.op, &factor);
        }
    }
}

void trace_shared_factors(const struct product_job *job)
{
    for (uint32_t member = 0; member < job->blocks; member++) {
        if (job->a_rows)
            trace_tile(job, ARG_A, member);
        trace_tile(job, ARG_B, member);
    }
}

void trace_scales(const struct product_job *job, bool is_b, uint32_t line, struct data_place cell)
{
    struct traced_factor factor = {is_b, line, 0, cell, job->form->scales, job->plan.scale_type};
    factor.from.offset += is_b ? job->plan.b.first_scale : job->plan.a.first_scale;
    job->tracer->factor(job->issuer.warp, job->issuer.op, &factor);
}

void trace_lane(const struct product_job *job, uint32_t member, uint32_t lane, uint32_t line, const struct strip *strip)
{
    const struct product_plan *plan = &job->plan;
    const struct block *block = job->group[member];
    const uint32_t *cells = block->tensor_memory->cells[lane];
    uint32_t row = member * plan->rows + line;

    if (!job->a_rows) {
        struct traced_factor a = {false,           row,         0, data_in_cell(block, &cells[job->a.column]),
                                  TILE_LINE_BYTES, plan->a.type};
        job->tracer->factor(job->issuer.warp, job->issuer.op, &a);
    }
    if (job->form->scales)
        trace_scales(job, false, row, data_in_cell(block, scales_of(block->tensor_memory, job->a_scales, lane, line)));

    uint64_t values[MOST_COLUMNS];
    for (uint32_t n = 0; n < part_columns(plan); n++)
        values[n] = strip->sums[n][lane % TILE_ROWS];

    struct traced_sums sums = {
        .row = row,
        .column = strip->first_column,
        .count = part_columns(plan),
        .to = data_in_cell(block, &cells[job->d.column]),
        .size = sizeof(uint32_t),
        .type = plan->d_type,
        .old_type = plan->d_type,
        .values = values,
        .pairs_integers = plan->d_type == PTX_S32 && !job->form->is_sparse,
    };
    if (job->adds_d)
        sums.from = sums.to;
    job->tracer->sums(job->issuer.warp, job->issuer.op, &sums);
}
