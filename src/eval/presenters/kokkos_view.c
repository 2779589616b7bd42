// Kokkos::View. From version 4.7 on it is built as an mdspan is. Before, its rank and fixed extents are in its data
// type, as in "double **[3]", and the rest is in an offset whose members depend on the layout.
#include <ctype.h>

#include "eval/lookup.h"
#include "eval/presenters/library_classes.h"
#include "eval/presenters/strided.h"
#include "symbols/class_names.h"

static bool matches(const struct type *type)
{
    return is_class_within(type, LIBRARY_KOKKOS, "View");
}

static struct error *unknown_view(void)
{
    return error_new("This kind of View, or this version of Kokkos, is not supported.");
}

// A handle is a pointer, or holds one after its count of references.
static struct error *find_data(const struct node_builder *builder, node_t handle, struct strided_array *array)
{
    node_t inner = member_named(builder, handle, "m_handle");
    struct leaves pointers = {0};
    if (handle)
        collect_leaves(builder, inner ? inner : handle, TYPE_POINTER, &pointers);
    if (pointers.count != 1)
        return unknown_view();

    array->data = pointers.items[0];
    return NULL;
}

// The base class is BasicView<ELEMENT, EXTENTS, LAYOUT, ACCESSOR>.
static struct error *describe_basic_view(const struct node_builder *builder, node_t view, node_t mapping,
                                         struct strided_array *array)
{
    node_t base = first_base(builder, view);
    struct template_name name = base ? exact_template_name(base->type, builder->arena) : (struct template_name){0};
    if (name.count != 4 || !strstr(name.arguments[3], "SpaceAwareAccessor<"))
        return unknown_view();

    TRY(find_data(builder, member_named(builder, view, "m_ptr"), array));
    return describe_mapping(builder, name.arguments[1], name.arguments[2], mapping, array);
}

// The dynamic extents come first, and are the members of `dimension`.
static struct error *read_dimensions(const struct node_builder *builder, const char *data_type, node_t dimension,
                                     struct strided_array *array)
{
    struct leaves dynamic = {0};
    collect_leaves(builder, dimension, TYPE_INTEGER, &dynamic);
    const char *element_end = strrchr(data_type, '>');
    size_t stars = 0;

    for (const char *at = element_end ? element_end : data_type; *at && array->rank < HIGHEST_RANK; at++) {
        if (*at == '*' && stars < dynamic.count)
            array->sizes[array->rank++] = dynamic.items[stars];
        else if (*at == '[' && isdigit((unsigned char)at[1]))
            array->sizes[array->rank++] = make_constant(builder, type_builtin("long"), strtoul(at + 1, NULL, 10));
        stars += *at == '*';
    }
    return stars == dynamic.count ? NULL : unknown_view();
}

// The layout is in the offset's name, and in the View's own if the user has chosen it.
static bool has_layout(node_t view, node_t offset, const char *layout)
{
    const char *name = type_exact_name(offset->type);
    if (!name)
        name = type_exact_name(view->type);
    return strstr(name, layout) != NULL;
}

static struct error *describe_offset_view(const struct node_builder *builder, node_t view, node_t mapping,
                                          node_t offset, struct strided_array *array)
{
    struct template_name name = exact_template_name(view->type, builder->arena);
    node_t dimension = member_named(builder, offset, "m_dim");
    if (!name.count || !dimension)
        return error_new("nvcc's debug information does not say what the View's extents are.");
    TRY(find_data(builder, member_named(builder, mapping, "m_impl_handle"), array));
    TRY(read_dimensions(builder, name.arguments[0], dimension, array));

    node_t stride = member_named(builder, offset, "m_stride");
    if (stride && stride->type->kind == TYPE_STRUCT) {
        for (unsigned axis = 0; axis < array->rank; axis++)
            TRY(build_member(builder, stride, arena_format(builder->arena, "S%u", axis), &array->strides[axis]));
        return NULL;
    }

    bool is_left = has_layout(view, offset, "Kokkos::LayoutLeft");
    if (array->rank > 1 && !is_left && !has_layout(view, offset, "Kokkos::LayoutRight"))
        return error_new("The View's layout is not supported, or nvcc's debug information does not name it.");

    // Here a right layout pads its slowest dimension, and not its fastest.
    TRY(pack_strides(builder, is_left, is_left ? stride : NULL, array));
    if (!is_left && stride && array->rank > 1)
        array->strides[0] = stride;
    return NULL;
}

static struct error *describe(const struct node_builder *builder, node_t view, struct strided_array *array)
{
    array->kind = "View";
    node_t mapping = member_named(builder, view, "m_map");
    node_t offset = member_named(builder, mapping, "m_impl_offset");
    if (offset)
        return describe_offset_view(builder, view, mapping, offset, array);

    // A mapping with nothing but fixed extents is an empty class, which may have no member at all.
    if (!mapping)
        mapping = make_absent(builder, type_builtin("void"), "m_map", "it is empty");
    return describe_basic_view(builder, view, mapping, array);
}

const struct strided_family kokkos_view_family = {matches, describe, .counts_all = true};
