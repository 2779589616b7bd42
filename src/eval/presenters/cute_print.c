// Writes a CuTe value as CuTe's own print() does.
#include "eval/access.h"
#include "eval/presenters/cute_value.h"
#include "eval/presenters/cutlass_numbers.h"

enum { TENSOR_COLUMN_BITS = 16 };

static struct error *print_parts(const struct node_builder *builder, cute_t value, const char *separator,
                                 struct format format, struct text *text)
{
    for (size_t i = 0; i < value->count; i++) {
        text_add(text, i ? separator : "");
        TRY(cute_print(builder, value->parts[i], format, text));
    }
    return NULL;
}

// A copy of an array in the history has no address.
static struct error *print_address(const struct node_builder *builder, node_t pointer, struct text *text)
{
    if (pointer->kind == NODE_BYTES) {
        text_add(text, "a copy");
        return NULL;
    }

    uint64_t address;
    TRY(expression_scalar(pointer, builder->environment->subject, &address));
    if (address)
        text_format(text, "0x%lx", address);
    else
        text_add(text, "(nil)");
    return NULL;
}

static struct error *print_packed(const struct node_builder *builder, cute_t iterator, struct text *text)
{
    struct number_format element = {0};
    number_format_named(iterator->text, &element);
    uint64_t first_bit;
    TRY(expression_scalar(iterator->parts[0]->number, builder->environment->subject, &first_bit));

    text_format(text, "subptr[%ub](", element.bits);
    TRY(print_address(builder, iterator->number, text));
    text_format(text, ".%lu)", first_bit);
    return NULL;
}

static struct error *print_iterator(const struct node_builder *builder, cute_t iterator, struct format format,
                                    struct text *text)
{
    if (iterator->kind == CUTE_PACKED)
        return print_packed(builder, iterator, text);

    if (iterator->kind == CUTE_POINTER) {
        text_format(text, "ptr[%ub](", packed_bits(iterator->number->type->target));
        TRY(print_address(builder, iterator->number, text));
        text_add(text, ")");
        return NULL;
    }

    if (iterator->kind == CUTE_TENSOR_CELL) {
        uint64_t address;
        TRY(expression_scalar(iterator->number, builder->environment->subject, &address));
        text_format(text, "tmem_[%ldb](0x%04lx.%04lx)", iterator->constants[0], address >> TENSOR_COLUMN_BITS,
                    low_bits(address, TENSOR_COLUMN_BITS));
        return NULL;
    }

    bool counts_integers = iterator->kind == CUTE_COUNTER && string_equal(iterator->text, "counting_iter");
    text_format(text, "%s%s", iterator->text ? iterator->text : "", counts_integers ? "(" : "");
    TRY(print_parts(builder, iterator, "_", format, text));
    text_add(text, counts_integers ? ")" : "");
    return NULL;
}

struct error *cute_print(const struct node_builder *builder, cute_t value, struct format format, struct text *text)
{
    switch (value->kind) {
    case CUTE_INTEGER:
        text_add(text, value->is_static ? "_" : "");
        return expression_format(value->number, builder->environment->subject, format, text);
    case CUTE_UNDERSCORE:
        text_add(text, "_");
        return NULL;
    case CUTE_BASIS:
        TRY(cute_print(builder, value->parts[0], format, text));
        text_format(text, "@%ld", value->constants[0]);
        return NULL;
    case CUTE_TUPLE:
        text_add(text, "(");
        TRY(print_parts(builder, value, ",", format, text));
        text_add(text, ")");
        return NULL;
    case CUTE_LAYOUT:
        return print_parts(builder, value, ":", format, text);
    case CUTE_COMPOSED:
    case CUTE_TENSOR:
        return print_parts(builder, value, " o ", format, text);
    case CUTE_SWIZZLE:
        text_format(text, "Sw<%ld,%ld,%ld>", value->constants[0], value->constants[1], value->constants[2]);
        return NULL;
    case CUTE_OTHER:
        if (value->object)
            return expression_format(value->object, builder->environment->subject, format, text);
        text_add(text, value->text);
        return NULL;
    default:
        return print_iterator(builder, value, format, text);
    }
}
