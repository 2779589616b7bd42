// The optimiser makes three passes over the ops:
//   1. simplify rewrites each op to look past the ops that feed it. It deletes nothing. For a[i], nvcc -G writes
//          cvt.s64.s32 w, i;  shl.b64 o, w, 2;  add.s64 p, a, o;      whose last op becomes      mad.wide.s32 p, i, 4,
//          a
//   2. remove_unused deletes the pure ops whose results that has left unread.
//   3. remove_copy lets an op write straight to where its result is copied next.
//
// PTX is not in SSA form, but compilers write nearly every register once. Each rule asks for a value's sole writer, and
// leaves alone a value that has several.
#include "engine/lowering/optimize.h"

#include "engine/access_info.h"
#include "engine/lowering/scalar.h"
#include "engine/lowering/uses.h"
#include "engine/ops/addresses.h"
#include "engine/simd/rows.h"

enum { FURTHEST_FOLD = 64 }; // In ops. It keeps the search for a write between two ops short.

static const enum op_kind move_kinds[WIDTH_COUNT] = {
    [WIDTH_PREDICATE] = OP_MOVE_PREDICATE, [WIDTH_32] = OP_MOVE_32, [WIDTH_64] = OP_MOVE_64};

static struct lowered_value *arg_value(const struct lowering *lowering, const struct op *op, unsigned arg)
{
    return lowering_value(lowering, op->args[arg]);
}

static bool is_move(const struct lowering *lowering, const struct op *op)
{
    return op->result_count == 1 && op->kind == move_kinds[arg_value(lowering, op, 0)->width];
}

static bool may_merge_lines(const struct lowering *lowering, const struct op *a, const struct op *b)
{
    const struct ptx_instruction *instructions = lowering->body->instructions;
    const struct ptx_instruction *first = &instructions[a->instruction];
    return !lowering->debugging || first->role == PTX_JOIN_RESULT ||
           first->location == instructions[b->instruction].location;
}

// The only op that writes the value, if that op always does and writes nothing else.
static struct op *find_sole_writer(const struct lowering *lowering, value_id id)
{
    const struct lowered_value *value = lowering_value(lowering, id);
    if (value->writes != 1 || value->writer == NO_OP)
        return NULL;

    struct op *writer = &lowering->ops.items[value->writer];
    return !has_guard(writer) && writer->result_count == 1 && writer->args[0] == id ? writer : NULL;
}

static bool overwrites_a_source(const struct op *op, const struct op *of)
{
    for (uint32_t result = 0; result < op->result_count; result++)
        for (uint32_t source = of->result_count; source < of->arg_count; source++)
            if (op->args[result] == of->args[source])
                return true;
    return false;
}

// The op that computes a source of `reader`, if `reader` could as well compute it itself.
static const struct op *find_foldable_writer(const struct lowering *lowering, const struct op *reader, value_id id)
{
    if (!lowering_value(lowering, id)->is_temporary)
        return NULL;

    const struct op *writer = find_sole_writer(lowering, id);
    if (!writer || reader - writer > FURTHEST_FOLD || !may_merge_lines(lowering, writer, reader))
        return NULL;

    for (const struct op *between = writer + 1; between < reader; between++)
        if (overwrites_a_source(between, writer))
            return NULL;
    return writer;
}

// What `reader` may read in place of a value that is only a copy.
static value_id look_through_copy(const struct lowering *lowering, const struct op *reader, value_id id)
{
    if (lowering_value(lowering, id)->is_visible)
        return id;

    const struct op *copy = find_sole_writer(lowering, id);
    if (!copy || !is_move(lowering, copy))
        return id;

    bool original_lasts = arg_value(lowering, copy, 1)->is_fixed || find_foldable_writer(lowering, reader, id);
    return original_lasts ? copy->args[1] : id;
}

// Turns a pure op into another with the same result.
static void rewrite(struct lowering *lowering, struct op *op, enum op_kind kind, const value_id *sources, size_t count)
{
    value_id *args = ARENA_ARRAY(&lowering->scratch, value_id, count + 1);
    args[0] = op->args[0];
    for (size_t i = 0; i < count; i++)
        args[i + 1] = sources[i];

    op->args = args;
    op->arg_count = (uint16_t)(count + 1);
    op->kind = (uint8_t)kind;
    op->body = kind == OP_LOCAL_ADDRESS ? run_local_address : rows_handler_of(kind);
    op->flags &= (uint16_t)~OP_LANEWISE; // Its scalar function describes the op that it was.
}

// An op whose sources are all constants becomes a move of its result.
static bool fold_constants(struct lowering *lowering, struct op *op)
{
    if (!(op->flags & OP_LANEWISE) || op->math_mode & MODE_HOST_ROUNDING)
        return false;

    uint64_t sources[4] = {0};
    for (uint32_t i = 1; i < op->arg_count; i++) {
        if (!arg_value(lowering, op, i)->is_constant)
            return false;
        sources[i - 1] = arg_value(lowering, op, i)->bits;
    }

    enum width width = arg_value(lowering, op, 0)->width;
    struct lane lane = {.a = sources[0], .b = sources[1], .c = sources[2], .d = sources[3]};
    value_id result = lowering_constant(lowering, width, op->scalar(op, &lane));
    rewrite(lowering, op, move_kinds[width], &result, 1);
    return true;
}

// The op that makes the value a fixed place in the frame, if it is one.
static const struct op *find_local_address(const struct lowering *lowering, value_id id)
{
    if (lowering_value(lowering, id)->width != WIDTH_64)
        return NULL;

    const struct op *writer = find_sole_writer(lowering, id);
    return writer && writer->kind == OP_LOCAL_ADDRESS ? writer : NULL;
}

// A copy of a place in the frame, or its sum with a constant, is another such place.
static bool fold_local_address(struct lowering *lowering, struct op *op)
{
    bool adds_constant = op->kind == OP_ADD_64 && arg_value(lowering, op, 2)->is_constant;
    if (!adds_constant && !is_move(lowering, op))
        return false;

    const struct op *base = find_local_address(lowering, op->args[1]);
    if (!base)
        return false;

    uint64_t addend = adds_constant ? arg_value(lowering, op, 2)->bits : 0;
    op->offset = (int64_t)((uint64_t)base->offset + addend);
    rewrite(lowering, op, OP_LOCAL_ADDRESS, NULL, 0);
    return true;
}

// A word at a known place in the frame is a whole row, and needs neither an address nor a check.
static void fold_frame_access(const struct lowering *lowering, struct op *op)
{
    bool is_one_word = op->arg_count == 2 && op->element_bytes >= sizeof(uint32_t);
    if (!is_one_word || op->memory_mode & MEMORY_VOLATILE || !(op->memory_mode & MEMORY_LOCAL))
        return;

    const struct op *base = find_local_address(lowering, op->args[op->result_count]);
    if (!base)
        return;

    uint64_t offset = (uint64_t)base->offset + (uint64_t)op->offset - LOCAL_WINDOW - LOCAL_FLOOR;
    if (offset >= lowering->code->local_bytes || offset % op->element_bytes)
        return;

    enum width width = op->element_bytes == sizeof(uint64_t) ? WIDTH_64 : WIDTH_32;
    if (op->kind == OP_LOAD) {
        op->kind = OP_LOAD_FRAME;
        op->body = rows_accesses()->load_frame[width];
    } else {
        op->kind = OP_STORE_FRAME;
        op->body = rows_accesses()->store_frame[width];
        op->args++; // Past the address.
    }
    op->arg_count = 1;
    op->offset = (int64_t)offset;
}

// (long)i * c and (long)i << c become one widening product.
static void fuse_scaling(struct lowering *lowering, struct op *op)
{
    if ((op->kind != OP_SHL_64 && op->kind != OP_MUL_64) || !arg_value(lowering, op, 2)->is_constant)
        return;

    uint64_t bits = arg_value(lowering, op, 2)->bits;
    uint64_t factor = op->kind == OP_SHL_64 ? UINT64_C(1) << MIN(bits, 63) : bits;
    if (factor > INT32_MAX)
        return;

    const struct op *widening = find_foldable_writer(lowering, op, op->args[1]);
    if (!widening || (widening->kind != OP_WIDEN_U32 && widening->kind != OP_WIDEN_S32))
        return;

    value_id sources[] = {widening->args[1], lowering_constant(lowering, WIDTH_32, factor)};
    rewrite(lowering, op, widening->kind == OP_WIDEN_S32 ? OP_MUL_WIDE_S32 : OP_MUL_WIDE_U32, sources, 2);
}

// Finds the kind that adds to a product of the given kind, if that is a product.
static bool find_multiply_add(enum op_kind product, enum op_kind *fused)
{
    static const struct {
        enum op_kind product, fused;
    } pairs[] = {{OP_MUL_32, OP_MAD_32},
                 {OP_MUL_64, OP_MAD_64},
                 {OP_MUL_WIDE_U32, OP_MAD_WIDE_U32},
                 {OP_MUL_WIDE_S32, OP_MAD_WIDE_S32}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (pairs[i].product == product) {
            *fused = pairs[i].fused;
            return true;
        }
    }
    return false;
}

// Folds a sum's `term` into it, if that is an integer product which nothing else reads.
static bool fuse_term(struct lowering *lowering, struct op *sum, value_id term, value_id other)
{
    const struct op *product = find_foldable_writer(lowering, sum, term);
    enum op_kind fused;
    if (!product || lowering_value(lowering, term)->reads > 1 || !find_multiply_add(product->kind, &fused))
        return false;

    rewrite(lowering, sum, fused, (value_id[]){product->args[1], product->args[2], other}, 3);
    return true;
}

static void fuse_product(struct lowering *lowering, struct op *op)
{
    if (op->kind != OP_ADD_32 && op->kind != OP_ADD_64)
        return;
    if (!fuse_term(lowering, op, op->args[1], op->args[2]))
        fuse_term(lowering, op, op->args[2], op->args[1]);
}

// A guard can negate its predicate for nothing, so it looks past copies and negations.
static void simplify_guard(const struct lowering *lowering, struct op *op)
{
    for (;;) {
        const struct op *writer = find_foldable_writer(lowering, op, op->guard);
        if (!writer || (writer->kind != OP_NOT_PREDICATE && !is_move(lowering, writer)))
            return;

        if (writer->kind == OP_NOT_PREDICATE)
            op->guard_flip = ~op->guard_flip;
        op->guard = writer->args[1];
    }
}

static void simplify(struct lowering *lowering, struct op *op)
{
    if (has_guard(op))
        simplify_guard(lowering, op);
    for (uint32_t i = op->result_count; i < op->arg_count; i++)
        op->args[i] = look_through_copy(lowering, op, op->args[i]);

    if (op->kind == OP_LOAD || op->kind == OP_STORE) {
        fold_frame_access(lowering, op);
        return;
    }
    if (!op_effects(op)->is_pure || op->result_count != 1)
        return;

    if (fold_constants(lowering, op) || fold_local_address(lowering, op))
        return;
    fuse_scaling(lowering, op);
    fuse_product(lowering, op);
}

static bool is_needed(const struct lowering *lowering, const struct op *op)
{
    for (uint32_t i = 0; i < op->result_count; i++)
        if (arg_value(lowering, op, i)->reads || arg_value(lowering, op, i)->is_visible)
            return true;
    return !op_effects(op)->is_pure;
}

// It goes backwards, so that removing an op can free those that fed it.
static void remove_unused(struct lowering *lowering)
{
    for (size_t index = lowering->ops.count; index-- > 0;) {
        struct op *op = &lowering->ops.items[index];
        if (is_needed(lowering, op))
            continue;

        op->flags |= OP_DELETED;
        for (uint32_t i = op->result_count; i < op->arg_count; i++)
            arg_value(lowering, op, i)->reads--;
    }
}

static uint32_t block_of(const struct lowering *lowering, const struct op *op)
{
    return lowering->block_of_op[lowering_op_index(lowering, op)];
}

// For the copy of a parameter at a function's start: has the caller pass the argument in the copy's destination.
static bool redirect_caller(struct lowering *lowering, const struct op *copy)
{
    struct lowered_value *to = arg_value(lowering, copy, 0);
    if (to->writes != 1 || block_of(lowering, copy) != 0)
        return false;

    for (size_t i = 0; i < lowering->function->source->parameter_count; i++) {
        struct place *parameter = &lowering->code->parameters[i];
        if (!parameter->in_memory && parameter->at == copy->args[1])
            parameter->at = copy->args[0];
    }
    arg_value(lowering, copy, 1)->is_incoming = false;
    to->is_incoming = true;
    to->writer = NO_OP;
    return true;
}

// For the copy of what the op just before it computed: has that op write the copy's destination.
static bool redirect_writer(struct lowering *lowering, const struct op *copy)
{
    struct op *writer = find_sole_writer(lowering, copy->args[1]);
    if (!writer || writer > copy || !may_merge_lines(lowering, writer, copy) ||
        block_of(lowering, writer) != block_of(lowering, copy))
        return false;

    for (const struct op *between = writer + 1; between < copy; between++)
        if (!(between->flags & OP_DELETED))
            return false;

    writer->args[0] = copy->args[0];
    arg_value(lowering, copy, 0)->writer = lowering_op_index(lowering, writer);
    return true;
}

static void remove_copy(struct lowering *lowering, struct op *copy)
{
    const struct lowered_value *from = arg_value(lowering, copy, 1);
    bool only_feeds_copy = !from->is_fixed && !from->is_visible && from->reads == 1 && from->writes == 1;
    if (has_guard(copy) || !only_feeds_copy)
        return;

    bool is_redirected = from->is_incoming ? redirect_caller(lowering, copy) : redirect_writer(lowering, copy);
    if (is_redirected)
        copy->flags |= OP_DELETED;
}

void optimize(struct lowering *lowering)
{
    count_uses(lowering);
    EACH_OP(op, lowering)
        simplify(lowering, op);

    count_uses(lowering);
    remove_unused(lowering);

    EACH_OP(op, lowering)
        if (is_move(lowering, op))
            remove_copy(lowering, op);
}
