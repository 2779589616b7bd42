// Works out which GPUs are shut out of an allocation, from the shim's notes about it.
#include "inject/shim/peer_access.h"

#include "inject/shim/allocations.h"
#include "inject/shim/connection.h"
#include "inject/shim/devices.h"
#include "inject/shim/pools.h"
#include "inject/shim/threads.h"

static enum access_setting setting_of(const struct allocation_notes *notes)
{
    if (notes->mapping.physical)
        return ACCESS_BY_MAPPING;
    return notes->pool ? ACCESS_BY_POOL : ACCESS_BY_PEERS;
}

// Gives CUmemAccess_flags.
static unsigned access_of_gpu(const struct allocation_notes *notes, unsigned gpu)
{
    if (notes->mapping.physical)
        return notes->mapping.access[gpu];
    if (notes->pool)
        return notes->pool->access[gpu];
    if (gpu == notes->device || device_has_peer_access(gpu, notes->device))
        return CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    return CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

static void send_limits(uint64_t address, struct allocation_notes *notes)
{
    if (!notes->has_limited_access)
        return;

    struct access_limits limits = {.setting = setting_of(notes)};
    for (unsigned gpu = 0; gpu < session()->model.count; gpu++) {
        unsigned access = access_of_gpu(notes, gpu);
        if (access == CU_MEM_ACCESS_FLAGS_PROT_NONE)
            limits.cannot_read |= 1U << gpu;
        if (access != CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
            limits.cannot_write |= 1U << gpu;
    }

    // With one GPU, most allocations never need a message.
    bool is_open = !limits.cannot_write;
    if (is_open && !notes->is_closed_to_some)
        return;

    notes->is_closed_to_some = !is_open;
    ask((struct request){.kind = REQUEST_LIMIT_ACCESS, .limit_access = {address, limits}}, NULL);
}

void access_note_allocation(uint64_t address)
{
    SHIM_LOCKED;
    struct allocation_notes *notes = allocation_find(address);
    if (!notes || !session()->checking)
        return;

    notes->has_limited_access = true;
    send_limits(address, notes);
}

static void send_if_owned(uint64_t address, struct allocation_notes *notes, const void *owner)
{
    if (notes->device == *(const unsigned *)owner && setting_of(notes) == ACCESS_BY_PEERS)
        send_limits(address, notes);
}

void access_note_peer_change(unsigned owner)
{
    allocations_visit(send_if_owned, &owner);
}

static void send_if_in_pool(uint64_t address, struct allocation_notes *notes, const void *pool)
{
    if (notes->pool == pool)
        send_limits(address, notes);
}

void access_note_pool_change(const struct shim_pool *pool)
{
    allocations_visit(send_if_in_pool, pool);
}
