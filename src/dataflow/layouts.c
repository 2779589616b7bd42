// Takes down layouts, and spares an op from describing one that the segment has already.
#include "dataflow/layouts.h"

#include "dataflow/recorder.h"
#include "engine/ops/warpgroup.h"
#include "engine/ops/warpgroup_product.h"

static struct spot spot_of(const struct warp *warp, struct data_place place)
{
    struct spot spot = {.lane = (uint16_t)place.lane, .space = (uint16_t)place.space};
    if (place.space == DATA_IN_MEMORY) {
        spot.address = cell_address(place.offset, warp->block->rank);
    } else if (place.space == DATA_IN_TENSOR_MEMORY) {
        spot.address = tensor_address(place.rank, place.offset);
    } else if (place.space == DATA_IN_REGISTER) {
        spot.address = place.offset;
        spot.slot = place.slot;
    }
    return spot;
}

// The observer hears of writes to other memory as accesses.
static void note_tensor_write(struct recorder *recorder, struct spot to, uint32_t size)
{
    if (to.space != DATA_IN_TENSOR_MEMORY)
        return;

    uint8_t lane = (uint8_t)first_lane(recorder->step.lanes);
    recorder_note_span(recorder, (struct pending_span){to.address, size, FLOW_IN_TENSOR_MEMORY, lane});
}

static void take_move(struct warp *warp, const struct op *op, struct data_place to, struct data_place from,
                      uint32_t size, bool reduces)
{
    struct recorder *recorder = recorder_of(warp);
    VEC_PUSH(recorder->draft.moves, {spot_of(warp, to), spot_of(warp, from), size, reduces});
    note_tensor_write(recorder, spot_of(warp, to), size);
}

static void take_forgetting(struct warp *warp, struct data_place place, uint32_t size)
{
    struct recorder *recorder = recorder_of(warp);
    recorder_add_forgotten(recorder, recorder->step, FLOW_IN_TENSOR_MEMORY, spot_of(warp, place).address, size);
}

static void take_factor(struct warp *warp, const struct op *op, const struct traced_factor *factor)
{
    struct layout_factor kept = {
        .from = spot_of(warp, factor->from),
        .line = (uint16_t)factor->line,
        .start = (uint16_t)factor->start,
        .size = (uint8_t)factor->size,
        .type = (uint8_t)factor->type,
        .is_b = factor->is_b,
        .crosses_lines = factor->crosses_lines,
    };
    VEC_PUSH(recorder_of(warp)->draft.factors, kept);
}

static void take_sums(struct warp *warp, const struct op *op, const struct traced_sums *sums)
{
    struct recorder *recorder = recorder_of(warp);
    struct layout_sums kept = {
        .to = spot_of(warp, sums->to),
        .from = spot_of(warp, sums->from),
        .row = (uint16_t)sums->row,
        .column = (uint16_t)sums->column,
        .size = (uint8_t)sums->size,
        .type = (uint8_t)sums->type,
        .count = (uint16_t)sums->count,
        .old_type = sums->old_type,
    };
    VEC_PUSH(recorder->draft.sums, kept);
    note_tensor_write(recorder, kept.to, sums->count * sums->size);
}

// Keys

unsigned first_address_arg(const struct op *op)
{
    if (op->kind == OP_LOAD_MATRIX || op->kind == OP_ASYNC_COPY)
        return op->result_count;
    if (op->kind != OP_STORE_MATRIX)
        return op->arg_count;

    // The address is the last arg of stmatrix. In wmma.store a stride follows it.
    return slot_width(op->args[op->arg_count - 1]) == WIDTH_64 ? op->arg_count - 1U : op->arg_count - 2U;
}

static void add_to_key(struct layout_draft *draft, const void *bytes, size_t size)
{
    VEC_RESERVE(draft->key, draft->key.count + size);
    memcpy(draft->key.items + draft->key.count, bytes, size);
    draft->key.count += size;
}

static void add_row_to_key(struct layout_draft *draft, const struct warp *warp, slot_t slot)
{
    size_t size = slot_width(slot) == WIDTH_PREDICATE ? sizeof(uint32_t) : width_bytes(slot_width(slot));
    add_to_key(draft, row(warp, slot), size);
}

static void add_descriptors_to_key(struct layout_draft *draft, const struct warp *warp, const struct op *op)
{
    const struct warpgroup_product *product = op->warpgroup_product;
    uint32_t quarter = warp->index % WARPGROUP_WARPS;
    add_to_key(draft, &quarter, sizeof quarter);

    if (!product->a_in_registers)
        add_row_to_key(draft, warp, op->args[product->a_arg]);
    add_row_to_key(draft, warp, op->args[product->b_arg]);
    add_row_to_key(draft, warp, op->args[product->accumulates_arg]);
}

// The layout of a matrix instruction depends only on the op and its addresses. It asks before it writes any register.
static void make_key(struct layout_draft *draft, const struct warp *warp, const struct op *op)
{
    bool is_warpgroup_product = op->kind == OP_ASYNC_PRODUCT && op->result_count;
    bool is_warp_matrix = op->kind == OP_LOAD_MATRIX || op->kind == OP_STORE_MATRIX || op->kind == OP_COMPUTE_MATRIX;
    if (!is_warpgroup_product && !is_warp_matrix)
        return;

    const uintptr_t identity[] = {(uintptr_t)op, warp->block->rank};
    add_to_key(draft, identity, sizeof identity);
    for (unsigned arg = first_address_arg(op); arg < op->arg_count; arg++)
        add_row_to_key(draft, warp, op->args[arg]);
    if (is_warpgroup_product)
        add_descriptors_to_key(draft, warp, op);
}

// Drafts

void layout_begin(struct layout_draft *draft)
{
    draft->is_traced = false;
    draft->known = NULL;
    draft->key.count = draft->moves.count = draft->factors.count = draft->sums.count = 0;
}

const struct tracer *layout_tracer(struct warp *warp, const struct op *op)
{
    static const struct tracer tracer = {take_move, take_forgetting, take_factor, take_sums};
    struct recorder *recorder = recorder_of(warp);
    struct layout_draft *draft = &recorder->draft;
    if (draft->is_traced)
        return &tracer;

    make_key(draft, warp, op);
    if (draft->key.count)
        draft->known = name_map_get(&recorder->segment->layouts, (const char *)draft->key.items, draft->key.count);

    draft->is_traced = !draft->known;
    return draft->known ? NULL : &tracer;
}

// A product's sums are in the same places wherever its factors are, so they are kept once for all its layouts.
static const void *share_part(struct flow_segment *segment, const void *bytes, size_t size)
{
    if (!size)
        return NULL;

    void *kept = name_map_get(&segment->layout_parts, bytes, size);
    if (!kept) {
        kept = segment_copy(segment, bytes, size);
        name_map_put(&segment->layout_parts, kept, size, kept);
    }
    return kept;
}

const struct flow_layout *layout_finish(struct recorder *recorder)
{
    const struct layout_draft *draft = &recorder->draft;
    struct flow_segment *segment = recorder->segment;
    if (!draft->is_traced)
        return draft->known;

    struct flow_layout *layout = segment_allocate(segment, sizeof *layout);
    *layout = (struct flow_layout){
        .moves = segment_copy(segment, draft->moves.items, VEC_BYTES(draft->moves)),
        .factors = share_part(segment, draft->factors.items, VEC_BYTES(draft->factors)),
        .sums = share_part(segment, draft->sums.items, VEC_BYTES(draft->sums)),
        .move_count = draft->moves.count,
        .factor_count = draft->factors.count,
        .sums_count = draft->sums.count,
    };

    size_t key_size = draft->key.count;
    if (key_size)
        name_map_put(&segment->layouts, segment_copy(segment, draft->key.items, key_size), key_size, layout);
    return layout;
}

void layout_draft_release(struct layout_draft *draft)
{
    VEC_FREE(draft->key);
    VEC_FREE(draft->moves);
    VEC_FREE(draft->factors);
    VEC_FREE(draft->sums);
}
