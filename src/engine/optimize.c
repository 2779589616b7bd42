// Removes what -G code spends most of its instructions on: copies, negations and address arithmetic in pieces.
// Only values that no user can ask for disappear, and under a debugger nothing moves from one source line to another.
#include "engine/decoder.h"
#include "engine/simd/rows.h"

struct optimizer {
    struct lowering *lowering;
    struct lowered_value *values;
    handler_fn *moves[3], *negate, *add[3], *multiply[3], *multiply_add[3], *shift_64;
    handler_fn *widen[2], *multiply_wide[2], *multiply_add_wide[2]; // Unsigned, signed.
};

static void note_read(struct lowered_value *value, uint32_t index, const uint32_t *segment_of_op)
{
    value->reads++;
    value->last_reader = index;
    value->scratch &= value->writer != NO_OP && segment_of_op[value->writer] == segment_of_op[index];
}

// A segment is a stretch of ops during which no other lanes of the warp can run.
void count_uses(struct lowering *lowering)
{
    AUTO_FREE uint32_t *segment_of_op = NEW_ARRAY(uint32_t, lowering->ops.count);
    struct lowered_value *values = lowering->values.items;
    VEC_EACH(value, lowering->values) {
        value->reads = 0;
        value->writes = value->incoming;
        value->writer = value->last_reader = NO_OP;
        value->scratch = !value->fixed && !value->visible && !value->incoming;
    }
    for (uint32_t index = 0, segment = 0; index < lowering->ops.count; index++) {
        const struct op *op = &lowering->ops.items[index];
        segment += lowering->blocks.items[lowering->block_of_op[index]].first == index || op->flags & OP_COLLECTIVE;
        segment_of_op[index] = segment;
        segment += (op->flags & OP_CONTROL) != 0;
        if (op->flags & OP_DELETED)
            continue;
        if (has_guard(op))
            note_read(&values[op->guard], index, segment_of_op);
        for (uint32_t i = op->result_count; i < op->arg_count; i++)
            note_read(&values[op->args[i]], index, segment_of_op);
        for (uint32_t i = 0; i < op->result_count; i++) {
            struct lowered_value *value = &values[op->args[i]];
            value->scratch &= ++value->writes == 1 && !(op->flags & (OP_GUARDED | OP_CONTROL));
            value->writer = index;
        }
    }
}

static struct op *op_at(const struct optimizer *optimizer, uint32_t index)
{
    return &optimizer->lowering->ops.items[index];
}

static bool same_line(const struct optimizer *optimizer, const struct op *a, const struct op *b)
{
    const struct ptx_instruction *instructions = optimizer->lowering->body->instructions;
    return !optimizer->lowering->debugging ||
           instructions[a->instruction].location == instructions[b->instruction].location;
}

static bool is_move(const struct optimizer *optimizer, const struct op *op)
{
    return op->result_count == 1 && op->body == optimizer->moves[optimizer->values[op->args[0]].width];
}

// The only op that writes the value, if that is certain.
static struct op *sole_writer(const struct optimizer *optimizer, value_id id)
{
    const struct lowered_value *value = &optimizer->values[id];
    struct op *writer = value->writes == 1 && value->writer != NO_OP ? op_at(optimizer, value->writer) : NULL;
    return writer && !has_guard(writer) && writer->result_count == 1 && writer->args[0] == id ? writer : NULL;
}

// The op that computes a source of `reader`, if `reader` could as well compute it itself.
static struct op *foldable_writer(const struct optimizer *optimizer, const struct op *reader, value_id id)
{
    enum { FURTHEST = 64 };
    struct op *writer = optimizer->values[id].scratch ? sole_writer(optimizer, id) : NULL;
    if (!writer || reader - writer > FURTHEST || !same_line(optimizer, writer, reader))
        return NULL;
    for (const struct op *between = writer + 1; between < reader; between++)
        for (uint32_t i = 0; i < between->result_count; i++)
            for (uint32_t j = 1; j < writer->arg_count; j++)
                if (between->args[i] == writer->args[j])
                    return NULL;
    return writer;
}

static value_id through_copy(const struct optimizer *optimizer, const struct op *reader, value_id id)
{
    const struct op *writer = optimizer->values[id].visible ? NULL : sole_writer(optimizer, id);
    if (!writer || !is_move(optimizer, writer))
        return id;
    return optimizer->values[writer->args[1]].fixed || foldable_writer(optimizer, reader, id) ? writer->args[1] : id;
}

static void rewrite(struct optimizer *optimizer, struct op *op, handler_fn *body, const value_id *sources, size_t count)
{
    value_id *args = ARENA_ARRAY(&optimizer->lowering->scratch, value_id, count + 1);
    args[0] = op->args[0];
    for (size_t i = 0; i < count; i++)
        args[i + 1] = sources[i];
    op->args = args;
    op->arg_count = (uint16_t)(count + 1);
    op->body = body;
    op->kind = OP_LOCAL_ADDRESS;
    for (int kind = OP_MOVE_PREDICATE; kind <= OP_WIDEN_S32; kind++)
        if (rows_handler_of(kind) == body)
            op->kind = (uint8_t)kind;
    op->flags &= (uint16_t)~OP_LANEWISE;
}

static value_id constant(struct optimizer *optimizer, enum width width, uint64_t bits)
{
    value_id id = lowering_constant(optimizer->lowering, width, bits);
    optimizer->values = optimizer->lowering->values.items;
    return id;
}

static bool fold_constants(struct optimizer *optimizer, struct op *op)
{
    if (!(op->flags & OP_LANEWISE) || op->result_count != 1 || op->mode & MODE_HOST_ROUNDING)
        return false;
    uint64_t sources[4] = {0};
    for (uint32_t i = 1; i < op->arg_count; i++) {
        if (!optimizer->values[op->args[i]].constant)
            return false;
        sources[i - 1] = optimizer->values[op->args[i]].bits;
    }
    enum width width = optimizer->values[op->args[0]].width;
    struct lane lane = {.a = sources[0], .b = sources[1], .c = sources[2], .d = sources[3]};
    rewrite(optimizer, op, optimizer->moves[width], (value_id[]){constant(optimizer, width, op->scalar(op, &lane))}, 1);
    return true;
}

static const struct op *local_address_writer(const struct optimizer *optimizer, value_id id)
{
    const struct op *writer = optimizer->values[id].width == WIDTH_64 ? sole_writer(optimizer, id) : NULL;
    return writer && writer->body == run_local_address ? writer : NULL;
}

static bool fold_local_address(struct optimizer *optimizer, struct op *op)
{
    bool adds = op->body == optimizer->add[WIDTH_64] && optimizer->values[op->args[2]].constant;
    const struct op *base = adds || is_move(optimizer, op) ? local_address_writer(optimizer, op->args[1]) : NULL;
    if (!base)
        return false;
    op->immediate = (int64_t)((uint64_t)base->immediate + (adds ? optimizer->values[op->args[2]].bits : 0));
    rewrite(optimizer, op, run_local_address, NULL, 0);
    return true;
}

// A word at a known place in the frame is a whole row, and needs no check.
static void fold_frame_access(struct optimizer *optimizer, struct op *op)
{
    const struct row_accesses *accesses = rows_accesses();
    bool loads = op->body == accesses->load[WIDTH_64][0] || op->body == accesses->load[WIDTH_64][1];
    bool stores = op->body == accesses->store[WIDTH_64][0] || op->body == accesses->store[WIDTH_64][1];
    const struct op *base = loads || stores ? local_address_writer(optimizer, op->args[loads]) : NULL;
    if (!base || !(op->mode & MEMORY_LOCAL))
        return;
    uint64_t offset = (uint64_t)base->immediate + (uint64_t)op->immediate - LOCAL_WINDOW - LOCAL_FLOOR;
    if (offset >= optimizer->lowering->code->local_bytes || offset % op->variant)
        return;
    op->body = (loads ? accesses->load_frame : accesses->store_frame)[op->variant == 8];
    op->kind = loads ? OP_LOAD_FRAME : OP_STORE_FRAME;
    op->immediate = (int64_t)offset;
    op->args += stores;
    op->arg_count = 1;
}

// (long)i * c and (long)i << c become one widening product.
static void fuse_scaling(struct optimizer *optimizer, struct op *op)
{
    bool shifts = op->body == optimizer->shift_64;
    if ((!shifts && op->body != optimizer->multiply[WIDTH_64]) || !optimizer->values[op->args[2]].constant)
        return;
    uint64_t bits = optimizer->values[op->args[2]].bits, factor = !shifts ? bits : UINT64_C(1) << MIN(bits, 63);
    const struct op *writer = factor <= INT32_MAX ? foldable_writer(optimizer, op, op->args[1]) : NULL;
    for (int sign = 0; writer && sign < 2; sign++)
        if (writer->body == optimizer->widen[sign])
            rewrite(optimizer, op, optimizer->multiply_wide[sign],
                    (value_id[]){writer->args[1], constant(optimizer, WIDTH_32, factor)}, 2);
}

static void fuse_product(struct optimizer *optimizer, struct op *op)
{
    enum width width = optimizer->values[op->args[0]].width;
    for (int side = 1; side <= 2 && op->body == optimizer->add[width]; side++) {
        const struct op *writer = foldable_writer(optimizer, op, op->args[side]);
        if (!writer || optimizer->values[op->args[side]].reads > 1)
            continue;
        handler_fn *fused = writer->body == optimizer->multiply[width]    ? optimizer->multiply_add[width]
                            : writer->body == optimizer->multiply_wide[0] ? optimizer->multiply_add_wide[0]
                            : writer->body == optimizer->multiply_wide[1] ? optimizer->multiply_add_wide[1]
                                                                          : NULL;
        if (fused)
            rewrite(optimizer, op, fused, (value_id[]){writer->args[1], writer->args[2], op->args[3 - side]}, 3);
    }
}

static void simplify_guard(struct optimizer *optimizer, struct op *op)
{
    for (const struct op *writer; (writer = foldable_writer(optimizer, op, op->guard));) {
        if (writer->body != optimizer->negate && !is_move(optimizer, writer))
            return;
        op->guard_flip ^= writer->body == optimizer->negate ? UINT32_MAX : 0;
        op->guard = writer->args[1];
    }
}

static void simplify(struct optimizer *optimizer, struct op *op)
{
    if (has_guard(op))
        simplify_guard(optimizer, op);
    for (uint32_t i = op->result_count; i < op->arg_count; i++)
        op->args[i] = through_copy(optimizer, op, op->args[i]);
    if (!(op->flags & OP_PURE)) {
        fold_frame_access(optimizer, op);
    } else if (op->result_count == 1 && !fold_constants(optimizer, op) && !fold_local_address(optimizer, op)) {
        fuse_scaling(optimizer, op);
        fuse_product(optimizer, op);
    }
}

static void remove_unused(struct optimizer *optimizer)
{
    struct lowered_value *values = optimizer->values;
    for (size_t index = optimizer->lowering->ops.count; index-- > 0;) {
        struct op *op = op_at(optimizer, (uint32_t)index);
        bool needed = (op->flags & (OP_PURE | OP_DELETED)) != OP_PURE;
        for (uint32_t i = 0; i < op->result_count; i++)
            needed |= values[op->args[i]].reads || values[op->args[i]].visible;
        if (needed)
            continue;
        op->flags |= OP_DELETED;
        for (uint32_t i = op->result_count; i < op->arg_count; i++)
            values[op->args[i]].reads--;
    }
}

// Lets the op before a copy, or the caller, write the copy's destination itself.
static void remove_copy(struct optimizer *optimizer, struct op *copy)
{
    struct lowering *lowering = optimizer->lowering;
    struct lowered_value *to = &optimizer->values[copy->args[0]], *from = &optimizer->values[copy->args[1]];
    if (has_guard(copy) || from->fixed || from->visible || from->reads != 1 || from->writes != 1)
        return;
    if (from->incoming) {
        if (to->writes != 1 || lowering->block_of_op[copy - lowering->ops.items] != 0)
            return;
        for (size_t i = 0; i < lowering->function->source->parameter_count; i++)
            if (!lowering->code->parameters[i].in_memory && lowering->code->parameters[i].at == copy->args[1])
                lowering->code->parameters[i].at = copy->args[0];
        from->incoming = false;
        to->incoming = true;
        to->writer = NO_OP;
    } else {
        struct op *writer = sole_writer(optimizer, copy->args[1]), *next = writer;
        if (!writer || writer > copy || !same_line(optimizer, writer, copy) ||
            lowering->block_of_op[from->writer] != lowering->block_of_op[copy - lowering->ops.items])
            return;
        while (++next < copy)
            if (!(next->flags & OP_DELETED))
                return;
        writer->args[0] = copy->args[0];
        to->writer = from->writer;
    }
    copy->flags |= OP_DELETED;
}

void optimize(struct lowering *lowering)
{
    struct optimizer optimizer = {
        .lowering = lowering,
        .values = lowering->values.items,
        .moves = {rows_find("mov.pred", 1), rows_find("mov.b32", 1), rows_find("mov.b64", 1)},
        .negate = rows_find("not.pred", 1),
        .add = {NULL, rows_find("add.s32", 2), rows_find("add.s64", 2)},
        .multiply = {NULL, rows_find("mul.lo.s32", 2), rows_find("mul.lo.s64", 2)},
        .multiply_add = {NULL, rows_find("mad.lo.s32", 3), rows_find("mad.lo.s64", 3)},
        .shift_64 = rows_find("shl.b64", 2),
        .widen = {rows_find("cvt.u64.u32", 1), rows_find("cvt.s64.s32", 1)},
        .multiply_wide = {rows_find("mul.wide.u32", 2), rows_find("mul.wide.s32", 2)},
        .multiply_add_wide = {rows_find("mad.wide.u32", 3), rows_find("mad.wide.s32", 3)},
    };
    count_uses(lowering);
    EACH_OP(op, lowering)
        simplify(&optimizer, op);
    count_uses(lowering);
    remove_unused(&optimizer);
    EACH_OP(op, lowering)
        if (is_move(&optimizer, op))
            remove_copy(&optimizer, op);
}
