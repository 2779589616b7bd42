// Sets up and tears down the state that a program's launches share.
#include "engine/gpu.h"

enum { DEFAULT_HEAP_LIMIT = 8 << 20 };

void gpu_init(struct gpu *gpu, unsigned threads)
{
    *gpu = (struct gpu){
        .threads = threads,
        .multiprocessors = 1,
        .heap_limit = DEFAULT_HEAP_LIMIT,
        .heap_next = HEAP_BASE,
    };
    memory_map_init(&gpu->memory);
}

void gpu_deinit(struct gpu *gpu)
{
    VEC_EACH(texture, gpu->textures)
        free(*texture);
    VEC_FREE(gpu->textures);
    memory_map_deinit(&gpu->memory);
}

bool gpu_bring(struct gpu *gpu, struct region *region, uint64_t address, uint64_t size, bool writes)
{
    uint64_t next = address;

    while (region->is_remote && next < address + size) {
        uint64_t start = 0;
        uint64_t length = region->size;
        if (!gpu->bring(gpu->context, region, next, writes, &start, &length))
            return false;
        next = region->start + start + length;
    }
    return true;
}
