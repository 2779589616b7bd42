// Describes a tcgen05.mma to the job's tracer (engine/tracing.h), which must not be null. The rows of a pair's second
// block follow those of its first.
#pragma once

#include "engine/ops/tcgen05_job.h"

// Describes B, and A unless that is in tensor memory.
void trace_shared_factors(const struct product_job *job);

// Describes the cell that has the scale factors of a row of A or a column of B.
void trace_scales(const struct product_job *job, bool is_b, uint32_t line, struct data_place cell);

// Describes one lane, whose sums are in the strip. `line` is its row among those of its block.
void trace_lane(const struct product_job *job, uint32_t member, uint32_t lane, uint32_t line,
                const struct strip *strip);
