// CUDA's rarer functions, which the host does not compute. One that the program uses has code in its module under -G,
// but no debug information, so only its signature is needed.
#include <fnmatch.h>

#include "eval/builtins/families.h"
#include "eval/calls.h"

#define UNARY "@(sinpi|cospi|erfinv|erfcinv|erfcx|normcdfinv|[jy][01]|cyl_bessel_i[01])"
#define BINARY "@(rhypot|nextafter)"
#define MODE "_r[nzud]"

// The names are patterns, as a shell has them.
// clang-format off
static const struct {
    const char *names, *signature;
} functions[] = {
    {UNARY "f",                      "ff"},    {UNARY,                         "dd"},
    {BINARY "f",                     "fff"},   {BINARY,                        "ddd"},
    {"?(r)norm3df",                  "ffff"},  {"?(r)norm3d",                  "dddd"},
    {"?(r)norm4df",                  "fffff"}, {"?(r)norm4d",                  "ddddd"},
    {"[jy]nf",                       "fif"},   {"[jy]n",                       "did"},
    {"ilogbf",                       "if"},    {"ilogb",                       "id"},
    {"__f@(rcp|sqrt)" MODE,          "ff"},    {"__d@(rcp|sqrt)" MODE,         "dd"},
    {"__f@(add|sub|mul|div)" MODE,   "fff"},   {"__d@(add|sub|mul|div)" MODE,  "ddd"},
    {"__fmaf?(_ieee)" MODE,          "ffff"},  {"__fma" MODE,                  "dddd"},
    {"__int2float" MODE,             "fi"},    {"__uint2float" MODE,           "fu"},
    {"__ll2float" MODE,              "fl"},    {"__ull2float" MODE,            "fL"},
    {"__ll2double" MODE,             "dl"},    {"__ull2double" MODE,           "dL"},
    {"__double2float" MODE,          "fd"},
    {"__double2@(hi|lo)int",         "id"},    {"__hiloint2double",            "dii"},
    {"__?(r)hadd",                   "iii"},   {"__u?(r)hadd",                 "uuu"},
    {"__v@(abs|neg)?(ss)[24]",       "uu"},    {"__v+([a-z])[24]",             "uuu"},
    {"__funnelshift_[lr]c",          "uuuu"},
};
// clang-format on

struct error *build_compiled_only(const struct intrinsic_call *call, node_t *result)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        node_t arguments[MOST_BUILTIN_ARGUMENTS];
        const char *signature = functions[i].signature;
        if (fnmatch(functions[i].names, call->name, FNM_EXTMATCH) != 0 || !fit_signature(call, signature, arguments))
            continue;

        const struct type *type = signature_type(call->builder, signature[0]);
        return build_library_call(call->builder, call->name, type, arguments, call->count, result);
    }
    return NULL;
}
