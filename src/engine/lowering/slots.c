// Allocates the frame's rows. A temporary's life is one run of consecutive ops, so one pass over the ops is enough.
#include "engine/lowering/slots.h"

#include "engine/lowering/uses.h"

enum { CACHE_LINE = 64 };

struct slot_allocator {
    uint64_t used;
    uint64_t predicate_next, predicate_end; // Predicates are packed into whole cache lines, so that rows stay aligned.
    VEC(slot_t) free[WIDTH_COUNT];
};

static slot_t new_slot(struct slot_allocator *allocator, enum width width)
{
    if (width == WIDTH_PREDICATE && allocator->predicate_next == allocator->predicate_end) {
        allocator->predicate_next = allocator->used;
        allocator->used += CACHE_LINE;
        allocator->predicate_end = allocator->used;
    }

    uint64_t *next = width == WIDTH_PREDICATE ? &allocator->predicate_next : &allocator->used;
    slot_t slot = make_slot(BASE_FRAME, width, (uint32_t)*next);
    *next += width_bytes(width);
    return slot;
}

static slot_t borrow_slot(struct slot_allocator *allocator, enum width width)
{
    if (!allocator->free[width].count)
        return new_slot(allocator, width);

    slot_t slot = VEC_LAST(allocator->free[width]);
    allocator->free[width].count--;
    return slot;
}

static void release_if_last_use(struct slot_allocator *allocator, struct lowered_value *value, uint32_t op_index)
{
    uint32_t last_use = value->reads ? value->last_reader : value->writer;
    if (!value->is_temporary || last_use != op_index)
        return;

    VEC_PUSH(allocator->free[value->width], value->slot);
    value->last_reader = value->writer = NO_OP; // The op may name it twice.
}

// The results get their rows before the sources give theirs up, so a temporary result never overwrites a source.
static void place_temporaries(struct lowering *lowering, struct slot_allocator *allocator, struct op *op)
{
    op->free_lanes = EVERY_LANE;
    for (uint32_t i = 0; i < op->result_count; i++) {
        struct lowered_value *result = lowering_value(lowering, op->args[i]);
        if (result->is_temporary)
            result->slot = borrow_slot(allocator, result->width);
        else
            op->free_lanes = 0;
    }

    uint32_t index = lowering_op_index(lowering, op);
    for (uint32_t i = 0; i < op->arg_count; i++)
        release_if_last_use(allocator, lowering_value(lowering, op->args[i]), index);
    if (has_guard(op))
        release_if_last_use(allocator, lowering_value(lowering, op->guard), index);
}

uint64_t choose_slots(struct lowering *lowering)
{
    struct slot_allocator allocator = {0};
    count_uses(lowering);
    EACH_OP(op, lowering)
        place_temporaries(lowering, &allocator, op);

    VEC_EACH(value, lowering->values) {
        bool is_used = value->reads || value->writes;
        if (is_used && !value->is_fixed && !value->is_temporary) {
            value->slot = new_slot(&allocator, value->width);
            value->ordinal = lowering->ordinal_count;
            lowering->ordinal_count++;
        }
    }

    for (size_t i = 0; i < COUNT_OF(allocator.free); i++)
        VEC_FREE(allocator.free[i]);
    return allocator.used;
}
