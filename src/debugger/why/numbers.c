#include "debugger/why/numbers.h"

#include "engine/ops/float.h"
#include "eval/format.h"

enum ptx_type ptx_type_of(const struct type *type)
{
    static const enum ptx_type floats[2][4] = {{PTX_E4M3, PTX_F16, PTX_F32, PTX_F64}, {PTX_E5M2, PTX_BF16}};
    static const enum ptx_type integers[2][4] = {{PTX_U8, PTX_U16, PTX_U32, PTX_U64},
                                                 {PTX_S8, PTX_S16, PTX_S32, PTX_S64}};
    if (!type_is_scalar(type) || !type->size)
        return PTX_NO_TYPE;

    int width = __builtin_ctzll(type->size);
    return type->kind == TYPE_FLOAT ? floats[type->is_brain_float][width] : integers[type->is_signed][width];
}

const struct type *source_type_of(enum ptx_type type, unsigned size)
{
    static const char *const names[PTX_TYPE_COUNT] = {
        [PTX_U8] = "unsigned char", [PTX_U16] = "unsigned short",
        [PTX_U32] = "unsigned int", [PTX_U64] = "unsigned long long",
        [PTX_S8] = "signed char",   [PTX_S16] = "short",
        [PTX_S32] = "int",          [PTX_S64] = "long long",
        [PTX_F16] = "__half",       [PTX_BF16] = "__nv_bfloat16",
        [PTX_F32] = "float",        [PTX_F64] = "double",
    };
    static const enum ptx_type unsigned_types[WIDEST_FLOW_VALUE + 1] = {
        [1] = PTX_U8, [2] = PTX_U16, [4] = PTX_U32, [8] = PTX_U64};
    if (type == PTX_NO_TYPE)
        type = unsigned_types[size];
    return names[type] ? type_builtin(names[type]) : NULL;
}

static bool is_untyped(enum ptx_type type)
{
    return type == PTX_NO_TYPE || (type >= PTX_B8 && type <= PTX_B128);
}

static bool fits(enum ptx_type type, unsigned size)
{
    return !is_untyped(type) && (ptx_type_bits(type) + 7) / 8 == size;
}

enum ptx_type refine_type(enum ptx_type used_as, enum ptx_type stated, unsigned size)
{
    if (!fits(stated, size))
        stated = element_type(stated);
    if (!fits(stated, size))
        return fits(used_as, size) ? used_as : PTX_NO_TYPE;

    // A sum of integers is the same with either sign, so the instruction's is not to be trusted.
    bool are_integers = !ptx_type_is_float(stated) && !ptx_type_is_float(used_as) && used_as != PTX_PRED;
    return are_integers && stated != PTX_PRED && fits(used_as, size) ? used_as : stated;
}

double number_of(enum ptx_type type, uint64_t bits, unsigned size)
{
    bits = low_bits(bits, size * 8);
    if (ptx_type_is_float(type))
        return float_decode(type, bits, 0);
    if (is_untyped(type) || ptx_type_is_signed(type))
        return (double)sign_extend(bits, size * 8);
    return (double)bits;
}

double number_of_value(const struct why_value *value)
{
    return value->has_bits ? number_of(value->ptx_type, value->bits, value->place.size) : 0;
}

static const char *format_bits(struct explanation *why, const struct type *type, uint64_t bits)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text text = {0};
    if (type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE)
        return arena_format(&why->arena, "0x%lx", bits);

    error_free(
        expression_format(expression_of_bytes(type, &bits, &arena), (struct subject){0}, (struct format){0}, &text));
    return arena_format(&why->arena, "%s", text_string(&text));
}

const char *format_number(struct explanation *why, enum ptx_type type, double number)
{
    if (!ptx_type_is_float(type))
        return arena_format(&why->arena, "%.0f", number);
    if (type == PTX_F64)
        return format_bits(why, type_builtin("double"), float_encode(PTX_F64, number, 0));
    return format_bits(why, type_builtin("float"), float_encode(PTX_F32, number, 0));
}

const char *format_value(struct explanation *why, const struct why_value *value)
{
    unsigned size = value->place.size;
    if (!value->has_bits)
        return NULL;
    if (value->type && type_is_scalar(value->type) && value->type->size <= size)
        return format_bits(why, value->type, value->bits);

    uint64_t bits = low_bits(value->bits, size * 8);
    if (value->ptx_type == PTX_PRED)
        return bits & 1 ? "true" : "false";
    if (ptx_type_is_float(value->ptx_type))
        return format_number(why, value->ptx_type, number_of_value(value));
    if (ptx_type_is_signed(value->ptx_type))
        return arena_format(&why->arena, "%ld", sign_extend(bits, size * 8));

    // Bits of no known type may well be a float's, so they are not passed off as a large integer.
    enum { LARGEST_PLAIN_BITS = 0xffff };
    bool is_plain = !is_untyped(value->ptx_type) || bits <= LARGEST_PLAIN_BITS;
    return arena_format(&why->arena, is_plain ? "%lu" : "0x%lx", bits);
}
