// The pool of constant rows.
#include "engine/constants.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/map.h"
#include "base/memory.h"

#define POOL_BYTES (UINT32_C(1) << 30) // Address space; only what is used takes memory.

static uint8_t *pool;
static uint32_t used;
static struct number_map slots[WIDTH_COUNT]; // By value.

static void reserve_pool(void)
{
    pool = mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pool == MAP_FAILED) {
        perror("warpstep: cannot reserve address space (is `ulimit -v` set?)");
        _exit(2);
    }
}

uint8_t *constant_rows(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, reserve_pool);
    return pool;
}

static uint32_t add_row(uint64_t bits, uint32_t element_bytes)
{
    uint32_t size = element_bytes * WARP_SIZE;
    if (used > POOL_BYTES - size) {
        fputs("warpstep: the program's kernels use more than four million different constants\n", stderr);
        _exit(2);
    }

    uint32_t offset = used;
    for (uint32_t at = 0; at < size; at += element_bytes)
        memcpy(constant_rows() + offset + at, &bits, element_bytes);
    used += size;
    return offset;
}

slot_t constant_slot(enum width width, uint64_t bits)
{
    if (width == WIDTH_PREDICATE)
        bits = bits & 1 ? EVERY_LANE : 0;
    else if (width == WIDTH_32)
        bits = (uint32_t)bits;

    slot_t slot = (slot_t)(uintptr_t)number_map_get(&slots[width], bits);
    if (slot)
        return slot;

    // A predicate takes a whole row too, which keeps the others aligned.
    slot = make_slot(BASE_CONSTANT, width, add_row(bits, width == WIDTH_64 ? sizeof(uint64_t) : sizeof(uint32_t)));
    number_map_put(&slots[width], bits, (void *)(uintptr_t)slot);
    return slot;
}
