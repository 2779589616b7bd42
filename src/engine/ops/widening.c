#include "engine/ops/widening.h"

#include "engine/lowering/scalar.h"

enum { TABLE_LENGTH = 1 << 16 };

struct conversion_table {
    uint8_t type, source_type;
    uint32_t math_mode;
    uint32_t results[TABLE_LENGTH];
};

// A table serves every op of its kind for as long as warpstep runs. The caller holds lowering_lock.
static const uint32_t *find_results(const struct op *op, scalar_fn *convert)
{
    static VEC(struct conversion_table *) tables;
    VEC_EACH(known, tables) {
        const struct conversion_table *table = *known;
        if (table->type == op->type && table->source_type == op->source_type && table->math_mode == op->math_mode)
            return table->results;
    }

    struct conversion_table *table = NEW(struct conversion_table);
    table->type = op->type;
    table->source_type = op->source_type;
    table->math_mode = op->math_mode;
    for (uint32_t source = 0; source < TABLE_LENGTH; source++)
        table->results[source] = (uint32_t)convert(op, &(struct lane){.a = source});

    VEC_PUSH(tables, table);
    return table->results;
}

static const struct op *look_up(struct warp *warp, const struct op *op, uint32_t lanes)
{
    EACH_LANE(lane, lanes)
        lane_set(warp, op->arg[0], lane, op->results[lane_get(warp, op->arg[1], lane) % TABLE_LENGTH]);
    return op + 1;
}

void emit_tabulated_conversion(struct decoder *decoder, scalar_fn *convert)
{
    decoder->op.results = find_results(&decoder->op, convert);
    emit_lanewise_as(decoder, OP_COMPUTE, look_up, convert);
}
