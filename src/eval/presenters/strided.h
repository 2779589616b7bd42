// Arrays whose element (i, j, ...) lies at data[i * strides[0] + j * strides[1] + ...]: mdspans, Kokkos's Views,
// PyTorch's accessors and Numba's arrays. Each library says where these numbers are kept, and one presenter does the
// rest.
#pragma once

#include "eval/presentation.h"

struct strided_array {
    const char *kind; // What its users call it.
    node_t data;
    unsigned rank;
    node_t sizes[HIGHEST_RANK], strides[HIGHEST_RANK];
};

struct strided_family {
    bool (*matches)(const struct type *type);
    struct error *(*describe)(const struct node_builder *builder, node_t object, struct strided_array *array);
    bool counts_all; // size() counts the elements. Otherwise size(i) is an extent, and a[i] has one dimension less.
    bool counts_from_end; // A negative index counts from the end, as in Python.
};

extern const struct strided_family mdspan_family, kokkos_view_family, torch_accessor_family, numba_array_family;
extern const struct presenter strided_presenter;

// Works out the strides from the sizes. `leading` is the stride of the second fastest dimension, or null if there is no
// padding.
MUST_CHECK struct error *pack_strides(const struct node_builder *builder, bool is_column_major, node_t leading,
                                      struct strided_array *array);

// Reads the sizes and strides of an mdspan or of a class built like one. `holder` has the mapping among its members.
MUST_CHECK struct error *describe_mapping(const struct node_builder *builder, const char *extents, const char *layout,
                                          node_t holder, struct strided_array *array);
