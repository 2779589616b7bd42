// Decodes fences, and the instructions that change no result.
#include "engine/ops/hints.h"

#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/observer.h"

// A thread of the engine makes its accesses in order, so only other such threads and the checkers need a fence.
static const struct op *run_fence(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (observer_of(warp))
        observer_of(warp)->fence(warp, op, lanes);
    else if (op->beyond_block)
        atomic_thread_fence(memory_order_seq_cst);
    return op + 1;
}

// A fence's operands, like a hint's, are only addresses and sizes for the caches.
static void ignore_operands(struct decoder *decoder, int most)
{
    decoder->operands_seen = MIN(decoder->instruction->operand_count, (unsigned)most);
}

void decode_fence(struct decoder *decoder, int most_operands)
{
    decoder->op.beyond_block = !take(decoder, "cta");
    take_rest(decoder);
    ignore_operands(decoder, most_operands);
    emit(decoder, OP_FENCE, run_fence);
}

// A grid starts only when those that it depends on have ended, so only the checkers need griddepcontrol.
static const struct op *run_dependency_wait(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (observer_of(warp))
        observer_of(warp)->control_dependents(warp, true);
    return op + 1;
}

static const struct op *run_dependency_trigger(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (observer_of(warp))
        observer_of(warp)->control_dependents(warp, false);
    return op + 1;
}

void decode_dependency_control(struct decoder *decoder, int unused)
{
    bool waits = take(decoder, "wait");
    take_rest(decoder);
    emit(decoder, OP_CONTROL_DEPENDENTS, waits ? run_dependency_wait : run_dependency_trigger);
}

void decode_as_zero(struct decoder *decoder, int most_operands)
{
    enum ptx_type type = take_type(decoder);
    take_rest(decoder);
    ignore_operands(decoder, most_operands);

    add_result(decoder, operand_at(decoder, 0), type);
    add_source_value(decoder, lowering_constant(decoder->lowering, type_width(type), 0));
    emit_copy(decoder, type);
}

void decode_as_nothing(struct decoder *decoder, int most_operands)
{
    take_rest(decoder);
    ignore_operands(decoder, most_operands);
}
