// Chooses which of the program's device functions a call in an expression means. This follows C++'s overload resolution
// loosely: each argument's conversion has a cost, and the function with the lowest total wins.
#pragma once

#include "eval/tree.h"

enum { MOST_ARGUMENTS = 16 }; // The object of a member function counts as one.

enum overload_kind { OVERLOAD_FREE, OVERLOAD_MEMBER, OVERLOAD_EITHER };

// The call as the user wrote it. For a member function, the object is the first argument.
struct call_request {
    const char *name;
    enum overload_kind kind;
    const node_t *arguments;
    size_t argument_count;
};

struct overload {
    const struct ptx_function *function;
    const struct type *result;
    const struct type *parameters[MOST_ARGUMENTS]; // A member function's first is a reference to its object.
    size_t parameter_count;
    bool takes_result_address; // A hidden first parameter says where a class with a copy constructor is to be made.
    bool is_member;
    bool is_virtual;
    uint64_t table_offset; // Where an object's virtual table has the function, if it is virtual.
    unsigned cost;
};

enum overload_outcome {
    OVERLOAD_CHOSEN,
    OVERLOAD_AMBIGUOUS,    // Two functions fit equally well.
    OVERLOAD_NONE_FITS,    // There are functions of that name, but none takes such arguments.
    OVERLOAD_UNKNOWN_NAME, // The module has no function of that name.
};

enum overload_outcome choose_overload(const struct node_builder *builder, const struct call_request *request,
                                      struct overload *chosen);

// Whether every argument has its parameter's type already.
bool overload_is_exact(const struct overload *overload);

bool class_derives_from(const struct type *type, const struct type *base);

// Whether two types are the same, apart from typedefs and qualifiers.
bool types_match(const struct type *a, const struct type *b);

// Whether two functions have the same name and parameters apart from their classes, so that one could override the
// other.
bool signatures_match(const struct ptx_function *a, const struct ptx_function *b);
