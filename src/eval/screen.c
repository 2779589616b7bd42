// A quick test that rules a condition out. Most conditions begin by comparing a variable with a constant, and are
// asked far more often than they hold.
#include <math.h>

#include "eval/tree.h"

#define SIGN_BIT UINT32_C(0x80000000)

static bool is_word(node_t node)
{
    return (node->kind == NODE_REGISTER || node->kind == NODE_COORDINATE) && node->type->size == 4;
}

static bool is_constant(node_t node)
{
    if (node->kind == NODE_OPERATION || node->kind == NODE_CONVERT)
        return is_constant(node->operands[0]) && (node->kind == NODE_CONVERT || is_constant(node->operands[1]));
    return node->kind == NODE_CONSTANT;
}

// In `a && b`, nothing can hold or fail unless `a` holds.
static node_t first_test(node_t node)
{
    while ((node->kind == NODE_CHOICE && node->operands[2]->kind == NODE_CONSTANT && !node->operands[2]->bits) ||
           (node->kind == NODE_CONVERT && node->operands[0]->type->kind == TYPE_BOOL))
        node = node->operands[0];
    return node;
}

// Gives false if converting the word could change its order, or the constant is beyond its type.
static bool find_key(node_t word, node_t constant, struct word_range *range, uint32_t *key)
{
    const struct type *compared = constant->type;
    if (word->type->kind == TYPE_FLOAT) {
        *range = (struct word_range){SIGN_BIT, ~SIGN_BIT};
        *key = word_range_key(*range, float_bits((float)double_from_bits(constant->bits)));
        return compared->kind == TYPE_FLOAT && compared->size >= 4 && isfinite((float)double_from_bits(constant->bits));
    }
    bool is_signed = compared->is_signed && (compared->size == 4 || word->type->is_signed);
    *range = (struct word_range){is_signed ? SIGN_BIT : 0};
    *key = word_range_key(*range, (uint32_t)constant->bits);
    return compared->kind == TYPE_INTEGER && compared->size >= 4 &&
           (compared->size == 4 || constant->bits <= INT32_MAX);
}

node_t add_screen(node_t condition, struct arena *arena)
{
    node_t test = first_test(condition);
    if (test->kind != NODE_OPERATION || test->width < OPERATION_EQUAL || test->width == OPERATION_UNEQUAL ||
        !is_constant(test->operands[1]))
        return condition;
    struct expression constant = {NODE_CONSTANT, test->operands[1]->type};
    struct error *error = evaluate_scalar(test->operands[1], (struct subject){0}, &constant.bits);
    bool fails = error != NULL;
    error_free(error);
    node_t word = test->operands[0]->kind == NODE_CONVERT ? test->operands[0]->operands[0] : test->operands[0];
    struct screen screen = {word};
    uint32_t key;
    if (fails || !is_word(word) || !find_key(word, &constant, &screen.range, &key) || key == UINT32_MAX)
        return condition;
    // A float's constant has been rounded, and zero has two forms.
    uint32_t slack = word->type->kind == TYPE_FLOAT;
    bool below = test->width == OPERATION_LESS || test->width == OPERATION_AT_MOST;
    screen.range.low = below ? 0 : slack ? key - 1 : key + (test->width == OPERATION_GREATER);
    screen.range.high = !below && test->width != OPERATION_EQUAL ? UINT32_MAX
                        : slack                                  ? key + 1
                                                                 : key - (test->width == OPERATION_LESS && key);
    struct expression *screened = arena_copy(arena, condition, sizeof *condition);
    screened->screen = arena_copy(arena, &screen, sizeof screen);
    return screened;
}

uint32_t screen_lanes(const struct screen *screen, const struct warp *warp, uint32_t frame)
{
    node_t word = screen->word;
    const uint32_t *words = word->kind == NODE_REGISTER
                                ? warp_register_words(warp, frame, word->width)
                                : warp_coordinate_words(warp, word->width, (unsigned)word->bits);
    return words ? words_in_range(words, &screen->range) : EVERY_LANE;
}
