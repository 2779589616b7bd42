#include "device/real/view.h"

#include <sys/mman.h>

#include "base/assert.h"
#include "device/real/commands.h"
#include "device/real/scouting.h"
#include "device/real/state.h"

enum {
    CHUNK_SIZE = 1 << 20,
    LINE_SIZE = 64, // The engine needs a region's bytes to lie as far into such a line as its address does.
};
static_assert(2 * CHUNK_SIZE <= TAP_BULK_SIZE, "a merge needs room for a chunk and its twin");

// Each state allows all that those before it do.
enum chunk_state { CHUNK_ABSENT, CHUNK_PRESENT, CHUNK_WRITABLE };

// A state or a count is raised only under the command lock, and only once the bytes are in place. So a thread that
// finds it high enough needs no lock.
struct view {
    uint8_t *storage; // Its first half is for the region's bytes, and its second for the twin.
    uint8_t *twin;
    size_t storage_size;
    bool is_mapped; // The storage is from mmap, and not from the heap.

    uint64_t chunk_count;
    _Atomic uint64_t present_count, writable_count;
    _Atomic uint8_t states[];
};

struct region *remote_region_add(struct real_gpu *real, struct memory_info memory, enum region_kind kind)
{
    struct region region = {.start = memory.address,
                            .size = memory.size,
                            .kind = kind,
                            .is_remote = true,
                            .device = (uint8_t)memory.device,
                            .flags = memory.flags};
    return memory_map_add(&real->process->gpu.memory, region);
}

// Chunks are cut at addresses that are multiples of their size, so no aligned access lies in two.

static uint64_t chunk_of(const struct region *region, uint64_t address)
{
    return address / CHUNK_SIZE - region->start / CHUNK_SIZE;
}

// Gives an offset into the region. That of the chunk after the last is the region's size.
static uint64_t chunk_start(const struct region *region, uint64_t chunk)
{
    return chunk ? MIN(chunk * CHUNK_SIZE - region->start % CHUNK_SIZE, region->size) : 0;
}

static uint64_t chunk_size(const struct region *region, uint64_t chunk)
{
    return chunk_start(region, chunk + 1) - chunk_start(region, chunk);
}

// Opening and closing

// A large view is mapped, so that it takes memory only where it is used.
static bool allocate_storage(struct view *view, uint64_t region_size)
{
    size_t half = align_up(region_size, LINE_SIZE) + LINE_SIZE;
    view->storage_size = 2 * half;
    view->is_mapped = half >= CHUNK_SIZE;

    if (view->is_mapped) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        view->storage = mmap(NULL, view->storage_size, PROT_READ | PROT_WRITE, flags, -1, 0);
        if (view->storage == MAP_FAILED)
            return false;
        madvise(view->storage, view->storage_size, MADV_HUGEPAGE);
    } else {
        view->storage = allocate_rows(view->storage_size);
    }

    view->twin = view->storage + half;
    return true;
}

void view_open(struct real_gpu *real, struct region *region)
{
    ASSERT(region->is_remote && !region->view);
    uint64_t last_address = region->start + MAX(region->size, 1) - 1;
    uint64_t chunk_count = chunk_of(region, last_address) + 1;
    struct view *view = allocate(sizeof *view + chunk_count);
    view->chunk_count = chunk_count;
    if (!allocate_storage(view, region->size)) {
        free(view);
        return;
    }

    bool is_marked = shared_header(real->process->device)->marks_unwritten && region->kind == REGION_DEVICE;
    region_track(region, is_marked && region->start % LINE_SIZE == 0);
    region->bytes = view->storage + region->start % LINE_SIZE;
    __atomic_store_n(&region->view, view, __ATOMIC_RELEASE);
    VEC_PUSH(real->hold.viewed, region);
}

static void close_view(struct region *region)
{
    struct view *view = region->view;
    if (view->is_mapped)
        munmap(view->storage, view->storage_size);
    else
        free(view->storage);
    free(view);

    region_track(region, false);
    region->view = NULL;
    region->bytes = NULL;
}

void views_close(struct real_gpu *real)
{
    VEC_EACH(region, real->hold.viewed)
        close_view(*region);
    VEC_FREE(real->hold.viewed);
}

void views_invalidate(struct real_gpu *real)
{
    VEC_EACH(region, real->hold.viewed) {
        struct view *view = (*region)->view;
        memset((void *)view->states, CHUNK_ABSENT, view->chunk_count);
        view->present_count = 0;
        view->writable_count = 0;
    }
}

// Fetching

// The tap has filled the allocation with a mark, which is still there wherever nothing has written.
static void find_unwritten(struct region *region, uint64_t start, uint64_t size)
{
    memset(region->defined + start, 0xff, size);
    for (uint64_t at = start; at + sizeof(uint32_t) <= start + size; at += sizeof(uint32_t))
        if (*(const uint32_t *)(region->bytes + at) == TAP_UNWRITTEN)
            memset(region->defined + at, 0, sizeof(uint32_t));
}

// The program may have said that some of what still has the mark counts as written.
static void apply_annotations(const struct real_gpu *real, struct region *region, uint64_t start, uint64_t size)
{
    const struct span_map *written = &real->process->gpu.memory.annotations.written;
    uint64_t at = region->start + start;
    uint64_t end = at + size;
    for (const struct span *span; (span = spans_first_in(written, at, end)); at = span->end) {
        uint64_t first = MAX(span->start, at);
        memset(region->defined + (first - region->start), 0xff, MIN(span->end, end) - first);
    }
}

static void mark_present(struct view *view, uint64_t chunk)
{
    view->states[chunk] = CHUNK_PRESENT;
    view->present_count++;
}

// An array has no address on the GPU, so it is read whole, by its handle.
static bool fetch_array(struct real_gpu *real, struct region *region)
{
    if (textures_read_array(real, region) != SUCCESS)
        return false;

    for (uint64_t chunk = 0; chunk < region->view->chunk_count; chunk++)
        mark_present(region->view, chunk);
    return true;
}

// In a replayed segment, what the launch writes is in the scout's copies.
static bool fetch_chunk(struct real_gpu *real, struct region *region, uint64_t chunk)
{
    const struct region_copy *copy = real->hold.segments.is_replaying ? scouting_find_copy(real, region) : NULL;
    uint64_t source = copy ? scouting_copy_start(copy) : region->start;
    uint64_t start = chunk_start(region, chunk);
    uint64_t size = chunk_size(region, chunk);
    if (gpu_read(real, source + start, region->bytes + start, size) != SUCCESS)
        return false;

    if (region->defined) {
        find_unwritten(region, start, size);
        apply_annotations(real, region, start, size);
    }
    mark_present(region->view, chunk);
    return true;
}

static bool make_present(struct real_gpu *real, struct region *region, uint64_t chunk)
{
    if (!gpu_settle(real))
        return false;

    bool has_fetched = region->kind == REGION_ARRAY ? fetch_array(real, region) : fetch_chunk(real, region, chunk);
    if (!has_fetched)
        real->hold.is_broken = true;
    return has_fetched;
}

static void make_writable(struct region *region, uint64_t chunk)
{
    struct view *view = region->view;
    uint64_t start = chunk_start(region, chunk);
    memcpy(view->twin + start, region->bytes + start, chunk_size(region, chunk));
    view->states[chunk] = CHUNK_WRITABLE;
    view->writable_count++;
}

// The caller holds the command lock. Another thread may have done the work meanwhile.
static bool raise_state(struct real_gpu *real, struct region *region, uint64_t chunk, enum chunk_state wanted)
{
    if (!holds_launch(real))
        return false;
    if (!region->view)
        view_open(real, region);
    if (!region->view)
        return false;

    if (region->view->states[chunk] == CHUNK_ABSENT && !make_present(real, region, chunk))
        return false;
    if (region->view->states[chunk] < wanted)
        make_writable(region, chunk);
    return true;
}

bool view_fetch(void *context, struct region *region, uint64_t address, bool writes, uint64_t *start, uint64_t *size)
{
    struct real_gpu *real = real_gpu_of(context);
    enum chunk_state wanted = writes ? CHUNK_WRITABLE : CHUNK_PRESENT;
    uint64_t chunk = chunk_of(region, address);

    struct view *view = __atomic_load_n(&region->view, __ATOMIC_ACQUIRE);
    if (!view || view->states[chunk] < wanted) {
        pthread_mutex_lock(&real->command_lock);
        bool has_raised = raise_state(real, region, chunk, wanted);
        pthread_mutex_unlock(&real->command_lock);
        if (!has_raised)
            return false;
        view = region->view;
    }

    // Until every chunk is ready, the engine may use only this one without asking again.
    uint64_t ready_count = writes ? view->writable_count : view->present_count;
    if (ready_count < view->chunk_count) {
        *start = chunk_start(region, chunk);
        *size = chunk_size(region, chunk);
    }
    return true;
}

bool view_was_written(const struct region *region)
{
    return region->view && region->view->writable_count > 0;
}

bool view_has(const struct region *region, uint64_t address, uint64_t *size)
{
    uint64_t chunk = chunk_of(region, address);
    *size = region->start + chunk_start(region, chunk + 1) - address;
    return region->view && region->view->states[chunk] != CHUNK_ABSENT;
}

// Writing back. The bytes between those that changed are left as they are now, and not as they were when fetched.

// The host may be writing pinned memory at this moment, so the tap writes just the changed bytes, in place.
static int merge_on_host(struct real_gpu *real, const struct region *region, uint64_t start, uint64_t size)
{
    memcpy(shared_bulk(real), region->bytes + start, size);
    memcpy(shared_bulk(real) + size, region->view->twin + start, size);
    struct tap_merge merge = {.host_address = region->start + start, .size = size};
    return command_tap(real, TAP_COMMAND_MERGE, &merge, sizeof merge);
}

static int merge_on_gpu(struct real_gpu *real, const struct region *region, uint64_t start, uint64_t size)
{
    const uint8_t *bytes = region->bytes + start;
    const uint8_t *twin = region->view->twin + start;
    uint8_t *current = shared_bulk(real);
    int status = gpu_read(real, region->start + start, current, size);
    if (status != SUCCESS)
        return status;

    // Usually nothing else has written there, and no merging is needed.
    if (memcmp(current, twin, size) == 0)
        return gpu_write(real, region->start + start, bytes, size);

    for (uint64_t i = 0; i < size; i++)
        if (bytes[i] != twin[i])
            current[i] = bytes[i];
    return gpu_write(real, region->start + start, current, size);
}

static bool is_unchanged(const struct region *region, uint64_t start, uint64_t size)
{
    return memcmp(region->bytes + start, region->view->twin + start, size) == 0;
}

static void write_back_chunk(struct real_gpu *real, const struct region *region, uint64_t chunk)
{
    uint64_t start = chunk_start(region, chunk);
    uint64_t end = chunk_start(region, chunk + 1);
    while (end - start >= LINE_SIZE && is_unchanged(region, start, LINE_SIZE))
        start += LINE_SIZE;
    while (end - start >= LINE_SIZE && is_unchanged(region, end - LINE_SIZE, LINE_SIZE))
        end -= LINE_SIZE;

    uint64_t size = end - start;
    if (is_unchanged(region, start, size))
        return;

    segments_snapshot(real, region);
    real->hold.takeover_block = SCOUT_NO_BLOCK;
    if (region->kind == REGION_PINNED)
        gpu_require(real, merge_on_host(real, region, start, size));
    else
        gpu_require(real, merge_on_gpu(real, region, start, size));
    memcpy(region->view->twin + start, region->bytes + start, size);
}

void views_write_back(struct real_gpu *real)
{
    VEC_EACH(each, real->hold.viewed) {
        const struct region *region = *each;
        if (!view_was_written(region))
            continue;

        for (uint64_t chunk = 0; chunk < region->view->chunk_count; chunk++)
            if (region->view->states[chunk] == CHUNK_WRITABLE)
                write_back_chunk(real, region, chunk);
    }
}
