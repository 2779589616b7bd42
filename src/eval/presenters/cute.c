// The presenter of CuTe's values, and the functions of CuTe's that expressions can call though none was compiled.
#include "eval/presenters/cute.h"

#include "eval/evaluate.h"
#include "eval/presenters/cute_value.h"
#include "eval/presenters/index_nodes.h"
#include "eval/presenters/library_classes.h"
#include "symbols/module.h"

static struct error *summarize(const struct node_builder *builder, node_t object, struct format format,
                               struct text *text)
{
    cute_t value = NULL;
    TRY(cute_read(builder, object, &value));
    if (value->kind == CUTE_OTHER && value->object)
        return NULL;
    return cute_print(builder, value, format, text);
}

// The member function that gives a part, or null if there is none.
static const char *accessor_of(cute_t value, size_t part)
{
    if (value->kind == CUTE_LAYOUT)
        return part == LAYOUT_SHAPE ? "shape" : "stride";
    if (value->kind == CUTE_TENSOR)
        return part == TENSOR_ITERATOR ? "data" : "layout";
    if (value->kind != CUTE_COMPOSED)
        return NULL;

    if (part == COMPOSED_OFFSET)
        return "offset";
    return part == COMPOSED_FUNCTION ? "layout_a" : "layout_b";
}

static struct error *list_parts(const struct node_builder *builder, node_t object, part_list *parts)
{
    cute_t value = NULL;
    TRY(cute_read(builder, object, &value));

    for (size_t i = 0; i < value->count; i++) {
        const char *accessor = accessor_of(value, i);
        node_t part = cute_node(builder, value->parts[i]);
        if (accessor)
            VEC_PUSH(*parts, {accessor, part, arena_format(builder->arena, ".%s()", accessor)});
        else if (value->kind == CUTE_TUPLE)
            VEC_PUSH(*parts, {arena_format(builder->arena, "[%zu]", i), part});
    }
    return NULL;
}

static struct error *read_tuple(const struct node_builder *builder, const node_t *nodes, size_t count, cute_t *result)
{
    struct cute_value *tuple = cute_new(builder, (struct cute_value){CUTE_TUPLE, .count = count});
    for (size_t i = 0; i < count; i++)
        TRY(cute_read(builder, nodes[i], &tuple->parts[i]));
    *result = tuple;
    return NULL;
}

static struct error *index_tensor(const struct node_builder *builder, cute_t tensor, cute_t coordinate, node_t *result)
{
    cute_t iterator = tensor->parts[TENSOR_ITERATOR], layout = tensor->parts[TENSOR_LAYOUT], offset = NULL;
    if (!cute_has_underscore(coordinate)) {
        TRY(cute_apply(builder, layout, coordinate, &offset));
        return cute_fetch(builder, iterator, offset, result);
    }

    TRY(cute_slice(builder, layout, coordinate, &layout, &offset));
    TRY(cute_advance(builder, iterator, offset, &iterator));
    *result = cute_node(builder, cute_pair(builder, CUTE_TENSOR, iterator, layout));
    return NULL;
}

// A nested mode counts as one axis, as in CuTe's print_tensor.
static struct error *measure(const struct node_builder *builder, node_t object, struct extents *extents)
{
    cute_t tensor = NULL;
    TRY(cute_read(builder, object, &tensor));
    if (tensor->kind != CUTE_TENSOR)
        return NULL;

    // A tensor of descriptors, or one in tensor memory, has only its summary.
    cute_t iterator = tensor->parts[TENSOR_ITERATOR];
    if (iterator->kind == CUTE_TENSOR_CELL || (iterator->kind == CUTE_OTHER && !iterator->object))
        return NULL;

    // An iterator or a layout that is not supported is named once, and not for each element.
    node_t first = NULL;
    TRY(index_tensor(builder, tensor, cute_static(builder, 0), &first));

    cute_t shape = cute_shape(tensor);
    bool has_modes = shape->kind == CUTE_TUPLE && shape->count > 1;
    size_t rank = has_modes ? shape->count : 1;
    if (rank > HIGHEST_RANK)
        return error_new("A tensor may have only %d modes.", HIGHEST_RANK);

    for (size_t i = 0; i < rank; i++) {
        cute_t size = NULL;
        TRY(cute_size(builder, has_modes ? shape->parts[i] : shape, &size));
        extents->sizes[i] = size->number;
    }
    extents->rank = (unsigned)rank;
    extents->prepared = cute_node(builder, tensor);
    return NULL;
}

static struct error *find_element(const struct node_builder *builder, node_t object, const node_t *indices,
                                  size_t count, node_t *result)
{
    cute_t value = NULL, coordinate = NULL;
    TRY(cute_read(builder, object, &value));
    if (value->kind == CUTE_INTEGER && count == 0) {
        *result = value->number;
        return NULL;
    }
    if (value->kind == CUTE_TUPLE)
        return error_new("A tuple cannot be indexed. Use get<0>(t).");

    TRY(read_tuple(builder, indices, count, &coordinate));
    if (count == 1)
        coordinate = coordinate->parts[0];
    if (value->kind == CUTE_TENSOR)
        return index_tensor(builder, value, coordinate, result);
    if (cute_is_iterator(value))
        return cute_fetch(builder, value, coordinate, result);

    cute_t found = NULL, offset = NULL;
    if (cute_has_underscore(coordinate))
        TRY(cute_slice(builder, value, coordinate, &found, &offset));
    else
        TRY(cute_apply(builder, value, coordinate, &found));
    *result = cute_node(builder, found);
    return NULL;
}

static bool is_plain_pointer(cute_t value)
{
    return value->kind == CUTE_TAGGED ? is_plain_pointer(value->parts[0]) : value->kind == CUTE_POINTER;
}

// Arithmetic on a swizzled or packed iterator is not that of its pointer, so it stands for none.
static struct error *find_value(const struct node_builder *builder, node_t object, node_t *result)
{
    bool may_have_one = object->shown_as || is_class_within(object->type, LIBRARY_CUTE,
                                                            "C|constant|integral_constant|gmem_ptr|smem_ptr|rmem_ptr");
    if (!may_have_one)
        return NULL;

    cute_t value = NULL;
    TRY(cute_read(builder, object, &value));
    if (value->kind == CUTE_INTEGER)
        *result = value->number;
    return is_plain_pointer(value) ? cute_raw_pointer(builder, value, result) : NULL;
}

// Calls

// get<I> of a tuple or a layout. A tensor gives a tensor, as tensor<I> does.
static struct error *take_mode(const struct node_builder *builder, cute_t value, uint64_t mode, cute_t *result)
{
    if (value->kind == CUTE_LAYOUT) {
        cute_t shape = NULL, stride = NULL;
        TRY(take_mode(builder, value->parts[LAYOUT_SHAPE], mode, &shape));
        TRY(take_mode(builder, value->parts[LAYOUT_STRIDE], mode, &stride));
        *result = cute_pair(builder, CUTE_LAYOUT, shape, stride);
        return NULL;
    }
    if (value->kind == CUTE_COMPOSED || value->kind == CUTE_TENSOR) {
        TRY(take_mode(builder, value->parts[value->count - 1], mode, result));
        *result = cute_with_part(builder, value, value->count - 1, *result);
        return NULL;
    }

    size_t rank = value->kind == CUTE_TUPLE ? value->count : 1;
    if (mode >= rank)
        return error_new("There is no mode %ld, since the rank is %zu.", (long)mode, rank);
    *result = value->kind == CUTE_TUPLE ? value->parts[mode] : value;
    return NULL;
}

static struct error *read_mode(const struct node_builder *builder, const char *text, uint64_t *mode)
{
    if (template_argument_number(text, (int64_t *)mode))
        return NULL;

    node_t node = NULL;
    TRY(expression_compile(text, builder->environment, builder->arena, &node));
    TRY(index_of(builder, node, &node));
    return evaluate_scalar(node, (struct subject){0}, mode);
}

// Follows the template arguments of a call such as size<0, 1>(t).
static struct error *take_modes(const struct node_builder *builder, const char *arguments, cute_t *value)
{
    struct template_name modes = split_template_name(arguments, builder->arena);
    for (size_t i = 0; i < modes.count; i++) {
        uint64_t mode = 0;
        TRY(read_mode(builder, modes.arguments[i], &mode));
        TRY(take_mode(builder, *value, mode, value));
    }
    return NULL;
}

static int64_t depth_of(cute_t shape)
{
    int64_t deepest = 0;
    for (size_t i = 0; shape->kind == CUTE_TUPLE && i < shape->count; i++)
        deepest = MAX(deepest, depth_of(shape->parts[i]));
    return shape->kind == CUTE_TUPLE ? deepest + 1 : 0;
}

// The result stays null if the value has no such property.
static struct error *find_property(const struct node_builder *builder, const char *name, cute_t value, cute_t *result)
{
    cute_t shape = cute_shape(value);
    cute_t layout = value->kind == CUTE_TENSOR ? value->parts[TENSOR_LAYOUT] : value;
    int composed_part = word_index("layout_a|offset|layout_b", name, strlen(name));

    if (is_listed("size|product", name))
        return cute_size(builder, value, result);
    if (string_equal(name, "cosize"))
        return cute_cosize(builder, value, result);
    if (string_equal(name, "stride") && layout->kind != CUTE_LAYOUT)
        return error_new("Only a plain layout has a stride. For a composed one, use stride(l.layout_b()).");

    if (is_listed("get|tensor", name))
        *result = value;
    else if (string_equal(name, "shape"))
        *result = shape;
    else if (string_equal(name, "stride"))
        *result = layout->parts[LAYOUT_STRIDE];
    else if (string_equal(name, "rank"))
        *result = cute_static(builder, shape->kind == CUTE_TUPLE ? (int64_t)shape->count : 1);
    else if (string_equal(name, "depth"))
        *result = cute_static(builder, depth_of(shape));
    else if (string_equal(name, "layout") && shape != value)
        *result = layout;
    else if (string_equal(name, "data") && value->kind == CUTE_TENSOR)
        *result = value->parts[TENSOR_ITERATOR];
    else if (composed_part >= 0 && value->kind == CUTE_COMPOSED)
        *result = value->parts[composed_part];
    return NULL;
}

static struct error *call_iterator(const struct node_builder *builder, const struct presented_call *call,
                                   cute_t iterator, node_t *result)
{
    if (call->count == 2 && string_equal(call->name, "operator+")) {
        cute_t offset = NULL;
        TRY(cute_read(builder, call->arguments[1], &offset));
        TRY(cute_advance(builder, iterator, offset, &iterator));
        *result = cute_node(builder, iterator);
    }
    if (call->count != 1)
        return NULL;

    if (string_equal(call->name, "raw_pointer_cast"))
        return cute_raw_pointer(builder, iterator, result);
    if (string_equal(call->name, "operator*"))
        return cute_fetch(builder, iterator, cute_static(builder, 0), result);
    if (string_equal(call->name, "get") && (iterator->kind == CUTE_TAGGED || iterator->kind == CUTE_SWIZZLED))
        *result = cute_node(builder, iterator->parts[iterator->count - 1]);
    return NULL;
}

// elem_less, with which kernels test that a coordinate is within a shape.
static struct error *all_less(const struct node_builder *builder, cute_t left, cute_t right, node_t *holds)
{
    if (left->kind == CUTE_INTEGER && right->kind == CUTE_INTEGER) {
        node_t is_less = index_operation(builder, OPERATION_LESS, left->number, right->number);
        *holds =
            make_conversion(builder, type_builtin("bool"), index_operation(builder, OPERATION_AND, *holds, is_less));
        return NULL;
    }
    if (left->kind != CUTE_TUPLE || right->kind != CUTE_TUPLE || left->count != right->count)
        return error_new("elem_less is supported only for integers, and for tuples that have the same modes.");

    for (size_t i = 0; i < left->count; i++)
        TRY(all_less(builder, left->parts[i], right->parts[i], holds));
    return NULL;
}

static struct error *call_function(const struct node_builder *builder, const struct presented_call *call,
                                   node_t *result)
{
    static const char known[] = "size|product|cosize|stride|get|tensor|shape|rank|depth|layout|data|layout_a|offset|"
                                "layout_b|elem_less|raw_pointer_cast|operator*|operator+";
    if (!is_listed(known, call->name))
        return NULL;

    cute_t value = NULL;
    TRY(cute_read(builder, call->arguments[0], &value));
    if (cute_is_iterator(value))
        return call_iterator(builder, call, value, result);

    if (call->count == 2 && string_equal(call->name, "elem_less")) {
        cute_t limit = NULL;
        TRY(cute_read(builder, call->arguments[1], &limit));
        *result = make_constant(builder, type_builtin("bool"), true);
        return all_less(builder, value, limit, result);
    }
    if (call->count != 1)
        return NULL;

    cute_t found = NULL;
    TRY(take_modes(builder, call->template_arguments, &value));
    TRY(find_property(builder, call->name, value, &found));
    if (found && found->kind == CUTE_POINTER)
        return cute_raw_pointer(builder, found, result);
    if (found)
        *result = cute_node(builder, found);
    return NULL;
}

struct error *cute_make_tuple(const struct node_builder *builder, const struct presented_call *call, node_t *result)
{
    static const char mangled_namespace[] = "N4cute";
    if (call->is_member || !is_listed("make_coord|make_shape|make_stride", call->name))
        return NULL;

    // A program without CuTe may have functions of its own with these names.
    const struct scope *scope = builder->environment ? &builder->environment->scope : NULL;
    if (scope && scope->function && !symbols_mentions(scope->symbols, mangled_namespace, strlen(mangled_namespace)))
        return NULL;

    cute_t tuple = NULL;
    TRY(read_tuple(builder, call->arguments, call->count, &tuple));
    *result = cute_node(builder, tuple);
    return NULL;
}

const struct presenter cute_presenter = {
    .matches = is_cute_class,
    .summarize = summarize,
    .parts = list_parts,
    .extents = measure,
    .element = find_element,
    .call = call_function,
    .value = find_value,
};
