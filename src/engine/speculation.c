#include "engine/access.h"

enum { LINE = 64, MOST_LINES = 1 << 18 };

struct line {
    uint8_t *home;
    const struct region *region;
    uint64_t read, written; // A bit for each byte. A byte that was written first does not count as read.
    bool loaded;
    uint8_t seen[LINE];
    _Alignas(16) uint8_t bytes[LINE];
};

struct speculation {
    VEC(struct line) lines;
    struct number_map line_of_home; // To the line's index plus one.
    size_t latest;
    uint64_t read_directly; // Region classes.
    uint64_t map_generation;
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
    if (speculation->line_of_home.capacity > 16 * MAX(speculation->lines.count, 64))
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

static struct line *find_line(struct speculation *speculation, uint8_t *home)
{
    if (speculation->latest < speculation->lines.count && speculation->lines.items[speculation->latest].home == home)
        return &speculation->lines.items[speculation->latest];
    size_t number = (uintptr_t)number_map_get(&speculation->line_of_home, (uintptr_t)home / LINE);
    if (!number) {
        number = ++speculation->lines.count;
        number_map_put(&speculation->line_of_home, (uintptr_t)home / LINE, (void *)number);
        struct line *line = &speculation->lines.items[number - 1];
        line->home = home;
        line->read = line->written = 0;
        line->loaded = false;
    }
    speculation->latest = number - 1;
    return &speculation->lines.items[number - 1];
}

static void copy_marked(uint8_t *to, const uint8_t *from, uint64_t marked)
{
    if (marked == UINT64_MAX) {
        memcpy(to, from, LINE);
        return;
    }
    for (; marked; marked &= marked - 1)
        to[__builtin_ctzll(marked)] = from[__builtin_ctzll(marked)];
}

uint8_t *speculation_touch(struct speculation *speculation, const struct region *region, uint8_t *home, uint32_t size,
                           uint32_t mode)
{
    size_t offset = (uintptr_t)home % LINE;
    struct line *line = find_line(speculation, home - offset);
    line->region = region;
    uint64_t touched = low_bits(UINT64_MAX, size) << offset;
    if (mode & MEMORY_READ) {
        if (!line->loaded) {
            memcpy(line->seen, line->home, LINE);
            copy_marked(line->bytes, line->seen, ~line->written);
            line->loaded = true;
        }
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
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, LINE - (uintptr_t)(home + done) % LINE);
        uint8_t *held = speculation_touch(speculation, region, home + done, (uint32_t)part, mode);
        if (mode & MEMORY_WRITE)
            memcpy(held, (uint8_t *)bytes + done, part);
        else
            memcpy((uint8_t *)bytes + done, held, part);
    }
}

static bool is_doomed(const struct speculation *speculation, const struct launch *launch)
{
    return speculation->read_directly & launch->written_regions ||
           speculation->map_generation != launch->gpu->memory.generation;
}

bool speculation_should_end(const struct speculation *speculation, const struct launch *launch)
{
    return is_doomed(speculation, launch) || speculation->lines.count > MOST_LINES;
}

static bool still_holds(const struct line *line)
{
    if (!line->read || !memcmp(line->seen, line->home, LINE))
        return true;
    for (uint64_t read = line->read; read; read &= read - 1)
        if (line->seen[__builtin_ctzll(read)] != line->home[__builtin_ctzll(read)])
            return false;
    return true;
}

bool speculation_holds(struct speculation *speculation, const struct launch *launch)
{
    if (is_doomed(speculation, launch))
        return false;
    VEC_EACH(line, speculation->lines)
        if (!still_holds(line))
            return false;
    return true;
}

void speculation_commit(struct speculation *speculation, struct launch *launch)
{
    VEC_EACH(line, speculation->lines) {
        if (line->written)
            history_save(launch, line->region, line->home + __builtin_ctzll(line->written), 1);
        copy_marked(line->home, line->bytes, line->written);
    }
}
