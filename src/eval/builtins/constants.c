// The constants of the standard headers, which no debug information has.
#include <float.h>
#include <math.h>

#include "eval/builtins/builtins.h"
#include "eval/scalar.h"

// The others are macros (symbols/source/standard.h). No text gives gdb a NaN with the right sign, so these are not.
node_t standard_constant(const struct node_builder *builder, const char *name)
{
    int which = word_index("CUDART_NAN|CUDART_NAN_F|NAN", name, strlen(name));
    return which < 0 ? NULL : make_constant(builder, type_builtin(which ? "float" : "double"), double_bits(NAN));
}

node_t numeric_limit(const struct node_builder *builder, const struct type *type, const char *name)
{
    static const double of_float[] = {FLT_MAX, FLT_MIN, -FLT_MAX, FLT_EPSILON, INFINITY, NAN};
    static const double of_double[] = {DBL_MAX, DBL_MIN, -DBL_MAX, DBL_EPSILON, INFINITY, NAN};
    int which = word_index("max|min|lowest|epsilon|infinity|quiet_NaN", name, strlen(name));
    if (which < 0)
        return NULL;

    if (type->kind == TYPE_FLOAT && type->size == sizeof(float))
        return make_constant(builder, type, double_bits(of_float[which]));
    if (type->kind == TYPE_FLOAT && type->size == sizeof(double))
        return make_constant(builder, type, double_bits(of_double[which]));
    if (type->kind != TYPE_INTEGER || !type_is_integral(type))
        return NULL;

    uint64_t largest = low_bits(UINT64_MAX, (unsigned)type->size * 8 - type->is_signed);
    uint64_t least = type->is_signed ? ~largest : 0;
    const uint64_t of_integer[] = {largest, least, least, 0, 0, 0};
    return make_constant(builder, type, of_integer[which]);
}
