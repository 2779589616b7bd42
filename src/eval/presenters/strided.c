// Shows, indexes and measures a strided array, whichever library it is of.
#include "eval/presenters/strided.h"

#include "eval/evaluate.h"
#include "eval/operators.h"

static const struct strided_family *const families[] = {&mdspan_family, &kokkos_view_family, &torch_accessor_family,
                                                        &numba_array_family};

static const struct strided_family *family_of(const struct type *type)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (families[i]->matches(type))
            return families[i];
    return NULL;
}

static bool matches(const struct type *type)
{
    return family_of(type) != NULL;
}

static node_t number(const struct node_builder *builder, uint64_t value)
{
    return make_constant(builder, type_builtin("long"), value);
}

struct error *pack_strides(const struct node_builder *builder, bool is_column_major, node_t leading,
                           struct strided_array *array)
{
    node_t stride = number(builder, 1);
    for (unsigned i = 0; i < array->rank; i++) {
        unsigned axis = is_column_major ? i : array->rank - 1 - i;
        array->strides[axis] = stride;
        TRY(build_binary(builder, OPERATION_MULTIPLY, stride, i == 0 && leading ? leading : array->sizes[axis],
                         &stride));
    }
    return NULL;
}

// A row, such as a[1] of an accessor, brings its description with it.
static struct error *describe(const struct node_builder *builder, node_t object, struct strided_array *array)
{
    if (object->shown_as && object->shown_as->context) {
        *array = *(const struct strided_array *)object->shown_as->context;
        return NULL;
    }

    *array = (struct strided_array){0};
    return family_of(object->type)->describe(builder, object, array);
}

static struct error *summarize(const struct node_builder *builder, node_t object, struct format format,
                               struct text *text)
{
    struct strided_array array;
    TRY(describe(builder, object, &array));

    for (unsigned axis = 0; axis < array.rank; axis++) {
        uint64_t size;
        TRY(evaluate_scalar(array.sizes[axis], builder->environment->subject, &size));
        if (axis == 0)
            text_format(text, "%s of %ld", array.kind, (long)size);
        else
            text_format(text, " x %ld", (long)size);
    }
    if (array.rank)
        return NULL;

    node_t only = NULL;
    TRY(build_unary(builder, '*', array.data, &only));
    text_format(text, "%s = ", array.kind);
    return expression_format(only, builder->environment->subject, format, text);
}

static struct error *name_parts(const struct node_builder *builder, node_t object, part_list *parts)
{
    struct strided_array array;
    TRY(describe(builder, object, &array));

    VEC_PUSH(*parts, {"[data]", array.data, ".data()"});
    for (unsigned axis = 0; axis < array.rank; axis++) {
        const char *call = arena_format(builder->arena, ".stride(%u)", axis);
        VEC_PUSH(*parts, {arena_format(builder->arena, "[stride %u]", axis), array.strides[axis], call});
    }
    return NULL;
}

static struct error *find_extents(const struct node_builder *builder, node_t object, struct extents *extents)
{
    struct strided_array array;
    TRY(describe(builder, object, &array));

    extents->rank = array.rank;
    memcpy(extents->sizes, array.sizes, sizeof array.sizes);
    return NULL;
}

static struct error *count_from_end(const struct node_builder *builder, node_t size, node_t *index)
{
    node_t is_negative = NULL, wrapped = NULL;
    TRY(build_binary(builder, OPERATION_LESS, *index, number(builder, 0), &is_negative));
    TRY(build_binary(builder, OPERATION_ADD, *index, size, &wrapped));
    return build_choice(builder, is_negative, wrapped, *index, index);
}

static struct error *find_element(const struct node_builder *builder, node_t object, const node_t *indices,
                                  size_t count, node_t *result)
{
    struct strided_array array;
    TRY(describe(builder, object, &array));
    bool takes_rows = !family_of(object->type)->counts_all;
    if (count > array.rank || (count < array.rank && !takes_rows))
        return error_new("This %s has a rank of %u, and needs an index for each dimension.", array.kind, array.rank);

    for (size_t axis = 0; axis < count; axis++) {
        node_t offset = NULL;
        TRY(build_cast(builder, type_builtin("long"), indices[axis], &offset));
        if (family_of(object->type)->counts_from_end)
            TRY(count_from_end(builder, array.sizes[axis], &offset));
        TRY(build_binary(builder, OPERATION_MULTIPLY, offset, array.strides[axis], &offset));
        TRY(build_binary(builder, OPERATION_ADD, array.data, offset, &array.data));
    }
    if (count == array.rank)
        return build_unary(builder, '*', array.data, result);

    struct strided_array row = {array.kind, array.data, array.rank - (unsigned)count};
    for (unsigned axis = 0; axis < row.rank; axis++) {
        row.sizes[axis] = array.sizes[count + axis];
        row.strides[axis] = array.strides[count + axis];
    }
    const void *kept = arena_copy(builder->arena, &row, sizeof row);
    *result = presented_as(builder, object, (struct presentation){&strided_presenter, kept});
    return NULL;
}

// values[axis], where the axis may be known only later. Past the last dimension it is one, as Kokkos has it.
static struct error *select_axis(const struct node_builder *builder, const node_t *values, unsigned rank, node_t axis,
                                 node_t *result)
{
    if (axis->kind == NODE_CONSTANT && axis->constant < rank) {
        *result = values[axis->constant];
        return NULL;
    }

    *result = number(builder, 1);
    for (unsigned i = 0; i < rank; i++) {
        node_t is_this = NULL;
        TRY(build_binary(builder, OPERATION_EQUAL, axis, number(builder, i), &is_this));
        TRY(build_choice(builder, is_this, values[i], *result, result));
    }
    return NULL;
}

static struct error *count_elements(const struct node_builder *builder, const struct strided_array *array,
                                    node_t *result)
{
    *result = make_constant(builder, type_builtin("unsigned long"), 1);
    for (unsigned axis = 0; axis < array->rank; axis++)
        TRY(build_binary(builder, OPERATION_MULTIPLY, *result, array->sizes[axis], result));
    return NULL;
}

static bool is_named(const struct presented_call *call, const char *names)
{
    return word_index(names, call->name, strlen(call->name)) >= 0;
}

static struct error *call(const struct node_builder *builder, const struct presented_call *call, node_t *result)
{
    if (!call->is_member || !is_named(call, "extent|extent_int|size|stride|data|data_handle|rank|empty"))
        return NULL;
    struct strided_array array;
    TRY(describe(builder, call->arguments[0], &array));

    if (call->count == 2 && is_named(call, "extent|extent_int|size"))
        return select_axis(builder, array.sizes, array.rank, call->arguments[1], result);
    if (call->count == 2 && is_named(call, "stride"))
        return select_axis(builder, array.strides, array.rank, call->arguments[1], result);
    if (call->count != 1)
        return NULL;

    if (is_named(call, "data|data_handle"))
        *result = array.data;
    else if (is_named(call, "rank"))
        *result = make_constant(builder, type_builtin("unsigned long"), array.rank);
    else if (is_named(call, "size|empty"))
        TRY(count_elements(builder, &array, result));
    return is_named(call, "empty") ? build_unary(builder, '!', *result, result) : NULL;
}

const struct presenter strided_presenter = {
    .matches = matches,
    .summarize = summarize,
    .parts = name_parts,
    .extents = find_extents,
    .element = find_element,
    .call = call,
};
