// The heap, and the part of the CUDA runtime that device code can call. builtin.c lists the name of each.
#pragma once

#include "engine/ops/builtin.h"

builtin_fn runtime_malloc, runtime_aligned_malloc, runtime_cuda_malloc, runtime_free;

// A launch from device code first asks for a buffer, then fills it with the parameters, and then hands it back.
builtin_fn runtime_begin_launch, runtime_finish_launch;
builtin_fn runtime_memcpy_async, runtime_set_graph_condition;

builtin_fn runtime_error_string, runtime_peek_error, runtime_take_error;

// For streams and events. Child grids run one after another, which every stream and event allows.
builtin_fn runtime_create_handle, runtime_succeed;
