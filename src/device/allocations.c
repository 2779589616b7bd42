// Device memory: addresses, the pool behind them, and mirrors of the program's own memory.
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "device/state.h"

enum {
    PAGE = 4096,
    SMALLEST_CLASS = 8,
    ADDRESS_GAP = 2 << 20,
    WIDELY_SPACED_ALLOCATIONS = 4096, // Host-visible ones, whose gaps cost page tables.
    CLASS_SHIFT = 24,                 // A region's flags hold its size class from this bit up.
};

struct error *pool_open(struct pool *pool)
{
    *pool = (struct pool){.file = memfd_create("warpstep device memory", MFD_CLOEXEC),
                          .device = {.end = POOL_HALF},
                          .host_visible = {.next = POOL_HALF, .end = 2 * POOL_HALF},
                          .next_address = DEVICE_BASE};
    void *bytes = MAP_FAILED;
    if (pool->file >= 0 && ftruncate(pool->file, 2 * POOL_HALF) == 0)
        bytes = mmap(NULL, 2 * POOL_HALF, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, pool->file, 0);
    if (bytes == MAP_FAILED)
        return error_new("cannot reserve address space for device memory: %s. Is `ulimit -v` or `ulimit -f` set?",
                         strerror(errno));
    madvise(bytes, 2 * POOL_HALF, MADV_DONTDUMP);
    pool->bytes = bytes;
    return NULL;
}

void pool_close(struct pool *pool)
{
    if (pool->bytes)
        munmap(pool->bytes, 2 * POOL_HALF);
    if (pool->file >= 0)
        close(pool->file);
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        VEC_FREE(pool->device.free[i]);
        VEC_FREE(pool->host_visible.free[i]);
    }
}

static bool is_host_visible(enum region_kind kind)
{
    return kind == REGION_MANAGED || kind == REGION_PINNED;
}

static bool take_backing(struct pool_half *half, unsigned class, bool reuses_at_once, uint64_t *offset)
{
    uint64_t size = UINT64_C(1) << class, start = align_up(half->next, MIN(size, ADDRESS_GAP));
    // Host-visible offsets are addresses too. The longer they stay unused, the more uses after free are caught.
    if (half->free[class].count && (reuses_at_once || half->end - half->next < POOL_HALF / 2)) {
        *offset = half->free[class].items[--half->free[class].count];
        return true;
    }
    if (start + size > half->end)
        return false;
    *offset = start;
    half->next = start + size;
    half->handed_out++;
    return true;
}

uint64_t take_address(struct process *process, uint64_t size)
{
    struct pool *pool = &process->device->pool;
    for (uint64_t span = align_up(size, ADDRESS_GAP) + ADDRESS_GAP;;) {
        if (pool->next_address + 2 * span > HOST_VISIBLE_BASE)
            pool->next_address = DEVICE_BASE;
        uint64_t start = pool->next_address;
        pool->next_address += span;
        if (!memory_map_overlaps(&process->gpu.memory, start, span + ADDRESS_GAP))
            return start + ADDRESS_GAP;
    }
}

struct region *allocate_region(struct process *process, struct memory_info wanted, enum region_kind kind)
{
    struct pool *pool = &process->device->pool;
    bool visible = is_host_visible(kind), imported = wanted.flags & MEMORY_IMPORTED;
    if (wanted.size > process->model.memory - (imported ? 0 : pool->used[wanted.device]) ||
        (imported && (visible || wanted.offset > POOL_HALF - wanted.size || wanted.offset % (1 << SMALLEST_CLASS))))
        return NULL;
    bool placed = imported && wanted.address;
    if (placed && (wanted.address < DEVICE_BASE || wanted.address > HOST_VISIBLE_BASE - wanted.size ||
                   wanted.address % PAGE || memory_map_overlaps(&process->gpu.memory, wanted.address, wanted.size)))
        return NULL;
    uint64_t gap = pool->host_visible.handed_out < WIDELY_SPACED_ALLOCATIONS ? ADDRESS_GAP : PAGE;
    uint64_t span = MAX(visible ? wanted.size + gap : wanted.size, 1 << SMALLEST_CLASS), offset = wanted.offset;
    unsigned class = 64 - (unsigned)__builtin_clzll(span - 1);
    if (!imported && !take_backing(visible ? &pool->host_visible : &pool->device, class, !visible, &offset))
        return NULL;
    pool->used[wanted.device] += imported ? 0 : wanted.size;
    struct region region = {.start = visible  ? HOST_VISIBLE_BASE + offset - POOL_HALF
                                     : placed ? wanted.address
                                              : take_address(process, wanted.size),
                            .size = wanted.size,
                            .bytes = pool->bytes + offset,
                            .kind = kind,
                            .device = (uint8_t)wanted.device,
                            .flags = (uint32_t)low_bits(wanted.flags, CLASS_SHIFT) | class << CLASS_SHIFT};
    if (wanted.flags & MEMORY_OF_GRAPH)
        VEC_PUSH(process->graph_memory, region);
    return memory_map_add(&process->gpu.memory, region);
}

// What is handed out is always zeros, so that no run depends on what came before.
static void return_backing(struct pool *pool, const struct region *region)
{
    enum { WORTH_RETURNING_TO_SYSTEM = 64 * 1024 };
    uint64_t offset = (uint64_t)(region->bytes - pool->bytes);
    bool visible = is_host_visible(region->kind);
    if ((!visible && region->size < WORTH_RETURNING_TO_SYSTEM) ||
        fallocate(pool->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                  (off_t)align_up(region->size, PAGE)) != 0)
        memset(region->bytes, 0, region->size);
    VEC_PUSH((visible ? &pool->host_visible : &pool->device)->free[region->flags >> CLASS_SHIFT], offset);
    pool->used[region->device] -= region->size;
}

static void drop_mirror(struct process *process, const struct region *region)
{
    for (size_t i = 0; i < process->mirrors.count; i++) {
        if (process->mirrors.items[i].region == region) {
            free(process->mirrors.items[i].last_seen);
            free(region->bytes - region->start % 64);
            VEC_REMOVE(process->mirrors, i);
        }
    }
}

void free_region(struct process *process, struct region *region)
{
    if (region->kind == REGION_REGISTERED)
        drop_mirror(process, region);
    else if (!region->is_remote && !(region->flags & (MEMORY_OF_GRAPH | MEMORY_IMPORTED)))
        return_backing(&process->device->pool, region);
    region_track(region, false);
    memory_map_set_freed(&process->gpu.memory, region, true);
}

void free_all_regions(struct process *process, int device)
{
    VEC_EACH(each, process->gpu.memory.regions) {
        struct region *region = *each;
        // A variable goes with its module.
        if (!region->freed && region->kind != REGION_HEAP && !region->name && (device < 0 || region->device == device))
            free_region(process, region);
    }
    for (size_t i = process->graph_memory.count; i-- > 0;) {
        if (device < 0 || process->graph_memory.items[i].device == device) {
            return_backing(&process->device->pool, &process->graph_memory.items[i]);
            VEC_REMOVE(process->graph_memory, i);
        }
    }
}

void revive_region(struct process *process, uint64_t address)
{
    VEC_EACH(region, process->graph_memory)
        if (region->start == address && !memory_map_find(&process->gpu.memory, address))
            memory_map_add(&process->gpu.memory, *region);
}

struct memory_info describe_region(const struct process *process, const struct region *region)
{
    if (!region)
        return (struct memory_info){.kind = MEMORY_KIND_NONE, .offset = NOT_IN_POOL};
    bool pooled = region->kind != REGION_REGISTERED && region->kind != REGION_HEAP;
    return (struct memory_info){.address = region->start,
                                .size = region->size,
                                .offset =
                                    pooled ? (uint64_t)(region->bytes - process->device->pool.bytes) : NOT_IN_POOL,
                                .kind = MIN((uint32_t)region->kind, MEMORY_KIND_VARIABLE),
                                .flags = (uint32_t)low_bits(region->flags & ~(unsigned)MEMORY_EXPOSED, CLASS_SHIFT),
                                .device = region->device};
}

static bool move_remote(const struct process *process, uint64_t address, void *bytes, size_t size, bool writes)
{
    for (ssize_t moved; size; size -= (size_t)moved, address += (size_t)moved, bytes = (char *)bytes + moved) {
        struct iovec local = {bytes, size}, remote = {(void *)(uintptr_t)address, size};
        moved = (writes ? process_vm_writev : process_vm_readv)(process->pid, &local, 1, &remote, 1, 0);
        if (moved <= 0)
            return false;
    }
    return true;
}

enum status register_memory(struct process *process, struct memory_info wanted)
{
    if (!wanted.size || wanted.size > process->model.memory ||
        (wanted.address >= SHARED_WINDOW && wanted.address < HOST_VISIBLE_BASE + POOL_HALF))
        return INVALID_VALUE;
    if (memory_map_overlaps(&process->gpu.memory, wanted.address, wanted.size))
        return ALREADY_REGISTERED;
    char probe;
    if (!move_remote(process, wanted.address, &probe, 1, false) ||
        !move_remote(process, wanted.address + wanted.size - 1, &probe, 1, false)) {
        if (errno == EFAULT)
            return INVALID_VALUE;
        raise_event(process->device, DEVICE_NOTICE,
                    "cudaHostRegister fails, because this system does not let warpstep read "
                    "the program's memory (%s). In a container, add the SYS_PTRACE capability.",
                    strerror(errno));
        return NOT_SUPPORTED;
    }
    struct region *region = memory_map_add(
        &process->gpu.memory, (struct region){.start = wanted.address,
                                              .size = wanted.size,
                                              .bytes = (uint8_t *)allocate_rows(wanted.size + 64) + wanted.address % 64,
                                              .kind = REGION_REGISTERED,
                                              .device = (uint8_t)wanted.device,
                                              .flags = wanted.flags});
    VEC_PUSH(process->mirrors, {region, allocate(wanted.size), false});
    return SUCCESS;
}

// Only bytes that a kernel changed are written, since the program may be changing others.
static void merge(const struct process *process, const struct mirror *mirror)
{
    const struct region *region = mirror->region;
    for (size_t start = 0, end; start < region->size; start = end + 1) {
        for (end = start; end < region->size && region->bytes[end] != mirror->last_seen[end];)
            end++;
        if (end > start)
            move_remote(process, region->start + start, region->bytes + start, end - start, true);
    }
    move_remote(process, region->start, region->bytes, region->size, false);
    memcpy(mirror->last_seen, region->bytes, region->size);
}

void fetch_mirror(void *context, struct region *region)
{
    struct process *process = context;
    pthread_mutex_lock(&process->mirror_lock);
    VEC_EACH(mirror, process->mirrors) {
        if (mirror->region == region && !mirror->in_use) {
            merge(process, mirror);
            mirror->in_use = true;
        }
    }
    pthread_mutex_unlock(&process->mirror_lock);
}

void merge_mirrors(struct process *process, bool launch_over)
{
    VEC_EACH(mirror, process->mirrors) {
        if (mirror->in_use)
            merge(process, mirror);
        mirror->in_use &= !launch_over;
    }
}
