#include "device/real/scratch.h"

#include "cuda/memory.h"
#include "device/real/commands.h"

#define MOST_HOST_SCRATCH (UINT64_C(4) << 30)

bool scratch_take(struct real_gpu *real, uint64_t size, struct scratch *scratch)
{
    bool is_on_host = CALL_DRIVER(real, cuMemAlloc_v2, word_address(real, 0), size) != SUCCESS;
    if (is_on_host) {
        if (size > MOST_HOST_SCRATCH)
            return false;
        if (CALL_DRIVER(real, cuMemHostAlloc, word_address(real, 0), size, CU_MEMHOSTALLOC_DEVICEMAP) != SUCCESS)
            return false;
    }

    *scratch = (struct scratch){.address = shared_words(real)[0], .size = size, .is_on_host = is_on_host};
    return true;
}

void scratch_return(struct real_gpu *real, struct scratch *scratch)
{
    if (scratch->address && scratch->is_on_host)
        CALL_DRIVER(real, cuMemFreeHost, scratch->address);
    else if (scratch->address)
        CALL_DRIVER(real, cuMemFree_v2, scratch->address);
    *scratch = (struct scratch){0};
}
