#include "base/map.h"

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
    const uint8_t *next = bytes;
    uint64_t hash = size, word;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash ^ word);
    }
    for (word = 0; size; size--)
        word = word << 8 | *next++;
    return mix(mix(hash ^ word));
}

static struct name_entry *name_slot(const struct name_map *map, const char *name, size_t length, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct name_entry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->name || (entry->hash == hash && entry->length == length && !memcmp(entry->name, name, length)))
            return entry;
    }
}

void *name_map_get(const struct name_map *map, const char *name, size_t length)
{
    return map->count ? name_slot(map, name, length, (uint32_t)hash_bytes(name, length))->value : NULL;
}

void name_map_put(struct name_map *map, const char *name, size_t length, void *value)
{
    if (map->count * 2 >= map->capacity) {
        struct name_map old = *map;
        map->capacity = MAX(old.capacity * 2, 16);
        map->entries = NEW_ARRAY(struct name_entry, map->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].name)
                *name_slot(map, old.entries[i].name, old.entries[i].length, old.entries[i].hash) = old.entries[i];
        free(old.entries);
    }
    uint32_t hash = (uint32_t)hash_bytes(name, length);
    struct name_entry *entry = name_slot(map, name, length, hash);
    map->count += !entry->name;
    *entry = (struct name_entry){name, (uint32_t)length, hash, value};
}

void name_map_release(struct name_map *map)
{
    free(map->entries);
    *map = (struct name_map){0};
}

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

void number_map_put(struct number_map *map, uint64_t key, void *value)
{
    if (map->count * 2 >= map->capacity) {
        struct number_map old = *map;
        map->capacity = MAX(old.capacity * 2, 16);
        map->entries = NEW_ARRAY(struct number_entry, map->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].value)
                *number_slot(map, old.entries[i].key) = old.entries[i];
        free(old.entries);
    }
    struct number_entry *entry = number_slot(map, key);
    map->count += !entry->value;
    *entry = (struct number_entry){key, value};
}

void *number_map_remove(struct number_map *map, uint64_t key)
{
    struct number_entry *entry = map->count ? number_slot(map, key) : NULL;
    if (!entry || !entry->value)
        return NULL;
    void *value = entry->value;
    entry->value = NULL;
    map->count--;
    // The entries that probed past this one must be placed again.
    for (size_t i = (size_t)(entry - map->entries) + 1; map->entries[i & (map->capacity - 1)].value; i++) {
        struct number_entry *later = &map->entries[i & (map->capacity - 1)], moved = *later;
        later->value = NULL;
        *number_slot(map, moved.key) = moved;
    }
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
