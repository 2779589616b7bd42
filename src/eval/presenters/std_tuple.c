// cuda::std::tuple, which Thrust's is too. Each element is in a base class __tuple_leaf<INDEX, ...>, and an empty one
// is in none. Natvis cannot tell such bases apart.
#include "eval/presenters/std_tuple.h"

#include "eval/bases.h"
#include "eval/members.h"
#include "eval/presenters/library_classes.h"

static bool matches(const struct type *type)
{
    return is_class_within(type, LIBRARY_CUDA_STD, "tuple") || is_class_within(type, LIBRARY_THRUST, "tuple");
}

static size_t tuple_size(const struct node_builder *builder, node_t tuple)
{
    return split_template_name(type_class_name(tuple->type), builder->arena).count;
}

// Gives null if there is no such leaf. It does not look into the leaves, which may hold tuples of their own.
static node_t find_element(const struct node_builder *builder, node_t object, size_t index, unsigned depth)
{
    const char *class_name = type_class_name(object->type);
    if (!class_name || depth == DEEPEST_BASE)
        return NULL;

    struct template_name name = split_template_name(class_name, builder->arena);
    int64_t number;
    if (ends_with(name.base, "__tuple_leaf") && name.count && template_argument_number(name.arguments[0], &number)) {
        return (size_t)number == index ? member_named(builder, object, "__value_") : NULL;
    }

    size_t count;
    const struct member *members = type_members(object->type, &count);
    node_t found = NULL;
    for (size_t i = 0; i < count && !found; i++)
        found = find_element(builder, member_node(builder, object, &members[i]), index, depth + 1);
    return found;
}

static node_t element_or_empty(const struct node_builder *builder, node_t tuple, size_t index)
{
    node_t element = find_element(builder, tuple, index, 0);
    return element ? element : make_absent(builder, type_builtin("char"), "the element", "empty");
}

static struct error *summarize(const struct node_builder *builder, node_t tuple, struct format format,
                               struct text *text)
{
    text_add(text, "(");
    for (size_t i = 0; i < tuple_size(builder, tuple); i++) {
        text_add(text, i ? ", " : "");
        TRY(expression_format(element_or_empty(builder, tuple, i), builder->environment->subject, format, text));
    }
    text_add(text, ")");
    return NULL;
}

static struct error *name_parts(const struct node_builder *builder, node_t tuple, part_list *parts)
{
    for (size_t i = 0; i < tuple_size(builder, tuple); i++)
        VEC_PUSH(*parts, {arena_format(builder->arena, "[%zu]", i), element_or_empty(builder, tuple, i)});
    return NULL;
}

static struct error *call(const struct node_builder *builder, const struct presented_call *call, node_t *result)
{
    struct template_name arguments = split_template_name(call->template_arguments, builder->arena);
    int64_t index;
    if (!string_equal(call->name, "get") || call->count != 1 || arguments.count != 1 ||
        !template_argument_number(arguments.arguments[0], &index))
        return NULL;

    size_t size = tuple_size(builder, call->arguments[0]);
    if ((uint64_t)index >= size)
        return error_new("The tuple has only %zu elements.", size);
    *result = element_or_empty(builder, call->arguments[0], (size_t)index);
    return NULL;
}

const struct presenter std_tuple_presenter = {
    .matches = matches,
    .summarize = summarize,
    .parts = name_parts,
    .call = call,
};
