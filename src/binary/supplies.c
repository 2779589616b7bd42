#include "binary/supplies.h"

#include "base/map.h"
#include "base/text.h"

struct supplies {
    struct name_map sources;
    struct number_map ptx; // By the hash of the image.
    struct arena arena;
};

struct supplies *supplies_create(void)
{
    return NEW(struct supplies);
}

void supplies_destroy(struct supplies *supplies)
{
    if (!supplies)
        return;

    name_map_release(&supplies->sources);
    number_map_release(&supplies->ptx);
    arena_release(&supplies->arena);
    free(supplies);
}

// Each run supplies the same texts again, and one copy serves them all.
static char *keep(struct supplies *supplies, char *known, const char *text)
{
    if (known && string_equal(known, text))
        return known;
    return arena_string(&supplies->arena, text, strlen(text));
}

void supply_source(struct supplies *supplies, const char *name, const char *text)
{
    char *kept = keep(supplies, name_map_find(&supplies->sources, name), text);
    name_map_put(&supplies->sources, keep(supplies, NULL, name), strlen(name), kept);
}

void supply_ptx(struct supplies *supplies, uint64_t image_hash, const char *ptx)
{
    number_map_put(&supplies->ptx, image_hash, keep(supplies, number_map_get(&supplies->ptx, image_hash), ptx));
}

const char *supplied_source(const struct supplies *supplies, const char *name)
{
    return supplies ? name_map_find(&supplies->sources, name) : NULL;
}

const char *supplied_ptx(const struct supplies *supplies, struct bytes image)
{
    if (!supplies || !supplies->ptx.count)
        return NULL;
    return number_map_get(&supplies->ptx, hash_bytes(image.data, image.size));
}
