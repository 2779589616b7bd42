// Reads a CuTe value from the name of its class and from its members.
//
// Only the outermost name has to be found (symbols/class_names.h), since it holds those of all the parts.
#include <ctype.h>

#include "eval/members.h"
#include "eval/presenters/cute.h"
#include "eval/presenters/cute_value.h"
#include "eval/presenters/cutlass_numbers.h"
#include "eval/presenters/index_nodes.h"
#include "eval/presenters/library_classes.h"
#include "symbols/class_names.h"

enum { DEEPEST_CUTE_VALUE = 32, WIDEST_SWIZZLE = 62 };

#define INTEGER_CLASSES "C|constant|integral_constant"
#define TUPLE_CLASSES "tuple|packed_tuple|ArithmeticTuple"
#define TAGGED_CLASSES "gmem_ptr|smem_ptr|rmem_ptr"

struct cute_source {
    struct template_name name;
    bool is_exact; // Otherwise an argument may be a typedef, of which nothing is known.
    node_t object; // Null if it has no storage.
    unsigned depth;
};

bool is_cute_class(const struct type *type)
{
    return is_class_within(type, LIBRARY_CUTE,
                           INTEGER_CLASSES "|" TUPLE_CLASSES "|" TAGGED_CLASSES
                                           "|Underscore|ScaledBasis|Layout|ComposedLayout|Swizzle|Tensor|swizzle_ptr|"
                                           "tmem_ptr|subbyte_iterator|counting_iterator|ArithmeticTupleIterator");
}

static struct error *read_named(const struct node_builder *builder, const char *name, bool is_exact, node_t object,
                                unsigned depth, cute_t *result);

static struct error *unknown_version(const struct cute_source *source)
{
    if (source->object && source->object->type->aggregate && !source->object->type->aggregate->symbols)
        return error_new("The history does not keep this cute::%s. Give its expression again.", source->name.base);
    return error_new("This form of cute::%s is not supported.", source->name.base);
}

// Reads the member that has the type of a template argument.
static struct error *read_argument(const struct node_builder *builder, const struct cute_source *source, size_t index,
                                   node_t member, cute_t *result)
{
    if (index >= source->name.count)
        return unknown_version(source);
    return read_named(builder, source->name.arguments[index], source->is_exact, member, source->depth + 1, result);
}

// Up to CUTLASS 3, a tuple has a base EBO<I, T> for each element.
static node_t find_element_base(const struct node_builder *builder, node_t object, size_t index, unsigned depth)
{
    size_t count = 0;
    const struct member *members = object->type->kind == TYPE_STRUCT ? type_members(object->type, &count) : NULL;

    for (size_t i = 0; i < count && depth < DEEPEST_CUTE_VALUE; i++) {
        if (!members[i].is_base || !type_class_name(members[i].type))
            continue;
        node_t base = member_node(builder, object, &members[i]);
        struct template_name name = split_unqualified(type_class_name(base->type), builder->arena);

        int64_t position;
        if (string_equal(name.base, "EBO") && name.count && template_argument_number(name.arguments[0], &position)) {
            if ((size_t)position == index)
                return member_named(builder, base, "t_");
            continue;
        }
        node_t found = find_element_base(builder, base, index, depth + 1);
        if (found)
            return found;
    }
    return NULL;
}

// Reads the first `count` arguments as the elements of a tuple, which the class is or derives from.
static struct error *read_elements(const struct node_builder *builder, const struct cute_source *source,
                                   enum cute_kind kind, size_t count, cute_t *result)
{
    struct cute_value *value = cute_new(builder, (struct cute_value){kind, source->object, .count = count});
    node_t rest = source->object;
    bool is_chain = member_named(builder, rest, "first_") || member_named(builder, rest, "rest_");

    for (size_t i = 0; i < count; i++) {
        node_t member = NULL;
        if (is_chain)
            member = member_named(builder, rest, "first_");
        else if (source->object)
            member = find_element_base(builder, source->object, i, 0);
        TRY(read_argument(builder, source, i, member, &value->parts[i]));
        rest = member_named(builder, rest, "rest_");
    }
    *result = value;
    return NULL;
}

static struct error *read_basis(const struct node_builder *builder, const struct cute_source *source, cute_t *result)
{
    TRY(read_elements(builder, source, CUTE_TUPLE, 1, result));
    *result = (*result)->parts[0];

    // The first mode is the outermost.
    for (size_t i = source->name.count; i-- > 1;) {
        struct cute_value basis = {CUTE_BASIS, .count = 1, .parts = result};
        bool is_mode = template_argument_number(source->name.arguments[i], &basis.constants[0]);
        if (!is_mode || basis.constants[0] < 0 || basis.constants[0] >= HIGHEST_RANK)
            return unknown_version(source);
        *result = cute_new(builder, basis);
    }
    return NULL;
}

static struct error *read_swizzle(const struct node_builder *builder, const struct cute_source *source, cute_t *result)
{
    struct cute_value swizzle = {CUTE_SWIZZLE, source->object};
    int64_t *constants = swizzle.constants;
    for (size_t i = 0; i < COUNT_OF(swizzle.constants); i++)
        if (i >= source->name.count || !template_argument_number(source->name.arguments[i], &constants[i]) ||
            constants[i] > WIDEST_SWIZZLE || constants[i] < -WIDEST_SWIZZLE)
            return unknown_version(source);

    if (constants[0] < 0 || constants[1] < 0 || constants[0] + constants[1] + labs(constants[2]) > WIDEST_SWIZZLE)
        return unknown_version(source);
    *result = cute_new(builder, swizzle);
    return NULL;
}

// The same members serve subbyte_iterator and, with no index, array_subbyte.
static struct error *read_packed(const struct node_builder *builder, const struct cute_source *source, node_t bytes,
                                 node_t first_bit, cute_t *result)
{
    if (!bytes || !first_bit || !source->name.count || !bytes->type->target || bytes->type->target->size != 1)
        return unknown_version(source);

    cute_t bit = cute_dynamic(builder, first_bit);
    *result = cute_new(builder, (struct cute_value){CUTE_PACKED, .number = bytes, .text = source->name.arguments[0],
                                                    .count = 1, .parts = &bit});
    return NULL;
}

// An engine is read as the iterator that it begins with.
static struct error *read_array_engine(const struct node_builder *builder, const struct cute_source *source,
                                       cute_t *result)
{
    node_t storage = member_named(builder, source->object, "storage_");
    if (source->name.count && strstr(source->name.arguments[0], "sparse_elem"))
        return error_new("Sparse tensors are not supported.");

    node_t elements = member_named(builder, storage, "__elems_");
    if (!elements)
        return read_packed(builder, source, member_named(builder, storage, "storage"), index_constant(builder, 0),
                           result);
    *result = cute_new(builder, (struct cute_value){CUTE_POINTER, .number = elements});
    return NULL;
}

static struct error *read_tensor(const struct node_builder *builder, const struct cute_source *source, cute_t *result)
{
    node_t both = member_named(builder, source->object, "rep_");
    cute_t pair = NULL;
    if (both)
        TRY(read_named(builder, NULL, false, both, source->depth + 1, &pair));
    if (!pair || pair->kind != CUTE_TUPLE || pair->count != 2)
        return unknown_version(source);

    cute_t parts[] = {[TENSOR_ITERATOR] = pair->parts[1], [TENSOR_LAYOUT] = pair->parts[0]};
    *result = cute_new(builder, (struct cute_value){CUTE_TENSOR, source->object, .count = 2, .parts = parts});
    return NULL;
}

// Reads an iterator whose last template argument is the type of one member.
static struct error *read_wrapper(const struct node_builder *builder, const struct cute_source *source,
                                  struct cute_value wrapper, const char *member_name, cute_t *result)
{
    node_t member = member_named(builder, source->object, member_name);
    wrapper.object = source->object;
    wrapper.count = source->name.count;
    if (!member || wrapper.count != (wrapper.kind == CUTE_SWIZZLED ? 2 : 1))
        return unknown_version(source);

    struct cute_value *value = cute_new(builder, wrapper);
    for (size_t i = 0; i < value->count; i++)
        TRY(read_argument(builder, source, i, i + 1 == value->count ? member : NULL, &value->parts[i]));
    *result = value;
    return NULL;
}

static struct error *read_tensor_cell(const struct node_builder *builder, const struct cute_source *source,
                                      cute_t *result)
{
    struct number_format format;
    node_t address = member_named(builder, source->object, "addr_");
    if (!address || !source->name.count || !number_format_named(source->name.arguments[0], &format))
        return unknown_version(source);

    *result =
        cute_new(builder, (struct cute_value){CUTE_TENSOR_CELL, source->object, address, .constants = {format.bits}});
    return NULL;
}

// The result stays null for a class that is not an iterator or an engine.
static struct error *read_iterator(const struct node_builder *builder, const struct cute_source *source, cute_t *result)
{
    const char *base = source->name.base;
    node_t object = source->object;

    if (is_listed(TAGGED_CLASSES, base)) {
        const char *tag = arena_string(builder->arena, base, strlen(base) - strlen("ptr"));
        return read_wrapper(builder, source, (struct cute_value){CUTE_TAGGED, .text = tag}, "ptr_", result);
    }
    if (string_equal(base, "swizzle_ptr"))
        return read_wrapper(builder, source, (struct cute_value){CUTE_SWIZZLED}, "ptr_", result);
    if (string_equal(base, "counting_iterator"))
        return read_wrapper(builder, source, (struct cute_value){CUTE_COUNTER, .text = "counting_iter"}, "n_", result);
    if (string_equal(base, "ArithmeticTupleIterator"))
        return read_wrapper(builder, source, (struct cute_value){CUTE_COUNTER, .text = "ArithTuple"}, "coord_", result);
    if (string_equal(base, "subbyte_iterator"))
        return read_packed(builder, source, member_named(builder, object, "ptr_"),
                           member_named(builder, object, "idx_"), result);
    if (string_equal(base, "tmem_ptr"))
        return read_tensor_cell(builder, source, result);

    if (string_equal(base, "DescriptorIterator") && member_named(builder, object, "desc_")) {
        const char *descriptor = type_class_name(member_named(builder, object, "desc_")->type);
        bool is_hoppers = descriptor && ends_with(descriptor, "GmmaDescriptor");
        const char *text = is_hoppers ? "GMMA::DescriptorIterator" : "UMMA::DescriptorIterator";
        *result = cute_new(builder, (struct cute_value){CUTE_OTHER, .text = text});
        return NULL;
    }

    if (is_listed("ViewEngine|ConstViewEngine", base))
        return read_argument(builder, source, 0, member_named(builder, object, "storage_"), result);
    return string_equal(base, "ArrayEngine") ? read_array_engine(builder, source, result) : NULL;
}

// Gives null unless the class is a static integer. A name such as _64 is one of CuTe's typedefs.
static cute_t read_static(const struct node_builder *builder, const struct cute_source *source)
{
    const struct template_name *name = &source->name;
    int64_t number;
    if (name->base[0] == '_' && isdigit((unsigned char)name->base[1]) &&
        template_argument_number(name->base + 1, &number))
        return cute_static(builder, number);
    if (!name->count || !template_argument_number(name->arguments[name->count - 1], &number))
        return NULL;
    if (is_listed(INTEGER_CLASSES "|Int", name->base))
        return cute_static(builder, number);
    if (!string_equal(name->base, "smem_ptr_flag_bits"))
        return NULL;

    // This marks a swizzle that is meant for addresses and not for offsets.
    const char *text = arena_format(builder->arena, "smem_ptr[%ldb](unset)", number);
    return cute_new(builder, (struct cute_value){CUTE_OTHER, .text = text});
}

// The result stays null for a class that is not known.
static struct error *read_class(const struct node_builder *builder, const struct cute_source *source, cute_t *result)
{
    const char *base = source->name.base;
    *result = read_static(builder, source);
    if (string_equal(base, "Underscore"))
        *result = cute_new(builder, (struct cute_value){CUTE_UNDERSCORE});
    if (*result || (!source->is_exact && !source->object && !source->name.count))
        return NULL;

    if (is_listed(TUPLE_CLASSES, base))
        return read_elements(builder, source, CUTE_TUPLE, source->name.count, result);
    if (string_equal(base, "Layout"))
        return read_elements(builder, source, CUTE_LAYOUT, 2, result);
    if (string_equal(base, "ComposedLayout"))
        return read_elements(builder, source, CUTE_COMPOSED, 3, result);
    if (string_equal(base, "ScaledBasis"))
        return read_basis(builder, source, result);
    if (string_equal(base, "Swizzle"))
        return read_swizzle(builder, source, result);
    if (string_equal(base, "Tensor"))
        return read_tensor(builder, source, result);
    return read_iterator(builder, source, result);
}

// Each of these bases repeats the arguments of the class that derives from it. The name of a base is always exact.
static void take_arguments_from_base(const struct type *type, struct arena *arena, struct cute_source *source)
{
    size_t count;
    const struct member *members = type_members(type, &count);
    const char *exact = count && members[0].is_base ? type_exact_name(members[0].type) : NULL;
    if (!exact)
        return;

    struct template_name base = split_unqualified(exact, arena);
    if (string_equal(base.base, "iter_adaptor") && base.count == 2)
        base = split_unqualified(base.arguments[1], arena);
    else if (!is_listed("tuple|TupleBase|ESO", base.base))
        return;

    size_t skipped = 0;
    if (string_equal(base.base, "ESO"))
        skipped = 2;
    else if (string_equal(base.base, "TupleBase"))
        skipped = 1;

    for (size_t i = skipped; i < base.count && i - skipped < source->name.count; i++)
        source->name.arguments[i - skipped] = base.arguments[i];
    source->is_exact = true;
}

static void name_from_type(const struct type *type, struct arena *arena, struct cute_source *source)
{
    source->name = split_class_name(type, arena);
    source->is_exact = type_exact_name(type) || !type->aggregate->symbols;
    if (!source->is_exact)
        take_arguments_from_base(type, arena, source);
}

// The name is null, or not exact, only where there is nothing better. The object is null if there is no storage.
static struct error *read_named(const struct node_builder *builder, const char *name, bool is_exact, node_t object,
                                unsigned depth, cute_t *result)
{
    if (depth > DEEPEST_CUTE_VALUE)
        return error_new("A CuTe value may be nested only %d deep.", DEEPEST_CUTE_VALUE);
    if (object && (type_is_integral(object->type) || object->type->kind == TYPE_POINTER)) {
        enum cute_kind kind = type_is_integral(object->type) ? CUTE_INTEGER : CUTE_POINTER;
        *result = cute_new(builder, (struct cute_value){kind, object, object});
        return NULL;
    }

    struct cute_source source = {.is_exact = is_exact, .object = object, .depth = depth};
    if (object && !is_exact && is_cute_class(object->type))
        name_from_type(object->type, builder->arena, &source);
    else if (is_exact ? starts_with(name, "cute::") : !object)
        source.name = split_unqualified(name, builder->arena);

    cute_t value = NULL;
    if (source.name.base)
        TRY(read_class(builder, &source, &value));
    if (!value && !object && !is_exact)
        return error_new("nvcc names a part of its type only \"%s\". Print a tensor or a tuple that holds it.", name);
    if (!value && !object && (type_builtin(name) || ends_with(name, "*")))
        return error_new("A part of type %s is not kept. Give the value's expression again.", name);

    if (!value && !name)
        name = object->type->name ? object->type->name : "this type";
    *result = value ? value : cute_new(builder, (struct cute_value){CUTE_OTHER, object, .text = name});
    return NULL;
}

struct error *cute_read(const struct node_builder *builder, node_t node, cute_t *result)
{
    if (node->shown_as && node->shown_as->presenter == &cute_presenter) {
        *result = node->shown_as->context;
        return NULL;
    }

    if (!is_cute_class(node->type))
        TRY(presented_value(builder, node, &node));
    return read_named(builder, NULL, false, node, 0, result);
}
