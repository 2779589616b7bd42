// Keeps a private copy of each 64-byte line of global memory that a runner touches while it runs ahead.
#include "engine/speculation.h"

#include "engine/launch_state.h"

enum {
    LINE_BYTES = 64,
    MOST_LINES = 1 << 18,
    // Clearing the map costs as much as its capacity, so one that is this many times too large is freed instead.
    OVERSIZE_FACTOR = 16,
    FEW_LINES = 64,
};

struct held_line {
    uint8_t *home;
    const struct region *region;
    uint64_t read;    // A bit for each byte that was read from memory, and so not after a write of the runner's own.
    uint64_t written; // A bit for each byte that is held back.
    bool loaded;      // `seen` has been filled.
    uint8_t seen[LINE_BYTES];               // What memory held at the first read.
    _Alignas(16) uint8_t bytes[LINE_BYTES]; // What the runner sees.
};

struct speculation {
    VEC(struct held_line) lines;
    struct number_map line_of_home; // From a line's number to its index plus one.
    size_t latest;                  // The index of the line that was touched last.
    uint64_t read_directly;         // The classes of the regions that were read without keeping lines.
    uint64_t map_generation;        // The memory map's, at the start.
};

struct speculation *speculation_create(void)
{
    return NEW(struct speculation);
}

void speculation_destroy(struct speculation *speculation)
{
    if (!speculation)
        return;
    VEC_FREE(speculation->lines);
    number_map_release(&speculation->line_of_home);
    free(speculation);
}

void speculation_reset(struct speculation *speculation, const struct launch *launch)
{
    if (speculation->line_of_home.capacity > OVERSIZE_FACTOR * MAX(speculation->lines.count, FEW_LINES))
        number_map_release(&speculation->line_of_home);
    number_map_clear(&speculation->line_of_home);

    speculation->lines.count = 0;
    speculation->read_directly = 0;
    speculation->map_generation = launch->gpu->memory.generation;
}

bool speculation_may_read(struct speculation *speculation, const struct launch *launch, const struct region *region)
{
    if (launch->written_regions & region_class(region))
        return false;
    speculation->read_directly |= region_class(region);
    return true;
}

void speculation_reserve(struct speculation *speculation)
{
    if (speculation->lines.count + WARP_SIZE > speculation->lines.capacity)
        VEC_RESERVE(speculation->lines, speculation->lines.count + WARP_SIZE);
}

// Room for it has been reserved. Its bytes are left unset, since most lines are only read or only written.
static void add_line(struct speculation *speculation, uint8_t *home)
{
    struct held_line *line = &speculation->lines.items[speculation->lines.count];
    line->home = home;
    line->read = 0;
    line->written = 0;
    line->loaded = false;

    speculation->lines.count++;
    number_map_put(&speculation->line_of_home, (uintptr_t)home / LINE_BYTES, (void *)speculation->lines.count);
}

static struct held_line *find_or_add_line(struct speculation *speculation, uint8_t *home)
{
    struct held_line *lines = speculation->lines.items;
    if (speculation->latest < speculation->lines.count && lines[speculation->latest].home == home)
        return &lines[speculation->latest];

    size_t index_plus_one = (uintptr_t)number_map_get(&speculation->line_of_home, (uintptr_t)home / LINE_BYTES);
    if (!index_plus_one) {
        add_line(speculation, home);
        index_plus_one = speculation->lines.count;
    }

    speculation->latest = index_plus_one - 1;
    return &lines[speculation->latest];
}

// Copies the bytes of a line whose bits are set in `marked`.
static void copy_marked(uint8_t *to, const uint8_t *from, uint64_t marked)
{
    if (marked == UINT64_MAX) {
        memcpy(to, from, LINE_BYTES);
        return;
    }

    for (; marked; marked &= marked - 1) {
        int byte = __builtin_ctzll(marked);
        to[byte] = from[byte];
    }
}

static void load_line(struct held_line *line)
{
    memcpy(line->seen, line->home, LINE_BYTES);
    copy_marked(line->bytes, line->seen, ~line->written);
    line->loaded = true;
}

uint8_t *speculation_touch(struct speculation *speculation, const struct region *region, uint8_t *home, uint32_t size,
                           uint32_t mode)
{
    size_t offset = (uintptr_t)home % LINE_BYTES;
    uint64_t touched = low_bits(UINT64_MAX, size) << offset;
    struct held_line *line = find_or_add_line(speculation, home - offset);
    line->region = region;

    if (mode & MEMORY_READ) {
        if (!line->loaded)
            load_line(line);
        line->read |= touched & ~line->written;
    }
    if (mode & MEMORY_WRITE)
        line->written |= touched;
    return line->bytes + offset;
}

void speculation_copy(struct speculation *speculation, const struct region *region, uint8_t *home, void *bytes,
                      size_t size, uint32_t mode)
{
    speculation_reserve(speculation);

    for (size_t done = 0; done < size;) {
        size_t part = MIN(size - done, LINE_BYTES - (uintptr_t)(home + done) % LINE_BYTES);
        uint8_t *held = speculation_touch(speculation, region, home + done, (uint32_t)part, mode);
        if (mode & MEMORY_WRITE)
            memcpy(held, (uint8_t *)bytes + done, part);
        else
            memcpy((uint8_t *)bytes + done, held, part);
        done += part;
    }
}

// Whether something has happened that comparing the lines cannot vouch for.
static bool cannot_hold(const struct speculation *speculation, const struct launch *launch)
{
    bool direct_read_may_be_stale = speculation->read_directly & launch->written_regions;
    bool region_was_freed = speculation->map_generation != launch->gpu->memory.generation;
    return direct_read_may_be_stale || region_was_freed;
}

bool speculation_should_end(const struct speculation *speculation, const struct launch *launch)
{
    return cannot_hold(speculation, launch) || speculation->lines.count > MOST_LINES;
}

static bool line_holds(const struct held_line *line)
{
    if (!line->read || memcmp(line->seen, line->home, LINE_BYTES) == 0)
        return true;

    for (uint64_t read = line->read; read; read &= read - 1) {
        int byte = __builtin_ctzll(read);
        if (line->seen[byte] != line->home[byte])
            return false;
    }
    return true;
}

bool speculation_holds(struct speculation *speculation, const struct launch *launch)
{
    if (cannot_hold(speculation, launch))
        return false;

    VEC_EACH(line, speculation->lines)
        if (!line_holds(line))
            return false;
    return true;
}

void speculation_commit(struct speculation *speculation, struct launch *launch)
{
    VEC_EACH(line, speculation->lines) {
        if (!line->written)
            continue;

        // A line lies within one page, so saving the page of one of its bytes is enough.
        history_save(launch, line->region, line->home + __builtin_ctzll(line->written), 1);
        copy_marked(line->home, line->bytes, line->written);
    }
}
