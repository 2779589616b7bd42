// Tensor-core instructions through sm_90's mma: wmma, mma, ldmatrix, stmatrix and movmatrix.
//
// A fragment spreads a matrix over the warp in tiles of eight lines: lane l holds part l % 4 of line l / 4. That is
// mma's documented layout, and wmma, whose layout is unspecified, uses it too.
#include <math.h>

#include "engine/access.h"
#include "engine/decoder.h"

enum role { ROLE_A, ROLE_B, ROLE_C };
enum { MOST_ELEMENTS = 16 * 256, MODE_XOR = MODE_XOR_SIGN };

// Lines are the rows of A and C, and the columns of B.
struct fragment {
    enum role role;
    enum ptx_type type;
    unsigned lines, length;
    unsigned first_arg, register_count;
    bool transposed; // In memory, the elements of a line lie a stride apart.
};

struct product {
    struct fragment d, a, b, c;
    unsigned step; // How many products the tensor core adds at once.
};

static unsigned per_register(const struct fragment *fragment)
{
    return MAX(32 / ptx_type_bits(fragment->type), 1);
}

// The position, as line * length + place, of a lane's nth element. Spare registers repeat the first ones.
static unsigned position_of(const struct fragment *fragment, unsigned lane, unsigned nth)
{
    unsigned run = fragment->role == ROLE_C ? 2 : per_register(fragment);
    unsigned down = fragment->lines / 8, along = fragment->length / (4 * run), tile = nth / run % MAX(down * along, 1);
    if (!down || !along) // The decoder has refused such a shape.
        return 0;
    unsigned tile_line = fragment->role == ROLE_B ? tile / along : tile % down;
    unsigned tile_place = fragment->role == ROLE_B ? tile % along : tile / down;
    return (tile_line * 8 + lane / 4) * fragment->length + (tile_place * 4 + lane % 4) * run + nth % run;
}

static void gather(const struct warp *warp, const struct op *op, const struct fragment *fragment, uint64_t *elements)
{
    unsigned bits = ptx_type_bits(fragment->type), packed = per_register(fragment);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        for (unsigned nth = fragment->lines * fragment->length / WARP_SIZE; nth-- > 0;)
            elements[position_of(fragment, lane, nth)] = low_bits(
                lane_get(warp, op->args[fragment->first_arg + nth / packed], lane) >> nth % packed * bits, bits);
}

static void scatter(struct warp *warp, const struct op *op, const struct fragment *fragment, const uint64_t *elements)
{
    unsigned bits = ptx_type_bits(fragment->type), packed = per_register(fragment);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        for (unsigned index = 0; index < fragment->register_count; index++) {
            uint64_t value = 0;
            for (unsigned i = 0; i < packed; i++)
                value |= low_bits(elements[position_of(fragment, lane, index * packed + i)], bits) << i * bits;
            lane_set(warp, op->args[fragment->first_arg + index], lane, value);
        }
}

static bool lacks_lanes(struct warp *warp, const struct op *op, uint32_t lanes)
{
    if (lanes != EVERY_LANE)
        warp_fail(warp, op, first_lane(lanes), FAULT_ILLEGAL,
                  "a matrix instruction needs all 32 lanes of the warp, but only %d are here",
                  __builtin_popcount(lanes));
    return lanes != EVERY_LANE;
}

struct factor {
    double value;
    int exponent; // As stored, so that of the least normal number for a subnormal one.
};

enum { ZERO_EXPONENT = -1000 };

static struct factor factor_of(enum ptx_type type, uint64_t bits)
{
    double value = float_decode(type, bits, 0);
    int least = type == PTX_F16 || type == PTX_E5M2 || type == PTX_E4M3 ? -14 : -126;
    return (struct factor){value,
                           value == 0 ? ZERO_EXPONENT : MAX((int)(double_bits(value) >> 52 & 0x7ff) - 1023, least)};
}

// As a Hopper tensor core adds: the products and the addend are aligned to the greatest exponent among them, cut to
// 25 fraction bits and summed exactly. The sum is cut to single precision, or rounded to half.
static uint64_t add_products(const struct factor *a, const struct factor *b, unsigned count, struct factor c,
                             enum ptx_type type)
{
    int top = MAX(c.exponent, -133);
    for (unsigned i = 0; i < count; i++)
        top = MAX(top, a[i].exponent + b[i].exponent);
    double scale = ldexp(1, 25 - MIN(top, 300)), sum = trunc(c.value * scale);
    for (unsigned i = 0; i < count; i++) {
        double scaled = a[i].value * b[i].value * scale;
        sum += isfinite(scaled) ? (double)(int64_t)scaled : scaled;
    }
    sum = sum / scale + 0;
    uint64_t bits = float_encode(type, sum, type == PTX_F32 && fabs(sum) < 0x1p128 ? ROUND_ZERO : ROUND_NEAREST);
    return bits == UINT64_C(1) << (ptx_type_bits(type) - 1) ? 0 : bits;
}

// Eight-bit floats go through the half-precision unit in two passes, of two from every four, before C is added.
static uint64_t add_byte_products(const struct product *product, const struct factor *a, const struct factor *b,
                                  uint64_t c)
{
    struct factor left[16] = {0}, right[16] = {0};
    enum ptx_type type = product->d.type;
    uint64_t sum = 0;
    for (unsigned pass = 0; pass < 2; pass++) {
        for (unsigned i = 0; i < product->a.length / 2; i++) {
            left[i] = a[i / 2 * 4 + pass * 2 + i % 2];
            right[i] = b[i / 2 * 4 + pass * 2 + i % 2];
        }
        sum = add_products(left, right, product->a.length / 2, factor_of(type, sum), type);
    }
    return float_encode(type, float_decode(type, sum, 0) + float_decode(product->c.type, c, 0), 0);
}

static void multiply_floats(const struct product *product, const uint64_t *a, const uint64_t *b, uint64_t *c)
{
    struct factor left[32 * 32] = {0}, right[32 * 32] = {0};
    unsigned k = product->a.length, step = MIN(k, product->step);
    for (unsigned i = 0; i < product->a.lines * k; i++)
        left[i] = factor_of(product->a.type, a[i]);
    for (unsigned i = 0; i < product->b.lines * k; i++)
        right[i] = factor_of(product->b.type, b[i]);
    for (size_t i = 0; i < (size_t)product->c.lines * product->c.length; i++) {
        const struct factor *row = left + i / product->c.length * k, *column = right + i % product->c.length * k;
        if (ptx_type_bits(product->a.type) == 8)
            c[i] = add_byte_products(product, row, column, c[i]);
        else
            for (unsigned at = 0; at < k; at += step)
                c[i] = add_products(row + at, column + at, step,
                                    factor_of(at ? product->d.type : product->c.type, c[i]), product->d.type);
    }
}

static uint64_t dot_exactly(const struct op *op, const uint64_t *a, const uint64_t *b, uint64_t c)
{
    const struct product *product = op->data;
    if (product->a.type == PTX_F64) {
        for (unsigned i = 0; i < product->a.length; i++)
            c = double_bits(fma(double_from_bits(a[i]), double_from_bits(b[i]), double_from_bits(c)));
        return c;
    }
    int64_t sum = (int32_t)c;
    for (unsigned i = 0; i < product->a.length; i++)
        sum += op->mode & MODE_XOR ? (int64_t)(a[i] ^ b[i])
                                   : (int64_t)extend(product->a.type, a[i]) * (int64_t)extend(product->b.type, b[i]);
    return (uint64_t)(op->mode & MODE_FINITE ? MAX(MIN(sum, INT32_MAX), INT32_MIN) : sum);
}

static const struct op *run_product(struct warp *warp, const struct op *op, uint32_t lanes)
{
    const struct product *product = op->data;
    uint64_t a[MOST_ELEMENTS], b[MOST_ELEMENTS], c[16 * 16];
    if (lacks_lanes(warp, op, lanes))
        return LEAVE;
    gather(warp, op, &product->a, a);
    gather(warp, op, &product->b, b);
    gather(warp, op, &product->c, c);
    size_t k = product->a.length, n = product->c.length;
    if (ptx_type_is_float(product->a.type) && product->a.type != PTX_F64)
        multiply_floats(product, a, b, c);
    else
        for (size_t i = 0; i < product->c.lines * n; i++)
            c[i] = dot_exactly(op, a + i / n * k, b + i % n * k, c[i]);
    scatter(warp, op, &product->d, c);
    return op + 1;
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
        gather(warp, op, fragment, elements);
    for (int pass = stores ? 0 : 1; pass < 2; pass++) // The first only checks, so that a bad store changes nothing.
        for (size_t run = 0; run < runs; run++) {
            uint8_t bytes[32 * 8 + 8] = {0};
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
        scatter(warp, op, fragment, elements);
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
        fragment.length * ptx_type_bits(type) > 32 * 64 || (ptx_type_is_float(type) && fragment.length > 32) ||
        (role == ROLE_C && ptx_type_bits(type) < 16) ||
        elements > fragment.register_count * per_register(&fragment) * WARP_SIZE)
        refuse(decoder, "this shape and type are not modelled");
    for (unsigned i = 0; i < fragment.register_count; i++)
        (is_result ? add_result : add_source)(decoder, element_at(decoder, vector, fragment.register_count, i),
                                              type == PTX_F64 ? PTX_B64 : PTX_B32);
    return fragment;
}

static void decode_product(struct decoder *decoder, int is_wmma)
{
    struct shape shape = take_shape(decoder);
    take(decoder, "row|col");
    take(decoder, "row|col");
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
    product->d = add_fragment(decoder, 0, ROLE_C, d, shape, true);
    product->a = add_fragment(decoder, 1, ROLE_A, a, shape, false);
    product->b = add_fragment(decoder, 2, ROLE_B, b, shape, false);
    product->c = add_fragment(decoder, 3, ROLE_C, c, shape, false);
    product->step = a != PTX_TF32 ? 16 : is_wmma ? 4 : 8;
    decoder->op.data = product;
    emit(decoder, run_product, 0);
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
    emit(decoder, move_fragment, 0);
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
        emit(decoder, transpose_tile, 0);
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
    emit(decoder, move_tiles, 0);
}

static const struct mnemonic mnemonics[] = {
    {"wmma", decode_wmma},
    {"mma", decode_product, false},
    {"ldmatrix", decode_tiles, LOAD_TILES},
    {"stmatrix", decode_tiles, STORE_TILES},
    {"movmatrix", decode_tiles, TRANSPOSE_TILE},
};

FAMILY(matrix_family, "Matrices", mnemonics);
