// Keeps the true sizes of the allocations that have margins, and the quarantine.
#include "inject/tap/margins.h"

#include "base/map.h"
#include "inject/tap/connection.h"
#include "inject/tap/contexts.h"
#include "inject/tap/driver.h"
#include "inject/tap/tables.h"

enum {
    NARROWEST_MARGIN = 256,
    USUAL_MARGIN = 16 << 10,
    WIDEST_MARGIN = 1 << 20,
    MARGIN_BUDGET = 256 << 20, // It is for the whole run, since a margin cannot be taken back.
    MOST_QUARANTINED_BYTES = 256 << 20,
    MOST_QUARANTINED_ALLOCATIONS = 1024,
};

struct quarantined {
    CUdeviceptr address;
    size_t size;
    unsigned context;
};

static struct number_map sizes;            // By address. Each value is a size, and not a pointer.
static VEC(struct quarantined) quarantine; // The oldest is first.
static size_t quarantined_bytes;

size_t margin_choose(size_t size)
{
    static size_t spent;

    // An overrun is seldom longer than its array.
    size_t margin = MIN(MAX(size, USUAL_MARGIN), WIDEST_MARGIN);
    if (!shared_header()->checking || !size || size > SIZE_MAX - margin)
        return 0;

    size_t total = __atomic_add_fetch(&spent, margin, __ATOMIC_RELAXED);
    return total <= MARGIN_BUDGET ? margin : NARROWEST_MARGIN;
}

void margin_remember(CUdeviceptr address, size_t size)
{
    TABLES_LOCKED;
    number_map_put(&sizes, address, (void *)(uintptr_t)size);
}

void margin_forget(CUdeviceptr address)
{
    TABLES_LOCKED;
    number_map_remove(&sizes, address);
}

static bool is_quarantined(CUdeviceptr address)
{
    VEC_EACH(allocation, quarantine)
        if (allocation->address == address)
            return true;
    return false;
}

bool is_beyond_allocation(CUdeviceptr address, size_t size)
{
    CUdeviceptr start = 0;
    size_t size_with_margin = 0;
    if (!size || DRIVER(cuMemGetAddressRange_v2)(&start, &size_with_margin, address) != SUCCESS)
        return false;

    TABLES_LOCKED;
    if (is_quarantined(start))
        return true;

    size_t true_size = (uintptr_t)number_map_get(&sizes, start);
    if (!true_size)
        return false;
    return size > true_size || address - start > true_size - size;
}

enum quarantine_outcome quarantine_add(CUdeviceptr address, unsigned context)
{
    TABLES_LOCKED;
    if (is_quarantined(address))
        return QUARANTINE_DOUBLE_FREE;

    size_t size = (uintptr_t)number_map_remove(&sizes, address);
    if (!size || size > MOST_QUARANTINED_BYTES || context == NO_CONTEXT)
        return QUARANTINE_DECLINED;

    VEC_PUSH(quarantine, {.address = address, .size = size, .context = context});
    quarantined_bytes += size;
    return QUARANTINE_ENTERED;
}

static CUdeviceptr take_out(size_t index)
{
    struct quarantined allocation = quarantine.items[index];
    VEC_REMOVE(quarantine, index);
    quarantined_bytes -= allocation.size;
    return allocation.address;
}

// Gives zero if the quarantine is within the limits.
static CUdeviceptr take_out_oldest_beyond(size_t most_bytes)
{
    TABLES_LOCKED;
    if (quarantined_bytes <= most_bytes && quarantine.count <= MOST_QUARANTINED_ALLOCATIONS)
        return 0;
    return take_out(0);
}

// A free waits for the GPU, so it is made without the tables' lock.
static void shrink_to(size_t most_bytes)
{
    for (;;) {
        CUdeviceptr address = take_out_oldest_beyond(most_bytes);
        if (!address)
            return;
        DRIVER(cuMemFree_v2)(address);
    }
}

void quarantine_trim(void)
{
    shrink_to(MOST_QUARANTINED_BYTES);
}

void quarantine_free_all(void)
{
    shrink_to(0);
}

void quarantine_forget_context(unsigned context)
{
    for (size_t i = quarantine.count; i > 0; i--)
        if (quarantine.items[i - 1].context == context)
            take_out(i - 1);
}
