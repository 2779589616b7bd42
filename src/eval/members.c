// Builds the nodes for the parts of a struct or an array.
#include "eval/members.h"

#include "eval/bases.h"
#include "eval/overloads.h"
#include "eval/reinterpret.h"
#include "symbols/class_names.h"
#include "symbols/template_names.h"
#include "symbols/type_names.h"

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

// Qualified and ambiguous names

// The parts of an object that a search has found.
struct found_parts {
    node_t first;
    size_t count;
    const struct type *last_virtual; // A virtual base is one part, however many ways lead to it.
};

static void add_found(struct found_parts *found, node_t part, const struct type *virtual_base)
{
    bool is_again = virtual_base && found->last_virtual && types_match(virtual_base, found->last_virtual);
    if (!found->first)
        found->first = part;
    found->count += !is_again;
    found->last_virtual = virtual_base;
}

// Within a class, a template's bare name stands for the instance.
static bool is_class_named(const struct type *type, struct qualified_name typed, struct arena *arena)
{
    const char *exact = type_exact_name(type);
    const char *name = exact ? exact : type_class_name(type);
    if (!name)
        return false;

    struct qualified_name actual = split_qualifiers(name, arena);
    if (!strchr(typed.parts[typed.count - 1], '<'))
        actual.parts[actual.count - 1] = split_template_name(actual.parts[actual.count - 1], arena).base;

    size_t left_out;
    return qualified_names_agree(&(struct name_comparison){arena, .is_loose = !exact}, typed, actual, &left_out);
}

static bool declares_member(const struct type *type, const char *name)
{
    size_t count;
    const struct member *members = type_members(type, &count);
    for (size_t i = 0; i < count; i++)
        if (members[i].name && string_equal(members[i].name, name))
            return true;
    return false;
}

// What is sought is the class that the qualifiers name or, if there are none, one that declares the member.
struct part_search {
    const struct node_builder *builder;
    struct qualified_name qualifiers;
    const char *member;
    struct found_parts found;
};

static void find_parts(struct part_search *search, node_t object, const struct type *virtual_base, unsigned depth)
{
    if (object->type->kind != TYPE_STRUCT || depth >= DEEPEST_BASE)
        return;
    if (search->qualifiers.count ? is_class_named(object->type, search->qualifiers, search->builder->arena)
                                 : declares_member(object->type, search->member)) {
        add_found(&search->found, object, virtual_base);
        return;
    }

    size_t count;
    const struct member *members = type_members(object->type, &count);
    for (size_t i = 0; i < count; i++) {
        // A member of a virtual base may be hidden by one of any class that is derived from it.
        bool may_be_hidden = members[i].is_virtual && search->found.count && !search->qualifiers.count;
        if (!members[i].name && !may_be_hidden)
            find_parts(search, member_node(search->builder, object, &members[i]),
                       members[i].is_virtual ? members[i].type : virtual_base, depth + 1);
    }
}

node_t find_named_member(const struct node_builder *builder, node_t object, const char *name,
                         struct suggestion *suggestion)
{
    struct part_search search = {builder, split_qualifiers(name, builder->arena)};
    search.member = search.qualifiers.parts[--search.qualifiers.count];
    if (!search.qualifiers.count && search.qualifiers.is_absolute)
        return NULL;

    find_parts(&search, object, NULL, 0);
    if (!search.found.first)
        return search.qualifiers.count ? NULL : find_member(builder, object, name, suggestion);

    node_t member = search.qualifiers.count ? find_named_member(builder, search.found.first, search.member, suggestion)
                                            : find_member(builder, search.found.first, name, suggestion);

    // A library's description may rely on the order of the bases.
    bool is_users = builder->environment && !builder->environment->given;
    if (member && search.found.count > 1 && is_users)
        return make_absent(builder, member->type, name, "ambiguous; name the base class, as in Base::member");
    return member;
}
