// Shows a library's type as its author thinks of it: a tensor as its elements, and not as the members that hold them.
//
// A *presenter* knows one family of types. It works on nodes, and so serves any value, wherever that is kept. The hooks
// that give nodes also run for a breakpoint's condition, when there is no thread yet, so they must not evaluate
// anything. Those that show a value find its thread in the builder's environment.
#pragma once

#include "eval/format.h"
#include "eval/tree.h"

enum { HIGHEST_RANK = 16 };

struct extents {
    unsigned rank; // Zero if the value has no elements.
    node_t sizes[HIGHEST_RANK];
    node_t firsts[HIGHEST_RANK]; // The first index of each dimension. Null stands for zero.
    node_t prepared; // If set, it has the same elements as the value, and its presenter finds them more quickly.
};

// A named part of a value.
struct part {
    const char *name;
    node_t value;
    const char *path; // What follows the whole's expression to name the part, as ".first" does. It may be null.
    bool is_element;  // It is printed after the summary, as a list's elements are. Other parts are seen only in a tree.
    bool is_key;      // An element is printed with its name, as a map's are.
};

typedef VEC(struct part) part_list;

// As in `t.size()` or `size<0>(t)`. A member function's object is the first argument.
struct presented_call {
    const char *name; // Without its qualifiers. An operator is named as "operator()" and "operator[]" are.
    const char *template_arguments; // As in "<0>", or empty.
    bool is_member;
    const node_t *arguments;
    size_t count;
};

// Any hook but `matches` may be null. A hook with nothing to say leaves its result as it finds it, null or empty.
//
// A value is printed as "SUMMARY", or "SUMMARY = {ELEMENTS}" if it has elements. With no summary, it is printed as its
// elements, or the number that it stands for, or its parts.
struct presenter {
    bool (*matches)(const struct type *type); // It is asked only about structs.

    // This passes `format` on to expression_format for the values within the summary.
    struct error *(*summarize)(const struct node_builder *builder, node_t object, struct format format,
                               struct text *text);
    struct error *(*parts)(const struct node_builder *builder, node_t object, part_list *parts);

    struct error *(*extents)(const struct node_builder *builder, node_t object, struct extents *extents);
    // This serves t(i, j) and t[i], which may give another number of indices than the rank.
    struct error *(*element)(const struct node_builder *builder, node_t object, const node_t *indices, size_t count,
                             node_t *result);

    // The presenter of each argument is asked in turn, before any function of the program's is looked for.
    struct error *(*call)(const struct node_builder *builder, const struct presented_call *call, node_t *result);
    // The number or pointer that the object computes as.
    struct error *(*value)(const struct node_builder *builder, node_t object, node_t *result);

    // The program's own functions come before `call` and `element`, since they need not agree.
    bool yields_to_program;
};

// Overrides how one node is shown, whatever its type.
struct presentation {
    const struct presenter *presenter; // Null for the raw form.
    const void *context;               // For the presenter.
    char letter;                       // As after print/, or zero.
};

// Null if the value is shown by its members. A user's description comes before a built-in one.
const struct presenter *presenter_of(node_t node);
const struct presenter *presenter_of_type(const struct type *type);

// A copy of the node that is shown in the given way.
node_t presented_as(const struct node_builder *builder, node_t node, struct presentation presentation);

// The number or pointer that the node computes as. A node that stands for none is given back.
MUST_CHECK struct error *presented_value(const struct node_builder *builder, node_t node, node_t *result);

// What the node's "operator bool" gives, where a presenter has one. Any other node is given back.
MUST_CHECK struct error *presented_truth(const struct node_builder *builder, node_t node, node_t *result);

// `name` may have qualifiers and template arguments, and `object` is null unless a member function is meant. The result
// is null if no presenter knows the function.
MUST_CHECK struct error *build_presented_call(const struct node_builder *builder, const char *name, node_t object,
                                              const node_t *arguments, size_t count, node_t *result);

// The elements of a value at a stop, in row-major order of their indices.
struct element_grid {
    node_t object;
    unsigned rank; // Zero if the value has no presenter that gives elements.
    uint64_t sizes[HIGHEST_RANK], firsts[HIGHEST_RANK];
    uint64_t count;
};

MUST_CHECK struct error *measure_elements(const struct node_builder *builder, node_t object, struct element_grid *grid);
void element_indices(const struct element_grid *grid, uint64_t position, uint64_t indices[HIGHEST_RANK]);
MUST_CHECK struct error *grid_element(const struct node_builder *builder, const struct element_grid *grid,
                                      uint64_t position, node_t *result);
