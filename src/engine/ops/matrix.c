// Tensor-core instructions through sm_90's mma: wmma, mma, ldmatrix, stmatrix and movmatrix.
//
// A fragment spreads a matrix over the warp in tiles of eight lines: lane l holds part l % 4 of line l / 4. That is
// mma's documented layout, and wmma, whose layout is unspecified, uses it too.
#include "engine/ops/matrix.h"

#include "engine/access.h"

static unsigned per_register(const struct fragment *fragment)
{
    return MAX(32 / ptx_type_bits(fragment->type), 1);
}

// The position, as line * length + place, of a lane's nth element. Spare registers repeat the first ones.
static unsigned position_of(const struct fragment *fragment, unsigned lane, unsigned nth)
{
    unsigned run = fragment->role == ROLE_C ? 2 : per_register(fragment);
    // A shape with no whole tile is refused.
    unsigned down = MAX(fragment->lines / 8, 1), along = MAX(fragment->length / (4 * run), 1);
    unsigned tile = nth / run % (down * along);
    unsigned tile_line = fragment->role == ROLE_B ? tile / along : tile % down;
    unsigned tile_place = fragment->role == ROLE_B ? tile % along : tile / down;
    return (tile_line * 8 + lane / 4) * fragment->length + (tile_place * 4 + lane % 4) * run + nth % run;
}

void fragment_gather(const struct warp *warp, const struct op *op, const struct fragment *fragment, uint64_t *elements)
{
    unsigned bits = ptx_type_bits(fragment->type), packed = per_register(fragment);
    uint64_t mask = low_bits(UINT64_MAX, bits), sign = (uint64_t)ptx_type_is_signed(fragment->type) << (bits - 1);
    for (size_t nth = 0; nth < fragment->lines * fragment->length / WARP_SIZE; nth++) {
        const void *values = row(warp, op->args[fragment->first_arg + nth / packed]);
        const uint16_t *positions = fragment->positions + nth * WARP_SIZE;
        size_t shift = nth % packed * bits;
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            elements[positions[lane]] =
                ((row_get(values, bits == 64 ? WIDTH_64 : WIDTH_32, lane) >> shift & mask) ^ sign) - sign;
    }
}

void fragment_scatter(struct warp *warp, const struct op *op, const struct fragment *fragment, const uint64_t *elements)
{
    unsigned bits = ptx_type_bits(fragment->type), packed = per_register(fragment);
    uint64_t mask = low_bits(UINT64_MAX, bits);
    for (size_t index = 0; index < fragment->register_count; index++) {
        void *values = row(warp, op->args[fragment->first_arg + index]);
        const uint16_t *positions = fragment->positions + index * packed * WARP_SIZE;
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            uint64_t value = 0;
            for (unsigned i = 0; i < packed; i++)
                value |= (elements[positions[i * WARP_SIZE + lane]] & mask) << i * bits;
            row_set(values, bits == 64 ? WIDTH_64 : WIDTH_32, lane, value);
        }
    }
}

bool lacks_lanes(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (lanes != EVERY_LANE)
        warp_fail(warp, op, first_lane(lanes), FAULT_ILLEGAL,
                  "a matrix instruction needs all 32 lanes of the warp, but only %d are here",
                  __builtin_popcount(lanes));
    return lanes != EVERY_LANE;
}

// The last two sources are the address and the stride, in elements. The op's `mode` is a memory_mode.
static const struct op *move_fragment(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct fragment *fragment = op->data;
    uint64_t elements[MOST_ELEMENTS];
    if (lacks_lanes(warp, op, lanes))
        return LEAVE;
    bool stores = op->mode & MEMORY_WRITE;
    uint64_t base = lane_get(warp, op->args[op->arg_count - 2], 0),
             stride = lane_get(warp, op->args[op->arg_count - 1], 0);
    size_t bits = ptx_type_bits(fragment->type), length = fragment->length;
    size_t runs = fragment->transposed ? length : fragment->lines,
           run_length = fragment->transposed ? fragment->lines : length;
    if (stores)
        fragment_gather(warp, op, fragment, elements);
    for (int pass = stores ? 0 : 1; pass < 2; pass++) // The first only checks, so that a bad store changes nothing.
        for (size_t run = 0; run < runs; run++) {
            uint8_t bytes[32 * 8 + 8];
            memset(bytes + run_length * bits / 8, 0, 8);
            for (size_t i = 0; stores && i < run_length; i++)
                memcpy(bytes + i * bits / 8, &elements[fragment->transposed ? i * length + run : run * length + i], 8);
            if (!access_copy(warp, op, 0, base + run * stride * bits / 8, bytes, run_length * bits / 8,
                             op->mode | (pass ? 0 : MEMORY_PROBE)))
                return LEAVE;
            for (size_t i = 0; !stores && i < run_length; i++) {
                uint64_t *element = &elements[fragment->transposed ? i * length + run : run * length + i];
                memcpy(element, bytes + i * bits / 8, sizeof *element);
                *element >>= i * bits % 8;
            }
        }
    if (!stores)
        fragment_scatter(warp, op, fragment, elements);
    return op + 1;
}

struct shape {
    unsigned m, n, k;
};

static struct shape take_shape(struct decoder *decoder)
{
    take(decoder, "sync");
    take(decoder, "aligned");
    for (struct modifier *modifier = decoder->modifiers; modifier < decoder->modifiers + decoder->modifier_count;
         modifier++) {
        char *rest;
        struct shape shape = {.m = modifier->text[0] == 'm' ? (unsigned)strtoul(modifier->text + 1, &rest, 10) : 0};
        if (!shape.m || *rest != 'n')
            continue;
        shape.n = (unsigned)strtoul(rest + 1, &rest, 10);
        shape.k = *rest == 'k' ? (unsigned)strtoul(rest + 1, &rest, 10) : 0;
        modifier->taken = shape.m <= 32 && shape.n <= 32 && shape.k <= 256 && shape.n && shape.m * shape.n <= 256 &&
                          (shape.m | shape.n) % 8 == 0;
        if (modifier->taken)
            return shape;
    }
    refuse(decoder, "its shape is not modelled");
    return (struct shape){8, 8, 8};
}

static struct fragment add_fragment(struct decoder *decoder, unsigned operand, enum role role, enum ptx_type type,
                                    struct shape shape, bool is_result)
{
    const struct ptx_operand *vector = operand_at(decoder, operand);
    struct fragment fragment = {.role = role,
                                .type = type,
                                .lines = role == ROLE_B ? shape.n : shape.m,
                                .length = role == ROLE_C ? shape.n : shape.k,
                                .first_arg = decoder->op.arg_count,
                                .register_count = vector->kind == PTX_OPERAND_VECTOR ? vector->part_count : 1};
    unsigned elements = fragment.lines * fragment.length, run = role == ROLE_C ? 2 : per_register(&fragment);
    if (!elements || fragment.length % (4 * run) || elements > MOST_ELEMENTS ||
        fragment.length * ptx_type_bits(type) > 32 * 64 || (ptx_type_is_float(type) && elements > 32 * 32) ||
        (role == ROLE_C && ptx_type_bits(type) < 16) ||
        elements > fragment.register_count * per_register(&fragment) * WARP_SIZE)
        refuse(decoder, "this shape and type are not modelled");
    for (unsigned i = 0; i < fragment.register_count; i++)
        (is_result ? add_result : add_source)(decoder, element_at(decoder, vector, fragment.register_count, i),
                                              type == PTX_F64 ? PTX_B64 : PTX_B32);
    size_t count = (size_t)MIN(fragment.register_count, MOST_ARGS) * per_register(&fragment) * WARP_SIZE;
    uint16_t *positions = ARENA_ARRAY(decoder->lowering->arena, uint16_t, count);
    for (unsigned i = 0; i < count; i++)
        positions[i] = (uint16_t)position_of(&fragment, i % WARP_SIZE, i / WARP_SIZE);
    fragment.positions = positions;
    return fragment;
}

// Volta's shape, whose fragments are laid out as no others are.
static void emit_quad_products(struct decoder *decoder, struct product *product)
{
    struct fragment *fragments[] = {&product->d, &product->a, &product->b, &product->c};
    for (unsigned i = 0; i < COUNT_OF(fragments); i++) {
        struct fragment *fragment = fragments[i];
        fragment->first_arg = decoder->op.arg_count;
        fragment->register_count = i == 1 || i == 2 ? 2 : ptx_type_bits(fragment->type) / 4;
        if (fragment->type != PTX_F16 && (fragment->type != PTX_F32 || fragment->register_count == 2))
            refuse(decoder, "this shape and type are not modelled");
        for (unsigned nth = 0; nth < fragment->register_count; nth++)
            (i ? add_source : add_result)(
                decoder, element_at(decoder, operand_at(decoder, i), fragment->register_count, nth), PTX_B32);
    }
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

static void decode_product(struct decoder *decoder, int is_wmma)
{
    struct shape shape = take_shape(decoder);
    bool sparse = take(decoder, "sp|sp::ordered_metadata");
    bool a_by_columns = take_any(decoder, "row|col") == 1, b_by_rows = take_any(decoder, "row|col") == 0;
    take(decoder, "rn");
    take_flag(decoder, "satfinite", MODE_FINITE);
    decoder->op.mode |= take(decoder, "popc") && take_any(decoder, "xor|and") == 0 ? MODE_XOR : 0;
    // wmma on halves names only the types of D and C.
    enum ptx_type d = take_type(decoder), a = take_type(decoder), b, c;
    if (is_wmma && (a == PTX_F16 || a == PTX_F32)) {
        c = a;
        a = b = PTX_F16;
    } else {
        b = take_type(decoder);
        c = take_type(decoder);
    }
    if (ptx_type_is_float(a) != ptx_type_is_float(b) || (a == PTX_F64) != (b == PTX_F64))
        refuse(decoder, "its types do not go together");
    struct product *product = ARENA_NEW(decoder->lowering->arena, struct product);
    decoder->op.data = product;
    if (a == PTX_F16 && shape.m == 8 && shape.n == 8 && shape.k == 4) {
        *product = (struct product){
            {.type = d}, {.type = a, .transposed = a_by_columns}, {.type = b, .transposed = b_by_rows}, {.type = c}};
        emit_quad_products(decoder, product);
        return;
    }
    product->d = add_fragment(decoder, 0, ROLE_C, d, shape, true);
    product->a = add_fragment(decoder, 1, ROLE_A, a, (struct shape){shape.m, shape.n, shape.k >> sparse}, false);
    product->b = add_fragment(decoder, 2, ROLE_B, b, shape, false);
    product->c = add_fragment(decoder, 3, ROLE_C, c, shape, false);
    product->step = a != PTX_TF32 ? 16 : is_wmma ? 4 : 8;
    if (ptx_type_is_float(a) && product->a.length > 32)
        refuse(decoder, "this shape and type are not modelled");
    if (sparse)
        add_sparsity(decoder, product);
    emit(decoder, OP_COMPUTE_MATRIX, sparse ? run_sparse_product : run_product);
}

static void decode_wmma(struct decoder *decoder, int unused)
{
    int action = take_any(decoder, "load|store|mma");
    if (action == 2) {
        decode_product(decoder, true);
        return;
    }
    enum ptx_space space;
    bool stores = action == 1;
    int letter = take_any(decoder, "a|b|c|d");
    enum role role = letter == 0 ? ROLE_A : letter == 1 ? ROLE_B : ROLE_C;
    struct shape shape = take_shape(decoder);
    struct fragment fragment = add_fragment(decoder, stores, role, take_type(decoder), shape, !stores);
    fragment.transposed = (take_any(decoder, "row|col") == 1) != (role == ROLE_B);
    decoder->op.mode = take_space(decoder, &space) | (stores ? MEMORY_WRITE : MEMORY_READ);
    add_generic_address(decoder, operand_at(decoder, !stores), space);
    if (decoder->instruction->operand_count > 2)
        add_source(decoder, operand_at(decoder, 2), PTX_U32);
    else
        add_constant(decoder, fragment.transposed ? fragment.lines : fragment.length);
    decoder->op.data = arena_copy(decoder->lowering->arena, &fragment, sizeof fragment);
    emit(decoder, stores ? OP_STORE_MATRIX : OP_LOAD_MATRIX, move_fragment);
}

static void transpose(uint16_t tile[8][8])
{
    for (unsigned i = 0; i < 8; i++)
        for (unsigned j = 0; j < i; j++) {
            uint16_t held = tile[i][j];
            tile[i][j] = tile[j][i];
            tile[j][i] = held;
        }
}

// A register's row is an 8 by 8 tile of 16-bit values. The last source holds the address of each line.
static const struct op *move_tiles(struct warp *warp, const struct op *op, uint32_t lanes)
{
    unsigned count = op->arg_count - 1U;
    struct lane_bytes lines;
    if (lacks_lanes(warp, op, lanes) || !access_lanes(warp, op, (uint32_t)low_bits(EVERY_LANE, count * 8),
                                                      row(warp, op->arg[count]), 16, op->mode, &lines))
        return LEAVE;
    for (size_t i = 0; i < count; i++) {
        uint16_t tile[8][8];
        memcpy(tile, row(warp, op->arg[i]), sizeof tile);
        for (size_t line = 0; line < 8 && op->result_count; line++)
            memcpy(tile[line], lines.at[i * 8 + line], sizeof tile[line]);
        if (op->variant)
            transpose(tile);
        for (size_t line = 0; line < 8 && !op->result_count; line++)
            memcpy(lines.at[i * 8 + line], tile[line], sizeof tile[line]);
        if (op->result_count)
            memcpy(row(warp, op->arg[i]), tile, sizeof tile);
    }
    return op + 1;
}

static const struct op *transpose_tile(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (lacks_lanes(warp, op, lanes))
        return LEAVE;
    transpose(memmove(row(warp, op->arg[0]), row(warp, op->arg[1]), width_bytes(WIDTH_32)));
    return op + 1;
}

enum { LOAD_TILES, STORE_TILES, TRANSPOSE_TILE };

static void decode_tiles(struct decoder *decoder, int action)
{
    enum ptx_space space;
    while (take(decoder, "sync|aligned|m8n8|b16"))
        continue;
    decoder->op.variant = take(decoder, "trans");
    if (action == TRANSPOSE_TILE) {
        add_result(decoder, operand_at(decoder, 0), PTX_B32);
        add_source(decoder, operand_at(decoder, 1), PTX_B32);
        emit(decoder, OP_COMPUTE_MATRIX, transpose_tile);
        return;
    }
    int size = take_any(decoder, "x1|x2|x4");
    unsigned count = 1U << MAX(size, 0);
    take_space(decoder, &space);
    decoder->op.mode = MEMORY_SHARED | (action == STORE_TILES ? MEMORY_WRITE : MEMORY_READ);
    for (unsigned i = 0; i < count; i++)
        (action == STORE_TILES ? add_source : add_result)(
            decoder, element_at(decoder, operand_at(decoder, action == STORE_TILES), count, i), PTX_B32);
    add_generic_address(decoder, operand_at(decoder, action != STORE_TILES), space);
    emit(decoder, action == STORE_TILES ? OP_STORE_MATRIX : OP_LOAD_MATRIX, move_tiles);
}

static const struct mnemonic mnemonics[] = {
    {"wmma", decode_wmma},
    {"mma", decode_product, false},
    {"ldmatrix", decode_tiles, LOAD_TILES},
    {"stmatrix", decode_tiles, STORE_TILES},
    {"movmatrix", decode_tiles, TRANSPOSE_TILE},
};

FAMILY(matrix_family, "Matrices", mnemonics);
