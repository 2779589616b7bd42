#include "device/replay/restore.h"

#include "device/clients.h"
#include "device/limits.h"
#include "device/process.h"
#include "device/state.h"
#include "device/timeline/recording.h"
#include "engine/handover.h"

enum {
    LINE_SIZE = 64, // The engine needs a region's bytes to lie as far into such a line as its address does.

    // The engine's heap keeps its allocations this far apart, and counts their sizes in grains.
    HEAP_GAP = 1 << 16,
    HEAP_GRAIN = 16,
};

// Memory

static bool can_place(struct memory_map *map, const struct captured_memory *memory, uint64_t pool_offset)
{
    if (memory->size > POOL_HALF - pool_offset)
        return false;
    if (memory->kind == REGION_HEAP && memory->address % LINE_SIZE)
        return false;
    if (memory->freed && memory->name)
        return false;

    const struct region *nearest = memory_map_nearest(map, memory->address);
    if (nearest && nearest->start == memory->address)
        return false;
    return !memory_map_overlaps(map, memory->address, MAX(memory->size, 1));
}

static void account_for_heap(struct gpu *gpu, const struct captured_memory *memory)
{
    gpu->heap_next = MAX(gpu->heap_next, align_up(memory->address + memory->size, HEAP_GAP) + HEAP_GAP);
    gpu->heap_used += align_up(memory->bytes.size, HEAP_GRAIN);
}

// The region keeps the address that it had. It counts as imported, so it is no leak and never goes back to the pool.
static struct error *add_region(struct process *process, const struct captured_memory *memory)
{
    struct gpu *gpu = &process->gpu;
    struct memory_pool *pool = &process->device->pool;
    uint64_t offset = align_up(pool->device_only.next, LINE_SIZE) + memory->address % LINE_SIZE;
    if (!can_place(&gpu->memory, memory, offset))
        return error_new("its memory at 0x%lx overlaps other memory or cannot be placed", memory->address);
    pool->device_only.next = offset + memory->bytes.size;

    struct region region = {.start = memory->address,
                            .size = memory->size,
                            .bytes = pool->bytes + offset,
                            .kind = memory->kind,
                            .flags = MEMORY_IMPORTED};
    if (memory->kind == REGION_REGISTERED)
        region.kind = REGION_PINNED; // There is no program whose memory it could mirror.
    if (memory->kind == REGION_HEAP) {
        region.bytes = allocate_rows(memory->bytes.size); // The engine frees the bytes of its heap itself.
        account_for_heap(gpu, memory);
    }

    struct region *added = memory_map_add(&gpu->memory, region);
    if (memory->freed)
        memory_map_set_freed(&gpu->memory, added, true);
    else
        timeline_note_allocation(process, added, false);
    return NULL;
}

// Variables of one name, in different units, are in the order that they were made. A region that has a name is taken.
struct region *restore_find_variable(struct process *process, const struct capture *capture,
                                     const struct ptx_variable *variable)
{
    VEC_EACH(memory, capture->memory) {
        if (!memory->name || !string_equal(memory->name, variable->name) || memory->size != variable->size)
            continue;

        struct region *region = memory_map_find(&process->gpu.memory, memory->address);
        if (region && !region->name)
            return region;
    }
    return NULL;
}

static void fill_region(struct process *process, const struct captured_memory *memory)
{
    struct region *region = memory->bytes.size ? memory_map_find(&process->gpu.memory, memory->address) : NULL;
    if (!region)
        return;
    memcpy(region->bytes, memory->bytes.data, memory->size);

    bool checks_unwritten = process->device->check_options.kinds & CHECK_OF(FINDING_UNINITIALIZED);
    region_track(region, checks_unwritten && memory->defined.size);
    if (region->defined)
        memcpy(region->defined, memory->defined.data, memory->size);
}

static struct error *add_texture(struct process *process, const struct captured_texture *captured)
{
    const struct gpu *gpu = &process->gpu;
    bool is_taken = captured->handle < gpu->textures.count && gpu->textures.items[captured->handle];
    if (is_taken || !texture_is_sound(&captured->texture))
        return error_new("its texture %lu is not valid", captured->handle);

    process_set_texture(process, captured->handle, &captured->texture);
    return NULL;
}

// Code

static struct loaded_module *load_module(struct process *process, const struct capture *capture)
{
    AUTO_TEXT struct text payload = {0};
    VEC_EACH(code, capture->code)
        module_payload_append(&payload, *code);
    return module_load(process, (struct cursor){.bytes = {(uint8_t *)payload.bytes, payload.length}}, PRODUCER_NVCC);
}

// The captured memory may hold pointers to functions, at the addresses that a real GPU gave them.
static void place_function(struct loaded_module *module, const struct captured_function *captured)
{
    if (!captured->name)
        return;

    VEC_EACH(source, module->sources) {
        const struct ptx_function *function = name_map_find(&(*source)->function_names, captured->name);
        if (function)
            image_place_function(module->images[0], function, captured->address);
    }
}

static struct error *load_kernel(struct process *process, const struct capture *capture, struct loaded_kernel **kernel)
{
    struct loaded_module *module = load_module(process, capture);
    if (module_find_kernel(module, 0, capture->kernel, kernel) != SUCCESS) {
        const struct pending_event *reason = &process->device->pending_event;
        return error_new("its kernel cannot be loaded%s%s", reason->is_raised ? ": " : "",
                         text_string(&reason->message));
    }

    VEC_EACH(function, capture->functions)
        place_function(module, function);
    return NULL;
}

// The launch

// A launch without clusters has one for each block.
static uint64_t count_clusters(const struct launch_request *launch)
{
    return dim3_volume(launch->grid) / MAX(dim3_volume(launch->cluster), 1);
}

static struct error *submit_launch(struct client *client, struct loaded_kernel *kernel, const struct capture *capture)
{
    // The launch ran where it was captured, so the limits that depend on that GPU are lifted.
    kernel->facts.most_threads = MOST_BLOCK_THREADS;
    kernel->facts.registers = 1;
    struct launch_request launch = {.kernel = kernel->facts.id,
                                    .grid = capture->grid,
                                    .block = capture->block,
                                    .cluster = capture->cluster,
                                    .dynamic_shared = capture->dynamic_shared,
                                    .dynamic_shared_limit = UINT32_MAX,
                                    .cooperative = capture->cooperative,
                                    .large_clusters = true};

    client->request = (struct request){.kind = REQUEST_LAUNCH, .launch = launch};
    VEC_RESERVE(client->payload, capture->parameters.size + 1);
    client->payload.count = capture->parameters.size;
    if (capture->parameters.size)
        memcpy(client->payload.items, capture->parameters.data, capture->parameters.size);
    work_submit(client);

    struct work *work = client->process->device->queue.first;
    if (!work || capture->first_block > count_clusters(&work->request.launch))
        return error_new("its launch does not suit its kernel");
    work->first_block = capture->first_block;
    return NULL;
}

struct error *restore_capture(struct client *client, const struct capture *capture)
{
    struct process *process = client->process;
    process->model = limits_model(capture->architecture, 1);
    process->model.multiprocessors = capture->multiprocessors;
    process->gpu.multiprocessors = capture->multiprocessors;
    process->gpu.heap_limit = MIN(capture->heap_limit, process->model.memory);

    VEC_EACH(memory, capture->memory)
        TRY(add_region(process, memory));
    VEC_EACH(texture, capture->textures)
        TRY(add_texture(process, texture));

    // Loading the code writes initial addresses into some variables, so the captured bytes go in after it.
    struct loaded_kernel *kernel;
    TRY(load_kernel(process, capture, &kernel));
    VEC_EACH(memory, capture->memory)
        fill_region(process, memory);

    return submit_launch(client, kernel, capture);
}
