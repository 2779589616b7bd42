// Evaluates a tree for all the lanes of a warp at once.
//
// Each node fills a row of 32 scalars. Lanes that were not asked for, or that have failed, hold any value, and only
// work that can fail or that has an effect looks at the mask.
#include "eval/evaluate.h"

#include <stdio.h>

#include "engine/lanes.h"
#include "engine/memory_map.h"
#include "eval/access.h"
#include "eval/calls.h"
#include "eval/prefilter.h"
#include "eval/rows.h"
#include "eval/triton/gather.h"
#include "symbols/triton/description.h"

struct evaluation {
    struct warp *warp; // Null if no thread is stopped.
    uint32_t frame;
    struct condition_result *result;
    const struct host_subject *host;
};

// Marks lanes as failed. Only the first message is kept.
PRINTF_LIKE(3, 4) static void fail(struct evaluation *evaluation, uint32_t lanes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!evaluation->result->failed)
        vsnprintf(evaluation->result->message, sizeof evaluation->result->message, format, arguments);
    va_end(arguments);
    evaluation->result->failed |= lanes;
}

static uint64_t integer_quotient(uint64_t dividend, uint64_t divisor, bool is_signed)
{
    if (!is_signed)
        return dividend / divisor;
    if ((int64_t)divisor == -1) // The CPU would trap on INT64_MIN / -1.
        return -dividend;
    return (uint64_t)((int64_t)dividend / (int64_t)divisor);
}

static void divide_integers(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *a, const uint64_t *b)
{
    EACH_LANE(lane, lanes) {
        if (!b[lane]) {
            fail(evaluation, 1U << lane, "Division by zero.");
            continue;
        }

        uint64_t quotient = integer_quotient(a[lane], b[lane], node->type->is_signed);
        if (node->operation == OPERATION_DIVIDE)
            a[lane] = quotient;
        else
            a[lane] -= quotient * b[lane];
    }
}

VECTORIZED static void evaluate(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values);

static void evaluate_operation(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    _Alignas(64) uint64_t right[WARP_SIZE];
    evaluate(evaluation, node->operands[0], lanes, values);
    evaluate(evaluation, node->operands[1], lanes, right);

    const struct type *operand_type = node->operands[1]->type;
    if (operand_type->kind == TYPE_FLOAT)
        operate_on_reals(node->operation, values, right);
    else if (node->operation == OPERATION_DIVIDE || node->operation == OPERATION_REMAINDER)
        divide_integers(evaluation, node, lanes & ~evaluation->result->failed, values, right);
    else
        operate_on_integers(node->operation, operand_type->is_signed, values, right);

    if (!operation_compares(node->operation))
        narrow_row(node->type, values);
}

// Each branch is evaluated only in the lanes that take it, so `p && *p` does not fail where p is null.
static void evaluate_choice(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    evaluate(evaluation, node->operands[0], lanes, values);
    lanes &= ~evaluation->result->failed;
    uint32_t yes_lanes = lanes & nonzero_lanes(values);
    uint32_t no_lanes = lanes & ~yes_lanes;

    if (no_lanes)
        evaluate(evaluation, node->operands[2], no_lanes, values);
    if (yes_lanes) {
        _Alignas(64) uint64_t yes_values[WARP_SIZE];
        evaluate(evaluation, node->operands[1], yes_lanes, yes_values);
        EACH_LANE(lane, yes_lanes)
            values[lane] = yes_values[lane];
    }
}

// Lanes mostly read near each other, and one read of all that lies between is quicker than one for each lane. Replaces
// the addresses in `values` with what is stored there, or gives false.
static bool load_together(struct warp *warp, const struct type *type, uint32_t lanes, uint64_t *values)
{
    enum { WIDEST_SPAN = 512 };
    unsigned first_lane = (unsigned)__builtin_ctz(lanes);
    uint64_t low = values[first_lane];
    uint64_t high = low;

    // The other lanes borrow a valid address, so that the loops below need no mask.
    if (lanes != EVERY_LANE) {
        EVERY(lane)
            if (!(lanes >> lane & 1))
                values[lane] = low;
    }
    EVERY(lane) {
        low = MIN(low, values[lane]);
        high = MAX(high, values[lane]);
    }

    // Each lane has local memory of its own behind the same addresses.
    if (high - low > WIDEST_SPAN - type->size || in_window(low, LOCAL_WINDOW))
        return false;

    uint8_t span[WIDEST_SPAN + sizeof *values];
    size_t size = high - low + type->size;
    if (!thread_read_memory((struct thread){warp, first_lane}, low, span, size))
        return false;

    // Every lane copies eight bytes, whatever the type, so the last may go past what was read.
    memset(span + size, 0, sizeof *values);
    EVERY(lane)
        memcpy(&values[lane], span + (values[lane] - low), sizeof *values);
    return true;
}

static void load_separately(struct evaluation *evaluation, const struct type *type, uint32_t lanes, uint64_t *values)
{
    EACH_LANE(lane, lanes) {
        struct subject subject = {{evaluation->warp, lane}, .host = evaluation->host};
        uint64_t address = values[lane];
        values[lane] = 0;
        if (!subject_read_memory(subject, address, &values[lane], type->size))
            fail(evaluation, 1U << lane, "Cannot access memory at address 0x%lx.", address);
    }
}

static void evaluate_load(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    evaluate(evaluation, node->operands[0], lanes, values);
    lanes &= ~evaluation->result->failed;

    bool has_several_lanes = lanes & (lanes - 1);
    bool may_load_together = has_several_lanes && evaluation->warp && node->type->size <= sizeof *values;
    if (!may_load_together || !load_together(evaluation->warp, node->type, lanes, values))
        load_separately(evaluation, node->type, lanes, values);
    row_from_stored(node->type, values);
}

static void evaluate_bits(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    const struct type *whole = node->operands[0]->type;
    evaluate(evaluation, node->operands[0], lanes, values);
    if (whole->kind == TYPE_FLOAT)
        EACH_LANE(lane, lanes)
            values[lane] = scalar_to_stored(whole, values[lane]);

    EVERY(lane) {
        uint64_t shifted = values[lane] >> (node->bits.first % 64);
        if (node->type->is_signed)
            values[lane] = (uint64_t)sign_extend(shifted, MAX(node->bits.count, 1));
        else
            values[lane] = low_bits(shifted, node->bits.count);
    }
    row_from_stored(node->type, values);
}

static void evaluate_call(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    fill_row(values, 0);
    EACH_LANE(lane, lanes & ~evaluation->result->failed) {
        struct subject subject = {{evaluation->warp, lane}, evaluation->frame};
        const char *failure = perform_call(node, subject, &values[lane]);
        if (failure)
            fail(evaluation, 1U << lane, "Cannot call %s: %s.", called_name(node), failure);
    }
    row_from_stored(node->type, values);
}

static uint64_t compute_in_lane(node_t node, const uint64_t *operands)
{
    const struct computation *computation = node->computation;
    if (computation->unary)
        return double_bits(computation->unary(double_from_bits(operands[0])));
    if (computation->binary)
        return double_bits(computation->binary(double_from_bits(operands[0]), double_from_bits(operands[1])));
    return computation->on_scalars(node->type, operands);
}

static void evaluate_computation(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    _Alignas(64) uint64_t rows[COUNT_OF(node->operands)][WARP_SIZE] = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (node->operands[i])
            evaluate(evaluation, node->operands[i], lanes, rows[i]);

    fill_row(values, 0);
    EACH_LANE(lane, lanes & ~evaluation->result->failed)
        values[lane] = compute_in_lane(node, (uint64_t[]){rows[0][lane], rows[1][lane], rows[2][lane]});
    narrow_row(node->type, values);
}

static void evaluate_pieces(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    fill_row(values, 0);
    EACH_LANE(lane, lanes) {
        struct subject subject = {{evaluation->warp, lane}, evaluation->frame, evaluation->host};
        if (!expression_read_part(node, subject, 0, &values[lane], MIN(node->type->size, sizeof *values)))
            fail(evaluation, 1U << lane, "Part of the value cannot be read.");
    }
    row_from_stored(node->type, values);
}

// Only then do the same names and the same frame mean anything in both.
static bool are_together(struct thread one, struct thread other)
{
    struct call_frame a, b;
    return one.warp && other.lane < WARP_SIZE && warp_live_lanes(one.warp) >> other.lane & 1 &&
           thread_top_frame(one, &a) && thread_top_frame(other, &b) && a.id == b.id && a.instruction == b.instruction;
}

static void evaluate_in_other_lanes(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    evaluate(evaluation, node->operands[1], lanes, values);
    EACH_LANE(lane, lanes & ~evaluation->result->failed) {
        struct subject other = {{evaluation->warp, (unsigned)values[lane]}, evaluation->frame};
        if (!are_together((struct thread){evaluation->warp, lane}, other.thread)) {
            fail(evaluation, 1U << lane, "This needs the whole warp, but lane %u is not here.", other.thread.lane);
            continue;
        }

        struct error *error = evaluate_scalar(node->operands[0], other, &values[lane]);
        if (error)
            fail(evaluation, 1U << lane, "%s", error->message);
        error_free(error);
    }
}

static void evaluate_tile_element(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    evaluate(evaluation, node->operands[0], lanes, values);
    EACH_LANE(lane, lanes & ~evaluation->result->failed) {
        uint64_t position = values[lane];
        if (!evaluation->warp || !gather_element(node, evaluation->warp, position, &values[lane]))
            fail(evaluation, 1U << lane, "Element %lu of %s is unavailable: no thread holds it now.", position,
                 node->tile.variable->name);
    }
    row_from_stored(node->type, values);
}

static void evaluate_register(struct evaluation *evaluation, node_t node, uint64_t *values)
{
    const uint32_t *words = warp_register_words(evaluation->warp, evaluation->frame, node->register_index);
    if (words) {
        row_from_words(node->type, words, values);
    } else {
        warp_read_register(evaluation->warp, evaluation->frame, node->register_index, values);
        row_from_stored(node->type, values);
    }
}

static void evaluate_address(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    uint64_t start = 0;
    if (!warp_variable_address(evaluation->warp, evaluation->frame, node->address.variable, &start))
        fail(evaluation, lanes, "The value of %s is unavailable: optimized out.", node->address.name);
    fill_row(values, start + node->address.offset);
}

static void evaluate_leaf(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    struct warp *warp = evaluation->warp;

    if (node->kind == NODE_CONSTANT) {
        fill_row(values, node->constant);
    } else if (node->kind == NODE_ABSENT) {
        fail(evaluation, lanes, "The value of %s is unavailable: %s.", node->absent.name, node->absent.reason);
        fill_row(values, 0);
    } else if (node->kind == NODE_NO_ADDRESS) {
        fail(evaluation, lanes, "The value is not in memory, so it has no address.");
        fill_row(values, 0);
    } else if (!warp) {
        fail(evaluation, lanes, "A constant is needed here.");
        fill_row(values, 0);
    } else if (node->kind == NODE_REGISTER) {
        evaluate_register(evaluation, node, values);
    } else if (node->kind == NODE_COORDINATE) {
        row_from_words(node->type, warp_coordinate_words(warp, node->coordinate.which, node->coordinate.axis), values);
    } else if (node->kind == NODE_ADDRESS) {
        evaluate_address(evaluation, node, lanes, values);
    } else if (node->kind == NODE_SPECIAL) {
        EVERY(lane)
            values[lane] = special_source_read(node->special, warp, lane);
    } else {
        fill_row(values, 0); // The other kinds are not scalars.
    }
}

VECTORIZED static void evaluate(struct evaluation *evaluation, node_t node, uint32_t lanes, uint64_t *values)
{
    switch (node->kind) {
    case NODE_MEMORY:
        evaluate_load(evaluation, node, lanes, values);
        break;
    case NODE_BITS:
        evaluate_bits(evaluation, node, lanes, values);
        break;
    case NODE_CONVERT:
        evaluate(evaluation, node->operands[0], lanes, values);
        if (!node->keeps_bits)
            convert_row(node->type, node->operands[0]->type, lanes, values);
        break;
    case NODE_OPERATION:
        evaluate_operation(evaluation, node, lanes, values);
        break;
    case NODE_CALL:
        evaluate_call(evaluation, node, lanes, values);
        break;
    case NODE_CHOICE:
        evaluate_choice(evaluation, node, lanes, values);
        break;
    case NODE_COMPUTATION:
        evaluate_computation(evaluation, node, lanes, values);
        break;
    case NODE_OTHER_LANE:
        evaluate_in_other_lanes(evaluation, node, lanes, values);
        break;
    case NODE_PIECES:
        evaluate_pieces(evaluation, node, lanes, values);
        break;
    case NODE_TILE:
        evaluate_tile_element(evaluation, node, lanes, values);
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
    result->holds = 0;
    result->failed = 0;

    bool is_ruled_out = condition->prefilter && warp && !(prefilter_lanes(condition->prefilter, warp, frame) & lanes);
    if (!is_ruled_out)
        result->holds = holding_lanes(&(struct evaluation){warp, frame, result}, condition, lanes);
}

struct error *evaluate_scalar(const struct expression *expression, struct subject subject, uint64_t *value)
{
    uint64_t values[WARP_SIZE];
    struct condition_result result = {0};
    struct evaluation evaluation = {subject.thread.warp, subject.frame, &result, subject.host};
    evaluate(&evaluation, expression, 1U << subject.thread.lane, values);

    *value = values[subject.thread.lane];
    return result.failed ? error_new("%s", result.message) : NULL;
}

bool try_evaluate_scalar(const struct expression *expression, struct subject subject, uint64_t *value)
{
    struct error *error = evaluate_scalar(expression, subject, value);
    if (!error)
        return true;
    error_free(error);
    return false;
}
