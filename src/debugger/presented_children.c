// Asks a presenter for a value's parts and elements, and names them as Visual Studio does.
#include "debugger/presented_children.h"

#include "debugger/device_frame.h"
#include "eval/children.h"

static struct node_builder builder_for(struct subject subject, struct arena *arena)
{
    const struct environment environment = {.subject = subject};
    return (struct node_builder){arena_copy(arena, &environment, sizeof environment), arena};
}

// A value whose presenter fails has no elements. Its text says why, and its members can still be seen.
static struct element_grid grid_of(const struct value *value, const struct node_builder *builder)
{
    struct element_grid grid;
    error_free(measure_elements(builder, value->handle.expression, &grid));
    return grid;
}

static const char *extend_path(const struct value *value, const char *suffix, struct arena *arena)
{
    return value->path && suffix ? arena_format(arena, "%s%s", path_as_operand(value->path, arena), suffix) : NULL;
}

void presented_members(const struct value *value, struct subject subject, struct arena *arena, value_list *list)
{
    struct node_builder builder = builder_for(subject, arena);
    node_t object = value->handle.expression;
    const struct presenter *presenter = presenter_of(object);

    part_list parts = {0};
    if (presenter->parts)
        error_free(presenter->parts(&builder, object, &parts));
    VEC_EACH(part, parts) {
        const char *path = extend_path(value, part->path, arena);
        VEC_PUSH(*list, value_of_expression(&value->frame, part->value, part->name, path));
    }
    VEC_FREE(parts);

    // An item that a description has made up has no members of its own.
    if (!object->shown_as && expression_child_count(object)) {
        node_t raw = presented_as(&builder, object, (struct presentation){0});
        VEC_PUSH(*list, value_of_expression(&value->frame, raw, "[Raw View]", value->path));
    }
}

struct value_shape presented_shape(const struct value *value, struct subject subject, struct arena *arena)
{
    struct node_builder builder = builder_for(subject, arena);
    value_list members = {0};
    presented_members(value, subject, arena, &members);

    struct value_shape shape = {
        .members_are_counted = true, .member_count = members.count, .element_count = grid_of(value, &builder).count};
    shape.has_children = shape.member_count || shape.element_count;
    VEC_FREE(members);
    return shape;
}

// As in "1,2".
static const char *index_list(const struct element_grid *grid, uint64_t position, struct arena *arena)
{
    uint64_t indices[HIGHEST_RANK];
    element_indices(grid, position, indices);

    AUTO_TEXT struct text text = {0};
    for (unsigned i = 0; i < grid->rank; i++)
        text_format(&text, "%s%ld", i ? "," : "", (long)indices[i]);
    return arena_format(arena, "%s", text_string(&text));
}

void presented_elements(const struct value *value, struct subject subject, uint64_t first, uint64_t count,
                        struct arena *arena, value_list *list)
{
    struct node_builder builder = builder_for(subject, arena);
    struct element_grid grid = grid_of(value, &builder);

    // In an expression, the program's own operator could give another element.
    bool has_paths = !presenter_of(grid.object)->yields_to_program;

    for (uint64_t position = first; position < MIN(first + count, grid.count); position++) {
        node_t element = NULL;
        struct error *error = grid_element(&builder, &grid, position, &element);
        if (error)
            element = make_absent(&builder, type_builtin("int"), "it", error_to_arena(error, arena));

        const char *indices = index_list(&grid, position, arena);
        const char *name = arena_format(arena, "[%s]", indices);
        bool has_brackets = grid.rank == 1 || grid.object->kind == NODE_TILE;
        const char *suffix = has_brackets ? name : arena_format(arena, "(%s)", indices);
        const char *path = has_paths ? extend_path(value, suffix, arena) : NULL;
        VEC_PUSH(*list, value_of_expression(&value->frame, element, name, path));
    }
}
