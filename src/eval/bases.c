// Where base classes lie within an object.
//
// nvcc gives a virtual base the offset that it has when its class is the whole object. Behind a pointer the class may
// be part of a larger one, and only the virtual table has the offset.
#include "eval/tree.h"

enum { DEEPEST_BASE = 64, FIRST_BASE_SLOT = -24 };

static bool is_within_variable(node_t address)
{
    while (address->kind == NODE_OPERATION && address->type->kind != TYPE_POINTER)
        address = address->operands[0];
    return address->kind == NODE_ADDRESS;
}

// The order of several in the table depends on declarations that nvcc does not describe. One that shares the table,
// at offset zero, has other entries before its own.
static bool has_first_slot(const struct type *type, const struct member *base)
{
    size_t count, virtual_bases = 0;
    const struct member *members = type_members(type, &count);
    for (size_t i = 0; i < count; i++)
        virtual_bases += members[i].is_virtual;
    return virtual_bases == 1 && base->offset;
}

node_t virtual_base_node(const struct builder *builder, node_t object, const struct member *base)
{
    const struct type *number = type_builtin("long");
    node_t address = object->kind == NODE_MEMORY ? object->operands[0] : NULL;
    if (address && is_within_variable(address))
        return object_at(builder, base->type, offset_address(builder, address, base->offset));
    struct expression unknown = {NODE_ABSENT, base->type, .name = base->type->name ? base->type->name : "it",
                                 .reason = "a virtual base, whose place is not known"};
    if (!address || !has_first_slot(object->type, base))
        return make_node(builder, unknown);
    node_t table = object_at(builder, number, address);
    node_t offset = object_at(builder, number, offset_address(builder, table, (uint64_t)FIRST_BASE_SLOT));
    // nvcc leaves out an empty virtual base, which may have the slot instead. It lies at the whole object's start.
    node_t is_its_own =
        operate(builder, OPERATION_GREATER, type_builtin("bool"), offset, make_constant(builder, number, 0));
    unknown.type = number;
    struct expression choice = {NODE_CHOICE, number, {is_its_own, offset, make_node(builder, unknown)}};
    return object_at(builder, base->type, operate(builder, OPERATION_ADD, number, address, make_node(builder, choice)));
}

// Where a base class lies within a whole object, if it is one of its bases. `through` is the direct base on the way.
static bool find_base(const struct type *derived, const struct type *base, uint64_t *offset,
                      const struct member **through, unsigned depth)
{
    size_t count = 0;
    if (derived->kind != TYPE_STRUCT || base->kind != TYPE_STRUCT || depth > DEEPEST_BASE)
        return false;
    if (derived->name && base->name && string_equal(derived->name, base->name))
        return true;
    const struct member *members = type_members(derived, &count);
    for (size_t i = 0; i < count; i++) {
        if (members[i].is_base && find_base(members[i].type, base, offset, through, depth + 1)) {
            *offset += members[i].offset;
            *through = &members[i];
            return true;
        }
    }
    return false;
}

node_t move_class_pointer(const struct builder *builder, const struct type *type, node_t pointer)
{
    const struct member *through = NULL;
    uint64_t up = 0, down = 0;
    bool is_upward = find_base(pointer->type->target, type->target, &up, &through, 0);
    if (!is_upward)
        find_base(type->target, pointer->type->target, &down, &through, 0);
    if (!through)
        return pointer;
    node_t moved = offset_address(builder, pointer, up - down);
    if (is_upward && through->is_virtual) {
        // The address of a variable, taken with &, is still that of a whole object.
        node_t address = pointer->kind == NODE_CONVERT && pointer->operands[0]->type->kind != TYPE_POINTER
                             ? pointer->operands[0]
                             : pointer;
        node_t base = virtual_base_node(builder, object_at(builder, pointer->type->target, address), through);
        struct expression unknown = {NODE_ABSENT, type, .name = base->name, .reason = base->reason};
        moved = base->kind == NODE_ABSENT ? make_node(builder, unknown)
                                          : offset_address(builder, base->operands[0], up - through->offset);
    }
    return moved == pointer ? pointer
                            : make_node(builder, (struct expression){NODE_CHOICE, type, {pointer, moved, pointer}});
}
