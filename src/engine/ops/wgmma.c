// Decodes wgmma: the products of a warpgroup, and the fence, the commit and the wait that go with them.
#include "engine/access_info.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/ops/collective.h"
#include "engine/ops/families.h"
#include "engine/ops/warpgroup.h"
#include "engine/ops/warpgroup_product.h"

static bool is_byte_integer(enum ptx_type type)
{
    return type == PTX_S8 || type == PTX_U8;
}

static bool is_byte_float(enum ptx_type type)
{
    return type == PTX_E4M3 || type == PTX_E5M2;
}

static bool types_go_together(const struct tile_types *types)
{
    bool sums_floats = types->d == PTX_F32 || types->d == PTX_F16;
    if (is_byte_integer(types->a))
        return is_byte_integer(types->b) && types->d == PTX_S32;
    if (is_byte_float(types->a))
        return is_byte_float(types->b) && sums_floats;
    if (types->a != types->b)
        return false;

    if (types->a == PTX_B1)
        return types->d == PTX_S32;
    if (types->a == PTX_F16)
        return sums_floats;
    return (types->a == PTX_BF16 || types->a == PTX_TF32) && types->d == PTX_F32;
}

static void take_types(struct decoder *decoder, struct warpgroup_product *product)
{
    struct tile_types *types = &product->types;
    types->d = take_type(decoder);
    types->a = take_type(decoder);
    types->b = take_type(decoder);
    types->c = types->d;
    if (!types_go_together(types))
        refuse(decoder, "its types do not go together");

    if (is_byte_integer(types->a))
        types->saturates = take(decoder, "satfinite");
    if (types->a == PTX_B1 && (!take(decoder, "and") || !take(decoder, "popc") || product->is_sparse))
        refuse(decoder, "single bits are multiplied only by .and.popc, and never sparsely");
}

// The types decide K.
static void take_columns(struct decoder *decoder, struct warpgroup_product *product)
{
    uint64_t line_bits = (product->is_sparse ? 2 : 1) * TILE_LINE_BYTES * 8;
    for (size_t i = 0; i < decoder->opcode->word_count; i++) {
        struct ptx_shape shape = decoder->opcode->words[i].shape;
        bool has_columns = shape.n && shape.n % 8 == 0 && shape.n <= MOST_PRODUCT_COLUMNS;
        bool has_length = (uint64_t)shape.k * ptx_type_bits(product->types.a) == line_bits;
        if (shape.m == WARPGROUP_WARPS * TILE_ROWS && has_columns && has_length) {
            decoder->taken[i] = true;
            product->columns = shape.n;
            return;
        }
    }
    refuse(decoder, "its shape is not modelled");
}

static const struct ptx_operand *next_operand(struct decoder *decoder)
{
    return operand_at(decoder, decoder->operands_seen);
}

// Adds the next operand as a source, and gives the index of its arg.
static unsigned add_next_source(struct decoder *decoder, enum ptx_type type)
{
    unsigned arg = decoder->op.arg_count;
    add_source(decoder, next_operand(decoder), type);
    return arg;
}

// The next operand is one of two constants. Gives whether it is the second.
static bool take_choice(struct decoder *decoder, const char *name, int usual, int other)
{
    const struct ptx_operand *operand = next_operand(decoder);
    if (operand->kind != PTX_OPERAND_INTEGER || (operand->value != usual && operand->value != other))
        refuse(decoder, "its %s must be %d or %d", name, usual, other);
    return operand->value == other;
}

static void add_matrices(struct decoder *decoder, struct warpgroup_product *product)
{
    const struct ptx_operand *accumulators = next_operand(decoder);
    unsigned count = TILE_ROWS * product->columns * ptx_type_bits(product->types.d) / 32 / WARP_SIZE;
    add_results(decoder, accumulators, count, PTX_B32);
    add_sources(decoder, accumulators, count, PTX_B32);

    const struct ptx_operand *a = next_operand(decoder);
    product->a_arg = decoder->op.arg_count;
    product->a_in_registers = a->kind == PTX_OPERAND_VECTOR;
    if (product->a_in_registers)
        add_sources(decoder, a, A_REGISTERS, PTX_B32);
    else
        add_source(decoder, a, PTX_B64);
    product->b_arg = add_next_source(decoder, PTX_B64);
}

// With bytes, all four lanes of a row hold metadata, and there is nothing to select.
static void add_metadata(struct decoder *decoder, struct warpgroup_product *product)
{
    product->metadata_arg = add_next_source(decoder, PTX_B32);
    product->selector = take_choice(decoder, "sparsity selector", 0, 1);
    if (product->selector && ptx_type_bits(product->types.a) == 8)
        refuse(decoder, "its sparsity selector must be 0");
}

static void take_scales_and_layouts(struct decoder *decoder, struct warpgroup_product *product)
{
    if (product->types.d == PTX_S32)
        return;

    bool negates_a = take_choice(decoder, "scale of A", 1, -1);
    bool negates_b = take_choice(decoder, "scale of B", 1, -1);
    product->types.negates = negates_a != negates_b;
    if (ptx_type_bits(product->types.a) != 16)
        return;

    if (!product->a_in_registers)
        product->a_transposed = take_choice(decoder, "transposition of A", 0, 1);
    product->b_transposed = take_choice(decoder, "transposition of B", 0, 1);
}

static void decode_product(struct decoder *decoder)
{
    struct warpgroup_product *product = ARENA_NEW(decoder->lowering->arena, struct warpgroup_product);
    product->is_sparse = take(decoder, "sp");
    take_types(decoder, product);
    take_columns(decoder, product);

    add_matrices(decoder, product);
    if (product->is_sparse)
        add_metadata(decoder, product);
    product->accumulates_arg = add_next_source(decoder, PTX_PRED);
    take_scales_and_layouts(decoder, product);

    decoder->op.warpgroup_product = product;
    decoder->op.memory_mode = MEMORY_SHARED | MEMORY_READ;
    emit(decoder, OP_ASYNC_PRODUCT, run_warpgroup_product);
}

static void decode_wait(struct decoder *decoder)
{
    const struct ptx_operand *groups = next_operand(decoder);
    if (groups->kind != PTX_OPERAND_INTEGER || groups->value < 0)
        refuse(decoder, "its number of groups must be a constant that is not negative");

    decoder->op.pending_groups = (uint32_t)MIN(groups->value, INT32_MAX);
    emit(decoder, OP_BARRIER, wait_for_warpgroup);
    emit(decoder, OP_ADVANCE_COPIES, finish_products);
}

// A product has used its registers by the time that it is issued, so the fence only brings the lanes together.
static void decode_wgmma(struct decoder *decoder, int unused)
{
    enum { FENCE, MULTIPLY, COMMIT, WAIT };
    int action = take_any(decoder, "fence|mma_async|commit_group|wait_group");
    take_all(decoder, "sync|aligned");
    emit_convergence(decoder);

    if (action == MULTIPLY)
        decode_product(decoder);
    else if (action == COMMIT)
        emit(decoder, OP_ADVANCE_COPIES, commit_products);
    else if (action == WAIT)
        decode_wait(decoder);
    else if (action != FENCE)
        refuse(decoder, "this form is not modelled");
}

static const struct decoder_row rows[] = {
    {PTX_WGMMA, decode_wgmma},
};

FAMILY(wgmma_family, "Matrices", rows);
