// The elements of <ArrayItems> and <IndexListItems>, and those that an <ExpandedItem> brings.
//
// They are given as nodes with their conditions built in, so that v[i] works in a breakpoint's condition too.
#pragma once

#include "eval/natvis/context.h"

MUST_CHECK struct error *natvis_extents(const struct natvis_context *context, struct extents *extents);

// The result is null unless there is an index for each dimension.
MUST_CHECK struct error *natvis_element(const struct natvis_context *context, const node_t *indices, size_t count,
                                        node_t *result);
