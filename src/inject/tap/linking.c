#include "inject/tap/linking.h"

#include "base/map.h"
#include "inject/images.h"
#include "inject/tap/connection.h"
#include "inject/tap/hooks.h"
#include "inject/tap/tables.h"

typedef VEC(uint8_t *) image_list;

static struct number_map open_links;     // Each linker's image_list, by its handle.
static struct number_map finished_links; // Each result's inputs, by its hash.

static uint64_t hash_of_image(const uint8_t *image)
{
    return hash_bytes(image, image_size(image));
}

// Host objects and libraries are left out. The usual one is the device runtime, whose calls the engine serves itself.
static void note_input(CUlinkState linker, CUjitInputType kind, const void *data, size_t size)
{
    if (kind > CU_JIT_INPUT_FATBINARY || !size || !shared_header()->watching)
        return;

    TABLES_LOCKED;
    image_list *inputs = number_map_get(&open_links, (uintptr_t)linker);
    if (!inputs) {
        inputs = NEW(image_list);
        number_map_put(&open_links, (uintptr_t)linker, inputs);
    }
    VEC_PUSH(*inputs, memcpy(allocate(size + 1), data, size));
}

HOOK(cuLinkAddData_v2, 6050,
     (CUlinkState linker, CUjitInputType kind, void *data, size_t size, const char *name, unsigned count,
      CUjit_option *options, void **values),
     (linker, kind, data, size, name, count, options, values))
{
    enum status status = original(linker, kind, data, size, name, count, options, values);
    if (status == SUCCESS)
        note_input(linker, kind, data, size);
    return status;
}

HOOK(cuLinkAddFile_v2, 6050,
     (CUlinkState linker, CUjitInputType kind, const char *path, unsigned count, CUjit_option *options, void **values),
     (linker, kind, path, count, options, values))
{
    enum status status = original(linker, kind, path, count, options, values);
    FILE *file = status == SUCCESS ? fopen(path, "re") : NULL;
    if (!file)
        return status;

    AUTO_TEXT struct text contents = {0};
    text_add_stream(&contents, file);
    fclose(file);
    note_input(linker, kind, contents.bytes, contents.length);
    return status;
}

HOOK(cuLinkComplete, 5050, (CUlinkState linker, void **image, size_t *size), (linker, image, size))
{
    enum status status = original(linker, image, size);
    if (status != SUCCESS || !image)
        return status;

    TABLES_LOCKED;
    image_list *inputs = number_map_remove(&open_links, (uintptr_t)linker);
    if (inputs) {
        VEC_PUSH(*inputs, NULL);
        number_map_put(&finished_links, hash_of_image(*image), inputs->items);
        free(inputs);
    }
    return status;
}

static void forget_inputs(CUlinkState linker)
{
    TABLES_LOCKED;
    AUTO_FREE image_list *inputs = number_map_remove(&open_links, (uintptr_t)linker);
    if (!inputs)
        return;

    VEC_EACH(input, *inputs)
        free(*input);
    VEC_FREE(*inputs);
}

HOOK(cuLinkDestroy, 5050, (CUlinkState linker), (linker))
{
    forget_inputs(linker);
    return original(linker);
}

const uint8_t *const *linking_find_inputs(const uint8_t *image)
{
    TABLES_LOCKED;
    return finished_links.count ? number_map_get(&finished_links, hash_of_image(image)) : NULL;
}
