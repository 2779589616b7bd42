// The intrinsics that work on integers and their bits. All are exact.
#include "eval/builtins/families.h"
#include "eval/operators.h"

#define ON_SCALARS(name) static uint64_t name(const struct type *result, const uint64_t *operands)

ON_SCALARS(population)
{
    return (uint64_t)__builtin_popcountll(operands[0]);
}

ON_SCALARS(leading_zeros_64)
{
    return operands[0] ? (uint64_t)__builtin_clzll(operands[0]) : 64;
}

ON_SCALARS(leading_zeros_32)
{
    return leading_zeros_64(result, operands) - 32;
}

ON_SCALARS(first_set)
{
    return (uint64_t)__builtin_ffsll((long long)operands[0]);
}

ON_SCALARS(reversed)
{
    uint64_t bits = 0;
    for (unsigned i = 0; i < result->size * 8; i++)
        bits = bits << 1 | (operands[0] >> i & 1);
    return bits;
}

ON_SCALARS(high_product)
{
    unsigned bits = (unsigned)result->size * 8;
    if (result->is_signed)
        return (uint64_t)(__extension__((__int128)(int64_t)operands[0] * (int64_t)operands[1]) >> bits);
    return (uint64_t)(__extension__((unsigned __int128)operands[0] * operands[1]) >> bits);
}

ON_SCALARS(product_24)
{
    if (result->is_signed)
        return (uint64_t)(sign_extend(operands[0], 24) * sign_extend(operands[1], 24));
    return low_bits(operands[0], 24) * low_bits(operands[1], 24);
}

ON_SCALARS(absolute_difference)
{
    return (uint64_t)llabs((int64_t)operands[0] - (int64_t)operands[1]) + operands[2];
}

// Only three bits of each digit of the selector count.
ON_SCALARS(permuted_bytes)
{
    uint64_t source = operands[1] << 32 | operands[0];
    uint64_t bytes = 0;
    for (unsigned i = 0; i < 4; i++) {
        unsigned chosen = operands[2] >> (4 * i) & 7;
        bytes |= low_bits(source >> (8 * chosen), 8) << (8 * i);
    }
    return bytes;
}

ON_SCALARS(funnel_left)
{
    return (operands[1] << 32 | operands[0]) << (operands[2] % 32) >> 32;
}

ON_SCALARS(funnel_right)
{
    return (operands[1] << 32 | operands[0]) >> (operands[2] % 32);
}

// clang-format off
static const struct {
    const char *name, *signature;
    struct computation computation;
} intrinsics[] = {
    {"__popc",          "iu",   {.on_scalars = population}},
    {"__popcll",        "iL",   {.on_scalars = population}},
    {"__clz",           "iu",   {.on_scalars = leading_zeros_32}},
    {"__clzll",         "iL",   {.on_scalars = leading_zeros_64}},
    {"__ffs",           "iu",   {.on_scalars = first_set}},
    {"__ffsll",         "iL",   {.on_scalars = first_set}},
    {"__brev",          "uu",   {.on_scalars = reversed}},
    {"__brevll",        "LL",   {.on_scalars = reversed}},
    {"__mulhi",         "iii",  {.on_scalars = high_product}},
    {"__umulhi",        "uuu",  {.on_scalars = high_product}},
    {"__mul64hi",       "lll",  {.on_scalars = high_product}},
    {"__umul64hi",      "LLL",  {.on_scalars = high_product}},
    {"__mul24",         "iii",  {.on_scalars = product_24}},
    {"__umul24",        "uuu",  {.on_scalars = product_24}},
    {"__sad",           "uiiu", {.on_scalars = absolute_difference}},
    {"__usad",          "uuuu", {.on_scalars = absolute_difference}},
    {"__byte_perm",     "uuuu", {.on_scalars = permuted_bytes}},
    {"__funnelshift_l", "uuuu", {.on_scalars = funnel_left}},
    {"__funnelshift_r", "uuuu", {.on_scalars = funnel_right}},
};
// clang-format on

static bool module_uses_cute(const struct node_builder *builder)
{
    const struct ptx_function *function = builder->environment ? builder->environment->scope.function : NULL;
    if (!function)
        return false;

    VEC_EACH(each, function->module->functions)
        if (strstr((*each)->name, "N4cute"))
            return true;
    return false;
}

// ceil_div and round_up are always inlined. Without a qualifier they may be the user's own, unless CuTe is in use.
static struct error *build_rounding_up(const struct intrinsic_call *call, node_t *result)
{
    const struct node_builder *builder = call->builder;
    node_t a = call->arguments[0], b = call->arguments[1];
    if (call->count != 2 || !type_is_integral(a->type) || !type_is_integral(b->type))
        return NULL;
    if (call->library == LIBRARY_CUDA && !module_uses_cute(builder))
        return NULL;

    TRY(build_binary(builder, OPERATION_ADD, a, b, result));
    TRY(build_binary(builder, OPERATION_SUBTRACT, *result, make_constant(builder, type_builtin("int"), 1), result));
    TRY(build_binary(builder, OPERATION_DIVIDE, *result, b, result));
    if (string_equal(call->name, "round_up"))
        TRY(build_binary(builder, OPERATION_MULTIPLY, *result, b, result));
    return NULL;
}

struct error *build_integer_intrinsic(const struct intrinsic_call *call, node_t *result)
{
    // libcu++ has functions of these names too, with other rules for overflow.
    bool rounds_up = string_equal(call->name, "ceil_div") || string_equal(call->name, "round_up");
    if (rounds_up && call->library != LIBRARY_STANDARD)
        return build_rounding_up(call, result);

    for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
        if (string_equal(intrinsics[i].name, call->name))
            *result = make_computation(call, intrinsics[i].signature, &intrinsics[i].computation);
    return NULL;
}

node_t make_population_count(const struct node_builder *builder, node_t word)
{
    static const struct computation computation = {.on_scalars = population};
    return make_computation(&(struct intrinsic_call){builder, .arguments = {word}, .count = 1}, "uu", &computation);
}
