// Lays the tensors of Python's libraries (protocol/tensors.h) over the memory map. Each block becomes a pool, whose one
// region is its tensor.
#pragma once

#include "device/annotation_call.h"

// Serves ANNOTATE_TENSOR.
void tensors_serve(struct annotation_call *call);
