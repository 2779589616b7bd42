// Finds base classes within an object.
//
// nvcc gives a virtual base the offset that it has when its class is the whole object. Behind a pointer the class may
// be part of a larger one, and only the virtual table has the offset.
#include "eval/bases.h"

#include "symbols/class_names.h"

// Where a virtual table keeps the offset of the first virtual base, relative to the address that objects point to.
enum { FIRST_BASE_SLOT = -24 };

// An object that lies within a variable, and was reached through no pointer, has exactly its declared class.
static bool is_within_variable(node_t address)
{
    while (address->kind == NODE_OPERATION && address->type->kind != TYPE_POINTER)
        address = address->operands[0];
    return address->kind == NODE_ADDRESS;
}

// The order of several virtual bases in the table depends on declarations that nvcc does not describe. A base at offset
// zero shares the table, and has other entries before its own.
static bool has_first_slot(const struct type *type, const struct member *base)
{
    size_t count;
    const struct member *members = type_members(type, &count);

    size_t virtual_bases = 0;
    for (size_t i = 0; i < count; i++)
        if (members[i].is_virtual)
            virtual_bases++;
    return virtual_bases == 1 && base->offset != 0;
}

static node_t unknown_place(const struct node_builder *builder, const struct type *type, const struct member *base)
{
    const char *name = base->type->name ? base->type->name : "it";
    return make_absent(builder, type, name, "a virtual base, whose place is not known");
}

node_t virtual_base_node(const struct node_builder *builder, node_t object, const struct member *base)
{
    if (object->kind != NODE_MEMORY)
        return unknown_place(builder, base->type, base);

    node_t address = object->operands[0];
    if (is_within_variable(address))
        return object_at(builder, base->type, offset_address(builder, address, base->offset));
    if (!has_first_slot(object->type, base))
        return unknown_place(builder, base->type, base);

    const struct type *number = type_builtin("long");
    node_t table = object_at(builder, number, address);
    node_t in_slot = object_at(builder, number, offset_address(builder, table, (uint64_t)FIRST_BASE_SLOT));

    // nvcc leaves out an empty virtual base, which may have the slot instead. That one lies at the whole object's
    // start, so only a positive offset is surely this base's.
    node_t zero = make_constant(builder, number, 0);
    node_t is_positive = make_operation(builder, OPERATION_GREATER, type_builtin("bool"), in_slot, zero);
    node_t offset = make_choice(builder, number, is_positive, in_slot, unknown_place(builder, number, base));
    return object_at(builder, base->type, make_operation(builder, OPERATION_ADD, number, address, offset));
}

// The way from a class to one of its bases.
struct base_path {
    uint64_t offset;                 // Where the base lies, if the class is the whole object.
    const struct member *first_step; // The direct base on the way. Null if the two classes are the same.
};

// A class and its base part have entries of their own, and a typedef has another name.
static bool is_same_class(const struct type *a, const struct type *b)
{
    const char *first = type_exact_name(a), *second = type_exact_name(b);
    return a->aggregate == b->aggregate || (first && second && string_equal(first, second));
}

// Changes `path` only if it succeeds.
static bool find_base(const struct type *derived, const struct type *base, struct base_path *path, unsigned depth)
{
    if (derived->kind != TYPE_STRUCT || base->kind != TYPE_STRUCT || depth > DEEPEST_BASE)
        return false;
    if (is_same_class(derived, base))
        return true;

    size_t count;
    const struct member *members = type_members(derived, &count);
    for (size_t i = 0; i < count; i++) {
        if (members[i].is_base && find_base(members[i].type, base, path, depth + 1)) {
            path->offset += members[i].offset;
            path->first_step = &members[i];
            return true;
        }
    }
    return false;
}

static node_t address_through_virtual_base(const struct node_builder *builder, const struct type *type, node_t pointer,
                                           struct base_path path)
{
    // The address of a variable, taken with &, is still that of a whole object, so look beneath the conversion.
    bool is_converted_address = pointer->kind == NODE_CONVERT && pointer->operands[0]->type->kind != TYPE_POINTER;
    node_t address = is_converted_address ? pointer->operands[0] : pointer;

    node_t base = virtual_base_node(builder, object_at(builder, pointer->type->target, address), path.first_step);
    if (base->kind == NODE_ABSENT)
        return make_absent(builder, type, base->absent.name, base->absent.reason);
    return offset_address(builder, base->operands[0], path.offset - path.first_step->offset);
}

node_t adjust_class_pointer(const struct node_builder *builder, const struct type *type, node_t pointer)
{
    const struct type *from = pointer->type->target;
    struct base_path path = {0};
    node_t adjusted = pointer;

    if (find_base(from, type->target, &path, 0)) {
        if (path.first_step && path.first_step->is_virtual)
            adjusted = address_through_virtual_base(builder, type, pointer, path);
        else
            adjusted = offset_address(builder, pointer, path.offset);
    } else if (find_base(type->target, from, &path, 0)) {
        adjusted = offset_address(builder, pointer, -path.offset);
    }
    if (adjusted == pointer)
        return pointer;

    // A null pointer stays null.
    return make_choice(builder, type, pointer, adjusted, pointer);
}
