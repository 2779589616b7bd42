// Keeps a segment's writes, and finds the last one of some bytes.
#include "dataflow/writes.h"

#include "engine/shared_ranks.h"

enum {
    // A cell has this many bits of address. A mask tells its lanes apart if it is a warp's own, and else its bytes.
    REGISTER_CELL_BITS = 4,
    LOCAL_CELL_BITS = 3,
    MEMORY_CELL_BITS = 5,

    // A summary has only one entry for this many bits of a global address, since a block may write a great deal.
    GLOBAL_SUMMARY_BITS = 16,

    KEY_WARP_SHIFT = 48,
    KEY_SPACE_SHIFT = 60,
    ALLOCATION_GRAIN = 16,
};

struct cell_entry {
    const struct write *write;
    uint32_t time; // From the start of the segment.
    uint32_t mask;
};

struct flow_cell {
    VEC(struct cell_entry) entries; // In the order of time.
    uint32_t mask;                  // The union of theirs.
};

enum flow_space space_of_address(uint64_t address)
{
    if (in_window(address, SHARED_WINDOW))
        return FLOW_IN_SHARED;
    if (in_window(address, LOCAL_WINDOW))
        return FLOW_IN_LOCAL;
    return in_window(address, PARAMETER_WINDOW) ? FLOW_IN_PARAMETERS : FLOW_IN_GLOBAL;
}

uint64_t cell_address(uint64_t address, uint32_t rank)
{
    bool lacks_rank = in_window(address, SHARED_WINDOW) && !((uint32_t)address >> SHARED_RANK_SHIFT);
    return lacks_rank ? shared_address_in_block(address, rank) : address;
}

// Storage

void *segment_allocate(struct flow_segment *segment, size_t size)
{
    segment->bytes += align_up(size, ALLOCATION_GRAIN);
    return arena_allocate(&segment->arena, size);
}

void *segment_copy(struct flow_segment *segment, const void *bytes, size_t size)
{
    segment->bytes += align_up(size, ALLOCATION_GRAIN);
    return arena_copy(&segment->arena, bytes, size);
}

static const struct packed_row *pack_unevenly(struct flow_segment *segment, const uint64_t *values, uint32_t lanes)
{
    uint64_t all_bits = 0;
    EACH_LANE(lane, lanes)
        all_bits |= values[lane];

    size_t value_bytes = all_bits > UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
    struct packed_row *row = segment_allocate(segment, sizeof *row + value_bytes * (size_t)__builtin_popcount(lanes));
    row->lanes = lanes;
    row->value_bytes = (uint8_t)value_bytes;

    uint8_t *next = (uint8_t *)row->words;
    EACH_LANE(lane, lanes) {
        if (value_bytes == sizeof(uint64_t))
            memcpy(next, &values[lane], sizeof(uint64_t));
        else
            memcpy(next, &values[lane], sizeof(uint32_t));
        next += value_bytes;
    }
    return row;
}

const struct packed_row *segment_pack(struct flow_segment *segment, const uint64_t values[WARP_SIZE], uint32_t lanes)
{
    unsigned first = first_lane(lanes);
    uint64_t rise = has_lane(lanes >> 1, first) ? values[first + 1] - values[first] : 0;
    uint64_t base = values[first] - first * rise;
    EACH_LANE(lane, lanes)
        if (values[lane] != base + lane * rise)
            return pack_unevenly(segment, values, lanes);

    struct packed_row *row = segment_allocate(segment, sizeof *row + 2 * sizeof(uint64_t));
    row->lanes = lanes;
    row->words[0] = base;
    row->words[1] = rise;
    return row;
}

uint64_t packed_value(const struct packed_row *row, unsigned lane)
{
    if (!row->value_bytes)
        return row->words[0] + lane * row->words[1];

    size_t lanes_before = (size_t)__builtin_popcount(row->lanes & (lane_bit(lane) - 1));
    uint64_t value = 0;
    memcpy(&value, (const uint8_t *)row->words + lanes_before * row->value_bytes, row->value_bytes);
    return value;
}

const struct write *segment_add(struct flow_segment *segment, const struct write *write)
{
    struct write *kept = segment_allocate(segment, sizeof *kept);
    *kept = *write;
    kept->serial = segment->write_count;
    segment->write_count++;
    return kept;
}

// Cells

static bool belongs_to_warp(unsigned space)
{
    return space == FLOW_IN_REGISTER || space == FLOW_IN_LOCAL || space == BRANCH_SPACE;
}

static unsigned cell_bits(unsigned space)
{
    if (space == FLOW_IN_LOCAL)
        return LOCAL_CELL_BITS;
    return belongs_to_warp(space) ? REGISTER_CELL_BITS : MEMORY_CELL_BITS;
}

static uint64_t cell_key(unsigned space, uint16_t warp, uint64_t cell)
{
    uint64_t key = (uint64_t)space << KEY_SPACE_SHIFT | cell;
    return belongs_to_warp(space) ? key | (uint64_t)warp << KEY_WARP_SHIFT : key;
}

// The mask for those of the bytes that lie in a cell.
static uint32_t cell_mask(unsigned space, uint64_t cell, uint64_t address, uint64_t size, uint32_t lanes)
{
    if (belongs_to_warp(space))
        return lanes;

    uint64_t cell_start = cell << MEMORY_CELL_BITS;
    uint64_t first = MAX(address, cell_start) - cell_start;
    uint64_t end = MIN(address + size - cell_start, 1U << MEMORY_CELL_BITS);
    return (uint32_t)(low_bits(UINT64_MAX, (unsigned)(end - first)) << first);
}

static void add_entry(struct flow_segment *segment, uint64_t key, const struct write *write, uint32_t mask)
{
    struct flow_cell *cell = number_map_get(&segment->cells, key);
    if (!cell) {
        cell = segment_allocate(segment, sizeof *cell);
        number_map_put(&segment->cells, key, cell);
        segment->bytes += 2 * sizeof(struct number_entry);
    }
    cell->mask |= mask;

    if (cell->entries.count && VEC_LAST(cell->entries).write == write) {
        VEC_LAST(cell->entries).mask |= mask;
        return;
    }

    size_t old_capacity = cell->entries.capacity;
    VEC_PUSH(cell->entries, {write, (uint32_t)(write->time - segment->start), mask});
    segment->bytes += (cell->entries.capacity - old_capacity) * sizeof(struct cell_entry);
}

void segment_list(struct flow_segment *segment, const struct write *write, unsigned space, uint64_t address,
                  uint64_t size, uint32_t lanes)
{
    unsigned bits = cell_bits(space);
    for (uint64_t cell = address >> bits; cell <= (address + size - 1) >> bits; cell++)
        add_entry(segment, cell_key(space, write->warp, cell), write, cell_mask(space, cell, address, size, lanes));
}

// Searching

static bool overlaps(const struct sought *sought, const struct found_write *found)
{
    return found->start < sought->address + sought->size && sought->address < found->end;
}

// Where several lanes write one byte, the last one's value stays.
static bool match_lanes(const struct write *write, const struct sought *sought, struct found_write *found)
{
    uint32_t lanes = write->lanes;
    if (sought->space == FLOW_IN_LOCAL)
        lanes &= lane_bit(sought->lane);
    if (write->time == sought->time)
        lanes &= (uint32_t)low_bits(EVERY_LANE, sought->order);

    for (; lanes; lanes &= ~lane_bit(found->lane)) {
        found->lane = last_lane(lanes);
        uint64_t address = packed_value(write->addresses, found->lane) + (uint64_t)write->index * write->size;
        found->start = cell_address(address, write->warp / sought->warps_per_block);
        found->end = found->start + write->size;
        if (overlaps(sought, found))
            return true;
    }
    return false;
}

// A cell's mask does not tell the bytes of local memory apart, nor which lane wrote other memory.
static bool match(const struct write *write, const struct sought *sought, struct found_write *found)
{
    *found = (struct found_write){.write = write, .lane = sought->lane};
    if (sought->space == FLOW_IN_REGISTER || sought->space == BRANCH_SPACE)
        return true;

    if (write->kind == WRITE_PASSED) {
        found->start = write->passed->to.address;
        found->end = found->start + write->size;
        return overlaps(sought, found);
    }
    if (write->kind != WRITE_SPAN && write->kind != WRITE_FORGOTTEN)
        return match_lanes(write, sought, found);

    if (sought->space != FLOW_IN_LOCAL)
        found->lane = first_lane(write->lanes);
    found->start = write->span->start;
    found->end = found->start + write->span->size;
    return overlaps(sought, found);
}

static bool find_in_cell(const struct flow_segment *segment, const struct sought *sought, uint64_t number,
                         struct found_write *found)
{
    const struct flow_cell *cell = number_map_get(&segment->cells, cell_key(sought->space, sought->warp, number));
    uint32_t mask = cell_mask(sought->space, number, sought->address, sought->size, lane_bit(sought->lane));
    if (!cell || !(cell->mask & mask))
        return false;

    const struct cell_entry *entries = cell->entries.items;
    uint64_t end_time = sought->order ? sought->time + 1 : sought->time;
    size_t end = COUNT_BEFORE(i, cell->entries.count, segment->start + entries[i].time < end_time);

    for (; end > 0; end--)
        if (entries[end - 1].mask & mask && match(entries[end - 1].write, sought, found))
            return true;
    return false;
}

bool segment_find(const struct flow_segment *segment, const struct sought *sought, struct found_write *found)
{
    *found = (struct found_write){0};
    unsigned bits = cell_bits(sought->space);

    for (uint64_t cell = sought->address >> bits; cell <= (sought->address + sought->size - 1) >> bits; cell++) {
        struct found_write candidate;
        if (!find_in_cell(segment, sought, cell, &candidate))
            continue;
        if (!found->write || candidate.write->serial > found->write->serial)
            *found = candidate;
    }
    return found->write != NULL;
}

// Summaries

static uint64_t summary_key(uint64_t key)
{
    if (key >> KEY_SPACE_SHIFT != FLOW_IN_GLOBAL)
        return key;
    return key - low_bits(key, GLOBAL_SUMMARY_BITS - MEMORY_CELL_BITS);
}

static uint32_t summarized_mask(const struct flow_segment *segment, uint64_t key)
{
    return (uint32_t)(uintptr_t)number_map_get(&segment->summary, summary_key(key));
}

bool segment_may_have(const struct flow_segment *segment, const struct sought *sought)
{
    unsigned bits = cell_bits(sought->space);
    for (uint64_t cell = sought->address >> bits; cell <= (sought->address + sought->size - 1) >> bits; cell++) {
        uint32_t mask = cell_mask(sought->space, cell, sought->address, sought->size, lane_bit(sought->lane));
        if (summarized_mask(segment, cell_key(sought->space, sought->warp, cell)) & mask)
            return true;
    }
    return false;
}

static void free_writes(struct flow_segment *segment)
{
    for (size_t i = 0; i < segment->cells.capacity; i++) {
        struct flow_cell *cell = segment->cells.entries[i].value;
        if (cell)
            VEC_FREE(cell->entries);
    }

    number_map_release(&segment->cells);
    name_map_release(&segment->layouts);
    name_map_release(&segment->layout_parts);
    arena_release(&segment->arena);
    segment->write_count = 0;
    segment->is_loaded = false;
}

void segment_empty(struct flow_segment *segment)
{
    for (size_t i = 0; i < segment->cells.capacity; i++) {
        const struct number_entry *entry = &segment->cells.entries[i];
        const struct flow_cell *cell = entry->value;
        if (!cell)
            continue;

        uint32_t mask = cell->mask | summarized_mask(segment, entry->key);
        number_map_put(&segment->summary, summary_key(entry->key), (void *)(uintptr_t)mask);
    }

    free_writes(segment);
    segment->bytes = segment->summary.capacity * sizeof(struct number_entry);
}

void segment_release(struct flow_segment *segment)
{
    free_writes(segment);
    number_map_release(&segment->summary);
    segment->bytes = 0;
}
