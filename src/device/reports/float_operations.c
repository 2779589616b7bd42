#include "device/reports/float_operations.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "engine/ops/float.h"

enum { LONGEST_NUMBER = 32, MOST_PLAIN_DIGITS = 9 };

// Uses the fewest digits that tell the number from its neighbours in its own type.
static void add_number(struct text *text, double value, enum ptx_type type)
{
    bool is_whole = value == trunc(value) && fabs(value) < pow(10, MOST_PLAIN_DIGITS);
    if (is_whole || !ptx_type_is_float(type)) {
        text_format(text, "%.0f", value);
        return;
    }

    char digits[LONGEST_NUMBER];
    for (int count = 1; count <= DBL_DECIMAL_DIG; count++) {
        snprintf(digits, sizeof digits, "%.*g", count, value);
        if (float_encode(type, strtod(digits, NULL), 0) == float_encode(type, value, 0))
            break;
    }
    text_add(text, digits);
}

// In a pattern, each # stands for the next operand. Gives null if the instruction has none.
static const char *pattern_of(const struct float_culprit *operation)
{
    static const struct {
        enum ptx_mnemonic mnemonic;
        uint8_t operand_count;
        const char *pattern;
    } patterns[] = {
        {PTX_ADD, 2, "# + #"},      {PTX_SUB, 2, "# - #"},        {PTX_MUL, 2, "# * #"},   {PTX_DIV, 2, "# / #"},
        {PTX_FMA, 3, "# * # + #"},  {PTX_MAD, 3, "# * # + #"},    {PTX_RCP, 1, "1 / #"},   {PTX_SQRT, 1, "sqrt(#)"},
        {PTX_RSQRT, 1, "rsqrt(#)"}, {PTX_EX2, 1, "exp2(#)"},      {PTX_LG2, 1, "log2(#)"}, {PTX_SIN, 1, "sin(#)"},
        {PTX_COS, 1, "cos(#)"},     {PTX_CVT, 1, "converting #"},
    };

    if (operation->function)
        return operation->operand_count == 1 ? "(#)" : "(#, #)";
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (patterns[i].mnemonic == operation->mnemonic && patterns[i].operand_count == operation->operand_count)
            return patterns[i].pattern;
    return NULL;
}

static void add_operation(struct text *text, const struct float_culprit *operation)
{
    if (operation->mnemonic == PTX_MMA) {
        text_format(text, "a product of matrices with %s",
                    operation->has_infinite_operand ? "an infinite element" : "finite elements");
        return;
    }

    const char *pattern = pattern_of(operation);
    if (!pattern) {
        text_add(text, "this operation");
        return;
    }

    if (operation->function)
        text_add(text, operation->function);
    for (const double *operand = operation->operands; *pattern; pattern++) {
        if (*pattern == '#')
            add_number(text, *operand++, operation->operand_type);
        else
            text_format(text, "%c", *pattern);
    }
}

// An overflow is hard to understand without its type. Gives null for the type that goes without saying.
static const char *name_of_type(const struct float_culprit *operation)
{
    switch (operation->type) {
    case PTX_F16:
        return "half";
    case PTX_BF16:
        return "bfloat16";
    case PTX_F32:
        return operation->mnemonic == PTX_CVT ? "float" : NULL;
    default:
        return ptx_type_bits(operation->type) <= 8 ? "an 8-bit float" : NULL;
    }
}

void describe_float_operation(struct text *text, const struct float_culprit *operation, bool makes_nan)
{
    add_operation(text, operation);
    text_format(text, " makes %s", makes_nan ? "a NaN" : "an infinity");

    const char *type = name_of_type(operation);
    if (type)
        text_format(text, " in %s", type);
}

void add_float_operation(struct draft *draft, const struct suspicion *suspicion)
{
    describe_float_operation(&draft->message, &suspicion->operation, suspicion->symptom == SYMPTOM_NAN);
}
