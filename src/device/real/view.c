// The engine's view of a real GPU's memory. A chunk that the engine may write has a twin, which holds what the GPU
// has, so that only what has changed is written back.
#include <sys/mman.h>

#include "device/real/internal.h"

enum { CHUNK_BITS = 20, CHUNK = 1 << CHUNK_BITS, LINE = 64, PAGE_BITS = 12 };
enum chunk_state { CHUNK_ABSENT, CHUNK_PRESENT, CHUNK_WRITABLE };

struct view {
    uint8_t *storage, *twin;
    size_t storage_size;
    uint64_t present_count, writable_count, chunk_count;
    _Atomic uint8_t states[];
};

struct region *remote_region_add(struct real_gpu *real, struct memory_info memory, enum region_kind kind)
{
    return memory_map_add(&real->process->gpu.memory, (struct region){.start = memory.address,
                                                                      .size = memory.size,
                                                                      .kind = kind,
                                                                      .is_remote = true,
                                                                      .device = (uint8_t)memory.device,
                                                                      .flags = memory.flags});
}

static uint64_t chunk_of(const struct region *region, uint64_t address)
{
    return (address >> CHUNK_BITS) - (region->start >> CHUNK_BITS);
}

// Chunks are cut at multiples of their size, so no aligned access lies in two. Gives an offset into the region.
static uint64_t chunk_start(const struct region *region, uint64_t chunk)
{
    return chunk ? MIN((chunk << CHUNK_BITS) - region->start % CHUNK, region->size) : 0;
}

// A large one takes memory only where it is used.
void view_open(struct real_gpu *real, struct region *region)
{
    uint64_t count = chunk_of(region, region->start + MAX(region->size, 1) - 1) + 1;
    struct view *view = allocate(sizeof *view + count);
    size_t half = align_up(region->size, LINE) + LINE;
    view->chunk_count = count;
    view->storage_size = 2 * half;
    view->storage = half < CHUNK ? allocate_rows(view->storage_size)
                                 : mmap(NULL, view->storage_size, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (view->storage == MAP_FAILED) {
        free(view);
        return;
    }
    if (half >= CHUNK)
        madvise(view->storage, view->storage_size, MADV_HUGEPAGE);
    view->twin = view->storage + half;
    region_track(region, board_of(real->process->device)->marks_unwritten && region->kind == REGION_DEVICE &&
                             region->start % LINE == 0);
    region->bytes = view->storage + region->start % LINE;
    __atomic_store_n(&region->view, view, __ATOMIC_RELEASE);
    VEC_PUSH(real->hold.viewed, region);
}

// The tap has filled the allocation with a mark, which is still there wherever nothing has written.
static void find_unwritten(struct region *region, uint64_t start, uint64_t size)
{
    memset(region->defined + start, 0xff, size);
    for (uint64_t at = start; at + sizeof(uint32_t) <= start + size; at += sizeof(uint32_t))
        if (*(const uint32_t *)(region->bytes + at) == TAP_UNWRITTEN)
            memset(region->defined + at, 0, sizeof(uint32_t));
}

static bool fetch_chunk(struct real_gpu *real, struct region *region, uint64_t chunk)
{
    struct view *view = region->view;
    uint64_t start = chunk_start(region, chunk), size = chunk_start(region, chunk + 1) - start;
    bool is_array = region->kind == REGION_ARRAY;
    const struct copy *copy = real->hold.past.is_visited ? copy_of(real, region) : NULL;
    uint64_t source = copy ? copy_start(copy) : region->start;
    if (!gpu_settle(real) ||
        (is_array ? texture_read_array(real, region) : gpu_read(real, source + start, region->bytes + start, size))) {
        real->hold.broken = true;
        return false;
    }
    if (region->defined)
        find_unwritten(region, start, size);
    for (uint64_t i = is_array ? 0 : chunk; i < (is_array ? view->chunk_count : chunk + 1); i++) {
        view->states[i] = CHUNK_PRESENT;
        __atomic_add_fetch(&view->present_count, 1, __ATOMIC_RELEASE);
    }
    return true;
}

static bool raise_state(struct real_gpu *real, struct region *region, uint64_t chunk, enum chunk_state wanted)
{
    const struct work *current = real->process->device->current;
    if (!current || current->process != real->process) // The tap takes orders only while it holds a launch.
        return false;
    if (!region->view)
        view_open(real, region);
    struct view *view = region->view;
    if (!view || (view->states[chunk] == CHUNK_ABSENT && !fetch_chunk(real, region, chunk)))
        return false;
    if (view->states[chunk] < wanted) {
        uint64_t start = chunk_start(region, chunk);
        memcpy(view->twin + start, region->bytes + start, chunk_start(region, chunk + 1) - start);
        view->states[chunk] = CHUNK_WRITABLE;
        __atomic_add_fetch(&view->writable_count, 1, __ATOMIC_RELEASE);
    }
    return true;
}

bool view_bring(void *context, struct region *region, uint64_t address, bool writes, uint64_t *start, uint64_t *size)
{
    struct real_gpu *real = ((struct process *)context)->real;
    enum chunk_state wanted = writes ? CHUNK_WRITABLE : CHUNK_PRESENT;
    uint64_t chunk = chunk_of(region, address);
    struct view *view = __atomic_load_n(&region->view, __ATOMIC_ACQUIRE);
    if (!view || view->states[chunk] < wanted) {
        pthread_mutex_lock(&real->lock);
        bool raised = raise_state(real, region, chunk, wanted);
        pthread_mutex_unlock(&real->lock);
        if (!raised)
            return false;
        view = region->view;
    }
    if (__atomic_load_n(writes ? &view->writable_count : &view->present_count, __ATOMIC_ACQUIRE) < view->chunk_count) {
        *start = chunk_start(region, chunk);
        *size = chunk_start(region, chunk + 1) - *start;
    }
    return true;
}

void real_copy(struct process *process, struct device_copy copy)
{
    if (DRIVE(process->real, cuMemcpyAsync, copy.to, copy.from, copy.size, process->real->hold.details.stream) !=
        SUCCESS)
        process->sticky_status = ILLEGAL_ADDRESS;
}

static bool is_scratch(const struct hold *hold, uint64_t start)
{
    VEC_EACH(copy, hold->copies)
        if (copy->scratch.address == start)
            return true;
    VEC_EACH(snapshot, hold->past.snapshots)
        if (snapshot->scratch.address == start)
            return true;
    return hold->table.address == start;
}

// The driver's answer covers an allocation's margin, what is only kept in quarantine, and warpstep's own memory.
static struct region *ask_about(struct real_gpu *real, uint64_t address)
{
    struct memory_map *map = &real->process->gpu.memory;
    if (DRIVE(real, cuMemGetAddressRange_v2, word_address(real, 0), word_address(real, 1), address) != SUCCESS)
        return NULL;
    struct memory_info memory = {shared_words(real)[0], shared_words(real)[1], .flags = REGION_NOT_OWNED};
    const struct region *known = memory_map_nearest(map, memory.address);
    if (address - memory.address >= memory.size || is_scratch(&real->hold, memory.address) ||
        memory_map_overlaps(map, memory.address, memory.size) ||
        (known && known->start == memory.address && !(known->flags & REGION_NOT_OWNED)))
        return NULL;
    VEC_PUSH(real->hold.discovered, remote_region_add(real, memory, REGION_DEVICE));
    return VEC_LAST(real->hold.discovered);
}

// Memory can come by ways that the tap does not see: from a graph, another process or a graphics library.
struct region *view_discover(void *context, uint64_t address)
{
    struct process *process = context;
    struct real_gpu *real = process->real;
    pthread_mutex_lock(&real->lock);
    struct region *region = memory_map_find(&process->gpu.memory, address);
    if (!region && address >= CHUNK && !number_map_get(&real->hold.missing_pages, address >> PAGE_BITS)) {
        region = ask_about(real, address);
        if (!region)
            number_map_put(&real->hold.missing_pages, address >> PAGE_BITS, real);
    }
    pthread_mutex_unlock(&real->lock);
    return region;
}

bool view_was_written(const struct region *region)
{
    return region->view && region->view->writable_count;
}

bool view_has(const struct region *region, uint64_t address, uint64_t *size)
{
    uint64_t chunk = chunk_of(region, address);
    *size = region->start + chunk_start(region, chunk + 1) - address;
    return region->view && region->view->states[chunk] != CHUNK_ABSENT;
}

// The bytes between those that changed are left as they are now, and not as they were when they were fetched.
static int send_changes(struct real_gpu *real, const struct region *region, uint64_t start, uint64_t size)
{
    uint8_t *bulk = shared_bulk(real);
    const uint8_t *bytes = region->bytes + start, *twin = region->view->twin + start;
    if (region->kind == REGION_PINNED) {
        memcpy(bulk, bytes, size);
        memcpy(bulk + size, twin, size);
        return order(real, TAP_COMMAND_MERGE, (uint64_t[]){region->start + start, size}, 2 * sizeof(uint64_t));
    }
    int status = gpu_read(real, region->start + start, bulk, size);
    if (!memcmp(bulk, twin, size))
        return status ? status : gpu_write(real, region->start + start, bytes, size);
    for (uint64_t i = 0; i < size; i++)
        bulk[i] = bytes[i] != twin[i] ? bytes[i] : bulk[i];
    return status ? status : gpu_write(real, region->start + start, bulk, size);
}

static void write_back_chunk(struct real_gpu *real, const struct region *region, uint64_t chunk)
{
    uint64_t start = chunk_start(region, chunk), end = chunk_start(region, chunk + 1);
    uint8_t *twin = region->view->twin;
    while (end - start >= LINE && !memcmp(region->bytes + start, twin + start, LINE))
        start += LINE;
    while (end - start >= LINE && !memcmp(region->bytes + end - LINE, twin + end - LINE, LINE))
        end -= LINE;
    if (!memcmp(region->bytes + start, twin + start, end - start))
        return;
    past_keep(real, region);
    real->hold.broken |= send_changes(real, region, start, end - start) != SUCCESS;
    memcpy(twin + start, region->bytes + start, end - start);
}

void views_write_back(struct real_gpu *real)
{
    VEC_EACH(region, real->hold.viewed)
        for (uint64_t chunk = 0; view_was_written(*region) && chunk < (*region)->view->chunk_count; chunk++)
            if ((*region)->view->states[chunk] == CHUNK_WRITABLE)
                write_back_chunk(real, *region, chunk);
}

void views_invalidate(struct real_gpu *real)
{
    VEC_EACH(region, real->hold.viewed) {
        struct view *view = (*region)->view;
        memset((void *)view->states, CHUNK_ABSENT, view->chunk_count);
        view->present_count = view->writable_count = 0;
    }
}

void views_close(struct real_gpu *real)
{
    VEC_EACH(region, real->hold.viewed) {
        struct view *view = (*region)->view;
        if (view->storage_size / 2 < CHUNK)
            free(view->storage);
        else
            munmap(view->storage, view->storage_size);
        free(view);
        region_track(*region, false);
        (*region)->view = NULL;
        (*region)->bytes = NULL;
    }
    VEC_EACH(region, real->hold.discovered)
        free_region(real->process, *region);
    VEC_FREE(real->hold.viewed);
    VEC_FREE(real->hold.discovered);
    number_map_release(&real->hold.missing_pages);
}
