// Follows the routine's own `this` to what the source means by a name.
#include "eval/implied_names.h"

#include "engine/blocks.h"
#include "eval/access.h"
#include "eval/evaluate.h"
#include "eval/lookup.h"
#include "eval/members.h"
#include "eval/operators.h"
#include "symbols/structured_bindings.h"
#include "symbols/template_names.h"

// The object that the routine is a member of, which for a lambda is its closure. Null if there is none.
static node_t find_own_object(const struct node_builder *builder)
{
    variable_list variables = {0};
    scope_variables_named(builder->environment->scope, "this", &variables);

    node_t object = NULL;
    VEC_EACH(variable, variables) {
        bool is_own = string_equal(variable->name, "this") || string_equal(variable->name, CLOSURE_NAME);
        if (is_own && !object && variable->type->kind == TYPE_POINTER && variable->type->target->kind == TYPE_STRUCT)
            object = object_at(builder, variable->type->target, variable_node(builder, variable));
    }
    VEC_FREE(variables);
    return object;
}

// A lambda that captures *this holds a copy, and `this` points to that.
static node_t this_in_closure(const struct node_builder *builder, node_t closure)
{
    struct suggestion unused = {""};
    node_t captured = find_member(builder, closure, "this", &unused);
    if (!captured)
        captured = find_member(builder, closure, "__this", &unused); // Clang's name for it.
    if (captured && captured->type->kind == TYPE_STRUCT)
        error_free(build_unary(builder, '&', captured, &captured));
    return captured && captured->type->kind == TYPE_POINTER ? captured : NULL;
}

node_t find_captured_this(const struct node_builder *builder)
{
    node_t object = find_own_object(builder);
    return object ? this_in_closure(builder, object) : NULL;
}

node_t explain_host_this(const struct node_builder *builder, node_t pointer, node_t member, const char *name)
{
    struct subject subject = builder->environment ? builder->environment->subject : (struct subject){0};
    uint64_t address, captured_address;
    char first_byte;
    if (!subject.thread.warp || !builder->environment->scope.function ||
        !try_evaluate_scalar(pointer, subject, &address))
        return member;
    if (!address || subject_read_memory(subject, address, &first_byte, 1) ||
        launch_region(warp_launch(subject.thread.warp), address))
        return member;

    node_t captured = find_captured_this(builder);
    if (!captured || !try_evaluate_scalar(captured, subject, &captured_address) || captured_address != address)
        return member;
    return make_absent(builder, member->type, name, "not on the device: the captured this points to host memory");
}

node_t find_implied_member(const struct node_builder *builder, const char *name, struct suggestion *suggestion)
{
    node_t object = find_own_object(builder);
    node_t found = object ? find_named_member(builder, object, name, suggestion) : NULL;
    node_t outer = object && !found ? this_in_closure(builder, object) : NULL;
    if (!outer)
        return found;

    found = find_named_member(builder, object_at(builder, outer->type->target, outer), name, suggestion);
    return found ? explain_host_this(builder, outer, found, name) : NULL;
}

void list_captures(const struct environment *environment, struct arena *arena, capture_list *captures)
{
    const struct node_builder builder = {environment, arena};
    node_t closure = find_own_object(&builder);
    if (!closure || !type_is_closure(closure->type))
        return;

    size_t count;
    const struct member *members = type_members(closure->type, &count);
    for (size_t i = 0; i < count; i++) {
        if (!members[i].name)
            continue;

        node_t node = follow_reference(&builder, member_node(&builder, closure, &members[i]));
        bool is_copy = string_equal(members[i].name, "this") && node->type->kind == TYPE_STRUCT;
        VEC_PUSH(*captures, {is_copy ? "*this" : members[i].name, node});
    }
}

// A class with bases may be one that is taken apart by get<>, which need not give its members.
node_t find_structured_binding(const struct node_builder *builder, const struct variable *variable)
{
    struct structured_binding binding;
    if (!builder->environment || !scope_find_binding(builder->environment->scope, variable, &binding))
        return NULL;

    node_t whole = variable_node(builder, &binding.holder);
    if (whole->type->kind == TYPE_ARRAY && whole->type->count == binding.count)
        return element_node(builder, whole, binding.index);
    if (whole->type->kind != TYPE_STRUCT)
        return NULL;

    size_t count;
    const struct member *members = type_members(whole->type, &count);
    for (size_t i = 0; i < count; i++)
        if (!members[i].name)
            return NULL;
    return count == binding.count ? follow_reference(builder, member_node(builder, whole, &members[binding.index]))
                                  : NULL;
}
