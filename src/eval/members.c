// Builds the nodes for the parts of a struct or an array.
#include "eval/members.h"

#include "eval/bases.h"
#include "eval/reinterpret.h"

// Reads the bytes that hold the field as an integer, and takes the field's bits from that.
static node_t bit_field_node(const struct node_builder *builder, node_t object, const struct member *field)
{
    struct type *holder_type = ARENA_NEW(builder->arena, struct type);
    *holder_type = (struct type){TYPE_INTEGER, "bits", .size = MIN((field->bit_offset + field->bit_size + 7) / 8, 8)};

    node_t holder = member_node(builder, object, &(struct member){.type = holder_type, .offset = field->offset});
    return make_bits(builder, field->type, holder, field->bit_offset, field->bit_size);
}

node_t member_node(const struct node_builder *builder, node_t object, const struct member *member)
{
    const struct type *type = member->type;
    if (member->bit_size)
        return bit_field_node(builder, object, member);
    if (object->kind == NODE_ABSENT)
        return make_absent(builder, type, object->absent.name, object->absent.reason);
    if (member->is_virtual)
        return virtual_base_node(builder, object, member);
    if (object->kind == NODE_MEMORY)
        return object_at(builder, type, offset_address(builder, object->operands[0], member->offset));

    if (member->offset + type->size > object->type->size)
        return make_absent(builder, type, "it", "out of range");
    return part_of_value(builder, object, type, member->offset);
}

node_t element_node(const struct node_builder *builder, node_t array, uint64_t index)
{
    const struct type *element = array->type->target;
    return member_node(builder, array, &(struct member){.type = element, .offset = index * element->size});
}

static node_t find_member_within(const struct node_builder *builder, node_t object, const char *name,
                                 struct suggestion *suggestion, unsigned depth)
{
    if (object->type->kind != TYPE_STRUCT || depth >= DEEPEST_BASE)
        return NULL;
    size_t count;
    const struct member *members = type_members(object->type, &count);

    for (size_t i = 0; i < count; i++) {
        if (!members[i].name)
            continue;
        if (string_equal(members[i].name, name))
            return follow_reference(builder, member_node(builder, object, &members[i]));
        suggestion_consider(suggestion, members[i].name);
    }

    // Base classes and anonymous unions come after the class's own members.
    for (size_t i = 0; i < count; i++) {
        if (members[i].name)
            continue;
        node_t part = member_node(builder, object, &members[i]);
        node_t found = find_member_within(builder, part, name, suggestion, depth + 1);
        if (found)
            return found;
    }
    return NULL;
}

node_t find_member(const struct node_builder *builder, node_t object, const char *name, struct suggestion *suggestion)
{
    return find_member_within(builder, object, name, suggestion, 0);
}
