// Hash tables. A zeroed table is empty, and a null value means "absent".
#pragma once

#include "base/memory.h"

uint64_t hash_bytes(const void *bytes, size_t size);
// It gives other values than hash_bytes, and is several times as quick for a page.
uint64_t hash_many_bytes(const void *bytes, size_t size);

// A table whose keys are names. It does not copy them, so the caller keeps them alive.
struct name_map {
    struct name_entry *entries;
    size_t count, capacity;
};

void *name_map_get(const struct name_map *map, const char *name, size_t length);
void name_map_put(struct name_map *map, const char *name, size_t length, void *value);
void name_map_release(struct name_map *map);

static inline void *name_map_find(const struct name_map *map, const char *name)
{
    return name_map_get(map, name, strlen(name));
}

// A table whose keys are numbers. To visit it, loop over `capacity` entries and skip those with a null value.
struct number_entry {
    uint64_t key;
    void *value;
};

struct number_map {
    struct number_entry *entries;
    size_t count, capacity;
};

void *number_map_get(const struct number_map *map, uint64_t key);
void number_map_put(struct number_map *map, uint64_t key, void *value);
void *number_map_remove(struct number_map *map, uint64_t key); // Returns what was there.
void number_map_clear(struct number_map *map);
void number_map_release(struct number_map *map);
