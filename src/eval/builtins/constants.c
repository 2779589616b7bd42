// The constants of the standard headers, which no debug information has.
#include <float.h>
#include <limits.h>
#include <math.h>

#include "eval/builtins/builtins.h"
#include "eval/scalar.h"

// clang-format off
#define FLOAT(name) {#name, "float", name}
#define DOUBLE(name) {#name, "double", name}
#define INTEGER(type, name) {#name, type, (uint64_t)(name)}

static const struct {
    const char *name, *type;
    double value;
} reals[] = {
    FLOAT(INFINITY), FLOAT(NAN), FLOAT(HUGE_VALF), FLOAT(FLT_MAX), FLOAT(FLT_MIN), FLOAT(FLT_EPSILON),
    DOUBLE(HUGE_VAL), DOUBLE(DBL_MAX), DOUBLE(DBL_MIN), DOUBLE(DBL_EPSILON),
    DOUBLE(M_E), DOUBLE(M_LOG2E), DOUBLE(M_LOG10E), DOUBLE(M_LN2), DOUBLE(M_LN10), DOUBLE(M_SQRT2), DOUBLE(M_SQRT1_2),
    DOUBLE(M_PI), DOUBLE(M_PI_2), DOUBLE(M_PI_4), DOUBLE(M_1_PI), DOUBLE(M_2_PI), DOUBLE(M_2_SQRTPI),
    {"CUDART_INF_F", "float", INFINITY}, {"CUDART_NAN_F", "float", NAN}, {"CUDART_PI_F", "float", (float)M_PI},
    {"CUDART_INF", "double", INFINITY},  {"CUDART_NAN", "double", NAN},  {"CUDART_PI", "double", M_PI},
};

static const struct {
    const char *name, *type;
    uint64_t value;
} integers[] = {
    INTEGER("int", CHAR_BIT),   INTEGER("int", UCHAR_MAX),  INTEGER("int", USHRT_MAX),
    INTEGER("int", SHRT_MIN),   INTEGER("int", SHRT_MAX),   INTEGER("int", INT_MIN),    INTEGER("int", INT_MAX),
    INTEGER("int", INT8_MIN),   INTEGER("int", INT8_MAX),   INTEGER("int", UINT8_MAX),
    INTEGER("int", INT16_MIN),  INTEGER("int", INT16_MAX),  INTEGER("int", UINT16_MAX),
    INTEGER("int", INT32_MIN),  INTEGER("int", INT32_MAX),
    INTEGER("unsigned int", UINT_MAX),   INTEGER("unsigned int", UINT32_MAX),
    INTEGER("long", LONG_MIN),  INTEGER("long", LONG_MAX),  INTEGER("long", INT64_MIN), INTEGER("long", INT64_MAX),
    INTEGER("unsigned long", ULONG_MAX), INTEGER("unsigned long", UINT64_MAX), INTEGER("unsigned long", SIZE_MAX),
    INTEGER("long long", LLONG_MIN),     INTEGER("long long", LLONG_MAX),      INTEGER("unsigned long long", ULLONG_MAX),
};
// clang-format on

node_t standard_constant(const struct node_builder *builder, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(reals); i++)
        if (string_equal(reals[i].name, name))
            return make_constant(builder, type_builtin(reals[i].type), double_bits(reals[i].value));
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        if (string_equal(integers[i].name, name))
            return make_constant(builder, type_builtin(integers[i].type), integers[i].value);
    return NULL;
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
