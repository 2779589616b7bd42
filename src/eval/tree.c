// Makes the nodes of an expression's tree.
#include "eval/tree.h"

#include "eval/scalar.h"

static void inherit(struct expression *node, node_t part)
{
    node->depth = MAX(node->depth, part->depth + 1);
    node->may_be_stale |= part->may_be_stale;
    node->lacks_address |= part->lacks_address;
    if (part->newest_variable.line > node->newest_variable.line)
        node->newest_variable = part->newest_variable;
}

node_t make_node(const struct node_builder *builder, struct expression node)
{
    for (size_t i = 0; i < COUNT_OF(node.operands); i++)
        if (node.operands[i])
            inherit(&node, node.operands[i]);
    return arena_copy(builder->arena, &node, sizeof node);
}

node_t make_constant(const struct node_builder *builder, const struct type *type, uint64_t scalar)
{
    return make_node(builder, (struct expression){NODE_CONSTANT, type, .constant = scalar});
}

node_t make_absent(const struct node_builder *builder, const struct type *type, const char *name, const char *reason)
{
    return make_node(builder, (struct expression){NODE_ABSENT, type, .absent = {name, reason}});
}

node_t make_bits(const struct node_builder *builder, const struct type *type, node_t whole, unsigned first,
                 unsigned count)
{
    return make_node(builder, (struct expression){NODE_BITS, type, {whole}, .bits = {first, count}});
}

node_t make_operation(const struct node_builder *builder, enum operation operation, const struct type *type,
                      node_t left, node_t right)
{
    return make_node(builder, (struct expression){NODE_OPERATION, type, {left, right}, .operation = operation});
}

node_t make_choice(const struct node_builder *builder, const struct type *type, node_t test, node_t yes, node_t no)
{
    return make_node(builder, (struct expression){NODE_CHOICE, type, {test, yes, no}});
}

node_t make_coordinate(const struct node_builder *builder, enum coordinate which, unsigned axis)
{
    const struct type *type = type_builtin("unsigned int");
    return make_node(builder, (struct expression){NODE_COORDINATE, type, .coordinate = {which, axis}});
}

node_t make_pieces(const struct node_builder *builder, const struct type *type, const struct value_piece *pieces,
                   size_t count)
{
    const struct value_piece *copy = arena_copy(builder->arena, pieces, count * sizeof *pieces);
    struct expression node = {NODE_PIECES, type, .pieces = {copy, count}};
    for (size_t i = 0; i < count; i++)
        inherit(&node, pieces[i].value);
    return make_node(builder, node);
}

node_t make_from_bytes(const struct node_builder *builder, const struct type *type, const void *bytes)
{
    if (!type_is_scalar(type) && type->kind != TYPE_REFERENCE) {
        const uint8_t *copy = arena_copy(builder->arena, bytes, type->size);
        return make_node(builder, (struct expression){NODE_BYTES, type, .bytes = copy});
    }

    uint64_t stored = 0;
    memcpy(&stored, bytes, type->size);
    return follow_reference(builder, make_constant(builder, type, scalar_from_stored(type, stored)));
}

// Whether every scalar of one type has the same 64 bits in the other.
static bool conversion_keeps_bits(const struct type *to, const struct type *from)
{
    if (to->kind != from->kind)
        return false;
    if (to->size == from->size)
        return to->is_signed == from->is_signed && to->is_brain_float == from->is_brain_float;

    bool widens = to->size > from->size && to->size >= 4 && to->size <= 8;
    bool holds_every_value = to->kind == TYPE_FLOAT || to->is_signed || !from->is_signed;
    return widens && holds_every_value;
}

node_t make_conversion(const struct node_builder *builder, const struct type *type, node_t node)
{
    if (node->type == type)
        return node;
    if (node->kind == NODE_CONSTANT)
        return make_constant(builder, type, scalar_convert(type, node->type, node->constant));

    bool keeps_bits = conversion_keeps_bits(type, node->type);
    return make_node(builder, (struct expression){NODE_CONVERT, type, {node}, .keeps_bits = keeps_bits});
}

node_t object_at(const struct node_builder *builder, const struct type *type, node_t address)
{
    return make_node(builder, (struct expression){NODE_MEMORY, type, {address}});
}

node_t offset_address(const struct node_builder *builder, node_t address, uint64_t offset)
{
    if (!offset)
        return address;
    const struct type *number = type_builtin("unsigned long");
    return make_operation(builder, OPERATION_ADD, number, address, make_constant(builder, number, offset));
}

node_t follow_reference(const struct node_builder *builder, node_t node)
{
    return node->type->kind == TYPE_REFERENCE ? object_at(builder, node->type->target, node) : node;
}
