// Finds a value's presenter, and asks it for numbers, calls and elements.
#include "eval/presentation.h"

#include "eval/evaluate.h"
#include "eval/operators.h"
#include "eval/overloads.h"
#include "eval/presenters/cute.h"
#include "eval/presenters/table.h"
#include "symbols/host_types.h"

// A grid that claims more has not been constructed yet, or is damaged.
static const uint64_t MOST_GRID_ELEMENTS = UINT64_C(1) << 40;

const struct presenter *presenter_of_type(const struct type *type)
{
    if (type->kind != TYPE_STRUCT)
        return NULL;

    for (const struct presenter *const *presenter = presenters; *presenter; presenter++)
        if ((*presenter)->matches(type))
            return *presenter;
    return NULL;
}

const struct presenter *presenter_of(node_t node)
{
    if (node->shown_as && !node->shown_as->letter)
        return node->shown_as->presenter;
    return presenter_of_type(node->type);
}

node_t presented_as(const struct node_builder *builder, node_t node, struct presentation presentation)
{
    struct expression copy = *node;
    copy.shown_as = arena_copy(builder->arena, &presentation, sizeof presentation);
    return make_node(builder, copy);
}

struct error *presented_value(const struct node_builder *builder, node_t node, node_t *result)
{
    const struct presenter *presenter = presenter_of(node);
    node_t value = NULL;
    if (presenter && presenter->value)
        TRY(presenter->value(builder, node, &value));

    *result = value ? value : node;
    return NULL;
}

// Splits "cute::size<0>" into "size" and "<0>".
static void name_call(const char *name, struct arena *arena, struct presented_call *call)
{
    size_t length = starts_with(name, "operator") ? strlen(name) : strcspn(name, "<");
    const char *qualified = arena_string(arena, name, length);
    const char *last_colon = strrchr(qualified, ':');

    call->name = last_colon ? last_colon + 1 : qualified;
    call->template_arguments = name + length;
}

static bool program_has(const struct node_builder *builder, const struct presented_call *call)
{
    const struct environment *environment = builder->environment;
    if (!environment || environment->given)
        return false;
    if (environment->subject.host)
        return host_class_uses_function(call->arguments[0]->type, call->name);
    if (!environment->scope.function)
        return false;

    struct call_request request = {call->name, OVERLOAD_MEMBER, call->arguments, call->count};
    struct overload chosen;
    return choose_overload(builder, &request, &chosen) == OVERLOAD_CHOSEN;
}

static struct error *ask_argument(const struct node_builder *builder, const struct presented_call *call, size_t index,
                                  node_t *result)
{
    node_t argument = call->arguments[index];
    const struct presenter *presenter = presenter_of(argument);
    if (!presenter || (presenter->yields_to_program && program_has(builder, call)))
        return NULL;
    if (presenter->call)
        TRY(presenter->call(builder, call, result));

    bool is_subscript = string_equal(call->name, "operator()") || string_equal(call->name, "operator[]");
    if (!*result && is_subscript && presenter->element)
        TRY(presenter->element(builder, argument, call->arguments + 1, call->count - 1, result));
    return NULL;
}

struct error *build_presented_call(const struct node_builder *builder, const char *name, node_t object,
                                   const node_t *arguments, size_t count, node_t *result)
{
    node_t all[MOST_ARGUMENTS] = {object};
    if (object && object->type->kind == TYPE_POINTER)
        all[0] = object_at(builder, object->type->target, object);
    size_t first = object ? 1 : 0;
    for (size_t i = 0; i < count; i++)
        all[first + i] = arguments[i];

    struct presented_call call = {.is_member = object != NULL, .arguments = all, .count = first + count};
    name_call(name, builder->arena, &call);

    node_t found = NULL;
    size_t asked = object ? 1 : count;
    for (size_t i = 0; i < asked && !found; i++)
        TRY(ask_argument(builder, &call, i, &found));
    if (!found)
        TRY(cute_make_tuple(builder, &call, &found));
    *result = found;
    return NULL;
}

struct error *presented_truth(const struct node_builder *builder, node_t node, node_t *result)
{
    node_t truth = NULL;
    if (node->type->kind == TYPE_STRUCT)
        TRY(build_presented_call(builder, "operator bool", node, NULL, 0, &truth));

    *result = truth ? truth : node;
    return NULL;
}

struct error *measure_elements(const struct node_builder *builder, node_t object, struct element_grid *grid)
{
    *grid = (struct element_grid){.object = object};
    const struct presenter *presenter = presenter_of(object);
    struct extents extents = {0};
    if (presenter && presenter->extents)
        TRY(presenter->extents(builder, object, &extents));

    uint64_t count = extents.rank ? 1 : 0;
    for (unsigned i = 0; i < extents.rank; i++) {
        node_t size = NULL;
        TRY(build_cast(builder, type_builtin("long"), extents.sizes[i], &size));
        TRY(evaluate_scalar(size, builder->environment->subject, &grid->sizes[i]));
        if (extents.firsts[i])
            TRY(evaluate_scalar(extents.firsts[i], builder->environment->subject, &grid->firsts[i]));

        bool overflows = __builtin_mul_overflow(count, grid->sizes[i], &count);
        if (overflows || count > MOST_GRID_ELEMENTS || grid->sizes[i] > MOST_GRID_ELEMENTS)
            return error_new("It has a size of %ld, so it may not have been constructed yet.", (long)grid->sizes[i]);
    }

    if (extents.prepared)
        grid->object = extents.prepared;
    grid->rank = extents.rank;
    grid->count = count;
    return NULL;
}

void element_indices(const struct element_grid *grid, uint64_t position, uint64_t indices[HIGHEST_RANK])
{
    for (unsigned i = grid->rank; i-- > 0;) {
        indices[i] = grid->firsts[i] + position % grid->sizes[i];
        position /= grid->sizes[i];
    }
}

struct error *grid_element(const struct node_builder *builder, const struct element_grid *grid, uint64_t position,
                           node_t *result)
{
    uint64_t indices[HIGHEST_RANK];
    element_indices(grid, position, indices);
    node_t nodes[HIGHEST_RANK];
    for (unsigned i = 0; i < grid->rank; i++)
        nodes[i] = make_constant(builder, type_builtin("long"), indices[i]);

    *result = NULL;
    TRY(presenter_of(grid->object)->element(builder, grid->object, nodes, grid->rank, result));
    return *result ? NULL : error_new("Its elements cannot be found.");
}
