// Evaluates a scalar node for the lanes of a warp. Lanes that are not asked for, or that have failed, hold any value.
#include <math.h>
#include <stdio.h>

#include "eval/tree.h"

#define EVERY(lane) for (unsigned lane = 0; (lane) < WARP_SIZE; (lane)++)

struct evaluation {
    struct warp *warp;
    uint32_t frame;
    struct condition_result *result;
};

PRINTF_LIKE(3, 4) static void fail(struct evaluation *evaluation, uint32_t lanes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!evaluation->result->failed)
        vsnprintf(evaluation->result->message, sizeof evaluation->result->message, format, arguments);
    va_end(arguments);
    evaluation->result->failed |= lanes;
}

static struct float_format small_format(const struct type *type)
{
    if (type->size == 1)
        return type->is_brain_float ? FORMAT_E5M2 : FORMAT_E4M3;
    return type->is_brain_float ? FORMAT_BF16 : FORMAT_F16;
}

uint64_t scalar_from_stored(const struct type *type, uint64_t stored)
{
    unsigned bits = (unsigned)MAX(type->size, 1) * 8;
    if (type->kind != TYPE_FLOAT || bits == 64)
        return type->is_signed ? (uint64_t)sign_extend(stored, bits) : low_bits(stored, bits);
    return double_bits(bits == 32 ? float_from_bits(stored)
                                  : minifloat_decode((uint32_t)low_bits(stored, bits), small_format(type)));
}

uint64_t scalar_to_stored(const struct type *type, uint64_t value)
{
    if (type->kind != TYPE_FLOAT || type->size == 8)
        return low_bits(value, (unsigned)type->size * 8);
    double real = double_from_bits(value);
    return type->size == 4 ? float_bits((float)real) : minifloat_encode(real, small_format(type), ROUND_NEAREST, false);
}

// The common types get loops that the compiler can make vector code of.
static void from_stored(const struct type *type, uint64_t *values)
{
    if (type->size == 4 && type->kind == TYPE_FLOAT)
        EVERY(lane)
            values[lane] = double_bits(float_from_bits(values[lane]));
    else if (type->size == 4 && type->is_signed)
        EVERY(lane)
            values[lane] = (uint64_t)(int64_t)(int32_t)values[lane];
    else if (type->size == 4)
        EVERY(lane)
            values[lane] = (uint32_t)values[lane];
    else if (type->size < 8)
        EVERY(lane)
            values[lane] = scalar_from_stored(type, values[lane]);
}

static void widen(const struct type *type, const uint32_t *restrict words, uint64_t *restrict values)
{
    if (type->size == 4 && type->kind == TYPE_FLOAT) {
        EVERY(lane)
            values[lane] = double_bits(float_from_bits(words[lane]));
    } else if (type->size == 4 && type->is_signed) {
        EVERY(lane)
            values[lane] = (uint64_t)(int64_t)(int32_t)words[lane];
    } else {
        EVERY(lane)
            values[lane] = words[lane];
        if (type->size < 4)
            from_stored(type, values);
    }
}

static void fit(const struct type *type, uint64_t *values)
{
    if (type->kind == TYPE_FLOAT && type->size == 4) {
        EVERY(lane)
            values[lane] = double_bits((float)double_from_bits(values[lane]));
        return;
    }
    if (type->kind == TYPE_FLOAT && type->size < 8)
        EVERY(lane)
            values[lane] = scalar_to_stored(type, values[lane]);
    from_stored(type, values);
}

// As a GPU does, a float beyond an integer type's range becomes the nearest end of it.
static uint64_t real_to_integer(const struct type *type, double value)
{
    unsigned bits = (unsigned)MAX(type->size, 4) * 8 - type->is_signed;
    double limit = ldexp(1, (int)bits);
    if (!(value > (type->is_signed ? -limit : 0)))
        return type->is_signed && !isnan(value) ? ~low_bits(UINT64_MAX, bits) : 0;
    return value >= limit ? low_bits(UINT64_MAX, bits) : value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static uint64_t convert_scalar(const struct type *to, const struct type *from, uint64_t value)
{
    bool was_real = from->kind == TYPE_FLOAT;
    if (to->kind == TYPE_BOOL)
        return was_real ? double_from_bits(value) != 0 : value != 0;
    if (to->kind != TYPE_FLOAT)
        return scalar_from_stored(to, was_real ? real_to_integer(to, double_from_bits(value)) : value);
    if (!was_real && to->size == 4) // Through a double, it would be rounded twice.
        return double_bits(from->is_signed ? (float)(int64_t)value : (float)value);
    value = was_real ? value : double_bits(from->is_signed ? (double)(int64_t)value : (double)value);
    return scalar_from_stored(to, scalar_to_stored(to, value));
}

static void convert(const struct type *to, const struct type *from, uint32_t lanes, uint64_t *values)
{
    if (from->kind != TYPE_FLOAT && to->kind == TYPE_BOOL) {
        EVERY(lane)
            values[lane] = values[lane] != 0;
    } else if (from->kind != TYPE_FLOAT && to->kind != TYPE_FLOAT) {
        from_stored(to, values);
    } else if (from->kind != TYPE_FLOAT && from->size == 4 && from->is_signed) {
        EVERY(lane)
            values[lane] = double_bits((int32_t)values[lane]);
        fit(to, values);
    } else {
        EACH_LANE(lane, lanes)
            values[lane] = convert_scalar(to, from, values[lane]);
    }
}

node_t make_conversion(const struct builder *builder, const struct type *type, node_t node)
{
    const struct type *from = node->type;
    if (node->kind == NODE_CONSTANT)
        return make_constant(builder, type, convert_scalar(type, from, node->bits));
    bool changes_nothing = type->kind == from->kind && type->size == from->size && type->is_signed == from->is_signed &&
                           type->is_brain_float == from->is_brain_float;
    // A wider type holds its value in the same bits.
    changes_nothing |= type->size > from->size && type->size >= 4 && type->size <= 8 && type->kind == from->kind &&
                       (type->kind == TYPE_FLOAT || type->is_signed || !from->is_signed);
    return make_node(builder, (struct expression){NODE_CONVERT, type, {node}, .width = changes_nothing});
}

#define REAL(row) double_from_bits((row)[lane])
#define ON_LANES(value) \
    EVERY(lane) \
        a[lane] = (value); \
    break

static void operate_on_reals(enum operation operation, uint64_t *restrict a, const uint64_t *restrict b)
{
    // clang-format off
    switch (operation) {
    case OPERATION_ADD:      ON_LANES(double_bits(REAL(a) + REAL(b)));
    case OPERATION_SUBTRACT: ON_LANES(double_bits(REAL(a) - REAL(b)));
    case OPERATION_MULTIPLY: ON_LANES(double_bits(REAL(a) * REAL(b)));
    case OPERATION_DIVIDE:   ON_LANES(double_bits(REAL(a) / REAL(b)));
    case OPERATION_EQUAL:    ON_LANES(REAL(a) == REAL(b));
    case OPERATION_UNEQUAL:  ON_LANES(REAL(a) != REAL(b));
    case OPERATION_LESS:     ON_LANES(REAL(a) < REAL(b));
    case OPERATION_GREATER:  ON_LANES(REAL(a) > REAL(b));
    case OPERATION_AT_MOST:  ON_LANES(REAL(a) <= REAL(b));
    default:                 ON_LANES(REAL(a) >= REAL(b));
    }
    // clang-format on
}

static void operate_on_integers(enum operation operation, bool is_signed, uint64_t *restrict a,
                                const uint64_t *restrict b)
{
    uint64_t bias = (uint64_t)is_signed << 63;
    // clang-format off
    switch (operation) {
    case OPERATION_ADD:         ON_LANES(a[lane] + b[lane]);
    case OPERATION_SUBTRACT:    ON_LANES(a[lane] - b[lane]);
    case OPERATION_MULTIPLY:    ON_LANES(a[lane] * b[lane]);
    case OPERATION_AND:         ON_LANES(a[lane] & b[lane]);
    case OPERATION_OR:          ON_LANES(a[lane] | b[lane]);
    case OPERATION_XOR:         ON_LANES(a[lane] ^ b[lane]);
    case OPERATION_SHIFT_LEFT:  ON_LANES(b[lane] < 64 ? a[lane] << b[lane] : 0);
    case OPERATION_SHIFT_RIGHT: ON_LANES(is_signed ? (uint64_t)((int64_t)a[lane] >> MIN(b[lane], 63)) : b[lane] < 64 ? a[lane] >> b[lane] : 0);
    case OPERATION_EQUAL:       ON_LANES(a[lane] == b[lane]);
    case OPERATION_UNEQUAL:     ON_LANES(a[lane] != b[lane]);
    case OPERATION_LESS:        ON_LANES((a[lane] ^ bias) < (b[lane] ^ bias));
    case OPERATION_GREATER:     ON_LANES((a[lane] ^ bias) > (b[lane] ^ bias));
    case OPERATION_AT_MOST:     ON_LANES((a[lane] ^ bias) <= (b[lane] ^ bias));
    default:                    ON_LANES((a[lane] ^ bias) >= (b[lane] ^ bias));
    }
    // clang-format on
}

static void divide(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *a, const uint64_t *b)
{
    EACH_LANE(lane, lanes) {
        if (!b[lane]) {
            fail(evaluation, 1U << lane, "Division by zero.");
            continue;
        }
        uint64_t quotient = !node->type->is_signed  ? a[lane] / b[lane]
                            : b[lane] == UINT64_MAX ? -a[lane]
                                                    : (uint64_t)((int64_t)a[lane] / (int64_t)b[lane]);
        a[lane] = node->width == OPERATION_DIVIDE ? quotient : a[lane] - quotient * b[lane];
    }
}

VECTORIZED static void evaluate(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values);

static void evaluate_operation(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    _Alignas(64) uint64_t right[WARP_SIZE];
    const struct type *type = node->operands[1]->type;
    evaluate(evaluation, node->operands[0], lanes, values);
    evaluate(evaluation, node->operands[1], lanes, right);
    if (type->kind == TYPE_FLOAT)
        operate_on_reals(node->width, values, right);
    else if (node->width == OPERATION_DIVIDE || node->width == OPERATION_REMAINDER)
        divide(evaluation, node, lanes & ~evaluation->result->failed, values, right);
    else
        operate_on_integers(node->width, type->is_signed, values, right);
    if (node->width < OPERATION_EQUAL)
        fit(node->type, values);
}

static uint32_t nonzero_lanes(const uint64_t *values)
{
    uint64_t any = 0;
    uint32_t lanes = 0;
    EVERY(lane)
        any |= values[lane];
    for (unsigned lane = 0; any && lane < WARP_SIZE; lane++)
        lanes |= (uint32_t)(values[lane] != 0) << lane;
    return lanes;
}

static void evaluate_choice(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    _Alignas(64) uint64_t other[WARP_SIZE];
    evaluate(evaluation, node->operands[0], lanes, values);
    lanes &= ~evaluation->result->failed;
    uint32_t chosen = nonzero_lanes(values) & lanes;
    if (lanes & ~chosen)
        evaluate(evaluation, node->operands[2], lanes & ~chosen, values);
    if (!chosen)
        return;
    evaluate(evaluation, node->operands[1], chosen, other);
    EACH_LANE(lane, chosen)
        values[lane] = other[lane];
}

// Lanes mostly read near each other, and one read of all that lies between is quicker than one each.
static bool load_together(struct warp *warp, const struct type *type, uint32_t lanes, uint64_t *values)
{
    enum { WIDEST_SPAN = 512 };
    uint8_t span[WIDEST_SPAN + sizeof *values];
    unsigned first = (unsigned)__builtin_ctz(lanes);
    uint64_t low = values[first], high = low;
    for (unsigned lane = 0; lanes != EVERY_LANE && lane < WARP_SIZE; lane++)
        values[lane] = lanes >> lane & 1 ? values[lane] : low;
    EVERY(lane) {
        low = MIN(low, values[lane]);
        high = MAX(high, values[lane]);
    }
    if (high - low > WIDEST_SPAN - type->size || in_window(low, LOCAL_WINDOW) ||
        !thread_read_memory((struct thread){warp, first}, low, span, high - low + type->size))
        return false;
    memset(span + (high - low) + type->size, 0, sizeof *values);
    EVERY(lane)
        memcpy(&values[lane], span + (values[lane] - low), sizeof *values);
    return true;
}

static void load(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    evaluate(evaluation, node->operands[0], lanes, values);
    lanes &= ~evaluation->result->failed;
    if (lanes & (lanes - 1) && evaluation->warp && node->type->size <= sizeof *values &&
        load_together(evaluation->warp, node->type, lanes, values))
        lanes = 0;
    EACH_LANE(lane, lanes) {
        uint64_t address = values[lane];
        values[lane] = 0;
        if (!evaluation->warp ||
            !thread_read_memory((struct thread){evaluation->warp, lane}, address, &values[lane], node->type->size))
            fail(evaluation, 1U << lane, "Cannot access memory at address 0x%lx.", address);
    }
    from_stored(node->type, values);
}

static void call(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    memset(values, 0, WARP_SIZE * sizeof *values);
    EACH_LANE(lane, lanes & ~evaluation->result->failed) {
        const char *failure =
            perform_call(node, (struct subject){{evaluation->warp, lane}, evaluation->frame}, &values[lane]);
        if (failure)
            fail(evaluation, 1U << lane, "Cannot call %s: %s.", node->name, failure);
    }
    from_stored(node->type, values);
}

static void evaluate_leaf(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    uint64_t same = node->kind == NODE_CONSTANT ? node->bits : 0;
    if (node->kind == NODE_ABSENT) {
        fail(evaluation, lanes, "The value of %s is unavailable: %s.", node->name, node->reason);
    } else if (node->kind != NODE_CONSTANT && !evaluation->warp) {
        fail(evaluation, lanes, "A constant is needed here.");
    } else if (node->kind == NODE_REGISTER) {
        const uint32_t *words = warp_register_words(evaluation->warp, evaluation->frame, node->width);
        if (words) {
            widen(node->type, words, values);
            return;
        }
        warp_read_register(evaluation->warp, evaluation->frame, node->width, values);
        from_stored(node->type, values);
        return;
    } else if (node->kind == NODE_COORDINATE) {
        widen(node->type, warp_coordinate_words(evaluation->warp, node->width, (unsigned)node->bits), values);
        return;
    } else if (node->kind == NODE_ADDRESS) {
        if (!warp_variable_address(evaluation->warp, evaluation->frame, node->variable, &same))
            fail(evaluation, lanes, "The value of %s is unavailable: optimized out.", node->name);
        same += node->bits;
    }
    EVERY(lane)
        values[lane] = same;
}

VECTORIZED static void evaluate(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    switch (node->kind) {
    case NODE_MEMORY:
        load(evaluation, node, lanes, values);
        break;
    case NODE_BITS:
        evaluate(evaluation, node->operands[0], lanes, values);
        EVERY(lane)
            values[lane] = node->type->is_signed
                               ? (uint64_t)sign_extend(values[lane] >> node->bits % 64, MAX(node->width, 1))
                               : low_bits(values[lane] >> node->bits % 64, node->width);
        from_stored(node->type, values);
        break;
    case NODE_CONVERT:
        evaluate(evaluation, node->operands[0], lanes, values);
        if (!node->width)
            convert(node->type, node->operands[0]->type, lanes, values);
        break;
    case NODE_OPERATION:
        evaluate_operation(evaluation, node, lanes, values);
        break;
    case NODE_CALL:
        call(evaluation, node, lanes, values);
        break;
    case NODE_CHOICE:
        evaluate_choice(evaluation, node, lanes, values);
        break;
    default:
        evaluate_leaf(evaluation, node, lanes, values);
    }
}

VECTORIZED static uint32_t holding_lanes(struct evaluation *evaluation, node_t condition, uint32_t lanes)
{
    _Alignas(64) uint64_t values[WARP_SIZE];
    evaluate(evaluation, condition, lanes, values);
    return nonzero_lanes(values) & lanes & ~evaluation->result->failed;
}

void condition_test(const struct expression *condition, struct warp *warp, uint32_t frame, uint32_t lanes,
                    struct condition_result *result)
{
    result->holds = result->failed = 0;
    if (condition->screen && warp && !(screen_lanes(condition->screen, warp, frame) & lanes))
        return;
    result->holds = holding_lanes(&(struct evaluation){warp, frame, result}, condition, lanes);
}

struct error *evaluate_scalar(node_t node, struct subject subject, uint64_t *value)
{
    uint64_t values[WARP_SIZE];
    struct condition_result result = {0};
    evaluate(&(struct evaluation){subject.thread.warp, subject.frame, &result}, node, 1U << subject.thread.lane,
             values);
    *value = values[subject.thread.lane];
    return result.failed ? error_new("%s", result.message) : NULL;
}

bool expression_absent_part(const struct expression *expression, const char **name, const char **reason)
{
    *name = expression->name;
    *reason = expression->reason;
    return expression->kind == NODE_ABSENT ||
           (expression->operands[0] && expression_absent_part(expression->operands[0], name, reason)) ||
           (expression->kind == NODE_OPERATION && expression_absent_part(expression->operands[1], name, reason));
}
