// A warp's tensor-core instructions: their table, and the decoders of wmma and mma.
#include "engine/access.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/ops/addresses.h"
#include "engine/ops/families.h"
#include "engine/ops/narrow_products.h"
#include "engine/ops/products.h"
#include "engine/ops/tiles.h"

enum matrix_layout { BY_ROWS, BY_COLUMNS };

// Gives -1 if the opcode names none.
static int take_layout(struct decoder *decoder)
{
    return take_any(decoder, "row|col");
}

static struct ptx_shape take_shape(struct decoder *decoder)
{
    take_all(decoder, "sync|aligned");
    for (size_t i = 0; i < decoder->opcode->word_count; i++)
        if (decoder->opcode->words[i].shape.m)
            decoder->taken[i] = true;
    return decoder->opcode->shape;
}

// wmma on halves names only the types of D and C.
static void take_product_types(struct decoder *decoder, struct product *product, bool is_wmma)
{
    product->d.type = take_type(decoder);
    enum ptx_type second = take_type(decoder);
    if (is_wmma && (second == PTX_F16 || second == PTX_F32)) {
        product->a.type = product->b.type = PTX_F16;
        product->c.type = second;
        return;
    }

    product->a.type = second;
    product->b.type = take_type(decoder);
    product->c.type = take_type(decoder);
}

// In Volta's shape a lane holds four halves of A and of B, and eight halves or floats of C and of D.
static void add_quad_fragment(struct decoder *decoder, unsigned operand, struct fragment *fragment, bool is_factor)
{
    fragment->first_arg = decoder->op.arg_count;
    fragment->register_count = is_factor ? 2 : 8 * ptx_type_bits(fragment->type) / 32;

    if (operand == 0)
        add_results(decoder, operand_at(decoder, operand), fragment->register_count, PTX_B32);
    else
        add_sources(decoder, operand_at(decoder, operand), fragment->register_count, PTX_B32);
}

static void emit_quad_products(struct decoder *decoder, struct product *product)
{
    add_quad_fragment(decoder, 0, &product->d, false);
    add_quad_fragment(decoder, 1, &product->a, true);
    add_quad_fragment(decoder, 2, &product->b, true);
    add_quad_fragment(decoder, 3, &product->c, false);
    emit(decoder, OP_COMPUTE_MATRIX, run_quad_products);
}

static void add_sparsity(struct decoder *decoder, struct product *product)
{
    add_source(decoder, operand_at(decoder, 4), PTX_B32);
    product->selector = (unsigned)operand_at(decoder, 5)->value;
}

// Only a product of doubles can name a rounding, and the processor's own fused multiply-add computes that.
static const struct op *run_directed_product(struct warp *warp, const struct op *op, uint32_t lanes)
{
    set_host_rounding(op->math_mode & MODE_ROUNDING);
    const struct op *next = run_product(warp, op, lanes);
    set_host_rounding(ROUND_NEAREST);
    return next;
}

static void emit_product(struct decoder *decoder, struct product *product, struct ptx_shape shape, bool is_sparse)
{
    struct ptx_shape shape_of_a = shape;
    if (is_sparse) // Half of A's elements are zeros, which are left out.
        shape_of_a.k /= 2;

    product->d = add_fragment(decoder, 0, MATRIX_C, product->d.type, shape, true);
    product->a = add_fragment(decoder, 1, MATRIX_A, product->a.type, shape_of_a, false);
    product->b = add_fragment(decoder, 2, MATRIX_B, product->b.type, shape, false);
    product->c = add_fragment(decoder, 3, MATRIX_C, product->c.type, shape, false);

    if (is_sparse) {
        add_sparsity(decoder, product);
        emit(decoder, OP_COMPUTE_MATRIX, run_sparse_product);
    } else {
        emit(decoder, OP_COMPUTE_MATRIX, decoder->op.math_mode & MODE_ROUNDING ? run_directed_product : run_product);
    }
}

static unsigned products_per_step(enum ptx_type type, bool is_wmma)
{
    if (type != PTX_TF32)
        return 16;
    return is_wmma ? 4 : 8;
}

static void decode_product(struct decoder *decoder, int is_wmma)
{
    struct ptx_shape shape = take_shape(decoder);
    bool is_sparse = take(decoder, "sp|sp::ordered_metadata");
    int a_layout = take_layout(decoder);
    int b_layout = take_layout(decoder);
    bool is_quad = shape.m == 8 && shape.k == 4 && decoder->opcode->last_type != PTX_F64;
    if (!is_wmma && !is_quad && a_layout != BY_ROWS)
        refuse(decoder, "A must be given by rows, and B by columns");
    if (decode_narrow_product(decoder, shape))
        return;

    struct product *product = ARENA_NEW(decoder->lowering->arena, struct product);
    decoder->op.product = product;
    take_rounding(decoder);
    take_flag(decoder, "satfinite", MODE_FINITE);
    if (take(decoder, "popc"))
        product->uses_xor = take_any(decoder, "xor|and") == 0;
    take_product_types(decoder, product, is_wmma);

    if (is_quad) {
        product->a.transposed = a_layout == BY_COLUMNS;
        product->b.transposed = b_layout == BY_ROWS;
        emit_quad_products(decoder, product);
    } else {
        product->step = products_per_step(product->a.type, is_wmma);
        emit_product(decoder, product, shape, is_sparse);
    }
}

static void decode_fragment_access(struct decoder *decoder, bool stores)
{
    int letter = take_any(decoder, "a|b|c|d");
    enum matrix_role role = letter == MATRIX_A || letter == MATRIX_B ? (enum matrix_role)letter : MATRIX_C;
    struct ptx_shape shape = take_shape(decoder);
    enum ptx_type type = take_type(decoder);
    struct fragment fragment = add_fragment(decoder, stores ? 1 : 0, role, type, shape, !stores);

    bool is_by_columns = take_layout(decoder) == BY_COLUMNS;
    bool lines_are_columns = role == MATRIX_B;
    fragment.transposed = is_by_columns != lines_are_columns;
    decoder->op.fragment = arena_copy(decoder->lowering->arena, &fragment, sizeof fragment);

    enum ptx_space space;
    decoder->op.memory_mode = take_space(decoder, &space) | (stores ? MEMORY_WRITE : MEMORY_READ);
    add_generic_address(decoder, operand_at(decoder, stores ? 0 : 1), space);
    if (decoder->instruction->operand_count > 2)
        add_source(decoder, operand_at(decoder, 2), PTX_U32);
    else
        add_constant(decoder, fragment.transposed ? fragment.lines : fragment.length);

    if (stores)
        emit(decoder, OP_STORE_MATRIX, store_fragment);
    else
        emit(decoder, OP_LOAD_MATRIX, load_fragment);
}

static void decode_wmma(struct decoder *decoder, int unused)
{
    enum { LOAD, STORE, MULTIPLY };
    int action = take_or_first(decoder, "load|store|mma");
    if (action == MULTIPLY)
        decode_product(decoder, true);
    else
        decode_fragment_access(decoder, action == STORE);
}

#define FRAGMENT "sync aligned? row|col global|shared|shared::cta? "
#define WMMA "mma sync aligned? row|col row|col "
#define WMMA_SHAPES "m16n16k16|m8n32k16|m32n8k16 "
#define DENSE "sync aligned row col "
#define SPARSE "sp|sp::ordered_metadata " DENSE
#define EIGHT_BIT_FLOATS "e4m3|e5m2 e4m3|e5m2 "

// clang-format off
#define SUMS_IN(action, matrix) \
    action matrix FRAGMENT WMMA_SHAPES "f16|f32|s32, " \
    action matrix FRAGMENT "m16n16k8 f32, " \
    action matrix FRAGMENT "m8n8k4 f64, " \
    action matrix FRAGMENT "m8n8k32|m8n8k128 s32, "

static const char wmma_forms[] =
    "load a|b " FRAGMENT WMMA_SHAPES "f16|bf16|s8|u8, "
    "load a|b " FRAGMENT "m16n16k8 tf32, "
    "load a|b " FRAGMENT "m8n8k4 f64, "
    "load a|b " FRAGMENT "m8n8k32 s4|u4, "
    "load a|b " FRAGMENT "m8n8k128 b1, "
    SUMS_IN("load ", "c ")
    SUMS_IN("store ", "d ")
    WMMA WMMA_SHAPES "f16|f32 f16|f32, "
    WMMA WMMA_SHAPES "f32 bf16 bf16 f32, "
    WMMA WMMA_SHAPES "satfinite? s32 s8|u8 s8|u8 s32, "
    WMMA "m16n16k8 f32 tf32 tf32 f32, "
    WMMA "m8n8k4 " ROUNDINGS "? f64 f64 f64 f64, "
    WMMA "m8n8k32 satfinite? s32 s4|u4 s4|u4 s32, "
    WMMA "m8n8k128 xor|and popc s32 b1 b1 s32";

static const char mma_forms[] =
    "sync aligned row|col row|col m8n8k4 f16|f32 f16 f16 f16, "
    "sync aligned row|col row|col m8n8k4 f32 f16 f16 f32, "
    DENSE "m16n8k8|m16n8k16 f16|f32 f16 f16 f16|f32, "
    DENSE "m16n8k8|m16n8k16 f32 bf16 bf16 f32, "
    DENSE "m16n8k4|m16n8k8 f32 tf32 tf32 f32, "
    DENSE "m16n8k16|m16n8k32 f32 " EIGHT_BIT_FLOATS "f32, "
    DENSE "m16n8k16|m16n8k32 f16 " EIGHT_BIT_FLOATS "f16, "
    DENSE "m8n8k4|m16n8k4|m16n8k8|m16n8k16 " ROUNDINGS "? f64 f64 f64 f64, "
    DENSE "m8n8k16|m16n8k16|m16n8k32 satfinite? s32 s8|u8 s8|u8 s32, "
    DENSE "m8n8k32|m16n8k32|m16n8k64 satfinite? s32 s4|u4 s4|u4 s32, "
    DENSE "m8n8k128|m16n8k128|m16n8k256 xor|and popc s32 b1 b1 s32, "
    SPARSE "m16n8k16|m16n8k32 f16|f32 f16 f16 f16|f32, "
    SPARSE "m16n8k16|m16n8k32 f32 bf16 bf16 f32, "
    SPARSE "m16n8k8|m16n8k16 f32 tf32 tf32 f32, "
    SPARSE "m16n8k64 f32 " EIGHT_BIT_FLOATS "f32, "
    "sp::ordered_metadata " DENSE "m16n8k64 f16 " EIGHT_BIT_FLOATS "f16, "
    SPARSE "m16n8k32|m16n8k64 satfinite? s32 s8|u8 s8|u8 s32, "
    SPARSE "m16n8k64|m16n8k128 satfinite? s32 s4|u4 s4|u4 s32, "
    NARROW_PRODUCT_FORMS(DENSE);
// clang-format on

static const struct decoder_row rows[] = {
    {PTX_WMMA, decode_wmma, .forms = wmma_forms},
    {PTX_MMA, decode_product, false, mma_forms},
    {PTX_LDMATRIX, decode_tile_access, false, TILE_LOAD_FORMS},
    {PTX_STMATRIX, decode_tile_access, true, TILE_STORE_FORMS},
    {PTX_MOVMATRIX, decode_tile_move, .forms = "sync aligned m8n8 trans b16"},
};

FAMILY(matrix_family, "Matrices", rows);
