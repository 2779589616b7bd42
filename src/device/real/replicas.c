#include "device/real/replicas.h"

#include <unistd.h>

#include "cuda/memory.h"
#include "device/real/commands.h"
#include "device/real/state.h"

struct replica {
    const struct region *region; // It is valid only during an update that has found it alive.
    uint64_t start, size;
    uint8_t *bytes;
    uint64_t *fingerprints; // Of those bytes.
    bool is_accessible;     // The kernel that takes fingerprints can read the region without a fault.
    bool is_filled;         // An update has been through it.
};

typedef VEC(struct replica *) replica_list;

static struct replica *find_replica(const struct real_gpu *real, const struct region *region)
{
    return number_map_get(&real->recorder.replicas.by_serial, region->serial);
}

// Making and destroying

static uint64_t room_for_replicas(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * HOST_PAGE_SIZE / 2;
}

// Its zeros take no memory until they are written.
static struct replica *add_replica(struct replicas *replicas, const struct region *region)
{
    struct replica *replica = NEW(struct replica);
    *replica = (struct replica){.start = region->start,
                                .size = region->size,
                                .bytes = allocate(region->size),
                                .fingerprints = NEW_ARRAY(uint64_t, piece_count(region->size))};
    number_map_put(&replicas->by_serial, region->serial, replica);
    replicas->bytes += region->size;
    return replica;
}

static void destroy_replica(struct replicas *replicas, struct replica *replica)
{
    replicas->bytes -= replica->size;
    free(replica->bytes);
    free(replica->fingerprints);
    free(replica);
}

void replicas_drop(struct replicas *replicas)
{
    for (size_t i = 0; i < replicas->by_serial.capacity; i++)
        if (replicas->by_serial.entries[i].value)
            destroy_replica(replicas, replicas->by_serial.entries[i].value);
    number_map_release(&replicas->by_serial);
}

void replicas_release(struct replicas *replicas)
{
    replicas_drop(replicas);
    for (unsigned context = 0; context < MOST_GPUS; context++)
        fingerprinter_release(&replicas->fingerprinters[context]);
}

void replicas_forget(struct process *process, const struct region *region)
{
    struct replicas *replicas = &real_gpu_of(process)->recorder.replicas;
    struct replica *replica = number_map_remove(&replicas->by_serial, region->serial);
    if (replica)
        destroy_replica(replicas, replica);
}

// Reading and writing

bool replicas_read(struct process *process, const struct region *region, uint64_t offset, void *bytes, size_t size)
{
    const struct replica *replica = find_replica(real_gpu_of(process), region);
    if (replica)
        memcpy(bytes, replica->bytes + offset, size);
    return replica != NULL;
}

// The pieces' fingerprints are not known any more. Ones that match nothing make the next update fetch them.
void replicas_write(struct real_gpu *real, const struct region *region, uint64_t offset, const void *bytes, size_t size)
{
    struct replica *replica = find_replica(real, region);
    if (!replica)
        return;

    memcpy(replica->bytes + offset, bytes, size);
    for (uint64_t piece = offset / PIECE_SIZE; piece < piece_count(offset + size); piece++)
        replica->fingerprints[piece] = UINT64_MAX;
}

// Choosing what to look at

void replicas_doubt_access(struct real_gpu *real, uint64_t start, uint64_t size)
{
    const struct number_map *all = &real->recorder.replicas.by_serial;
    for (size_t i = 0; i < all->capacity; i++) {
        struct replica *replica = all->entries[i].value;
        if (replica && replica->start < start + size && start < replica->start + replica->size)
            replica->is_accessible = false;
    }
}

// Memory that has been mapped cannot be used until the program allows that.
static bool is_accessible(struct real_gpu *real, const struct region *region)
{
    shared_words(real)[0] = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    CALL_DRIVER(real, cuPointerGetAttribute, word_address(real, 0), CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, region->start);
    return shared_words(real)[0] != CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

static bool is_wanted(const struct region *region, const struct replica_update *update)
{
    bool has_addresses = region->is_remote && !region->freed && region->size && region->kind != REGION_ARRAY;
    return has_addresses && region->start < update->end && update->start < region->start + region->size;
}

// Lists the replicas of the current context's regions, and makes those that are missing. Gives false for lack of room.
static bool list_replicas(struct real_gpu *real, unsigned context, const struct replica_update *update,
                          replica_list *list)
{
    struct replicas *replicas = &real->recorder.replicas;
    VEC_EACH(each, real->process->gpu.memory.regions) {
        const struct region *region = *each;
        if (region->device != context || !is_wanted(region, update))
            continue;

        struct replica *replica = find_replica(real, region);
        if (!(replica && replica->is_accessible) && !is_accessible(real, region))
            continue;
        if (!replica && replicas->bytes + region->size > room_for_replicas())
            return false;
        if (!replica)
            replica = add_replica(replicas, region);

        replica->region = region;
        replica->is_accessible = true;
        VEC_PUSH(*list, replica);
    }
    return true;
}

// Fetching

static void take_pages(struct real_gpu *real, struct replica *replica, uint64_t start, uint64_t size,
                       const struct replica_update *update)
{
    const uint8_t *fetched = shared_bulk(real);
    for (uint64_t at = 0; at < size; at += HOST_PAGE_SIZE) {
        uint8_t *page = replica->bytes + start + at;
        uint64_t page_size = MIN(HOST_PAGE_SIZE, size - at);
        if (memcmp(page, fetched + at, page_size) == 0)
            continue;

        if (replica->is_filled || update->new_contents_are_changes)
            update->note_change(real, replica->region, start + at, page_size);
        memcpy(page, fetched + at, page_size);
    }
}

// Each run of pieces that have changed is fetched at once, as far as the bulk area holds it.
static int update_replica(struct real_gpu *real, struct replica *replica, const uint64_t *fingerprints,
                          const struct replica_update *update)
{
    uint64_t count = piece_count(replica->size);
    for (uint64_t first = 0, end; first < count; first = MAX(end, first + 1)) {
        uint64_t limit = MIN(count, first + TAP_BULK_SIZE / PIECE_SIZE);
        end = first;
        while (end < limit && fingerprints[end] != replica->fingerprints[end])
            end++;
        if (end == first)
            continue;

        uint64_t start = first * PIECE_SIZE;
        uint64_t size = MIN(end * PIECE_SIZE, replica->size) - start;
        int status = gpu_read(real, replica->start + start, shared_bulk(real), size);
        if (status != SUCCESS)
            return status;

        take_pages(real, replica, start, size, update);
        memcpy(&replica->fingerprints[first], &fingerprints[first], (end - first) * sizeof *fingerprints);
    }

    replica->is_filled = true;
    return SUCCESS;
}

static int update_listed(struct real_gpu *real, struct fingerprinter *fingerprinter, const replica_list *list,
                         const struct replica_update *update)
{
    fingerprinted_ranges ranges = {0};
    uint64_t pieces = 0;
    VEC_EACH(replica, *list) {
        VEC_PUSH(ranges, {(*replica)->start, (*replica)->size, pieces});
        pieces += piece_count((*replica)->size);
    }

    AUTO_FREE uint64_t *fingerprints = NEW_ARRAY(uint64_t, pieces);
    int status = fingerprints_take(real, fingerprinter, &ranges, fingerprints);
    for (size_t i = 0; i < list->count && status == SUCCESS; i++)
        status = update_replica(real, list->items[i], fingerprints + ranges.items[i].first_piece, update);

    VEC_FREE(ranges);
    return status;
}

// The program's own stream may belong to another context, so the commands go in one that is warpstep's.
static int update_current_context(struct real_gpu *real, unsigned context, const struct replica_update *update)
{
    struct fingerprinter *fingerprinter = &real->recorder.replicas.fingerprinters[context];
    int status = fingerprinter_prepare(real, fingerprinter);
    if (status != SUCCESS)
        return status;

    uint64_t programs_stream = real->hold.details.stream;
    real->hold.details.stream = fingerprinter->stream;

    replica_list list = {0};
    if (!list_replicas(real, context, update, &list))
        status = NO_ROOM_FOR_REPLICAS;
    else if (list.count)
        status = update_listed(real, fingerprinter, &list, update);

    VEC_FREE(list);
    real->hold.details.stream = programs_stream;
    return status;
}

// A context that has been reset is passed over. The tap reports its end only when the program next uses it.
static int update_context(struct real_gpu *real, uint64_t context, const struct replica_update *update)
{
    if (context == update->context)
        return update_current_context(real, update->context, update);
    if (command_tap(real, TAP_COMMAND_ENTER_CONTEXT, &context, sizeof context) != SUCCESS)
        return SUCCESS;

    int status = update_current_context(real, (unsigned)context, update);
    CALL_DRIVER(real, cuCtxSetCurrent, real->hold.details.context);
    return status;
}

int replicas_update(struct real_gpu *real, const struct replica_update *update)
{
    bool has_regions[MOST_GPUS] = {0};
    VEC_EACH(region, real->process->gpu.memory.regions)
        if (is_wanted(*region, update))
            has_regions[(*region)->device % MOST_GPUS] = true;

    int status = SUCCESS;
    for (unsigned context = 0; context < MOST_GPUS && status == SUCCESS; context++)
        if (has_regions[context])
            status = update_context(real, context, update);
    return status;
}
