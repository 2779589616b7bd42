// Checks the trails that pass through memory that host code can write unseen.
//
// A trail *stays* in one place from the write or the copy that brought its bytes there until the copy that took them
// on, or until the query's time. For each stay that the host could have written, what arrived is compared with what
// left. All the bytes for that are read in one pass forwards through the timeline.
//
// A buffer of the host's may be another than the one that a copy filled, at the same address, and still have an equal
// value in one place. So there the bytes round about are compared too.
#include <limits.h>

#include "device/timeline/trail.h"

enum {
    NEIGHBOURHOOD_BYTES = 256,
    WORD_BYTES = 4,
    FEWEST_REWRITTEN_WORDS = 4,
};

// Some bytes of memory, as they were just before an entry. With NO_ENTRY, the query's own reader gives them.
struct memory_sample {
    size_t entry;
    uint64_t address, size;
    uint8_t *bytes; // Null if they were not recorded.
};

struct stay {
    struct last_write *write;
    size_t arrival;           // The entry that brought the bytes.
    struct trail_point point; // Its `hops` start with the copy that took them on.
    const struct timeline_allocation *allocation;
    bool is_in_buffer;

    // The samples start this far before the point's address.
    uint64_t margin;
    struct memory_sample *arrived, *left;
};

struct host_check {
    struct write_search *search;
    const struct write_query *query;
    struct arena arena;
    VEC(struct stay) stays; // Those of one trail are together, earliest first.
    VEC(struct memory_sample *) samples;
};

// Choosing what to read

// What a copy carried is read in its destination only if nothing but the device can have written there since.
static struct memory_sample sample_of_copy(const struct device *device, const struct write_hop *hop, uint64_t source)
{
    uint64_t destination = source + hop->shift;
    const struct timeline_allocation *from = timeline_find_allocation(device, source, hop->entry);
    const struct timeline_allocation *to = timeline_find_allocation(device, destination, hop->entry + 1);
    if ((from && !from->is_host_written) || !to || to->is_host_written)
        return (struct memory_sample){.entry = hop->entry, .address = source};
    return (struct memory_sample){.entry = hop->entry + 1, .address = destination};
}

// What the write itself left needs no reading.
static struct memory_sample *sample_of_write(struct host_check *check, const struct last_write *write)
{
    struct memory_sample *sample = ARENA_NEW(&check->arena, struct memory_sample);
    *sample = (struct memory_sample){.size = write->size, .bytes = write->left};

    const struct timeline_entry *entry = timeline_entry(check->search->device, write->entry);
    if (write->kind == WRITE_BY_FILL && entry->fill_size) {
        sample->bytes = arena_allocate(&check->arena, write->size);
        for (uint64_t i = 0; i < write->size; i++)
            sample->bytes[i] = (uint8_t)(entry->fill_value >> (write->address + i) % entry->fill_size * CHAR_BIT);
    }
    return sample;
}

// Neighbouring trails want the same neighbourhood, so the last few samples are looked at first.
static struct memory_sample *want_sample(struct host_check *check, struct memory_sample wanted, uint64_t size)
{
    wanted.size = size;
    const size_t recent = 8;
    for (size_t i = check->samples.count - MIN(check->samples.count, recent); i < check->samples.count; i++) {
        struct memory_sample *sample = check->samples.items[i];
        if (sample->entry == wanted.entry && sample->address == wanted.address && sample->size == wanted.size)
            return sample;
    }

    VEC_PUSH(check->samples, arena_copy(&check->arena, &wanted, sizeof wanted));
    return VEC_LAST(check->samples);
}

struct address_range {
    uint64_t low, high;
};

// Keeps the part of the range that is in the same row of the copy as the bytes at `destination`. Adding `shift` to one
// of the range's addresses gives that in the copy's destination.
static void clip_to_row(const struct device *device, size_t entry, uint64_t destination, uint64_t shift,
                        struct address_range *range)
{
    const struct transfer_shape *shape = &timeline_entry(device, entry)->shape;
    struct transfer_row row;
    if (!find_written_row(shape, destination, 1, &row))
        return;

    range->low = MAX(range->low, row.to - shift);
    range->high = MIN(range->high, row.to - shift + shape->width);
}

static struct address_range find_neighbourhood(const struct device *device, const struct stay *stay)
{
    struct trail_point point = stay->point;
    struct address_range range = {point.address - point.address % NEIGHBOURHOOD_BYTES,
                                  align_up(point.address + point.size, NEIGHBOURHOOD_BYTES)};
    clip_to_row(device, stay->arrival, point.address, 0, &range);
    if (point.hops)
        clip_to_row(device, point.hops->entry, point.address + point.hops->shift, point.hops->shift, &range);
    return range;
}

// `hop` is the copy that brought the bytes, or null if their write did. The stay's point has only the bytes that came.
static void add_stay(struct host_check *check, struct stay stay, const struct write_hop *hop)
{
    const struct device *device = check->search->device;
    size_t departure = stay.point.hops ? stay.point.hops->entry : check->query->before.entry;
    stay.allocation = timeline_find_allocation(device, stay.point.address, departure);
    stay.is_in_buffer = is_in_host_buffer(stay.allocation, stay.point.address);
    if (!stay.is_in_buffer && !(stay.allocation && stay.allocation->is_host_written))
        return;

    struct address_range range = {stay.point.address, stay.point.address + stay.point.size};
    if (stay.is_in_buffer && hop)
        range = find_neighbourhood(device, &stay);
    stay.margin = stay.point.address - range.low;

    struct memory_sample left = {.entry = departure, .address = range.low};
    if (stay.point.hops)
        left = sample_of_copy(device, stay.point.hops, range.low);
    else if (check->query->read)
        left.entry = NO_ENTRY;

    uint64_t size = range.high - range.low;
    stay.left = want_sample(check, left, size);
    if (hop)
        stay.arrived = want_sample(check, sample_of_copy(device, hop, range.low - hop->shift), size);
    else
        stay.arrived = sample_of_write(check, stay.write);
    VEC_PUSH(check->stays, stay);
}

static void list_stays(struct host_check *check, struct last_write *write)
{
    // The host is taken not to write during the launch that the query's time is in.
    struct trail_point point = {write->address, write->size, write->hops};
    bool has_value = write->entry != NO_ENTRY && write->kind != WRITE_UNKNOWN;
    if (has_value && write->entry != check->query->before.entry)
        add_stay(check, (struct stay){.write = write, .arrival = write->entry, .point = point}, NULL);

    while (point.hops) {
        const struct write_hop *hop = point.hops;
        struct trail_point brought = {point.address + hop->shift, point.size, hop->later};
        add_stay(check, (struct stay){.write = write, .arrival = hop->entry, .point = brought}, hop);
        point = point_after_hop(point);
    }
}

// Reading

static int compare_samples(const void *left, const void *right)
{
    const struct memory_sample *a = *(struct memory_sample *const *)left;
    const struct memory_sample *b = *(struct memory_sample *const *)right;
    return (a->entry > b->entry) - (a->entry < b->entry);
}

static struct error *read_samples(struct host_check *check)
{
    struct write_search *search = check->search;
    const struct write_query *query = check->query;
    if (!check->samples.count)
        return NULL;
    qsort((void *)check->samples.items, check->samples.count, sizeof *check->samples.items, compare_samples);

    size_t reached = NO_ENTRY;
    VEC_EACH(each, check->samples) {
        struct memory_sample *sample = *each;
        if (sample->entry != NO_ENTRY && sample->entry != reached)
            TRY(past_go_to(search->past, sample->entry, search->interrupt));
        reached = sample->entry;

        uint8_t *bytes = arena_allocate(&check->arena, sample->size);
        size_t size = sample->entry == NO_ENTRY ? query->read(query->context, sample->address, bytes, sample->size)
                                                : past_read(search->past, sample->address, bytes, sample->size);
        if (size == sample->size)
            sample->bytes = bytes;
    }
    return NULL;
}

// Judging

// Words that were zero and still are say nothing, since a new buffer is often all zeros.
static bool is_mostly_rewritten(const struct stay *stay)
{
    size_t changed = 0;
    size_t kept = 0;
    for (uint64_t at = 0; at + WORD_BYTES <= stay->arrived->size; at += WORD_BYTES) {
        uint32_t arrived, left;
        memcpy(&arrived, stay->arrived->bytes + at, WORD_BYTES);
        memcpy(&left, stay->left->bytes + at, WORD_BYTES);
        if (arrived != left)
            changed++;
        else if (arrived)
            kept++;
    }
    return changed >= FEWEST_REWRITTEN_WORDS && changed > 3 * kept;
}

static void end_trail_at(struct last_write *write, enum write_kind kind, size_t entry, struct trail_point point,
                         const struct timeline_allocation *allocation)
{
    *write = (struct last_write){.kind = kind,
                                 .entry = entry,
                                 .address = point.address,
                                 .size = point.size,
                                 .region = allocation ? &allocation->region : NULL,
                                 .hops = point.hops,
                                 .passed_over = write->passed_over};
}

static void end_at_stay(const struct stay *stay, enum write_kind kind, const char *reason)
{
    end_trail_at(stay->write, kind, stay->arrival, stay->point, stay->allocation);
    stay->write->reason = reason;
}

static const uint8_t *bytes_of_stay(const struct stay *stay, const struct memory_sample *sample)
{
    return sample->bytes ? sample->bytes + stay->margin : NULL;
}

// Whether the next stay of the list has the same bytes, straight from this one.
static bool leads_to_next(const struct host_check *check, const struct stay *stay)
{
    const struct stay *next = stay + 1;
    if (next == check->stays.items + check->stays.count || next->write != stay->write)
        return false;
    return next->arrival == stay->point.hops->entry && next->point.size == stay->point.size;
}

// What a copy between two such memories has carried is often not known. The two stays are then judged as one.
static void judge_stays(const struct host_check *check)
{
    const uint8_t *carried = NULL;
    VEC_EACH(stay, check->stays) {
        bool is_exact = stay->arrived->bytes != NULL;
        const uint8_t *arrived = is_exact ? bytes_of_stay(stay, stay->arrived) : carried;
        const uint8_t *left = bytes_of_stay(stay, stay->left);
        carried = NULL;

        bool is_same = arrived && left && memcmp(arrived, left, stay->point.size) == 0;
        if (!left && leads_to_next(check, stay))
            carried = arrived;
        else if (!is_same && is_exact && left)
            end_at_stay(stay, WRITE_BY_HOST, NULL);
        else if (!is_same)
            end_at_stay(stay, WRITE_UNKNOWN, "host code may have written it directly, on the way or since");
        else if (is_exact && stay->is_in_buffer && is_mostly_rewritten(stay))
            end_at_stay(stay, WRITE_BY_HOST, "nearly all the values round it have changed");
    }
}

// For a trail that begins in the host's memory, the copy that took it from there is the write that counts.
static void end_at_copy_from_host(const struct device *device, struct last_write *write)
{
    const struct region *region = write->region;
    bool is_on_host = !region || region->kind == REGION_PINNED || region->kind == REGION_REGISTERED;
    bool is_by_host = write->kind == WRITE_BY_HOST || write->kind == WRITE_NOT_BY_DEVICE;
    bool has_no_history = write->kind == WRITE_FORGOTTEN && !region;
    if (!write->hops || !is_on_host || !(is_by_host || has_no_history))
        return;

    size_t entry = write->hops->entry;
    struct trail_point point = point_after_hop((struct trail_point){write->address, write->size, write->hops});
    end_trail_at(write, WRITE_BY_HOST_COPY, entry, point, timeline_find_allocation(device, point.address, entry));
}

struct error *find_host_writes(struct write_search *search, const struct write_query *query, struct last_write *writes)
{
    struct host_check check = {.search = search, .query = query};
    for (size_t i = 0; i < query->count; i++)
        list_stays(&check, &writes[i]);

    struct error *error = read_samples(&check);
    if (!error) {
        judge_stays(&check);
        for (size_t i = 0; i < query->count; i++)
            end_at_copy_from_host(search->device, &writes[i]);
    }

    VEC_FREE(check.stays);
    VEC_FREE(check.samples);
    arena_release(&check.arena);
    return error;
}
