#include "check/peers.h"

#include "check/state.h"

void peers_access(struct warp *warp, const struct op *op, const struct access *access)
{
    const struct access_limits *limits = &access->region->limits;
    bool writes = access->mode & MEMORY_WRITE;
    unsigned shut_out = writes ? limits->cannot_write : limits->cannot_read;
    if (!(shut_out & 1U << launch_checks_of(warp)->gpu) || !looks_for(warp, FINDING_DEVICE_POINTER))
        return;

    enum access_kind kind = writes ? ACCESS_WRITE : ACCESS_READ;
    if (writes && access->mode & MEMORY_READ)
        kind = ACCESS_ATOMIC;

    suspect(warp, access->lanes,
            (struct suspicion){.symptom = SYMPTOM_NO_ACCESS,
                               .site = site_at(warp, warp->frame, op),
                               .address = access->start + access_offset(access, first_lane(access->lanes)),
                               .size = access->size,
                               .access = kind});
}

void check_leave_out(struct launch *launch, uint32_t kinds)
{
    launch->checks->allowed_kinds &= ~kinds;
}

void check_set_gpu(struct launch *launch, unsigned gpu)
{
    launch->checks->gpu = gpu;
}
