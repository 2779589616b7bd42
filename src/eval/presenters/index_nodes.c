// Builds the nodes that compute an element's place.
#include "eval/presenters/index_nodes.h"

#include "eval/evaluate.h"
#include "eval/presentation.h"

node_t index_constant(const struct node_builder *builder, int64_t number)
{
    return make_constant(builder, type_builtin("long"), (uint64_t)number);
}

static bool is_number(node_t node, uint64_t number)
{
    return node->kind == NODE_CONSTANT && node->constant == number;
}

node_t index_operation(const struct node_builder *builder, enum operation operation, node_t left, node_t right)
{
    const struct type *type = type_builtin("long");
    left = make_conversion(builder, type, left);
    right = make_conversion(builder, type, right);

    bool scales = operation == OPERATION_MULTIPLY || operation == OPERATION_DIVIDE;
    if ((operation == OPERATION_ADD && is_number(right, 0)) || (scales && is_number(right, 1)))
        return left;
    if ((operation == OPERATION_ADD && is_number(left, 0)) || (operation == OPERATION_MULTIPLY && is_number(left, 1)))
        return right;

    node_t node = make_operation(builder, operation, type, left, right);
    uint64_t value;
    bool is_constant = left->kind == NODE_CONSTANT && right->kind == NODE_CONSTANT;
    if (is_constant && try_evaluate_scalar(node, (struct subject){0}, &value))
        return make_constant(builder, type, value);
    return node;
}

struct error *index_of(const struct node_builder *builder, node_t node, node_t *index)
{
    TRY(presented_value(builder, node, index));
    return type_is_integral((*index)->type) ? NULL : error_new("An index must be an integer.");
}

node_t index_below(const struct node_builder *builder, node_t index, int64_t limit)
{
    node_t is_inside = index_operation(builder, OPERATION_AND, index_with(builder, index, OPERATION_AT_LEAST, 0),
                                       index_with(builder, index, OPERATION_LESS, limit));
    if (is_number(is_inside, true))
        return index;

    const struct type *type = type_builtin("long");
    const char *reason = arena_format(builder->arena, "an index is outside the range from 0 to %ld", limit - 1);
    node_t failure = make_absent(builder, type, "the element", reason);
    return make_choice(builder, type, is_inside, make_conversion(builder, type, index), failure);
}
