// The operations of a device value. It is a compiled expression, which is evaluated afresh whenever it is looked at.
#include "debugger/device_frame.h"
#include "debugger/frame_operations.h"
#include "debugger/host/nodes.h"
#include "debugger/memory.h"
#include "debugger/presented_children.h"
#include "debugger/state.h"
#include "debugger/triton.h"
#include "eval/access.h"
#include "eval/children.h"

struct value value_of_expression(const struct frame *frame, const struct expression *expression, const char *name,
                                 const char *path)
{
    return (struct value){.operations = &device_value_operations,
                          .frame = *frame,
                          .name = name,
                          .path = path,
                          .handle.expression = expression};
}

static struct subject subject_of(const struct value *value)
{
    if (value->frame.side == FRAME_HOST)
        return host_subject_of(value->frame.debugger, &value->frame.handle.host);
    return focus_environment(value->frame.debugger, value->frame.handle.index).subject;
}

static const struct type *type_of(const struct value *value)
{
    return expression_type(value->handle.expression);
}

static struct error *format_value(const struct value *value, struct format format, struct text *text)
{
    return expression_format(value->handle.expression, subject_of(value), format, text);
}

static void name_type(const struct value *value, struct text *text)
{
    type_name(type_of(value), text);
}

static bool find_address(const struct value *value, uint64_t *address)
{
    struct error *error;
    if (type_of(value)->kind == TYPE_POINTER)
        error = expression_scalar(value->handle.expression, subject_of(value), address);
    else
        error = expression_address(value->handle.expression, subject_of(value), address);

    bool found = !error;
    error_free(error);
    return found;
}

static bool can_watch_reads(const struct value *value)
{
    return expression_is_in_memory(value->handle.expression);
}

static struct error *assign(struct value *value, const char *source, struct arena *arena)
{
    TRY(check_triton_change(&value->frame, value->handle.expression, value->path ? value->path : value->name));
    return assign_on_device(value->frame.debugger, value->frame.handle.index, value->handle.expression, source);
}

// Children

// An array is itself. A pointer is all the elements from there to the end of its object. Anything else gives null.
static const struct expression *as_array(const struct value *value, struct arena *arena)
{
    return expression_elements(value->handle.expression, subject_of(value), arena);
}

static bool points_to_struct(const struct value *value)
{
    const struct type *type = type_of(value);
    return type->kind == TYPE_POINTER && type->target->kind == TYPE_STRUCT;
}

// The struct whose members are the value's: the value itself, or what it points to. Null if there is none.
static const struct expression *find_struct(const struct value *value, struct arena *arena)
{
    if (type_of(value)->kind == TYPE_STRUCT)
        return value->handle.expression;

    const struct expression *array = points_to_struct(value) ? as_array(value, arena) : NULL;
    const char *name;
    return array ? expression_child(array, 0, arena, &name) : NULL;
}

static struct value_shape shape_of(const struct value *value, struct arena *arena)
{
    if (presenter_of(value->handle.expression))
        return presented_shape(value, subject_of(value), arena);

    struct value_shape shape = {.members_are_counted = true};
    const struct expression *object = find_struct(value, arena);
    if (object)
        shape.member_count = presenter_of(object) ? 1 : expression_child_count(object);

    const struct expression *array = as_array(value, arena);
    if (array && points_to_struct(value))
        shape.pointee_count = expression_child_count(array);
    else if (array)
        shape.element_count = expression_child_count(array);

    shape.has_children = shape.member_count || shape.element_count || shape.pointee_count > 1;
    return shape;
}

static const char *member_path(const struct value *parent, const struct member *member, struct arena *arena)
{
    if (!parent->path || (member->is_base && !member->type->name))
        return NULL;

    bool is_pointer = points_to_struct(parent);
    const char *operand = path_as_operand(parent->path, arena);
    if (member->is_base)
        return arena_format(arena, "*(%s *)%s%s", member->type->name, is_pointer ? "" : "&", operand);
    if (member->name)
        return arena_format(arena, "%s%s%s", operand, is_pointer ? "->" : ".", member->name);

    // The members of an anonymous struct or union are named as if they were the parent's own.
    return arena_format(arena, "%s%s", is_pointer ? "*" : "", parent->path);
}

// A struct's members are few enough to be listed at once.
static bool list_members(const struct value *value, uint64_t first, struct arena *arena, value_list *list)
{
    const struct expression *object = find_struct(value, arena);
    if (!object)
        return false;

    if (presenter_of(value->handle.expression)) {
        presented_members(value, subject_of(value), arena, list);
        return false;
    }

    // A pointer leads to the presented object as a whole, so that its summary is seen.
    if (presenter_of(object)) {
        const char *path = value->path ? arena_format(arena, "*%s", path_as_operand(value->path, arena)) : NULL;
        VEC_PUSH(*list, value_of_expression(&value->frame, object, "*", path));
        return false;
    }

    size_t count;
    const struct member *members = type_members(expression_type(object), &count);
    for (uint64_t i = first; i < expression_child_count(object); i++) {
        const char *name;
        const struct expression *member = expression_child(object, i, arena, &name);
        VEC_PUSH(*list, value_of_expression(&value->frame, member, name, member_path(value, &members[i], arena)));
    }
    return false;
}

static void list_elements(const struct value *value, uint64_t first, uint64_t count, struct arena *arena,
                          value_list *list)
{
    if (presenter_of(value->handle.expression)) {
        presented_elements(value, subject_of(value), first, count, arena, list);
        return;
    }

    const struct expression *array = as_array(value, arena);
    if (!array) // The pointer has been changed since its elements were counted.
        return;

    const char *operand = path_as_operand(value->path, arena);
    for (uint64_t i = 0; i < count; i++) {
        const char *subscript;
        const struct expression *element = expression_child(array, first + i, arena, &subscript);
        const char *path = operand ? arena_format(arena, "%s%s", operand, subscript) : NULL;
        VEC_PUSH(*list, value_of_expression(&value->frame, element, subscript, path));
    }
}

static bool is_array_or_pointer(const struct value *value)
{
    return type_of(value)->kind == TYPE_ARRAY || type_of(value)->kind == TYPE_POINTER;
}

static struct error *measure_numbers(const struct value *value, uint64_t limit, struct arena *arena,
                                     struct number_run *run)
{
    const struct expression *array = as_array(value, arena);
    run->element = type_of(value)->target;
    run->count = array ? expression_type(array)->size / run->number->size : 0;
    return NULL;
}

const struct value_operations device_value_operations = {
    .format = format_value,
    .type_name = name_type,
    .type = type_of,
    .address = find_address,
    .can_watch_reads = can_watch_reads,
    .assign = assign,
    .shape = shape_of,
    .members = list_members,
    .elements = list_elements,
    .is_array_or_pointer = is_array_or_pointer,
    .measure_numbers = measure_numbers,
};
