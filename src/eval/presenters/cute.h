// CuTe's integers, tuples, layouts, pointers and tensors.
#pragma once

#include "eval/presentation.h"

extern const struct presenter cute_presenter;

// make_coord and its kin, whose arguments may all be plain integers. The result stays as it is for any other call.
MUST_CHECK struct error *cute_make_tuple(const struct node_builder *builder, const struct presented_call *call,
                                         node_t *result);
