// CUDA 11's texture and surface references. Each is a variable of its module that holds the handle of an object. The
// program may change how one is sampled after binding it, so the object is made at the next launch.
#include "inject/shim/driver.h"

struct texture_reference {
    int normalized_coordinates, linear_filter;
    enum texture_addressing addressing[3];
    struct channel_format format;
    int srgb;
};

struct reference {
    const void *host;
    bool is_surface, normalized_reads;
    struct binding {
        struct resource resource;
        struct texture_reference sampling; // As the object was made.
        uint64_t object;
        bool is_current;
    } on[MOST_GPUS];
};

static VEC(struct reference) references;

static void add_reference(struct module *module, const char *name, struct reference reference)
{
    LOCKED;
    module_add_variable(module, (struct variable){module, (void *)reference.host, name, false});
    VEC_PUSH(references, reference);
}

static void register_texture(struct module *module, const void *host, const char *name, const char *source_name,
                             int dimensions, int normalized_reads)
{
    add_reference(module, name, (struct reference){host, false, normalized_reads});
}
ENTRY_POINT(__cudaRegisterTexture, register_texture);

static void register_surface(struct module *module, const void *host, const char *name)
{
    add_reference(module, name, (struct reference){host, true});
}
ENTRY_POINT(__cudaRegisterSurface, register_surface);

static enum status make_object(const struct reference *reference, struct binding *binding)
{
    struct memory_info variable;
    const struct texture_reference *sampling = &binding->sampling;
    struct texture texture = {.linear_filter = sampling->linear_filter,
                              .normalized_coordinates = sampling->normalized_coordinates,
                              .normalized_reads = reference->normalized_reads};
    memcpy(texture.addressing, sampling->addressing, sizeof texture.addressing);
    if (sampling->srgb)
        refuse("a texture with sRGB conversion is not supported by the virtual GPU");
    CHECK(symbol_memory(reference->host, &variable));
    if (binding->object)
        ask(REQUEST_TEXTURE, binding->object, 0, NULL);
    binding->object = 0;
    if (binding->resource.source)
        CHECK(texture_create(&binding->object, binding->resource, texture));
    binding->is_current = true;
    memcpy(session()->pool + variable.offset, &binding->object, sizeof binding->object);
    return SUCCESS;
}

static bool is_stale(const struct reference *reference)
{
    const struct binding *binding = &reference->on[this_thread.device];
    struct memory_info variable;
    if (!binding->resource.source || symbol_memory(reference->host, &variable) != SUCCESS) // Or its library has gone.
        return false;
    return !binding->is_current ||
           (!reference->is_surface && memcmp(&binding->sampling, reference->host, sizeof binding->sampling) != 0);
}

enum status references_refresh(void)
{
    for (size_t i = 0; i < references.count; i++) {
        if (!is_stale(&references.items[i]))
            continue;
        CHECK(device_wait()); // Earlier launches keep what they were given.
        LOCKED;
        struct reference *reference = &references.items[i];
        struct binding *binding = &reference->on[this_thread.device];
        if (!reference->is_surface)
            memcpy(&binding->sampling, reference->host, sizeof binding->sampling);
        CHECK(make_object(reference, binding));
    }
    return SUCCESS;
}

static enum status bind_reference(const void *host, struct resource resource)
{
    LOCKED;
    VEC_EACH(reference, references) {
        if (reference->host != host)
            continue;
        reference->on[this_thread.device].resource = resource;
        reference->on[this_thread.device].is_current = false;
        return SUCCESS;
    }
    return INVALID_TEXTURE;
}

RUNTIME(cudaUnbindTexture, (const void *host), (host))
{
    return bind_reference(host, (struct resource){0});
}

RUNTIME(cudaBindTextureToArray, (const void *host, struct array *array), (host, array))
{
    REQUIRE(handle_is(HANDLE_ARRAY, array), INVALID_HANDLE);
    return bind_reference(host, (struct resource){RESOURCE_ARRAY, array});
}
ALIAS(cudaBindSurfaceToArray, cudaBindTextureToArray);

// Memory that is not aligned is bound from an earlier address, and `offset` says how much earlier.
static enum status bind_memory(size_t *offset, const void *host, struct resource resource)
{
    struct memory_info memory = memory_locate(resource.source);
    uintptr_t early = (uintptr_t)resource.source % PITCH_ALIGNMENT;
    REQUIRE(memory.kind != MEMORY_KIND_NONE && (offset || !early), INVALID_VALUE);
    if (offset)
        *offset = early;
    if (resource.kind == RESOURCE_BUFFER)
        resource.width = MIN(resource.width, memory.address + memory.size - (uintptr_t)resource.source) + early;
    resource.source = (char *)resource.source - early;
    return bind_reference(host, resource);
}

RUNTIME(cudaBindTexture,
        (size_t * offset, const void *host, void *memory, const struct channel_format *format, size_t size),
        (offset, host, memory, format, size))
{
    REQUIRE(format, INVALID_CHANNEL_DESCRIPTOR);
    return bind_memory(offset, host, (struct resource){RESOURCE_BUFFER, memory, *format, size});
}

RUNTIME(cudaBindTexture2D,
        (size_t * offset, const void *host, void *memory, const struct channel_format *format, size_t width,
         size_t height, size_t pitch),
        (offset, host, memory, format, width, height, pitch))
{
    REQUIRE(format, INVALID_CHANNEL_DESCRIPTOR);
    return bind_memory(offset, host, (struct resource){RESOURCE_PITCHED, memory, *format, width, height, pitch});
}
