// Shows a std::vector whose elements have a presented part. gdb's own printer would show those by their members.
#include "eval/presenters/std_vector.h"

#include "eval/evaluate.h"
#include "eval/members.h"
#include "eval/operators.h"
#include "eval/presented_parts.h"

static bool matches(const struct type *type)
{
    return presented_vector_element(type) != NULL;
}

struct vector_bounds {
    node_t first, end;
};

static struct vector_bounds bounds_of(const struct node_builder *builder, node_t vector)
{
    struct member first = {0}, end = {0};
    find_vector_bounds(vector->type, &first, &end);
    return (struct vector_bounds){member_node(builder, vector, &first), member_node(builder, vector, &end)};
}

static struct error *build_size(const struct node_builder *builder, node_t vector, node_t *size)
{
    struct vector_bounds bounds = bounds_of(builder, vector);
    TRY(build_binary(builder, OPERATION_SUBTRACT, bounds.end, bounds.first, size));
    return build_cast(builder, type_builtin("unsigned long"), *size, size);
}

static struct error *summarize(const struct node_builder *builder, node_t vector, struct format format,
                               struct text *text)
{
    node_t size;
    uint64_t length;
    TRY(build_size(builder, vector, &size));
    TRY(evaluate_scalar(size, builder->environment->subject, &length));
    text_format(text, "std::vector of length %lu", length);
    return NULL;
}

static struct error *extents(const struct node_builder *builder, node_t vector, struct extents *result)
{
    result->rank = 1;
    return build_size(builder, vector, &result->sizes[0]);
}

static struct error *element(const struct node_builder *builder, node_t vector, const node_t *indices, size_t count,
                             node_t *result)
{
    if (count != 1)
        return error_new("A std::vector takes one index.");
    return build_index(builder, bounds_of(builder, vector).first, indices[0], result);
}

static struct error *call(const struct node_builder *builder, const struct presented_call *call, node_t *result)
{
    if (!call->is_member || call->count != 1)
        return NULL;

    if (string_equal(call->name, "size"))
        return build_size(builder, call->arguments[0], result);
    if (string_equal(call->name, "data"))
        *result = bounds_of(builder, call->arguments[0]).first;
    return NULL;
}

const struct presenter std_vector_presenter = {
    .matches = matches, .summarize = summarize, .extents = extents, .element = element, .call = call};
