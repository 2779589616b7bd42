#include "base/map.h"

// Both tables use open addressing with linear probing. The capacity is a power of two, and at least half of the entries
// are free, so a probe always ends.
enum { SMALLEST_CAPACITY = 16 };

struct name_entry {
    const char *name;
    uint32_t length, hash;
    void *value;
};

static uint64_t mix(uint64_t value)
{
    value *= UINT64_C(0x9e3779b97f4a7c15);
    return value ^ value >> 32;
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const uint8_t *data = bytes;
    uint64_t hash = size;

    size_t at = 0;
    for (; size - at >= sizeof(uint64_t); at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, data + at, sizeof word);
        hash = mix(hash ^ word);
    }

    uint64_t tail = 0;
    for (; at < size; at++)
        tail = tail << 8 | data[at];

    return mix(mix(hash ^ tail));
}

// The lanes do not wait for each other's multiplications.
uint64_t hash_many_bytes(const void *bytes, size_t size)
{
    enum { LANES = 8 };
    const uint8_t *data = bytes;
    uint64_t lanes[LANES] = {0};

    size_t at = 0;
    for (; size - at >= sizeof lanes; at += sizeof lanes) {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++) {
            uint64_t word;
            memcpy(&word, data + at + lane * sizeof word, sizeof word);
            lanes[lane] = mix(lanes[lane] ^ word);
        }
    }
    return hash_bytes(lanes, sizeof lanes) ^ hash_bytes(data + at, size - at);
}

// Returns the entry that holds the name, or else the free one where it belongs.
static struct name_entry *name_slot(const struct name_map *map, const char *name, size_t length, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct name_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->name)
            return entry;
        if (entry->hash == hash && entry->length == length && memcmp(entry->name, name, length) == 0)
            return entry;
    }
}

void *name_map_get(const struct name_map *map, const char *name, size_t length)
{
    if (!map->count)
        return NULL;
    return name_slot(map, name, length, (uint32_t)hash_bytes(name, length))->value;
}

static void name_map_grow(struct name_map *map)
{
    struct name_map old = *map;
    map->capacity = MAX(old.capacity * 2, SMALLEST_CAPACITY);
    map->entries = NEW_ARRAY(struct name_entry, map->capacity);

    for (size_t i = 0; i < old.capacity; i++) {
        const struct name_entry *entry = &old.entries[i];
        if (entry->name)
            *name_slot(map, entry->name, entry->length, entry->hash) = *entry;
    }
    free(old.entries);
}

void name_map_put(struct name_map *map, const char *name, size_t length, void *value)
{
    if (map->count * 2 >= map->capacity)
        name_map_grow(map);

    uint32_t hash = (uint32_t)hash_bytes(name, length);
    struct name_entry *entry = name_slot(map, name, length, hash);
    if (!entry->name)
        map->count++;
    *entry = (struct name_entry){name, (uint32_t)length, hash, value};
}

void name_map_release(struct name_map *map)
{
    free(map->entries);
    *map = (struct name_map){0};
}

// Returns the entry that holds the key, or else the free one where it belongs.
static struct number_entry *number_slot(const struct number_map *map, uint64_t key)
{
    for (size_t i = mix(key);; i++) {
        struct number_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->value || entry->key == key)
            return entry;
    }
}

void *number_map_get(const struct number_map *map, uint64_t key)
{
    return map->count ? number_slot(map, key)->value : NULL;
}

static void number_map_grow(struct number_map *map)
{
    struct number_map old = *map;
    map->capacity = MAX(old.capacity * 2, SMALLEST_CAPACITY);
    map->entries = NEW_ARRAY(struct number_entry, map->capacity);

    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *number_slot(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void number_map_put(struct number_map *map, uint64_t key, void *value)
{
    if (map->count * 2 >= map->capacity)
        number_map_grow(map);

    struct number_entry *entry = number_slot(map, key);
    if (!entry->value)
        map->count++;
    *entry = (struct number_entry){key, value};
}

// A probe ends at a free entry, so the entries that follow a newly freed one must be placed again.
static void close_gap(struct number_map *map, size_t gap)
{
    for (size_t i = gap + 1;; i++) {
        struct number_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->value)
            return;

        struct number_entry moved = *entry;
        entry->value = NULL;
        *number_slot(map, moved.key) = moved;
    }
}

void *number_map_remove(struct number_map *map, uint64_t key)
{
    if (!map->count)
        return NULL;

    struct number_entry *entry = number_slot(map, key);
    void *value = entry->value;
    if (!value)
        return NULL;

    entry->value = NULL;
    map->count--;
    close_gap(map, (size_t)(entry - map->entries));
    return value;
}

void number_map_clear(struct number_map *map)
{
    if (map->count)
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
    map->count = 0;
}

void number_map_release(struct number_map *map)
{
    free(map->entries);
    *map = (struct number_map){0};
}
