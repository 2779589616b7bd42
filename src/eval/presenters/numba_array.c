// Numba's arrays. Their strides are in bytes.
#include "eval/lookup.h"
#include "eval/operators.h"
#include "eval/presenters/index_nodes.h"
#include "eval/presenters/strided.h"

// The name is Numba's own for the type, and then LLVM's, as in "array(float32, 2d, C) ({i8*, ...})".
static bool matches(const struct type *type)
{
    return type->name && strstr(type->name, "array(") && strstr(type->name, "d, ") && !starts_with(type->name, "Tuple");
}

// A view of one field of a record may have a stride that is no whole number of elements, and is then not shown.
static node_t in_elements(const struct node_builder *builder, node_t bytes, int64_t element_size)
{
    node_t rest = index_with(builder, bytes, OPERATION_REMAINDER, element_size);
    node_t whole = index_with(builder, bytes, OPERATION_DIVIDE, element_size);
    return index_operation(builder, OPERATION_ADD, whole, index_below(builder, rest, 1));
}

static struct error *describe(const struct node_builder *builder, node_t object, struct strided_array *array)
{
    node_t sizes = NULL, strides = NULL;
    TRY(build_member(builder, object, "data", &array->data));
    TRY(build_member(builder, object, "shape", &sizes));
    TRY(build_member(builder, object, "strides", &strides));

    const struct type *element = array->data->type->target;
    if (!element || !element->size || sizes->type->kind != TYPE_ARRAY || sizes->type->count > HIGHEST_RANK)
        return error_new("This array's elements or shape are not as Numba describes them.");
    array->kind = "array";
    array->rank = (unsigned)sizes->type->count;

    for (unsigned axis = 0; axis < array->rank; axis++) {
        node_t stride = NULL;
        TRY(build_index(builder, sizes, index_constant(builder, axis), &array->sizes[axis]));
        TRY(build_index(builder, strides, index_constant(builder, axis), &stride));
        array->strides[axis] = in_elements(builder, stride, (int64_t)element->size);
    }
    return NULL;
}

const struct strided_family numba_array_family = {matches, describe, .counts_from_end = true};
