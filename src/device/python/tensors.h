// Lays the tensors of Python's libraries (protocol/tensors.h) over the memory map. Each block becomes a pool, whose one
// region is its tensor.
#pragma once

#include "device/annotation_call.h"
#include "protocol/tensors.h"

void tensors_apply(struct process *process, const struct tensor_event *event);

// Serves ANNOTATE_TENSOR.
void tensors_serve(struct annotation_call *call);
