// Turns the first comparison of a condition into a range of 32-bit words.
#include "eval/prefilter.h"

#include <math.h>

#include "engine/lanes.h"
#include "engine/word_range.h"
#include "eval/evaluate.h"

#define SIGN_BIT UINT32_C(0x80000000)

struct prefilter {
    node_t word; // A register or a coordinate of 32 bits.
    struct word_range range;
};

static bool is_word(node_t node)
{
    return (node->kind == NODE_REGISTER || node->kind == NODE_COORDINATE) && node->type->size == 4;
}

static bool is_constant_arithmetic(node_t node)
{
    if (node->kind == NODE_CONVERT)
        return is_constant_arithmetic(node->operands[0]);
    if (node->kind == NODE_OPERATION)
        return is_constant_arithmetic(node->operands[0]) && is_constant_arithmetic(node->operands[1]);
    return node->kind == NODE_CONSTANT;
}

// In `a && b`, nothing can hold or fail unless `a` holds.
static node_t first_test(node_t node)
{
    node_t otherwise = node->operands[2];
    bool is_and = node->kind == NODE_CHOICE && otherwise->kind == NODE_CONSTANT && !otherwise->constant;
    bool converts_bool = node->kind == NODE_CONVERT && node->operands[0]->type->kind == TYPE_BOOL;
    return is_and || converts_bool ? first_test(node->operands[0]) : node;
}

// A word's *key* is an unsigned number that sorts as the word's own type does. This sets how `range` makes keys, and
// gives the constant's key. `compared` is the type in which the two are compared. Gives false if converting the word
// to that type could change its order, or if the constant is beyond the word's type.
static bool find_key(node_t word, const struct type *compared, uint64_t constant, struct word_range *range,
                     uint32_t *key)
{
    if (word->type->kind == TYPE_FLOAT) {
        float rounded = (float)double_from_bits(constant);
        *range = (struct word_range){.flip = SIGN_BIT, .flip_if_negative = ~SIGN_BIT};
        *key = word_range_key(*range, float_bits(rounded));
        return compared->kind == TYPE_FLOAT && compared->size >= 4 && isfinite(rounded);
    }

    bool is_signed = compared->is_signed && (compared->size == 4 || word->type->is_signed);
    *range = (struct word_range){.flip = is_signed ? SIGN_BIT : 0};
    *key = word_range_key(*range, (uint32_t)constant);

    bool constant_fits = compared->size == 4 || constant <= INT32_MAX;
    return compared->kind == TYPE_INTEGER && compared->size >= 4 && constant_fits;
}

static void set_bounds(struct word_range *range, enum operation comparison, uint32_t key, bool is_float)
{
    range->low = key;
    range->high = key;
    if (is_float) {
        // The constant has been rounded, and zero has two forms, so the keys on both sides must pass too.
        range->low--;
        range->high++;
    } else if (comparison == OPERATION_GREATER) {
        range->low++;
    } else if (comparison == OPERATION_LESS && key > 0) {
        range->high--;
    }

    if (comparison == OPERATION_LESS || comparison == OPERATION_AT_MOST)
        range->low = 0;
    else if (comparison == OPERATION_GREATER || comparison == OPERATION_AT_LEAST)
        range->high = UINT32_MAX;
}

static bool find_prefilter(node_t test, struct prefilter *prefilter)
{
    if (test->kind != NODE_OPERATION || !operation_compares(test->operation) || test->operation == OPERATION_UNEQUAL)
        return false;

    node_t left = test->operands[0];
    node_t right = test->operands[1];
    node_t word = left->kind == NODE_CONVERT ? left->operands[0] : left;
    if (!is_word(word) || !is_constant_arithmetic(right))
        return false;

    uint64_t constant;
    uint32_t key;
    if (!try_evaluate_scalar(right, (struct subject){0}, &constant))
        return false;
    if (!find_key(word, right->type, constant, &prefilter->range, &key) || key == UINT32_MAX)
        return false;

    prefilter->word = word;
    set_bounds(&prefilter->range, test->operation, key, word->type->kind == TYPE_FLOAT);
    return true;
}

node_t with_prefilter(node_t condition, struct arena *arena)
{
    struct prefilter prefilter;
    if (!find_prefilter(first_test(condition), &prefilter))
        return condition;

    struct expression *copy = arena_copy(arena, condition, sizeof *condition);
    copy->prefilter = arena_copy(arena, &prefilter, sizeof prefilter);
    return copy;
}

uint32_t prefilter_lanes(const struct prefilter *prefilter, const struct warp *warp, uint32_t frame)
{
    node_t word = prefilter->word;
    const uint32_t *words;
    if (word->kind == NODE_REGISTER)
        words = warp_register_words(warp, frame, word->register_index);
    else
        words = warp_coordinate_words(warp, word->coordinate.which, word->coordinate.axis);
    return words ? words_in_range(words, &prefilter->range) : EVERY_LANE;
}
