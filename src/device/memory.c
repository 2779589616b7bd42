#include "device/memory.h"

#include "check/check.h"
#include "device/backend.h"
#include "device/exchanges.h"
#include "device/process.h"
#include "device/state.h"
#include "device/timeline/recording.h"

uint64_t memory_reserve_addresses(struct process *process, uint64_t size)
{
    struct memory_pool *pool = &process->device->pool;
    uint64_t span = ADDRESS_GAP + align_up(size, ADDRESS_GAP);
    for (;;) {
        // Addresses are used again only once all of them have been used, so that a stale pointer is likely to fault.
        if (pool->next_address + 2 * span > HOST_VISIBLE_BASE)
            pool->next_address = DEVICE_BASE;

        uint64_t start = pool->next_address;
        pool->next_address += span;
        if (!memory_map_overlaps(&process->gpu.memory, start, span + ADDRESS_GAP))
            return start + ADDRESS_GAP;
    }
}

// An import is another mapping of bytes that the pool has already. The program chooses the offset, and may choose the
// address.
static bool is_valid_import(struct process *process, struct memory_info wanted, enum region_kind kind)
{
    if (wanted.size > process->model.memory || is_host_visible_kind(kind))
        return false;
    if (wanted.offset > POOL_HALF - wanted.size || wanted.offset % SMALLEST_BLOCK)
        return false;
    if (!wanted.address)
        return true;

    return wanted.address >= DEVICE_BASE && wanted.address <= HOST_VISIBLE_BASE - wanted.size &&
           wanted.address % HOST_PAGE_SIZE == 0 &&
           !memory_map_overlaps(&process->gpu.memory, wanted.address, wanted.size);
}

static uint64_t choose_address(struct process *process, struct memory_info wanted, enum region_kind kind,
                               uint64_t offset)
{
    if (is_host_visible_kind(kind))
        return HOST_VISIBLE_BASE + offset - POOL_HALF;
    if (wanted.flags & MEMORY_IMPORTED && wanted.address)
        return wanted.address;
    return memory_reserve_addresses(process, wanted.size);
}

struct region *memory_allocate(struct process *process, struct memory_info wanted, enum region_kind kind)
{
    struct memory_pool *pool = &process->device->pool;
    bool is_imported = wanted.flags & MEMORY_IMPORTED;
    if (is_imported && !is_valid_import(process, wanted, kind))
        return NULL;
    if (!is_imported && wanted.size > process->model.memory - pool->used[wanted.device])
        return NULL;

    unsigned size_class = pool_size_class(pool, wanted.size, is_host_visible_kind(kind));
    if (process->is_windows && is_host_visible_kind(kind))
        size_class = MAX(size_class, EXCHANGED_SIZE_CLASS);

    uint64_t offset = wanted.offset;
    if (!is_imported) {
        if (!pool_take_block(pool, size_class, is_host_visible_kind(kind), &offset))
            return NULL;
        pool->used[wanted.device] += wanted.size;
    }

    struct region region = {
        .start = choose_address(process, wanted, kind, offset),
        .size = wanted.size,
        .bytes = pool->bytes + offset,
        .kind = kind,
        .device = (uint8_t)wanted.device,
        .flags = (uint32_t)low_bits(wanted.flags, SIZE_CLASS_SHIFT) | size_class << SIZE_CLASS_SHIFT,
    };
    if (wanted.flags & MEMORY_OF_GRAPH)
        VEC_PUSH(process->graph_memory, region);

    struct region *added = memory_map_add(&process->gpu.memory, region);
    exchanges_add_region(process, added);
    timeline_note_allocation(process, added, !is_imported && kind != REGION_VARIABLE && kind != REGION_CONSTANT);
    return added;
}

static uint64_t offset_in_pool(const struct process *process, const struct region *region)
{
    return (uint64_t)(region->bytes - process->device->pool.bytes);
}

static void return_to_pool(struct process *process, const struct region *region)
{
    struct memory_pool *pool = &process->device->pool;
    pool_return_block(pool, offset_in_pool(process, region), region->flags >> SIZE_CLASS_SHIFT, region->size);
    pool->used[region->device] -= region->size;
}

void memory_free(struct process *process, struct region *region)
{
    const struct backend *backend = process->device->backend;
    timeline_note_free(process, region);
    if (backend->forget_region)
        backend->forget_region(process, region);
    exchanges_remove_region(process, region);

    bool owns_block = !region->is_remote && !(region->flags & (MEMORY_OF_GRAPH | MEMORY_IMPORTED));
    if (region->kind == REGION_REGISTERED)
        mirror_remove(process, region);
    else if (owns_block)
        return_to_pool(process, region);

    // A mapping may come and go under a pool that the program has laid over reserved addresses.
    if (!(region->flags & MEMORY_IMPORTED))
        annotations_forget(&process->gpu.memory.annotations, region->start, region->size);

    region_track(region, false);
    memory_map_set_freed(&process->gpu.memory, region, true);
}

void memory_free_all(struct process *process, int gpu)
{
    VEC_EACH(each, process->gpu.memory.regions) {
        struct region *region = *each;
        bool is_allocation = region->kind != REGION_HEAP && !region->name;
        if (!region->freed && is_allocation && region_is_on_gpu(region, gpu))
            memory_free(process, region);
    }

    for (size_t i = process->graph_memory.count; i-- > 0;) {
        const struct region *region = &process->graph_memory.items[i];
        if (region_is_on_gpu(region, gpu)) {
            return_to_pool(process, region);
            VEC_REMOVE(process->graph_memory, i);
        }
    }
}

void memory_revive(struct process *process, uint64_t address)
{
    VEC_EACH(region, process->graph_memory)
        if (region->start == address && !memory_map_find(&process->gpu.memory, address))
            timeline_note_allocation(process, memory_map_add(&process->gpu.memory, *region), false);
}

struct region *memory_find_to_free(struct process *process, struct memory_info request)
{
    struct region *region = memory_map_find(&process->gpu.memory, request.address);
    if (!region || region->start != request.address || region->name)
        return NULL;

    return request.allowed_kinds & (1U << region->kind) ? region : NULL;
}

struct memory_info memory_describe(const struct process *process, const struct region *region)
{
    if (!region)
        return (struct memory_info){.kind = MEMORY_KIND_NONE, .offset = NOT_IN_POOL};

    bool is_in_pool = region->kind != REGION_REGISTERED && region->kind != REGION_HEAP;
    return (struct memory_info){
        .address = region->start,
        .size = region->size,
        .offset = is_in_pool ? offset_in_pool(process, region) : NOT_IN_POOL,
        .kind = MIN((uint32_t)region->kind, MEMORY_KIND_VARIABLE), // The kinds agree up to this one.
        .flags = (uint32_t)low_bits(region->flags & ~(unsigned)MEMORY_EXPOSED, SIZE_CLASS_SHIFT),
        .device = region->device,
    };
}

bool memory_read(struct process *process, struct region *region, uint64_t address, void *bytes, size_t size)
{
    if (!gpu_bring(&process->gpu, region, address, size, false))
        return false;

    memcpy(bytes, region->bytes + (address - region->start), size);
    return true;
}

bool memory_write(struct process *process, struct region *region, uint64_t address, const void *bytes, size_t size)
{
    if (!gpu_bring(&process->gpu, region, address, size, true))
        return false;

    uint64_t offset = address - region->start;
    memcpy(region->bytes + offset, bytes, size);
    exchanges_note_write(process, address, size);
    if (region->defined)
        memset(region->defined + offset, 0xff, size);
    return true;
}

void memory_copy(struct process *process, struct device_copy copy)
{
    struct region *to = memory_map_find(&process->gpu.memory, copy.to);
    const struct region *from = memory_map_find(&process->gpu.memory, copy.from);

    // Either side may have been freed while the copy waited for its turn.
    if (!to || !from || !region_holds(to, copy.to, copy.size) || !region_holds(from, copy.from, copy.size)) {
        process->sticky_status = ILLEGAL_ADDRESS;
        return;
    }

    timeline_note_child_copy(process, copy);
    uint64_t to_offset = copy.to - to->start;
    uint64_t from_offset = copy.from - from->start;
    memmove(to->bytes + to_offset, from->bytes + from_offset, copy.size);
    exchanges_note_write(process, copy.to, copy.size);
    region_define_as(to, to_offset, from, from_offset, copy.size);
}
