// PyTorch's tensor accessors. A packed one holds its sizes and strides, and a plain one points to them. Natvis has no
// way to give strides to an array of several dimensions.
#include "eval/lookup.h"
#include "eval/operators.h"
#include "eval/presenters/library_classes.h"
#include "eval/presenters/strided.h"

static bool matches(const struct type *type)
{
    static const char names[] = "GenericPackedTensorAccessor|TensorAccessor";
    return is_class_within(type, LIBRARY_ATEN, names) || is_class_within(type, LIBRARY_TORCH, names);
}

// The rank is the only number among the template's arguments, whose order differs between versions.
static bool read_rank(const struct type *type, struct arena *arena, int64_t *rank)
{
    struct template_name name = split_template_name(type_class_name(type), arena);
    for (size_t i = 0; i < name.count; i++)
        if (template_argument_number(name.arguments[i], rank))
            return *rank > 0 && *rank <= HIGHEST_RANK;
    return false;
}

static struct error *describe(const struct node_builder *builder, node_t object, struct strided_array *array)
{
    int64_t rank;
    if (!read_rank(object->type, builder->arena, &rank))
        return error_new("An accessor's rank must be from 1 to %d.", HIGHEST_RANK);
    array->kind = "accessor";
    array->rank = (unsigned)rank;

    node_t sizes = NULL, strides = NULL;
    TRY(build_member(builder, object, "data_", &array->data));
    TRY(build_member(builder, object, "sizes_", &sizes));
    TRY(build_member(builder, object, "strides_", &strides));

    for (unsigned axis = 0; axis < array->rank; axis++) {
        node_t index = make_constant(builder, type_builtin("int"), axis);
        TRY(build_index(builder, sizes, index, &array->sizes[axis]));
        TRY(build_index(builder, strides, index, &array->strides[axis]));
    }
    return NULL;
}

const struct strided_family torch_accessor_family = {matches, describe};
