// Tensor-core instructions through sm_90's mma: wmma, mma, ldmatrix, stmatrix and movmatrix.
#include "engine/access.h"
#include "engine/lowering/modifiers.h"
#include "engine/lowering/operands.h"
#include "engine/lowering/scalar.h"
#include "engine/ops/addresses.h"
#include "engine/ops/families.h"
#include "engine/ops/products.h"

enum matrix_layout { BY_ROWS, BY_COLUMNS };

// Gives -1 if the opcode names none.
static int take_layout(struct decoder *decoder)
{
    return take_any(decoder, "row|col");
}

static bool is_shape_modelled(struct ptx_shape shape)
{
    bool is_whole_tiles = shape.m && shape.n && shape.m % 8 == 0 && shape.n % 8 == 0;
    return is_whole_tiles && shape.m <= 32 && shape.n <= 32 && shape.k <= 256 && shape.m * shape.n <= 256;
}

static struct ptx_shape take_shape(struct decoder *decoder)
{
    take(decoder, "sync");
    take(decoder, "aligned");
    for (size_t i = 0; i < decoder->opcode->word_count; i++) {
        if (is_shape_modelled(decoder->opcode->words[i].shape)) {
            decoder->taken[i] = true;
            return decoder->opcode->words[i].shape;
        }
    }

    refuse(decoder, "its shape is not modelled");
    return (struct ptx_shape){8, 8, 8};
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

    enum ptx_type a = second;
    enum ptx_type b = take_type(decoder);
    product->a.type = a;
    product->b.type = b;
    product->c.type = take_type(decoder);
    if (ptx_type_is_float(a) != ptx_type_is_float(b) || (a == PTX_F64) != (b == PTX_F64))
        refuse(decoder, "its types do not go together");
}

// In Volta's shape a lane holds four halves of A and of B, and eight halves or floats of C and of D.
static void add_quad_fragment(struct decoder *decoder, unsigned operand, struct fragment *fragment, bool is_factor)
{
    fragment->first_arg = decoder->op.arg_count;
    fragment->register_count = is_factor ? 2 : 8 * ptx_type_bits(fragment->type) / 32;
    if (fragment->type != PTX_F16 && (fragment->type != PTX_F32 || is_factor))
        refuse(decoder, "this shape and type are not modelled");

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
    unsigned bits = ptx_type_bits(product->a.type);
    if (product->a.lines != 16 || bits < 4 || bits > 32 || product->a.length * bits > 256)
        refuse(decoder, "this shape and type are not modelled");
    add_source(decoder, operand_at(decoder, 4), PTX_B32);
    product->selector = (unsigned)operand_at(decoder, 5)->value;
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
    if (ptx_type_is_float(product->a.type) && product->a.length > 32)
        refuse(decoder, "this shape and type are not modelled");

    if (is_sparse)
        add_sparsity(decoder, product);
    emit(decoder, OP_COMPUTE_MATRIX, is_sparse ? run_sparse_product : run_product);
}

static unsigned products_per_step(enum ptx_type type, bool is_wmma)
{
    if (type != PTX_TF32)
        return 16;
    return is_wmma ? 4 : 8;
}

static void decode_product(struct decoder *decoder, int is_wmma)
{
    struct product *product = ARENA_NEW(decoder->lowering->arena, struct product);
    decoder->op.product = product;

    struct ptx_shape shape = take_shape(decoder);
    bool is_sparse = take(decoder, "sp|sp::ordered_metadata");
    int a_layout = take_layout(decoder);
    int b_layout = take_layout(decoder);
    take(decoder, "rn");
    take_flag(decoder, "satfinite", MODE_FINITE);
    if (take(decoder, "popc"))
        product->uses_xor = take_any(decoder, "xor|and") == 0;
    take_product_types(decoder, product, is_wmma);

    if (product->a.type == PTX_F16 && shape.m == 8 && shape.n == 8 && shape.k == 4) {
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

// For ldmatrix, stmatrix and movmatrix, a register's row is a square tile of 16-bit values.
enum { TILE_SIDE = 8 };
typedef uint16_t tile_t[TILE_SIDE][TILE_SIDE];

static void transpose(tile_t tile)
{
    for (unsigned i = 0; i < TILE_SIDE; i++) {
        for (unsigned j = 0; j < i; j++) {
            uint16_t held = tile[i][j];
            tile[i][j] = tile[j][i];
            tile[j][i] = held;
        }
    }
}

// The args are the tiles and then the addresses. Each of the first lanes gives the address of one line of one tile.
static bool find_tile_lines(struct warp *warp, const struct op *op, uint32_t lanes, struct lane_bytes *lines)
{
    if (lacks_lanes(warp, op, lanes))
        return false;

    unsigned tile_count = op->arg_count - 1U;
    uint32_t giving = (uint32_t)low_bits(EVERY_LANE, tile_count * TILE_SIDE);
    return access_lanes(warp, op, giving, row(warp, op->arg[tile_count]), sizeof(tile_t) / TILE_SIDE, op->memory_mode,
                        lines);
}

static const struct op *load_tiles(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct lane_bytes lines;
    if (!find_tile_lines(warp, op, lanes, &lines))
        return LEAVE;

    for (size_t i = 0; i < op->result_count; i++) {
        tile_t tile;
        for (size_t line = 0; line < TILE_SIDE; line++)
            memcpy(tile[line], lines.at[i * TILE_SIDE + line], sizeof tile[line]);
        if (op->transposes)
            transpose(tile);
        memcpy(row(warp, op->arg[i]), tile, sizeof tile);
    }
    return op + 1;
}

static const struct op *store_tiles(struct warp *warp, const struct op *op, uint32_t lanes)
{
    struct lane_bytes lines;
    if (!find_tile_lines(warp, op, lanes, &lines))
        return LEAVE;

    for (size_t i = 0; i < op->arg_count - 1U; i++) {
        tile_t tile;
        memcpy(tile, row(warp, op->arg[i]), sizeof tile);
        if (op->transposes)
            transpose(tile);
        for (size_t line = 0; line < TILE_SIDE; line++)
            memcpy(lines.at[i * TILE_SIDE + line], tile[line], sizeof tile[line]);
    }
    return op + 1;
}

static const struct op *transpose_tile(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (lacks_lanes(warp, op, lanes))
        return LEAVE;

    void *result = row(warp, op->arg[0]);
    memmove(result, row(warp, op->arg[1]), sizeof(tile_t));
    transpose(result);
    return op + 1;
}

static void take_tile_form(struct decoder *decoder)
{
    take_all(decoder, "sync|aligned|m8n8|b16");
    decoder->op.transposes = take(decoder, "trans");
}

static void decode_tile_access(struct decoder *decoder, int stores)
{
    take_tile_form(decoder);
    unsigned count = 1U << take_or_first(decoder, "x1|x2|x4");
    enum ptx_space space;
    take_space(decoder, &space);

    if (stores) {
        decoder->op.memory_mode = MEMORY_SHARED | MEMORY_WRITE;
        add_sources(decoder, operand_at(decoder, 1), count, PTX_B32);
        add_generic_address(decoder, operand_at(decoder, 0), space);
        emit(decoder, OP_STORE_MATRIX, store_tiles);
    } else {
        decoder->op.memory_mode = MEMORY_SHARED | MEMORY_READ;
        add_results(decoder, operand_at(decoder, 0), count, PTX_B32);
        add_generic_address(decoder, operand_at(decoder, 1), space);
        emit(decoder, OP_LOAD_MATRIX, load_tiles);
    }
}

static void decode_tile_move(struct decoder *decoder, int unused)
{
    take_tile_form(decoder);
    add_result(decoder, operand_at(decoder, 0), PTX_B32);
    add_source(decoder, operand_at(decoder, 1), PTX_B32);
    emit(decoder, OP_COMPUTE_MATRIX, transpose_tile);
}

static const struct decoder_row rows[] = {
    {PTX_WMMA, decode_wmma},
    {PTX_MMA, decode_product, false},
    {PTX_LDMATRIX, decode_tile_access, false},
    {PTX_STMATRIX, decode_tile_access, true},
    {PTX_MOVMATRIX, decode_tile_move},
};

FAMILY(matrix_family, "Matrices", rows);
