// What CuTe computes from shapes and layouts: sizes, the index of a coordinate, and slices.
#include "eval/presenters/cute_value.h"
#include "eval/presenters/index_nodes.h"

typedef VEC(cute_t) cute_list;

static bool is_static_zero(cute_t value)
{
    return value->kind == CUTE_INTEGER && value->is_static && value->number->constant == 0;
}

// As in CuTe, the result is static if the types alone decide it. Both operands must be integers.
static cute_t compute(const struct node_builder *builder, enum operation operation, cute_t left, cute_t right)
{
    bool scales = operation == OPERATION_MULTIPLY || operation == OPERATION_DIVIDE || operation == OPERATION_REMAINDER;
    if ((scales && is_static_zero(left)) || (operation == OPERATION_MULTIPLY && is_static_zero(right)))
        return cute_static(builder, 0);

    node_t number = index_operation(builder, operation, left->number, right->number);
    if (left->is_static && right->is_static && number->kind == NODE_CONSTANT)
        return cute_static(builder, (int64_t)number->constant);
    return cute_dynamic(builder, number);
}

static struct error *not_supported(cute_t value, const char *role)
{
    if (value->kind == CUTE_OTHER)
        return error_new("%s is not supported as %s.", value->text, role);
    return error_new("That cannot be %s.", role);
}

cute_t cute_shape(cute_t value)
{
    if (value->kind == CUTE_TENSOR)
        return cute_shape(value->parts[TENSOR_LAYOUT]);
    if (value->kind == CUTE_COMPOSED)
        return cute_shape(value->parts[COMPOSED_LAYOUT]);
    return value->kind == CUTE_LAYOUT ? value->parts[LAYOUT_SHAPE] : value;
}

struct error *cute_size(const struct node_builder *builder, cute_t value, cute_t *result)
{
    cute_t shape = cute_shape(value);
    *result = shape;
    if (shape->kind != CUTE_TUPLE)
        return shape->kind == CUTE_INTEGER ? NULL : not_supported(shape, "a size");

    cute_t product = cute_static(builder, 1);
    for (size_t i = 0; i < shape->count; i++) {
        TRY(cute_size(builder, shape->parts[i], result));
        product = compute(builder, OPERATION_MULTIPLY, product, *result);
    }
    *result = product;
    return NULL;
}

static cute_t magnitude(const struct node_builder *builder, cute_t integer)
{
    node_t is_negative = index_with(builder, integer->number, OPERATION_LESS, 0);
    cute_t negated = compute(builder, OPERATION_SUBTRACT, cute_static(builder, 0), integer);
    if (is_negative->kind == NODE_CONSTANT)
        return is_negative->constant ? negated : integer;

    const struct type *type = negated->number->type;
    node_t same = make_conversion(builder, type, integer->number);
    return cute_dynamic(builder, make_choice(builder, type, is_negative, negated->number, same));
}

static bool have_same_modes(cute_t a, cute_t b)
{
    return a->kind == CUTE_TUPLE && b->kind == CUTE_TUPLE && a->count == b->count;
}

static struct error *add_reach(const struct node_builder *builder, cute_t shape, cute_t stride, cute_t *sum)
{
    if (have_same_modes(shape, stride)) {
        for (size_t i = 0; i < shape->count; i++)
            TRY(add_reach(builder, shape->parts[i], stride->parts[i], sum));
        return NULL;
    }
    if (shape->kind != CUTE_INTEGER || stride->kind != CUTE_INTEGER)
        return error_new("cosize is supported only for a layout whose strides are integers.");

    cute_t steps = compute(builder, OPERATION_SUBTRACT, shape, cute_static(builder, 1));
    *sum =
        compute(builder, OPERATION_ADD, *sum, compute(builder, OPERATION_MULTIPLY, steps, magnitude(builder, stride)));
    return NULL;
}

struct error *cute_cosize(const struct node_builder *builder, cute_t layout, cute_t *result)
{
    if (layout->kind == CUTE_COMPOSED)
        return cute_cosize(builder, layout->parts[COMPOSED_LAYOUT], result);
    if (layout->kind != CUTE_LAYOUT)
        return error_new("cosize needs a layout, as in cosize(t.layout()).");

    *result = cute_static(builder, 1);
    return add_reach(builder, layout->parts[LAYOUT_SHAPE], layout->parts[LAYOUT_STRIDE], result);
}

// A basis is the same as a tuple that is zero in all the other modes.
static cute_t expand_basis(const struct node_builder *builder, cute_t value)
{
    if (value->kind != CUTE_BASIS)
        return value;

    size_t mode = (size_t)value->constants[0];
    struct cute_value *tuple = cute_new(builder, (struct cute_value){CUTE_TUPLE, .count = mode + 1});
    for (size_t i = 0; i < mode; i++)
        tuple->parts[i] = cute_static(builder, 0);
    tuple->parts[mode] = expand_basis(builder, value->parts[0]);
    return tuple;
}

struct error *cute_add(const struct node_builder *builder, cute_t left, cute_t right, cute_t *result)
{
    left = expand_basis(builder, left);
    right = expand_basis(builder, right);
    if (is_static_zero(left) || is_static_zero(right)) {
        *result = is_static_zero(left) ? right : left;
        return NULL;
    }
    if (left->kind == CUTE_INTEGER && right->kind == CUTE_INTEGER) {
        *result = compute(builder, OPERATION_ADD, left, right);
        return NULL;
    }
    if (left->kind != CUTE_TUPLE || right->kind != CUTE_TUPLE)
        return not_supported(left->kind == CUTE_OTHER ? left : right, "an offset");

    cute_t zero = cute_static(builder, 0);
    struct cute_value *sum =
        cute_new(builder, (struct cute_value){CUTE_TUPLE, .count = MAX(left->count, right->count)});
    for (size_t i = 0; i < sum->count; i++)
        TRY(cute_add(builder, i < left->count ? left->parts[i] : zero, i < right->count ? right->parts[i] : zero,
                     &sum->parts[i]));
    *result = sum;
    return NULL;
}

static struct error *scale(const struct node_builder *builder, cute_t factor, cute_t stride, cute_t *result)
{
    if (stride->kind == CUTE_INTEGER) {
        *result = compute(builder, OPERATION_MULTIPLY, factor, stride);
        return NULL;
    }
    if (stride->kind != CUTE_BASIS && stride->kind != CUTE_TUPLE)
        return not_supported(stride, "a stride");

    cute_t scaled = stride;
    for (size_t i = 0; i < stride->count; i++) {
        TRY(scale(builder, factor, stride->parts[i], result));
        scaled = cute_with_part(builder, scaled, i, *result);
    }
    *result = scaled;
    return NULL;
}

static struct error *wrong_rank(cute_t coordinate, cute_t shape)
{
    size_t rank = shape->kind == CUTE_TUPLE ? shape->count : 1;
    return error_new("%zu coordinates were given for a shape of rank %zu. Give one for each mode, or one in all.",
                     coordinate->count, rank);
}

// CuTe's crd2idx. One integer goes through the modes from the left, and the last takes all that remains.
static struct error *index_of_coordinate(const struct node_builder *builder, cute_t coordinate, cute_t shape,
                                         cute_t stride, cute_t *result)
{
    if (coordinate->kind == CUTE_UNDERSCORE)
        coordinate = cute_static(builder, 0);
    if (coordinate->kind != CUTE_INTEGER && coordinate->kind != CUTE_TUPLE)
        return error_new("A coordinate must be an integer, _ or a tuple of those.");
    if (coordinate->kind == CUTE_TUPLE && !have_same_modes(coordinate, shape))
        return wrong_rank(coordinate, shape);
    if (shape->kind != CUTE_TUPLE)
        return scale(builder, coordinate, stride, result);
    if (!have_same_modes(shape, stride))
        return error_new("The layout's shape and stride have different modes.");

    cute_t sum = cute_static(builder, 0);
    for (size_t i = 0; i < shape->count; i++) {
        cute_t own = coordinate->kind == CUTE_TUPLE ? coordinate->parts[i] : coordinate;
        if (coordinate->kind == CUTE_INTEGER && i + 1 < shape->count) {
            cute_t size = NULL;
            TRY(cute_size(builder, shape->parts[i], &size));
            own = compute(builder, OPERATION_REMAINDER, coordinate, size);
            coordinate = compute(builder, OPERATION_DIVIDE, coordinate, size);
        }

        TRY(index_of_coordinate(builder, own, shape->parts[i], stride->parts[i], result));
        TRY(cute_add(builder, sum, *result, &sum));
    }
    *result = sum;
    return NULL;
}

node_t cute_swizzle(const struct node_builder *builder, cute_t swizzle, node_t offset)
{
    int64_t bits = swizzle->constants[0], base = swizzle->constants[1], shift = swizzle->constants[2];
    int64_t mask = ((INT64_C(1) << bits) - 1) << (base + MAX(shift, 0));

    node_t taken = index_with(builder, offset, OPERATION_AND, mask);
    node_t moved = index_with(builder, taken, shift < 0 ? OPERATION_SHIFT_LEFT : OPERATION_SHIFT_RIGHT, labs(shift));
    return index_operation(builder, OPERATION_XOR, offset, moved);
}

// A layout with an address's swizzle says nothing about offsets until it has a pointer, and so has CUTE_OTHER here.
static struct error *add_offset(const struct node_builder *builder, cute_t composed, cute_t index, cute_t *result)
{
    cute_t offset = composed->parts[COMPOSED_OFFSET];
    if (offset->kind == CUTE_OTHER)
        return not_supported(offset, "an offset");
    return cute_add(builder, offset, index, result);
}

struct error *cute_apply(const struct node_builder *builder, cute_t layout, cute_t coordinate, cute_t *result)
{
    if (layout->kind == CUTE_LAYOUT)
        return index_of_coordinate(builder, coordinate, layout->parts[LAYOUT_SHAPE], layout->parts[LAYOUT_STRIDE],
                                   result);

    if (layout->kind == CUTE_COMPOSED) {
        TRY(cute_apply(builder, layout->parts[COMPOSED_LAYOUT], coordinate, result));
        TRY(add_offset(builder, layout, *result, result));
        return cute_apply(builder, layout->parts[COMPOSED_FUNCTION], *result, result);
    }

    if (layout->kind != CUTE_SWIZZLE)
        return not_supported(layout, "a layout");
    if (coordinate->kind != CUTE_INTEGER)
        return error_new("A swizzle takes one integer.");

    node_t number = cute_swizzle(builder, layout, coordinate->number);
    *result = coordinate->is_static ? cute_static(builder, (int64_t)number->constant) : cute_dynamic(builder, number);
    return NULL;
}

bool cute_has_underscore(cute_t coordinate)
{
    for (size_t i = 0; coordinate->kind == CUTE_TUPLE && i < coordinate->count; i++)
        if (cute_has_underscore(coordinate->parts[i]))
            return true;
    return coordinate->kind == CUTE_UNDERSCORE;
}

// The coordinate has been seen to fit the modes.
static void collect_kept_modes(cute_t coordinate, cute_t modes, cute_list *kept)
{
    if (coordinate->kind == CUTE_UNDERSCORE)
        VEC_PUSH(*kept, modes);
    for (size_t i = 0; coordinate->kind == CUTE_TUPLE && i < coordinate->count; i++)
        collect_kept_modes(coordinate->parts[i], modes->parts[i], kept);
}

static cute_t kept_modes(const struct node_builder *builder, cute_t coordinate, cute_t modes)
{
    if (coordinate->kind == CUTE_UNDERSCORE)
        return modes;

    cute_list kept = {0};
    collect_kept_modes(coordinate, modes, &kept);
    cute_t tuple = cute_new(builder, (struct cute_value){CUTE_TUPLE, .count = kept.count, .parts = kept.items});
    VEC_FREE(kept);
    return tuple;
}

struct error *cute_slice(const struct node_builder *builder, cute_t layout, cute_t coordinate, cute_t *result,
                         cute_t *offset)
{
    if (layout->kind != CUTE_COMPOSED) {
        if (layout->kind != CUTE_LAYOUT)
            return not_supported(layout, "a layout");
        TRY(cute_apply(builder, layout, coordinate, offset));
        *result = cute_pair(builder, CUTE_LAYOUT, kept_modes(builder, coordinate, layout->parts[LAYOUT_SHAPE]),
                            kept_modes(builder, coordinate, layout->parts[LAYOUT_STRIDE]));
        return NULL;
    }

    // The offset comes before the function, so it stays within the layout.
    cute_t inner = NULL;
    TRY(cute_slice(builder, layout->parts[COMPOSED_LAYOUT], coordinate, &inner, offset));
    TRY(add_offset(builder, layout, *offset, offset));
    *result =
        cute_with_part(builder, cute_with_part(builder, layout, COMPOSED_LAYOUT, inner), COMPOSED_OFFSET, *offset);
    *offset = cute_static(builder, 0);
    return NULL;
}
