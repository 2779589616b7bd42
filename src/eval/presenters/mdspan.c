// An mdspan has its layout and its fixed extents in its type. Its members hold a pointer, the other extents, and then
// the strides if the layout has any. Natvis can say none of this.
#include "eval/presenters/library_classes.h"
#include "eval/presenters/strided.h"

static const int64_t DYNAMIC_EXTENT = -1;

// With any other accessor, an element need not be what the pointer leads to.
static const char plain_accessors[] = "default_accessor|aligned_accessor|__restrict_accessor|__host_accessor|"
                                      "__device_accessor|__managed_accessor";

static bool matches(const struct type *type)
{
    return is_class_within(type, LIBRARY_CUDA_STD, "mdspan") || is_class_within(type, LIBRARY_KOKKOS, "mdspan");
}

static const char *unqualified(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

static struct error *unknown_members(void)
{
    return error_new("This version of the library keeps the extents in a way that is not supported.");
}

// A dynamic extent is left null. Gives how many of those there are.
static struct error *read_fixed_extents(const struct node_builder *builder, const char *extents,
                                        struct strided_array *array, size_t *dynamic_count)
{
    // The first argument is the type of an index.
    struct template_name name = split_template_name(extents, builder->arena);
    if (!name.count || name.count - 1 > HIGHEST_RANK)
        return error_new("A rank of more than %d is not supported.", HIGHEST_RANK);
    array->rank = (unsigned)name.count - 1;

    for (unsigned axis = 0; axis < array->rank; axis++) {
        int64_t extent;
        if (!template_argument_number(name.arguments[axis + 1], &extent))
            return unknown_members();
        if (extent == DYNAMIC_EXTENT)
            ++*dynamic_count;
        else
            array->sizes[axis] = make_constant(builder, type_builtin("long"), (uint64_t)extent);
    }
    return NULL;
}

// A padded layout keeps its leading stride only if that is not in the type. Otherwise it is the extent, rounded up.
static struct error *fixed_leading_stride(const struct node_builder *builder, struct template_name layout,
                                          node_t extent, node_t *stride)
{
    int64_t padding;
    if (extent->kind != NODE_CONSTANT || !template_argument_number(layout.arguments[0], &padding) || padding < 0)
        return unknown_members();

    uint64_t rounded = padding ? align_up(extent->constant, (uint64_t)padding) : 0;
    *stride = make_constant(builder, type_builtin("long"), rounded);
    return NULL;
}

struct error *describe_mapping(const struct node_builder *builder, const char *extents, const char *layout_text,
                               node_t holder, struct strided_array *array)
{
    struct template_name layout = split_template_name(layout_text, builder->arena);
    const char *layout_name = unqualified(layout.base);
    bool is_strided = string_equal(layout_name, "layout_stride");
    bool is_left = starts_with(layout_name, "layout_left");
    bool is_padded = starts_with(layout.base, "Kokkos::") && ends_with(layout_name, "_padded") && layout.count == 1;
    if (!is_strided && !is_padded && word_index("layout_left|layout_right", layout_name, strlen(layout_name)) < 0)
        return error_new("The layout %s is not supported.", layout_text);

    size_t dynamic_count = 0;
    struct leaves numbers = {0};
    TRY(read_fixed_extents(builder, extents, array, &dynamic_count));
    collect_leaves(builder, holder, TYPE_INTEGER, &numbers);

    bool keeps_leading = is_padded && numbers.count == dynamic_count + 1;
    if (numbers.count != dynamic_count + keeps_leading + (is_strided ? array->rank : 0))
        return unknown_members();

    const node_t *next = numbers.items;
    node_t leading = keeps_leading ? *next++ : NULL;
    for (unsigned axis = 0; axis < array->rank; axis++)
        if (!array->sizes[axis])
            array->sizes[axis] = *next++;

    if (is_strided) {
        for (unsigned axis = 0; axis < array->rank; axis++)
            array->strides[axis] = *next++;
        return NULL;
    }
    if (is_padded && !leading && array->rank > 1)
        TRY(fixed_leading_stride(builder, layout, array->sizes[is_left ? 0 : array->rank - 1], &leading));
    return pack_strides(builder, is_left, leading, array);
}

struct mdspan_arguments {
    const char *extents, *layout, *accessor;
};

// If the class's own name is lost, its base's is still known. That is "__mdspan_ebco<T*, LAYOUT::mapping<EXTENTS>,
// ACCESSOR>".
static bool read_arguments(const struct node_builder *builder, node_t object, struct mdspan_arguments *arguments)
{
    struct template_name name = exact_template_name(object->type, builder->arena);
    if (name.count == 4) {
        *arguments = (struct mdspan_arguments){name.arguments[1], name.arguments[2], name.arguments[3]};
        return true;
    }

    node_t base = first_base(builder, object);
    name = base ? exact_template_name(base->type, builder->arena) : name;
    if (name.count != 3)
        return false;

    struct template_name mapping = split_template_name(name.arguments[1], builder->arena);
    if (mapping.count != 1 || !ends_with(mapping.base, "::mapping"))
        return false;
    const char *layout = arena_string(builder->arena, mapping.base, strlen(mapping.base) - strlen("::mapping"));
    *arguments = (struct mdspan_arguments){mapping.arguments[0], layout, name.arguments[2]};
    return true;
}

static bool is_plain_accessor(const char *text, struct arena *arena)
{
    struct template_name accessor = split_template_name(text, arena);
    const char *name = unqualified(accessor.base);
    if (word_index(plain_accessors, name, strlen(name)) < 0)
        return false;

    // Those of CUDA's own wrap another.
    return !starts_with(name, "__") || (accessor.count == 1 && is_plain_accessor(accessor.arguments[0], arena));
}

static struct error *describe(const struct node_builder *builder, node_t object, struct strided_array *array)
{
    struct mdspan_arguments arguments;
    if (!read_arguments(builder, object, &arguments))
        return error_new("nvcc's debug information does not say what the mdspan's extents are.");
    if (!is_plain_accessor(arguments.accessor, builder->arena))
        return error_new("The accessor %s is not supported.", arguments.accessor);

    struct leaves pointers = {0};
    collect_leaves(builder, object, TYPE_POINTER, &pointers);
    if (pointers.count != 1)
        return unknown_members();

    array->kind = "mdspan";
    array->data = pointers.items[0];
    return describe_mapping(builder, arguments.extents, arguments.layout, object, array);
}

const struct strided_family mdspan_family = {matches, describe, .counts_all = true};
