// Takes parts of values that may be in no memory.
#include "eval/reinterpret.h"

#include "eval/evaluate.h"

// An index that is not constant becomes a chain of choices, with one for each place that it could mean.
enum { MOST_PLACES = 128 };

// A float is computed with as a double, which would change the bits of a NaN. So where it can be, it is read as an
// integer in the first place.
static node_t with_exact_bits(const struct node_builder *builder, node_t value)
{
    bool is_stored = value->kind == NODE_REGISTER || value->kind == NODE_BITS || value->kind == NODE_CALL;
    if (!is_stored || value->type->kind != TYPE_FLOAT)
        return value;

    struct type *integer = ARENA_NEW(builder->arena, struct type);
    *integer = (struct type){TYPE_INTEGER, "bits", .size = value->type->size};
    struct expression copy = *value;
    copy.type = integer;
    return make_node(builder, copy);
}

static node_t part_of_pieces(const struct node_builder *builder, const struct value_piece *pieces, size_t count,
                             const struct type *type, int64_t offset)
{
    struct value_piece *moved = ARENA_ARRAY(builder->arena, struct value_piece, count);
    for (size_t i = 0; i < count; i++) {
        node_t value = pieces[i].value;
        int64_t within = offset - pieces[i].offset;
        if (within >= 0 && (uint64_t)within + type->size <= value->type->size)
            return part_of_value(builder, value, type, (uint64_t)within);
        moved[i] = (struct value_piece){value, -within};
    }
    return make_pieces(builder, type, moved, count);
}

static node_t part_of_coordinates(const struct node_builder *builder, enum coordinate which, const struct type *type,
                                  uint64_t offset)
{
    struct value_piece axes[3];
    for (unsigned axis = 0; axis < COUNT_OF(axes); axis++)
        axes[axis] = (struct value_piece){make_coordinate(builder, which, axis), (int64_t)(axis * sizeof(uint32_t))};
    return part_of_pieces(builder, axes, COUNT_OF(axes), type, (int64_t)offset);
}

node_t part_of_value(const struct node_builder *builder, node_t value, const struct type *type, uint64_t offset)
{
    if (type == value->type)
        return value;

    switch (value->kind) {
    case NODE_MEMORY:
        return object_at(builder, type, offset_address(builder, value->operands[0], offset));
    case NODE_ABSENT:
        return make_absent(builder, type, value->absent.name, value->absent.reason);
    case NODE_BYTES:
        return make_from_bytes(builder, type, value->bytes + offset);
    case NODE_COORDINATES:
        return part_of_coordinates(builder, value->coordinate.which, type, offset);
    case NODE_PIECES:
        return part_of_pieces(builder, value->pieces.items, value->pieces.count, type, (int64_t)offset);
    case NODE_CHOICE:
        return make_choice(builder, type, value->operands[0], part_of_value(builder, value->operands[1], type, offset),
                           part_of_value(builder, value->operands[2], type, offset));
    default:
        break;
    }

    if (value->type->size > sizeof(uint64_t))
        return make_pieces(builder, type, &(struct value_piece){value, -(int64_t)offset}, 1);
    return make_bits(builder, type, with_exact_bits(builder, value), (unsigned)offset * 8, (unsigned)type->size * 8);
}

struct error *build_bit_cast(const struct node_builder *builder, const struct type *type, node_t value, node_t *result)
{
    if (!type_is_object(type) || type->kind == TYPE_REFERENCE)
        return error_new("bit_cast cannot make a value of that type.");
    if (type->size != value->type->size)
        return error_new("bit_cast needs two types of one size, but these have %lu and %lu bytes.", type->size,
                         value->type->size);

    *result = part_of_value(builder, value, type, 0);
    return NULL;
}

struct error *require_addresses(node_t node)
{
    return node->lacks_address ? error_new("The value is not in memory, so it has no address.") : NULL;
}

// Gives the value that the pointer points into, or null if it is more than a sum. `offset` is then in bytes.
static node_t find_pointed_value(const struct node_builder *builder, node_t pointer, node_t *offset)
{
    const struct type *number = type_builtin("long");
    if (pointer->kind == NODE_NO_ADDRESS) {
        *offset = make_constant(builder, number, 0);
        return pointer->operands[0];
    }

    // A cast between classes tests whether the pointer is null, which this one is not.
    if (pointer->kind == NODE_CHOICE && pointer->operands[0] == pointer->operands[2])
        return find_pointed_value(builder, pointer->operands[1], offset);
    if (pointer->kind == NODE_CONVERT && pointer->type->kind != TYPE_FLOAT && pointer->type->size == number->size)
        return find_pointed_value(builder, pointer->operands[0], offset);
    if (pointer->kind != NODE_OPERATION || pointer->operands[1]->lacks_address)
        return NULL;
    if (pointer->operation != OPERATION_ADD && pointer->operation != OPERATION_SUBTRACT)
        return NULL;

    node_t value = find_pointed_value(builder, pointer->operands[0], offset);
    if (value)
        *offset = make_operation(builder, pointer->operation, number, *offset, pointer->operands[1]);
    return value;
}

static struct error *part_at_constant(const struct node_builder *builder, node_t value, const struct type *type,
                                      node_t offset, node_t *result)
{
    uint64_t start;
    TRY(evaluate_scalar(offset, (struct subject){0}, &start));
    if (type->size > value->type->size || start > value->type->size - type->size)
        return error_new("That is out of range: it takes %lu bytes from byte %ld of a value that has %lu, and is in no "
                         "memory.",
                         type->size, (int64_t)start, value->type->size);

    *result = part_of_value(builder, value, type, start);
    return NULL;
}

static struct error *part_at_variable(const struct node_builder *builder, node_t value, const struct type *type,
                                      node_t offset, node_t *result)
{
    // Only aligned places are tried. No type needs more alignment than the lowest bit of its size.
    uint64_t step = MAX(type->size & -type->size, 1);
    if (value->type->size / step > MOST_PLACES)
        return error_new("A value that is in no memory and has more than %d elements needs a constant index.",
                         MOST_PLACES);

    *result = make_absent(builder, type, "the element", "out of range");
    for (uint64_t start = 0; start + type->size <= value->type->size; start += step) {
        node_t place = make_constant(builder, offset->type, start);
        node_t is_here = make_operation(builder, OPERATION_EQUAL, type_builtin("bool"), offset, place);
        *result = make_choice(builder, type, is_here, part_of_value(builder, value, type, start), *result);
    }
    return NULL;
}

struct error *build_pointee_without_address(const struct node_builder *builder, node_t pointer, node_t *result)
{
    node_t offset = NULL;
    node_t value = find_pointed_value(builder, pointer, &offset);
    if (!value)
        return require_addresses(pointer);

    if (expression_is_constant(offset))
        return part_at_constant(builder, value, pointer->type->target, offset, result);
    return part_at_variable(builder, value, pointer->type->target, offset, result);
}
