// Takes the shape that the user has given, or else that of an array, or else the length of an allocation.
#include "debugger/compare/shapes.h"

static struct error *too_many_numbers(void)
{
    return error_new("That is more than the %d numbers that can be compared. Compare a part, as in "
                     "`compare a+n b+n 1024 1024`.",
                     MOST_COMPARED_NUMBERS);
}

// With no rows, the shape has one axis of elements.
static struct error *shape_of_size(uint64_t rows, uint64_t columns, uint64_t width, struct array_shape *shape)
{
    if (columns > MOST_COMPARED_NUMBERS / width / MAX(rows, 1))
        return too_many_numbers();

    *shape = (struct array_shape){.width = width, .count = MAX(rows, 1) * columns * width};
    if (rows)
        shape->sizes[shape->rank++] = rows;
    shape->sizes[shape->rank++] = columns;
    if (width > 1)
        shape->sizes[shape->rank++] = width;
    return NULL;
}

// Whether `coarse` is what joining some neighbouring axes of `fine` gives, as 6 x 4 is of 2 x 3 x 4.
static bool is_joined_from(const struct array_shape *coarse, const struct array_shape *fine)
{
    uint64_t coarse_product = 1, fine_product = 1;
    unsigned fine_axis = 0;
    for (unsigned axis = 0; axis < coarse->rank; axis++) {
        coarse_product *= coarse->sizes[axis];
        while (fine_product < coarse_product && fine_axis < fine->rank)
            fine_product *= fine->sizes[fine_axis++];
        if (fine_product != coarse_product)
            return false;
    }
    return coarse->count == fine->count;
}

static struct error *shapes_differ(const char *name, const struct array_shape *shape,
                                   const struct located_array *reference)
{
    AUTO_TEXT struct text own = {0};
    AUTO_TEXT struct text other = {0};
    describe_sizes(shape->sizes, shape->rank, &own);
    describe_sizes(reference->shape.sizes, reference->shape.rank, &other);

    const char *advice = "To compare only their starts, give a count after them.";
    if (shape->count == reference->shape.count)
        advice = "To compare them in row-major order all the same, give the count of elements after them.";
    else if (reference->is_file)
        advice = "A file is always compared whole.";
    return error_new("The shapes differ: %s is %s, and %s is %s. %s", name, text_string(&own), reference->name,
                     text_string(&other), advice);
}

static struct error *take_given_shape(const struct comparison_request *request, const struct located_array *actual,
                                      const struct located_array *reference, struct array_shape *shape)
{
    TRY(shape_of_size(request->rows, request->columns, actual->shape.width, shape));
    if (!reference->is_file)
        return NULL;

    bool is_flat = !request->rows && shape->count == reference->shape.count;
    if (is_flat || is_joined_from(shape, &reference->shape) || is_joined_from(&reference->shape, shape))
        return NULL;
    return shapes_differ("the one given", shape, reference);
}

static struct error *take_own_shape(const struct located_array *actual, const struct located_array *reference,
                                    struct array_shape *shape)
{
    if (!reference->shape.rank || (actual->shape.rank && is_joined_from(&reference->shape, &actual->shape)))
        *shape = actual->shape;
    else if (!actual->shape.rank || is_joined_from(&actual->shape, &reference->shape))
        *shape = reference->shape;
    else
        return shapes_differ(actual->name, &actual->shape, reference);

    return shape->count > MOST_COMPARED_NUMBERS ? too_many_numbers() : NULL;
}

// Only device memory says where it ends. If both sides do, they must agree.
static struct error *take_allocations_shape(struct located_array *actual, struct located_array *reference,
                                            struct array_shape *shape)
{
    measure_allocation(actual);
    measure_allocation(reference);
    uint64_t count = MAX(actual->count_left, reference->count_left);
    uint64_t width = actual->shape.width;

    bool disagree = actual->count_left && reference->count_left && actual->count_left != reference->count_left;
    if (disagree || count < width)
        return error_new("Give the number of elements, or of rows and of columns, as in `compare a b 16 16`.");
    return shape_of_size(0, count / width, width, shape);
}

static struct error *require_count(const struct located_array *array, uint64_t count)
{
    if (array->is_whole && array->shape.count < count)
        return error_new("%s has only %lu numbers, not %lu.", array->name, array->shape.count, count);
    return NULL;
}

// An axis of one element would only make a pattern harder to see. That of a vector's parts is never one.
static void set_axes(const struct array_shape *shape, struct comparison *comparison)
{
    unsigned part_axes = shape->width > 1;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        bool is_last_of_elements = axis + part_axes + 1 == shape->rank;
        if (shape->sizes[axis] > 1 || (is_last_of_elements && !comparison->rank))
            comparison->sizes[comparison->rank++] = shape->sizes[axis];
    }

    comparison->width = shape->width;
    comparison->count = shape->count;
    comparison->columns = comparison->sizes[comparison->rank - 1 - part_axes] * shape->width;
    comparison->rows = comparison->count / comparison->columns;
}

struct error *choose_common_shape(const struct comparison_request *request, struct located_array *actual,
                                  struct located_array *reference, struct comparison *comparison)
{
    struct array_shape shape = {0};
    if (request->columns) {
        TRY(take_given_shape(request, actual, reference, &shape));
    } else if (actual->shape.rank || reference->shape.rank) {
        TRY(take_own_shape(actual, reference, &shape));
    } else {
        TRY(take_allocations_shape(actual, reference, &shape));
        comparison->measured = actual->count_left ? actual->name : reference->name;
    }

    TRY(require_count(actual, shape.count));
    TRY(require_count(reference, shape.count));
    set_axes(&shape, comparison);
    return NULL;
}

void describe_sizes(const uint64_t *sizes, unsigned rank, struct text *text)
{
    for (unsigned axis = 0; axis < rank; axis++)
        text_format(text, "%s%lu", axis ? " x " : "", sizes[axis]);
}
