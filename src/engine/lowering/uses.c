// Counts the uses of each value.
#include "engine/lowering/uses.h"

// Gives each op's span, by number. The caller frees the array.
static uint32_t *number_spans(const struct lowering *lowering)
{
    uint32_t *span_of_op = NEW_ARRAY(uint32_t, lowering->ops.count);
    uint32_t span = 0;
    for (uint32_t index = 0; index < lowering->ops.count; index++) {
        const struct op_effects *effects = op_effects(&lowering->ops.items[index]);
        bool starts_block = lowering->blocks.items[lowering->block_of_op[index]].first == index;
        if (starts_block || effects->reads_late)
            span++;
        span_of_op[index] = span;
        if (effects->moves_lanes)
            span++;
    }
    return span_of_op;
}

static void count_read(struct lowered_value *value, uint32_t reader, const uint32_t *span_of_op)
{
    value->reads++;
    value->last_reader = reader;
    if (value->writer == NO_OP || span_of_op[value->writer] != span_of_op[reader])
        value->is_temporary = false;
}

// A guarded op leaves some lanes' old values, and one that moves lanes may write its results after others have run.
static void count_write(struct lowered_value *value, uint32_t writer, const struct op *op)
{
    value->writes++;
    value->writer = writer;
    if (value->writes > 1 || has_guard(op) || op_effects(op)->moves_lanes)
        value->is_temporary = false;
}

void count_uses(struct lowering *lowering)
{
    VEC_EACH(value, lowering->values) {
        value->reads = 0;
        value->writes = value->is_incoming ? 1 : 0;
        value->writer = value->last_reader = NO_OP;
        value->is_temporary = !value->is_fixed && !value->is_visible && !value->is_incoming;
    }

    AUTO_FREE uint32_t *span_of_op = number_spans(lowering);
    EACH_OP(op, lowering) {
        uint32_t index = lowering_op_index(lowering, op);
        if (has_guard(op))
            count_read(lowering_value(lowering, op->guard), index, span_of_op);
        for (uint32_t i = op->result_count; i < op->arg_count; i++)
            count_read(lowering_value(lowering, op->args[i]), index, span_of_op);
        for (uint32_t i = 0; i < op->result_count; i++)
            count_write(lowering_value(lowering, op->args[i]), index, op);
    }
}
