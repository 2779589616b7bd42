#include "device/pool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/assert.h"
#include "base/limits.h"

#define POOL_SIZE (2 * POOL_HALF)

// The file is sparse and is on no disk, but the limit on a file's size applies to it all the same.
static struct error *set_file_size(int file)
{
    struct rlimit old = limit_lift(RLIMIT_FSIZE);
    struct error *error = NULL;
    if (old.rlim_max < POOL_SIZE)
        error = error_new("device memory is a sparse file of %lu GiB, which `ulimit -f` does not allow. Lift that "
                          "limit, or set only the soft one, with `ulimit -Sf`",
                          POOL_SIZE >> 30);
    else if (ftruncate(file, POOL_SIZE) != 0)
        error = error_new("cannot make the file that holds device memory: %s", describe_errno(errno));

    limit_restore(RLIMIT_FSIZE, old);
    return error;
}

struct error *pool_open(struct memory_pool *pool)
{
    *pool = (struct memory_pool){.file = memfd_create("warpstep device memory", MFD_CLOEXEC),
                                 .device_only = {.next = 0, .end = POOL_HALF},
                                 .host_visible = {.next = POOL_HALF, .end = POOL_SIZE},
                                 .next_address = DEVICE_BASE};

    if (pool->file < 0)
        return error_new("cannot make the file that holds device memory: %s", describe_errno(errno));
    TRY(set_file_size(pool->file));

    void *bytes = mmap(NULL, POOL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, pool->file, 0);
    if (bytes == MAP_FAILED)
        return error_new("cannot reserve address space for device memory: %s. Is `ulimit -v` set?", strerror(errno));

    madvise(bytes, POOL_SIZE, MADV_DONTDUMP);
    pool->bytes = bytes;
    return NULL;
}

void pool_close(struct memory_pool *pool)
{
    if (pool->bytes)
        munmap(pool->bytes, POOL_SIZE);
    if (pool->file >= 0)
        close(pool->file);

    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        VEC_FREE(pool->device_only.free[i]);
        VEC_FREE(pool->host_visible.free[i]);
    }
}

unsigned pool_size_class(const struct memory_pool *pool, uint64_t size, bool is_host_visible)
{
    // A host-visible block's offset is also its address, so the gap after it is part of it. Wide gaps cost page
    // tables, so only the first allocations get them.
    enum { WIDELY_SPACED_BLOCKS = 4096 };
    if (is_host_visible)
        size += pool->host_visible.block_count < WIDELY_SPACED_BLOCKS ? ADDRESS_GAP : HOST_PAGE_SIZE;

    return 64 - (unsigned)__builtin_clzll(MAX(size, SMALLEST_BLOCK) - 1);
}

bool pool_take_block(struct memory_pool *pool, unsigned size_class, bool is_host_visible, uint64_t *offset)
{
    ASSERT(size_class < SIZE_CLASSES);
    struct pool_half *half = is_host_visible ? &pool->host_visible : &pool->device_only;

    // The longer that a host-visible address stays unused, the more uses after free are caught.
    bool may_reuse = !is_host_visible || half->end - half->next < POOL_HALF / 2;
    if (may_reuse && half->free[size_class].count) {
        *offset = VEC_LAST(half->free[size_class]);
        half->free[size_class].count--;
        return true;
    }

    uint64_t size = UINT64_C(1) << size_class;
    uint64_t start = align_up(half->next, MIN(size, ADDRESS_GAP));
    if (start + size > half->end)
        return false;

    *offset = start;
    half->next = start + size;
    half->block_count++;
    return true;
}

static bool punch_hole(struct memory_pool *pool, uint64_t offset, uint64_t size)
{
    int mode = FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE;
    return fallocate(pool->file, mode, (off_t)offset, (off_t)align_up(size, HOST_PAGE_SIZE)) == 0;
}

// The block is cleared at once, so that no run depends on what came before.
void pool_return_block(struct memory_pool *pool, uint64_t offset, unsigned size_class, uint64_t used_size)
{
    enum { WORTH_RETURNING_TO_SYSTEM = 64 * 1024 };
    bool is_host_visible = offset >= POOL_HALF;
    bool returns_pages = is_host_visible || used_size >= WORTH_RETURNING_TO_SYSTEM;
    if (!returns_pages || !punch_hole(pool, offset, used_size))
        memset(pool->bytes + offset, 0, used_size);

    struct pool_half *half = is_host_visible ? &pool->host_visible : &pool->device_only;
    VEC_PUSH(half->free[size_class], offset);
}
