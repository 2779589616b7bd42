// Takes a value apart, and turns a pointer into the array that it points into.
#include "eval/children.h"

#include "engine/blocks.h"
#include "engine/memory_map.h"
#include "eval/access.h"
#include "eval/members.h"

uint64_t expression_child_count(const struct expression *expression)
{
    const struct type *type = expression->type;
    if (expression->kind == NODE_ABSENT)
        return 0;
    if (type->kind == TYPE_POINTER)
        return type_is_object(type->target) ? 1 : 0;
    if (type->kind == TYPE_ARRAY)
        return type->count;

    size_t count = 0;
    if (type->kind == TYPE_STRUCT)
        type_members(type, &count);
    return count;
}

const struct expression *expression_child(const struct expression *expression, uint64_t index, struct arena *arena,
                                          const char **name)
{
    const struct node_builder builder = {.arena = arena};
    const struct type *type = expression->type;

    if (type->kind == TYPE_POINTER) {
        *name = "*";
        return object_at(&builder, type->target, expression);
    }
    if (type->kind == TYPE_ARRAY) {
        *name = arena_format(arena, "[%lu]", index);
        return follow_reference(&builder, element_node(&builder, expression, index));
    }

    size_t count;
    const struct member *member = &type_members(type, &count)[index];
    if (member->name)
        *name = member->name;
    else
        *name = arena_format(arena, "<%s>", member->type->name ? member->type->name : "anonymous");
    return follow_reference(&builder, member_node(&builder, expression, member));
}

// How many bytes lie between an address and the end of its object. Zero if that is not known.
static uint64_t bytes_to_end(struct thread thread, uint64_t address)
{
    struct launch *launch = warp_launch(thread.warp);
    if (in_window(address, SHARED_WINDOW)) {
        struct shared_object shared;
        bool is_inside = launch_shared_object(launch, address, &shared) && address - shared.start < shared.size;
        return is_inside ? shared.start + shared.size - address : 0;
    }

    const struct annotated_range *range = launch_annotated_range(launch, address);
    if (range && range->kind == RANGE_REGION)
        return range_end(range) - address;
    if (range && range->tensor_noun)
        return 0;

    const struct region *region = launch_region(launch, address);
    return region ? region->start + region->size - address : 0;
}

static bool find_readable_address(node_t pointer, struct subject subject, uint64_t *address)
{
    struct error *error = expression_scalar(pointer, subject, address);
    if (error) {
        error_free(error);
        return false;
    }

    char first_byte;
    return thread_read_memory(subject.thread, *address, &first_byte, 1);
}

const struct expression *expression_elements(const struct expression *expression, struct subject subject,
                                             struct arena *arena)
{
    const struct type *type = expression->type;
    if (type->kind == TYPE_ARRAY && type->count)
        return expression;

    // An array without a size, as dynamic shared memory is, counts as a pointer.
    if (type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY)
        return NULL;
    const struct type *element = type->target;
    if (!element->size || !type_is_object(element) || !subject.thread.warp)
        return NULL;

    uint64_t address;
    if (!find_readable_address(expression, subject, &address))
        return NULL;

    const struct node_builder builder = {.arena = arena};
    uint64_t count = MAX(bytes_to_end(subject.thread, address) / element->size, 1);
    return object_at(&builder, type_array_of(arena, element, count),
                     make_constant(&builder, type_builtin("unsigned long"), address));
}

struct error *list_parts(const struct node_builder *builder, node_t object, part_list *parts)
{
    const struct presenter *presenter = presenter_of(object);
    size_t count_before = parts->count;
    if (presenter && presenter->parts)
        TRY(presenter->parts(builder, object, parts));

    struct element_grid grid;
    TRY(measure_elements(builder, object, &grid));
    if (grid.rank || parts->count > count_before || (presenter && object->shown_as))
        return NULL;

    for (uint64_t i = 0; i < expression_child_count(object); i++) {
        struct part part = {0};
        part.value = expression_child(object, i, builder->arena, &part.name);
        VEC_PUSH(*parts, part);
    }
    return NULL;
}
