// The few things in a tensor copy that depend on the type of the elements. All else is a matter of bytes.
#pragma once

#include "cuda/tensor_map.h"
#include "engine/ops/bulk.h"

// Sets whole elements to what a load gives outside the tensor.
void tensor_fill(const struct tensor_map *map, uint8_t *bytes, size_t size);

// A load rounds the tf32 types, which a store leaves as they are.
void tensor_round_loaded(const struct tensor_map *map, uint8_t *bytes, size_t size);

// Gives false if a GPU has no such reduction for the map's type.
bool tensor_reduction(const struct tensor_map *map, enum atomic_operation operation, struct bulk_reduction *result);
