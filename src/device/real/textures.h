// Describes the program's texture objects to the engine. The tap reports each as the program made it, and they are
// translated only when the engine is to run a kernel that samples textures.
#pragma once

#include "engine/memory_map.h"
#include "protocol/tap.h"

struct real_gpu;

struct texture_record {
    struct tap_texture description;
    uint64_t handle;
    unsigned context;
    struct region *array; // An array has no address on the GPU, so it is given a region at a made-up one.
};

struct texture_list {
    VEC(struct texture_record) records;
    uint64_t next_array_offset;
};

void textures_add(struct real_gpu *real, unsigned context, uint64_t handle, const struct tap_texture *description);
// The handle zero stands for all the textures of the context.
void textures_forget(struct real_gpu *real, unsigned context, uint64_t handle);

// Gives the engine the context's textures. If it cannot have one, the result completes "it ...". Otherwise it is null.
const char *textures_prepare(struct real_gpu *real, unsigned context);
// Reads the whole of a prepared texture's array into its region's bytes, and gives CUDA's status.
int textures_read_array(struct real_gpu *real, const struct region *region);
