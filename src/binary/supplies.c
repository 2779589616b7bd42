#include "binary/supplies.h"

#include "base/map.h"
#include "base/text.h"

struct excerpt {
    const char *name, *text;
    unsigned first_line, last_line;
};

struct supplies {
    struct name_map sources;
    struct number_map code; // By the hash of the image.
    VEC(struct excerpt) excerpts;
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
    number_map_release(&supplies->code);
    VEC_FREE(supplies->excerpts);
    arena_release(&supplies->arena);
    free(supplies);
}

static char *keep(struct supplies *supplies, const char *text)
{
    return arena_string(&supplies->arena, text, strlen(text));
}

// Each run supplies the same texts again, and one copy serves them all.
void supply_source(struct supplies *supplies, const char *name, const char *text)
{
    const char *known = name_map_find(&supplies->sources, name);
    if (!known || !string_equal(known, text))
        name_map_put(&supplies->sources, keep(supplies, name), strlen(name), keep(supplies, text));
}

void supply_code(struct supplies *supplies, uint64_t image_hash, struct supplied_code code)
{
    const struct supplied_code *known = number_map_get(&supplies->code, image_hash);
    if (known && known->producer == code.producer && string_equal(known->ptx, code.ptx))
        return;

    code.ptx = keep(supplies, code.ptx);
    number_map_put(&supplies->code, image_hash, arena_copy(&supplies->arena, &code, sizeof code));
}

void supply_excerpt(struct supplies *supplies, const char *name, unsigned first_line, const char *text)
{
    AUTO_TEXT struct text placed = {0};
    for (unsigned line = 1; line < first_line; line++)
        text_add(&placed, "\n");
    text_add(&placed, text);

    unsigned last_line = first_line;
    for (const char *end = strchr(text, '\n'); end; end = strchr(end + 1, '\n'))
        last_line++;

    VEC_INSERT(supplies->excerpts, 0,
               (struct excerpt){keep(supplies, name), keep(supplies, text_string(&placed)), first_line, last_line});
}

const char *supplied_source(const struct supplies *supplies, const char *name)
{
    return supplies ? name_map_find(&supplies->sources, name) : NULL;
}

const struct supplied_code *supplied_code(const struct supplies *supplies, struct bytes image)
{
    if (!supplies || !supplies->code.count)
        return NULL;
    return number_map_get(&supplies->code, hash_bytes(image.data, image.size));
}

const char *supplied_excerpt(const struct supplies *supplies, const char *name, unsigned line)
{
    if (!supplies)
        return NULL;

    VEC_EACH(excerpt, supplies->excerpts)
        if (line >= excerpt->first_line && line <= excerpt->last_line && string_equal(excerpt->name, name))
            return excerpt->text;
    return NULL;
}
