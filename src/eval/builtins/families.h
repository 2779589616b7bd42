// What the families of built-in functions share.
//
// A *signature* has a letter for the result's type, and then one for each parameter's: f is float, d double, h __half,
// b __nv_bfloat16, i int, u unsigned, l long long, L unsigned long long, s short, S unsigned short and z bool. F, H and
// B are pairs of f, h and b.
#pragma once

#include "eval/tree.h"

enum { MOST_BUILTIN_ARGUMENTS = 4 };

// Whose function a qualifier says it is. Thrust and Kokkos follow the standard library.
enum function_library { LIBRARY_CUDA, LIBRARY_STANDARD, LIBRARY_CUTLASS };

struct intrinsic_call {
    const struct node_builder *builder;
    const char *name; // Without its qualifiers.
    enum function_library library;
    node_t arguments[MOST_BUILTIN_ARGUMENTS];
    size_t count;
};

// Each leaves the result null unless it knows the name, and the arguments fit.
MUST_CHECK struct error *build_maths(const struct intrinsic_call *call, node_t *result);
MUST_CHECK struct error *build_integer_intrinsic(const struct intrinsic_call *call, node_t *result);
MUST_CHECK struct error *build_conversion_intrinsic(const struct intrinsic_call *call, node_t *result);
MUST_CHECK struct error *build_compiled_only(const struct intrinsic_call *call, node_t *result);

const struct type *signature_type(const struct node_builder *builder, char letter);

// The letter of a float, a double, a small float or a pair of those, or else zero.
char real_letter(const struct type *type);

// Converts the arguments to the signature's types. Gives false if they do not fit.
bool fit_signature(const struct intrinsic_call *call, const char *signature, node_t arguments[MOST_BUILTIN_ARGUMENTS]);

// Gives null if the arguments do not fit. `computation` must be static.
node_t make_computation(const struct intrinsic_call *call, const char *signature,
                        const struct computation *computation);

// The number of bits that are set in an unsigned int.
node_t make_population_count(const struct node_builder *builder, node_t word);
