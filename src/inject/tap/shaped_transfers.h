// The transfers that are hooked only so that history can record them: those with rows, wider elements or peers.
#pragma once

#include "cuda/memory.h"
#include "protocol/messages.h"

// Describes the copy. An array has no address, so a copy that has one is a REQUEST_ACCESS, for this reason.
struct request volume_copy_work(const CUDA_MEMCPY3D *copy);
#define WHY_ARRAY_COPY_IS_UNDESCRIBED "it is a copy to or from a CUDA array"
