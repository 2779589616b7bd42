// Rows that hold one value in every lane. They never move, so running warps need no lock to read them.
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/code.h"

#define POOL_BYTES (UINT32_C(1) << 30) // Address space; only what is used takes memory.

static uint8_t *pool;
static uint32_t used;
static struct number_map slots[3];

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

slot_t constant_slot(enum width width, uint64_t bits)
{
    if (width == WIDTH_PREDICATE)
        bits = bits & 1 ? UINT32_MAX : 0;
    bits = width == WIDTH_64 ? bits : (uint32_t)bits;
    slot_t slot = (slot_t)(uintptr_t)number_map_get(&slots[width], bits);
    if (slot)
        return slot;
    uint32_t size = width_bytes(width == WIDTH_64 ? WIDTH_64 : WIDTH_32), element = size / WARP_SIZE;
    if (used > POOL_BYTES - size) {
        fputs("warpstep: the program's kernels use more than four million different constants\n", stderr);
        _exit(2);
    }
    for (uint32_t at = 0; at < size; at += element)
        memcpy(constant_rows() + used + at, &bits, element);
    slot = make_slot(BASE_CONSTANT, width, used);
    used += size;
    number_map_put(&slots[width], bits, (void *)(uintptr_t)slot);
    return slot;
}
