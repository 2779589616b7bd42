// Finds the element that a CuTe iterator has at an offset.
#include "eval/operators.h"
#include "eval/presenters/cute_value.h"
#include "eval/presenters/cutlass_numbers.h"
#include "eval/presenters/index_nodes.h"
#include "eval/presenters/library_classes.h"

static struct error *check_iterator(const struct node_builder *builder, cute_t iterator, cute_t offset)
{
    if (iterator->kind == CUTE_TENSOR_CELL)
        return error_new("The elements are in tensor memory. `info tensor-memory` shows that.");
    if (!cute_is_iterator(iterator)) {
        const char *name = iterator->kind == CUTE_OTHER ? iterator->text : "this type";
        return error_new("Elements behind %s are not supported.", split_unqualified(name, builder->arena).base);
    }
    if (iterator->kind != CUTE_COUNTER && offset->kind != CUTE_INTEGER)
        return error_new("A pointer's offset must be an integer.");
    return NULL;
}

static struct error *packed_format(cute_t iterator, struct number_format *format)
{
    if (!number_format_named(iterator->text, format))
        return error_new("Packed elements of type %s are not supported.", iterator->text);
    if (format->type->kind == TYPE_BOOL)
        format->bits = 1;
    return NULL;
}

static node_t bit_position(const struct node_builder *builder, cute_t iterator, unsigned bits, cute_t offset)
{
    node_t skipped = index_with(builder, offset->number, OPERATION_MULTIPLY, bits);
    return index_operation(builder, OPERATION_ADD, skipped, iterator->parts[0]->number);
}

static cute_t with_pointer(const struct node_builder *builder, cute_t iterator, node_t pointer)
{
    struct cute_value *copy = cute_new(builder, *iterator);
    copy->object = NULL;
    copy->number = pointer;
    return copy;
}

struct error *cute_advance(const struct node_builder *builder, cute_t iterator, cute_t offset, cute_t *result)
{
    TRY(check_iterator(builder, iterator, offset));
    if (iterator->kind != CUTE_POINTER && iterator->kind != CUTE_PACKED) {
        size_t last = iterator->count - 1;
        cute_t inner = NULL;
        if (iterator->kind == CUTE_COUNTER)
            TRY(cute_add(builder, iterator->parts[last], offset, &inner));
        else
            TRY(cute_advance(builder, iterator->parts[last], offset, &inner));
        *result = cute_with_part(builder, iterator, last, inner);
        return NULL;
    }

    node_t steps = offset->number;
    if (iterator->kind == CUTE_PACKED) {
        struct number_format format;
        TRY(packed_format(iterator, &format));
        node_t position = bit_position(builder, iterator, format.bits, offset);
        steps = index_with(builder, position, OPERATION_SHIFT_RIGHT, 3);
        iterator = cute_with_part(builder, iterator, 0,
                                  cute_dynamic(builder, index_with(builder, position, OPERATION_AND, 7)));
    }

    node_t pointer = NULL;
    TRY(build_binary(builder, OPERATION_ADD, iterator->number, steps, &pointer));
    *result = with_pointer(builder, iterator, pointer);
    return NULL;
}

// The kernel swizzles the generic address that it has, and so does this.
static cute_t swizzle_address(const struct node_builder *builder, cute_t swizzle, cute_t iterator)
{
    if (!iterator->number) {
        size_t last = iterator->count - 1;
        return cute_with_part(builder, iterator, last, swizzle_address(builder, swizzle, iterator->parts[last]));
    }

    node_t address = cute_swizzle(builder, swizzle, iterator->number);
    return with_pointer(builder, iterator, make_conversion(builder, iterator->number->type, address));
}

// An element of six bits may end in the next byte, which is read only then.
static struct error *fetch_packed(const struct node_builder *builder, cute_t iterator, cute_t offset, node_t *result)
{
    struct number_format format;
    TRY(packed_format(iterator, &format));
    node_t position = bit_position(builder, iterator, format.bits, offset);
    node_t index = index_with(builder, position, OPERATION_SHIFT_RIGHT, 3);
    node_t shift = index_with(builder, position, OPERATION_AND, 7);

    node_t word = NULL;
    TRY(build_index(builder, iterator->number, index, &word));
    node_t straddles = index_with(builder, shift, OPERATION_GREATER, 8 - (int64_t)format.bits);
    if (8 % format.bits != 0 && (straddles->kind != NODE_CONSTANT || straddles->constant)) {
        node_t next = NULL;
        TRY(build_index(builder, iterator->number, index_with(builder, index, OPERATION_ADD, 1), &next));
        next = index_with(builder, next, OPERATION_SHIFT_LEFT, 8);
        next = make_choice(builder, next->type, straddles, next, index_constant(builder, 0));
        word = index_operation(builder, OPERATION_OR, word, next);
    }

    *result = unpack_number(builder, format, word, shift);
    return NULL;
}

struct error *cute_fetch(const struct node_builder *builder, cute_t iterator, cute_t offset, node_t *result)
{
    TRY(check_iterator(builder, iterator, offset));
    if (iterator->kind == CUTE_POINTER)
        return build_index(builder, iterator->number, offset->number, result);
    if (iterator->kind == CUTE_TAGGED)
        return cute_fetch(builder, iterator->parts[0], offset, result);
    if (iterator->kind == CUTE_PACKED)
        return fetch_packed(builder, iterator, offset, result);

    cute_t moved = NULL;
    TRY(cute_advance(builder, iterator, offset, &moved));
    if (iterator->kind == CUTE_COUNTER) {
        *result = cute_node(builder, moved->parts[0]);
        return NULL;
    }

    node_t unused = NULL;
    TRY(cute_raw_pointer(builder, moved, &unused));
    if (moved->parts[0]->kind != CUTE_SWIZZLE)
        return error_new("Only cute::Swizzle is supported as a pointer's swizzle.");
    return cute_fetch(builder, swizzle_address(builder, moved->parts[0], moved->parts[1]), cute_static(builder, 0),
                      result);
}

struct error *cute_raw_pointer(const struct node_builder *builder, cute_t iterator, node_t *result)
{
    if (iterator->kind == CUTE_TAGGED || iterator->kind == CUTE_SWIZZLED)
        return cute_raw_pointer(builder, iterator->parts[iterator->count - 1], result);
    if (iterator->kind != CUTE_POINTER && iterator->kind != CUTE_PACKED)
        return error_new("There is no pointer in this iterator.");

    const struct type *type = iterator->number->type;
    *result = iterator->number;
    return type->kind == TYPE_ARRAY
               ? build_cast(builder, type_pointer_to(builder->arena, type->target), *result, result)
               : NULL;
}
