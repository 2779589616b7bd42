// Runs a capture: a process with no program behind it, which has made one launch.
#include <limits.h>

#include "capture/capture.h"
#include "device/state.h"
#include "engine/handover.h"

enum { NO_PROCESS = INT_MAX, LINE = 64 }; // No process has this number, so a signal for it goes nowhere.

static struct error *add_memory(struct process *process, const struct captured_memory *memory)
{
    struct gpu *gpu = &process->gpu;
    struct pool *pool = &process->device->pool;
    bool on_heap = memory->kind == REGION_HEAP;
    uint64_t offset = align_up(pool->device.next, LINE) + memory->address % LINE;
    const struct region *nearest = memory_map_nearest(&gpu->memory, memory->address);
    if (memory->size > POOL_HALF - offset || (on_heap && memory->address % LINE) || (memory->freed && memory->name) ||
        (nearest && nearest->start == memory->address) ||
        memory_map_overlaps(&gpu->memory, memory->address, MAX(memory->size, 1)))
        return error_new("its memory at 0x%lx overlaps other memory or cannot be placed", memory->address);
    pool->device.next = offset + memory->bytes.size;
    struct region *region = memory_map_add(
        &gpu->memory, (struct region){.start = memory->address,
                                      .size = memory->size,
                                      .bytes = on_heap ? allocate_rows(memory->bytes.size) : pool->bytes + offset,
                                      .kind = memory->kind == REGION_REGISTERED ? REGION_PINNED : memory->kind,
                                      .flags = MEMORY_IMPORTED});
    if (memory->freed)
        memory_map_set_freed(&gpu->memory, region, true);
    if (on_heap) {
        gpu->heap_next = MAX(gpu->heap_next, align_up(memory->address + memory->size, 1 << 16) + (1 << 16));
        gpu->heap_used += align_up(memory->bytes.size, 16);
    }
    return NULL;
}

// Variables of one name, in different units, are in the order that they were made.
struct region *replay_place_variable(struct module *module, const struct ptx_variable *variable, bool *initialized)
{
    *initialized = true;
    VEC_EACH(memory, module->process->device->replayed->memory) {
        struct region *region = memory_map_find(&module->process->gpu.memory, memory->address);
        if (memory->name && string_equal(memory->name, variable->name) && memory->size == variable->size && region &&
            !region->name)
            return region;
    }
    return NULL;
}

static struct error *load_code(struct process *process, const struct capture *capture, struct loaded_kernel **kernel)
{
    AUTO_TEXT struct text payload = {0};
    VEC_EACH(code, capture->code) {
        text_append(&payload, (const char *)&(uint64_t){code->size}, sizeof(uint64_t));
        text_append(&payload, code->size ? (const char *)code->data : "", code->size);
    }
    struct module *module = module_load(process, (struct cursor){.bytes = {(uint8_t *)payload.bytes, payload.length}});
    if (module_find_kernel(module, 0, capture->kernel, kernel) != SUCCESS)
        return error_new("its kernel cannot be loaded%s%s", process->device->has_event ? ": " : "",
                         text_string(&process->device->message));
    VEC_EACH(function, capture->functions) {
        VEC_EACH(unit, module->sources) {
            const struct ptx_function *source =
                function->name ? name_map_find(&(*unit)->function_names, function->name) : NULL;
            if (source)
                image_place_function(module->images[0], source, function->address);
        }
    }
    return NULL;
}

// Loading the code has written initial addresses into some variables, so this comes after it.
static void fill_memory(struct process *process, const struct capture *capture)
{
    VEC_EACH(memory, capture->memory) {
        struct region *region = memory->bytes.size ? memory_map_find(&process->gpu.memory, memory->address) : NULL;
        if (!region)
            continue;
        memcpy(region->bytes, memory->bytes.data, memory->size);
        region_track(region,
                     memory->defined.size && process->device->check_options.kinds & CHECK_OF(FINDING_UNINITIALIZED));
        if (region->defined)
            memcpy(region->defined, memory->defined.data, memory->size);
    }
}

static struct error *add_textures(struct gpu *gpu, const struct capture *capture)
{
    VEC_EACH(captured, capture->textures) {
        while (gpu->textures.count <= captured->handle)
            VEC_PUSH(gpu->textures, NULL);
        if (!texture_is_sound(&captured->texture) || gpu->textures.items[captured->handle])
            return error_new("its texture %lu is not valid", captured->handle);
        gpu->textures.items[captured->handle] = memcpy(NEW(struct texture), &captured->texture, sizeof(struct texture));
    }
    return NULL;
}

static struct error *submit(struct client *client, struct loaded_kernel *kernel, const struct capture *capture)
{
    kernel->facts.most_threads = MOST_BLOCK_THREADS; // It ran where it was captured.
    kernel->facts.registers = 1;
    client->request = (struct request){.kind = REQUEST_LAUNCH,
                                       .launch = {kernel->facts.id, capture->grid, capture->block, capture->cluster,
                                                  capture->dynamic_shared, UINT32_MAX, capture->cooperative, true}};
    VEC_RESERVE(client->payload, capture->parameters.size + 1);
    client->payload.count = capture->parameters.size;
    if (capture->parameters.size)
        memcpy(client->payload.items, capture->parameters.data, capture->parameters.size);
    submit_work(client);
    struct work *work = client->process->device->first_work;
    if (!work || (capture->first_block && capture->cluster.x))
        return error_new("its launch does not suit its kernel");
    work->first_block = capture->first_block;
    return NULL;
}

static struct error *restore(struct device *device, const struct capture *capture)
{
    struct client *client = NEW(struct client);
    struct process *process = process_create(device, NO_PROCESS);
    *client = (struct client){.socket = -1, .process = process};
    process->connections = 1;
    VEC_PUSH(device->clients, client);
    VEC_PUSH(device->processes, process);
    process->model = model_for(capture->architecture, 1);
    process->gpu.multiprocessors = process->model.multiprocessors = capture->multiprocessors;
    process->gpu.heap_limit = MIN(capture->heap_limit, process->model.memory);
    struct loaded_kernel *kernel;
    VEC_EACH(memory, capture->memory)
        TRY(add_memory(process, memory));
    TRY(add_textures(&process->gpu, capture));
    TRY(load_code(process, capture, &kernel));
    fill_memory(process, capture);
    return submit(client, kernel, capture);
}

struct error *replay_start(struct device *device, const char *path)
{
    struct capture capture;
    device->is_replay = true;
    device->program = NO_PROCESS;
    device->options.kind = ON_CPU;
    struct error *error = capture_read(path, &capture);
    device->replayed = &capture;
    error = error ? error : restore(device, &capture);
    device->replayed = NULL;
    capture_release(&capture);
    return error_context(error, "cannot replay %s", path);
}
