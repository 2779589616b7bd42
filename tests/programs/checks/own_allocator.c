// An allocator that never reuses memory, for a program to preload. It cannot say how large a block is.
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>

enum { ALIGNMENT = 64 };

static _Alignas(ALIGNMENT) char heap[1 << 28];
static _Atomic size_t used;

void *malloc(size_t size)
{
    size_t rounded = (size / ALIGNMENT + 1) * ALIGNMENT;
    return heap + atomic_fetch_add(&used, rounded);
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    void *block = malloc(size);
    return old ? memmove(block, old, size) : block;
}

void free(void *block)
{
}
