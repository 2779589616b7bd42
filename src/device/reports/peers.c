#include "device/reports/peers.h"

#include "device/process.h"
#include "device/reports/accesses.h"
#include "device/work.h"

static void add_missing_call(struct text *text, const struct region *region, unsigned gpu)
{
    bool may_read = !(region->limits.cannot_read & 1U << gpu);
    const char *lacking = may_read ? "access to write" : "access";

    switch (region->limits.setting) {
    case ACCESS_BY_POOL:
        text_format(text, "has no %s to its pool; call cudaMemPoolSetAccess for GPU %u", lacking, gpu);
        break;
    case ACCESS_BY_MAPPING:
        text_format(text, "has no %s to this mapping of it; call cuMemSetAccess for GPU %u", lacking, gpu);
        break;
    default:
        text_format(text, "has no peer access to it; call cudaDeviceEnablePeerAccess(%u, 0) on GPU %u", region->device,
                    gpu);
    }
}

void add_missing_access(struct draft *draft, const struct suspicion *suspicion)
{
    const struct region *region = memory_map_nearest(&draft->process->gpu.memory, suspicion->address);
    struct accessed_element element = {
        .object = object_of_region(region), .address = suspicion->address, .size = suspicion->size};
    unsigned gpu = draft->work->request.device;

    add_access(draft, suspicion->access, element);
    text_add(&draft->message, ", ");
    add_position(draft, element.object, element.address, element.size);
    text_format(&draft->message, ": the memory is GPU %u's, and GPU %u ", region->device, gpu);
    add_missing_call(&draft->message, region, gpu);
}
