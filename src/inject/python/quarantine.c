// The latest freed tensors lie in a ring, each at the place of its ticket.
#include "inject/python/quarantine.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MOST_FREED_TENSORS = 1024, MOST_HELD_BYTES = 256 << 20 };

struct freed_tensor {
    uint64_t start, end;
    size_t held_bytes; // Those of the blocks that have its ticket.
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct freed_tensor ring[MOST_FREED_TENSORS];
static uint64_t last_ticket;
static _Atomic uint64_t last_expired;
static size_t held_bytes;

static struct freed_tensor *tensor_of(uint64_t ticket)
{
    return &ring[ticket % MOST_FREED_TENSORS];
}

static void expire_oldest(void)
{
    last_expired++;
    held_bytes -= tensor_of(last_expired)->held_bytes;
}

void quarantine_add_block(uint64_t address, size_t size)
{
    pthread_mutex_lock(&lock);
    if (last_ticket - last_expired == MOST_FREED_TENSORS)
        expire_oldest();

    last_ticket++;
    *tensor_of(last_ticket) = (struct freed_tensor){.start = address, .end = address + size};
    pthread_mutex_unlock(&lock);
}

// Gives zero if there is none.
static uint64_t find_latest_overlap(uint64_t start, uint64_t end)
{
    for (uint64_t ticket = last_ticket; ticket > last_expired; ticket--)
        if (tensor_of(ticket)->start < end && tensor_of(ticket)->end > start)
            return ticket;
    return 0;
}

uint64_t warpstep_quarantine_hold(uint64_t address, size_t size)
{
    if (size > MOST_HELD_BYTES)
        return 0;

    pthread_mutex_lock(&lock);
    uint64_t ticket = find_latest_overlap(address, address + size);
    while (ticket > last_expired && held_bytes + size > MOST_HELD_BYTES)
        expire_oldest();

    if (ticket > last_expired) {
        tensor_of(ticket)->held_bytes += size;
        held_bytes += size;
    } else {
        ticket = 0;
    }
    pthread_mutex_unlock(&lock);
    return ticket;
}

uint64_t warpstep_quarantine_last_expired(void)
{
    return last_expired;
}

void warpstep_quarantine_empty(void)
{
    pthread_mutex_lock(&lock);
    last_expired = last_ticket;
    held_bytes = 0;
    pthread_mutex_unlock(&lock);
}
