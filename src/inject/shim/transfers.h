// Copies and fills. Each API's ways to describe a copy are turned into the one that the protocol has.
#pragma once

#include "cuda/memory.h"
#include "cuda/streams.h"
#include "protocol/messages.h"

struct copy_request flat_copy(void *to, const void *from, size_t size);

// A side of a copy that has only one plane.
struct copy_side pitched_side(const void *start, size_t pitch);

// Checks the direction and the pitches, and notes which sides the direction says are device memory.
enum status copy_apply_direction(struct copy_request *copy, cudaMemcpyKind direction);

enum status read_runtime_copy(const cudaMemcpy3DParms *parameters, struct copy_request *copy);
enum status read_driver_copy(const CUDA_MEMCPY3D *parameters, struct copy_request *copy);

enum status copy_memory(struct copy_request copy, cudaMemcpyKind direction, CUstream stream, enum waiting waiting);

// This never holds the host.
enum status fill_memory(struct fill_request fill, CUstream stream);

// This is for the calls that take no stream. They hold the host unless the memory is the device's, and cannot be
// captured.
enum status fill_in_default_stream(struct fill_request fill);
