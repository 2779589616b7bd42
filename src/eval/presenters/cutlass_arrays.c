// Shows such an array as its elements. cutlass::Array packs those of less than 32 bits into words.
#include "eval/presenters/cutlass_arrays.h"

#include "eval/operators.h"
#include "eval/presenters/cutlass_numbers.h"
#include "eval/presenters/index_nodes.h"
#include "eval/presenters/library_classes.h"

struct fixed_array {
    node_t storage; // An array of the elements, or of words.
    int64_t count;
    bool is_packed;
    struct number_format format; // If it is packed.
};

static bool is_array_class(const struct type *type)
{
    return is_class_within(type, LIBRARY_CUTLASS,
                           "Array|AlignedArray|Coord|GemmCoord|BatchedGemmCoord|MatrixCoord|PitchLinearCoord") ||
           is_class_within(type, LIBRARY_CUTE, "array|array_aligned|ArrayEngine");
}

static struct error *read_packing(const struct node_builder *builder, const struct type *type,
                                  struct fixed_array *array)
{
    // The name of a base is always exact, and AlignedArray's lacks the argument that tells of packing.
    size_t member_count;
    const struct member *members = type_members(type, &member_count);
    struct template_name name = split_class_name(members[0].is_base ? members[0].type : type, builder->arena);

    int64_t is_register_sized;
    if (name.count != 3 || !template_argument_number(name.arguments[1], &array->count) ||
        !template_argument_number(name.arguments[2], &is_register_sized))
        return error_new("This version of cutlass::Array is not supported.");
    array->is_packed = !is_register_sized;
    if (!array->is_packed)
        return NULL;

    if (!number_format_named(name.arguments[0], &array->format))
        return error_new("A packed cutlass::Array of %s is not supported.", name.arguments[0]);
    if (array->format.type->kind == TYPE_BOOL && array->storage->type->size < (uint64_t)array->count)
        array->format.bits = 1;
    if (array->format.bits > array->storage->type->target->size * 8)
        return error_new("The elements of this cutlass::Array are larger than its words.");
    return NULL;
}

static struct error *read_array(const struct node_builder *builder, node_t object, struct fixed_array *array)
{
    node_t engine_storage = member_named(builder, object, "storage_");
    if (engine_storage && !is_array_class(engine_storage->type))
        return error_new("Packed elements are shown only through a tensor.");
    if (engine_storage)
        object = engine_storage;

    node_t packable = member_named(builder, object, "storage");
    *array = (struct fixed_array){packable ? packable : member_named(builder, object, "__elems_")};
    if (!array->storage)
        array->storage = member_named(builder, object, "idx");
    if (!array->storage || array->storage->type->kind != TYPE_ARRAY)
        return error_new("It has no elements.");
    if (object->kind == NODE_ABSENT)
        return error_new("The value of %s is unavailable: %s.", object->absent.name, object->absent.reason);

    array->count = (int64_t)array->storage->type->count;
    return packable ? read_packing(builder, object->type, array) : NULL;
}

static struct error *array_extents(const struct node_builder *builder, node_t object, struct extents *extents)
{
    struct fixed_array array;
    TRY(read_array(builder, object, &array));
    *extents = (struct extents){1, {index_constant(builder, array.count)}};
    return NULL;
}

static struct error *packed_element(const struct node_builder *builder, const struct fixed_array *array, node_t index,
                                    node_t *result)
{
    // Whole bytes have an address, whatever the index, so they can be watched and assigned to.
    const struct type *number = array->format.type;
    if (array->storage->kind == NODE_MEMORY && array->format.bits == number->size * 8) {
        node_t start = make_conversion(builder, type_pointer_to(builder->arena, number), array->storage->operands[0]);
        return build_index(builder, start, index, result);
    }

    int64_t per_word = (int64_t)(array->storage->type->target->size * 8 / array->format.bits);
    node_t place = index_with(builder, index, OPERATION_REMAINDER, per_word);
    node_t word = NULL;
    TRY(build_index(builder, array->storage, index_with(builder, index, OPERATION_DIVIDE, per_word), &word));
    node_t shift = index_with(builder, place, OPERATION_MULTIPLY, array->format.bits);
    *result = unpack_number(builder, array->format, word, shift);
    return NULL;
}

static struct error *array_element(const struct node_builder *builder, node_t object, const node_t *indices,
                                   size_t count, node_t *result)
{
    if (count != 1)
        return error_new("An array takes one index.");

    struct fixed_array array;
    node_t index = NULL;
    TRY(read_array(builder, object, &array));
    TRY(index_of(builder, indices[0], &index));
    if (array.is_packed)
        return packed_element(builder, &array, index, result);
    return build_index(builder, array.storage, index, result);
}

// The position of the coordinate that a member function such as m() gives, or -1.
static int coordinate_position(const struct node_builder *builder, const struct type *type, const char *name)
{
    const char *class_name = split_class_name(type, builder->arena).base;
    if (ends_with(class_name, "GemmCoord"))
        return word_index("m|n|k|batch", name, strlen(name));
    if (string_equal(class_name, "MatrixCoord"))
        return word_index("row|column", name, strlen(name));
    return string_equal(class_name, "PitchLinearCoord") ? word_index("contiguous|strided", name, strlen(name)) : -1;
}

static struct error *array_call(const struct node_builder *builder, const struct presented_call *call, node_t *result)
{
    if (!call->is_member)
        return NULL;
    node_t object = call->arguments[0];
    if (string_equal(call->name, "at"))
        return array_element(builder, object, call->arguments + 1, call->count - 1, result);

    int position = coordinate_position(builder, object->type, call->name);
    if (call->count != 1 || (position < 0 && !is_listed("size|data|begin|front|back", call->name)))
        return NULL;

    struct fixed_array array;
    TRY(read_array(builder, object, &array));
    if (string_equal(call->name, "size")) {
        *result = index_constant(builder, array.count);
        return NULL;
    }

    node_t index = index_constant(builder, string_equal(call->name, "back") ? array.count - 1 : MAX(position, 0));
    TRY(array_element(builder, object, &index, 1, result));
    return is_listed("data|begin", call->name) ? build_unary(builder, '&', *result, result) : NULL;
}

const struct presenter cutlass_array_presenter = {is_array_class, .extents = array_extents, .element = array_element,
                                                  .call = array_call};
