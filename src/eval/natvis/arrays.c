// An expansion may have several *runs* of elements. Runs of one dimension follow each other, as the two halves of a
// ring buffer do. Of runs with more dimensions, the first whose condition holds is taken.
#include "eval/natvis/arrays.h"

#include "eval/natvis/display.h"
#include "eval/natvis/validation.h"
#include "eval/operators.h"

enum { MOST_RUNS = 16 };

struct element_run {
    const struct xml_element *element;
    node_t condition;
    node_t expanded; // The object of an <ExpandedItem>.
    struct extents extents;
};

struct element_runs {
    struct element_run items[MOST_RUNS];
    size_t count;
};

static node_t long_constant(const struct natvis_context *context, uint64_t value)
{
    return make_constant(&(struct node_builder){.arena = context->arena}, type_builtin("long"), value);
}

static struct error *compute(const struct natvis_context *context, enum operation operation, node_t left, node_t right,
                             node_t *result)
{
    struct node_builder builder = natvis_builder(context);
    return build_binary(&builder, operation, left, right, result);
}

// As test ? yes : no, but two objects in memory give an object in memory, which can be assigned to and watched.
static struct error *either(const struct natvis_context *context, node_t test, node_t yes, node_t no, node_t *result)
{
    struct node_builder builder = natvis_builder(context);
    bool holds;
    if (natvis_is_fixed(test, &holds)) {
        *result = holds ? yes : no;
        return NULL;
    }

    bool are_alike = yes->type->kind == no->type->kind && yes->type->size == no->type->size;
    if (yes->kind != NODE_MEMORY || no->kind != NODE_MEMORY || !are_alike)
        return build_choice(&builder, test, yes, no, result);

    node_t address = make_choice(&builder, type_builtin("unsigned long"), test, yes->operands[0], no->operands[0]);
    *result = object_at(&builder, yes->type, address);
    return NULL;
}

// The value of the first of `element` and its like-named siblings whose condition holds. If none's does, it is
// `fallback`, or with no fallback the last one's.
static struct error *first_holding(const struct natvis_context *context, const struct xml_element *element,
                                   node_t fallback, node_t *result)
{
    *result = fallback;
    node_t test = NULL;
    bool is_fixed = false, holds = false;
    for (; element; element = xml_next(element, element->name)) {
        if (!natvis_is_usable(context, element))
            continue;
        TRY(natvis_condition(context, element, &test));
        is_fixed = natvis_is_fixed(test, &holds);
        if (!is_fixed || holds)
            break;
    }
    if (!element)
        return NULL;

    node_t value = NULL, otherwise = NULL;
    TRY(natvis_compile_shown(context, element, element->text, &value));
    if (!is_fixed)
        TRY(first_holding(context, xml_next(element, element->name), fallback, &otherwise));

    *result = value;
    return otherwise ? either(context, test, value, otherwise, result) : NULL;
}

static struct error *read_rank(const struct natvis_context *context, const struct xml_element *array, unsigned *rank)
{
    node_t node = NULL;
    uint64_t number;
    TRY(first_holding(context, xml_child(array, "Rank"), long_constant(context, 1), &node));
    TRY(error_context(natvis_number(context, node, &number), "%s:%u: The rank is not known", array->file, array->line));
    if (number > HIGHEST_RANK)
        return xml_error(array, "The rank is %ld, and it can be up to %d.", (long)number, HIGHEST_RANK);

    *rank = (unsigned)number;
    return NULL;
}

static struct error *measure_array(const struct natvis_context *context, struct element_run *run)
{
    struct node_builder builder = natvis_builder(context);
    TRY(read_rank(context, run->element, &run->extents.rank));

    for (unsigned axis = 0; axis < run->extents.rank; axis++) {
        struct natvis_context along = natvis_bind(context, "$i", long_constant(context, axis));
        node_t *size = &run->extents.sizes[axis];
        TRY(first_holding(&along, xml_child(run->element, "Size"), long_constant(context, 0), size));
        TRY(build_cast(&builder, type_builtin("long"), *size, size));
        TRY(first_holding(&along, xml_child(run->element, "LowerBound"), NULL, &run->extents.firsts[axis]));
    }
    return NULL;
}

static struct error *measure_expanded(const struct natvis_context *context, struct element_run *run)
{
    struct node_builder builder = natvis_builder(context);
    node_t object = NULL;
    TRY(natvis_compile_shown(context, run->element, run->element->text, &object));
    run->expanded = object;

    if (object->type->kind == TYPE_ARRAY) {
        run->extents = (struct extents){1, {long_constant(context, object->type->count)}};
        return NULL;
    }

    const struct presenter *presenter = presenter_of(object);
    if (!presenter || !presenter->extents)
        return NULL;

    struct error *error = natvis_descend() ? presenter->extents(&builder, object, &run->extents) : NULL;
    natvis_ascend();
    return error;
}

static struct error *find_runs(const struct natvis_context *context, struct element_runs *runs)
{
    runs->count = 0;
    XML_EACH(element, xml_child(context->description->element, "Expand"), "ArrayItems|IndexListItems|ExpandedItem") {
        struct element_run run = {element};
        bool holds;
        if (!natvis_is_usable(context, element))
            continue;
        TRY(natvis_condition(context, element, &run.condition));
        if (natvis_is_fixed(run.condition, &holds) && !holds)
            continue;

        TRY(xml_is(element, "ExpandedItem") ? measure_expanded(context, &run) : measure_array(context, &run));
        if (!run.extents.rank)
            continue;
        if (runs->count == MOST_RUNS)
            return xml_error(element, "An <Expand> can have up to %d arrays.", MOST_RUNS);
        if (runs->count && run.extents.rank != runs->items[0].extents.rank)
            return xml_error(element, "The arrays of one <Expand> must have the same rank.");
        runs->items[runs->count++] = run;
    }
    return NULL;
}

// The length of a run of one dimension, which is zero where its condition does not hold.
static struct error *run_length(const struct natvis_context *context, const struct element_run *run, node_t *length)
{
    return either(context, run->condition, run->extents.sizes[0], long_constant(context, 0), length);
}

static struct error *size_along(const struct natvis_context *context, const struct element_runs *runs, unsigned axis,
                                node_t *size)
{
    *size = long_constant(context, 0);
    for (size_t i = runs->count; i-- > 0;) {
        const struct element_run *run = &runs->items[i];
        node_t length = NULL;
        if (run->extents.rank > 1) {
            TRY(either(context, run->condition, run->extents.sizes[axis], *size, size));
        } else {
            TRY(run_length(context, run, &length));
            TRY(compute(context, OPERATION_ADD, length, *size, size));
        }
    }
    return NULL;
}

struct error *natvis_extents(const struct natvis_context *context, struct extents *extents)
{
    struct element_runs runs;
    TRY(find_runs(context, &runs));
    if (!runs.count)
        return NULL;

    *extents = runs.items[0].extents;
    for (unsigned axis = 0; axis < extents->rank; axis++)
        TRY(size_along(context, &runs, axis, &extents->sizes[axis]));
    return NULL;
}

// How many elements lie before the one with these indices.
static struct error *array_position(const struct natvis_context *context, const struct element_run *run,
                                    const node_t *indices, node_t *position)
{
    const struct xml_element *direction = xml_child(run->element, "Direction");
    bool is_column_major = direction && string_equal(direction->text, "Backward");

    *position = long_constant(context, 0);
    for (unsigned i = 0; i < run->extents.rank; i++) {
        unsigned axis = is_column_major ? run->extents.rank - 1 - i : i;
        if (i > 0)
            TRY(compute(context, OPERATION_MULTIPLY, *position, run->extents.sizes[axis], position));
        TRY(compute(context, OPERATION_ADD, *position, indices[axis], position));
        if (run->extents.firsts[axis])
            TRY(compute(context, OPERATION_SUBTRACT, *position, run->extents.firsts[axis], position));
    }
    return NULL;
}

static struct error *element_of_run(const struct natvis_context *context, const struct element_run *run,
                                    const node_t *indices, node_t *result)
{
    struct node_builder builder = natvis_builder(context);
    if (run->expanded && run->expanded->type->kind == TYPE_ARRAY)
        return build_index(&builder, run->expanded, indices[0], result);
    if (run->expanded)
        return presenter_of(run->expanded)->element(&builder, run->expanded, indices, run->extents.rank, result);

    if (xml_is(run->element, "IndexListItems")) {
        struct natvis_context at_index = natvis_bind(context, "$i", indices[0]);
        return first_holding(&at_index, xml_child(run->element, "ValueNode"), NULL, result);
    }

    node_t pointer = NULL, position = NULL;
    TRY(first_holding(context, xml_child(run->element, "ValuePointer"), NULL, &pointer));
    TRY(array_position(context, run, indices, &position));
    if (!pointer)
        return NULL;

    TRY(build_index(&builder, pointer, position, result));
    if (pointer->shown_as && pointer->shown_as->letter)
        *result = presented_as(&builder, *result, *pointer->shown_as);
    return NULL;
}

// Looks in the runs from `first` on. The last of them takes any index, as the program's own operator would.
static struct error *element_from(const struct natvis_context *context, const struct element_runs *runs, size_t first,
                                  const node_t *indices, node_t *result)
{
    const struct element_run *run = &runs->items[first];
    node_t here = NULL, later = NULL;
    TRY(element_of_run(context, run, indices, &here));
    if (!here)
        return xml_error(run->element, "Nothing in <%s> gives an element.", run->element->name);
    if (first + 1 == runs->count) {
        *result = here;
        return NULL;
    }

    node_t is_here = run->condition, length = NULL, later_index = NULL;
    if (run->extents.rank == 1) {
        TRY(run_length(context, run, &length));
        TRY(compute(context, OPERATION_LESS, indices[0], length, &is_here));
        TRY(compute(context, OPERATION_SUBTRACT, indices[0], length, &later_index));
    }
    TRY(element_from(context, runs, first + 1, later_index ? &later_index : indices, &later));
    return either(context, is_here, here, later, result);
}

struct error *natvis_element(const struct natvis_context *context, const node_t *indices, size_t count, node_t *result)
{
    struct element_runs runs;
    TRY(find_runs(context, &runs));
    if (!runs.count || runs.items[0].extents.rank != count)
        return NULL;
    return element_from(context, &runs, 0, indices, result);
}
