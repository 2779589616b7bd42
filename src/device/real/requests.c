// Serves the tap: what the program has allocated, the kernels that it launches, and the calls that fail.
#include <sys/socket.h>

#include "device/real/internal.h"

void real_create(struct process *process)
{
    const struct device_options *options = &process->device->options;
    struct tap_shared_header *board = board_of(process->device);
    process->real = NEW(struct real_gpu);
    process->real->process = process;
    pthread_mutex_init(&process->real->lock, NULL);
    process->gpu.bring = view_bring;
    process->gpu.discover = view_discover;
    process->model = model_for(options->architecture, MOST_GPUS); // A GPU of the model stands for a context.
    board->generation += !board->generation;
    board->counting = options->counts || (options->checks && !options->debugging) || options->verifies;
    board->checking = options->debugging ? options->scouts_all : options->checks != 0;
    board->marks_unwritten = !options->debugging && options->checks & CHECK_OF(FINDING_UNINITIALIZED);
    board->debugging = options->debugging;
    board->watching = board->checking || options->debugging || options->verifies || options->announces_launches;
}

void real_destroy(struct process *process)
{
    struct real_gpu *real = process->real;
    for (size_t i = 0; i < real->records.capacity; i++) {
        struct kernel_record *record = real->records.entries[i].value;
        if (!record)
            continue;
        survey_release(&record->survey);
        scout_release(&record->scout);
        VEC_FREE(record->written);
        free(record);
    }
    number_map_release(&real->records);
    VEC_FREE(real->glances.variables);
    free(real->glances.bytes);
    VEC_FREE(real->textures);
    free(real->hold.obstacle);

    pthread_mutex_destroy(&real->lock);
    free(real);
}

struct stop_summary summarize_stops(const struct device *device)
{
    const struct stop_sources *sources = &device->options.sources;
    return sources->summarize ? sources->summarize(sources->context) : (struct stop_summary){0};
}

// The tap then asks again about each kernel.
void device_refresh_stops(struct device *device)
{
    if (device->options.kind != ON_GPU)
        return;
    struct stop_summary summary = summarize_stops(device);
    board_of(device)->generation += summary.version != device->stops_version;
    board_of(device)->idle = summary.is_idle && !device->options.scouts_all && !device->needs_every_launch;
    device->stops_version = summary.version;
}

void real_add_statistics(const struct device *device, struct device_statistics *statistics)
{
    const struct tap_shared_header *board = board_of(device);
    const struct work *work = device->current_finished ? NULL : device->current;
    const struct hold *hold = work ? &work->process->real->hold : NULL;
    if (hold && hold->launch) { // It is counted as far as it has come.
        statistics->launches++;
        statistics->gpu_blocks += hold->gpu_blocks;
        statistics->blocks +=
            (hold->past.is_visited ? hold->past.present_end : launch_blocks_started(hold->launch)) - hold->gpu_blocks;
    }
    statistics->on_gpu = true;
    statistics->gpu_launches += board->launches;
    statistics->gpu_blocks += board->blocks;
    statistics->launches_without_ptx = board->launches_without_ptx;
}

static void release_range(struct process *process, uint64_t start, uint64_t size, const uint64_t *origin)
{
    struct memory_map *map = &process->gpu.memory;
    for (size_t i = 0; i < map->regions.count && memory_map_overlaps(map, start, size); i++) {
        struct region *region = size == 1 ? memory_map_find(map, start) : map->regions.items[i];
        if (region->freed || region->start >= start + size || region->start + region->size <= start)
            continue;
        region->end = keep_origin(process, origin);
        free_region(process, region);
    }
}

static void take_note(struct real_gpu *real, const struct tap_notification *note)
{
    struct process *process = real->process;
    struct memory_info memory = note->memory;
    const struct region *region = memory_map_find(&process->gpu.memory, memory.address);
    if (note->kind == NOTIFY_ALLOCATED && memory.size && memory.kind <= MEMORY_KIND_PINNED) {
        release_range(process, memory.address, memory.size, note->origin); // Freed in a way that the tap cannot see.
        memory.flags = memory.flags ? REGION_NOT_OWNED : 0;
        struct region *added = remote_region_add(real, memory, (enum region_kind)memory.kind);
        added->origin = keep_origin(process, note->origin);
        checking_note_allocation(process, added);
    } else if (note->kind == NOTIFY_FREED && region && region->start == memory.address && !region->name) {
        release_range(process, memory.address, MAX(memory.size, 1), note->origin);
    } else if (note->kind == NOTIFY_TEXTURE) {
        VEC_PUSH(real->textures, {note->texture, memory.address, memory.device});
    } else if (note->kind == NOTIFY_TEXTURE_GONE) {
        textures_forget(real, memory.device, memory.address);
    } else if (note->kind == NOTIFY_UNLOADED && memory.address < process->modules.count) {
        module_unload(process->modules.items[memory.address], -1);
    } else if (note->kind == NOTIFY_CONTEXT_GONE && memory.device < MOST_GPUS) {
        explain_leaks(process, (int)memory.device);
        textures_forget(real, memory.device, 0);
        VEC_EACH(module, process->modules)
            module_unload(*module, (int)memory.device);
        free_all_regions(process, (int)memory.device);
    }
}

static void take_notes(struct client *client)
{
    struct real_gpu *real = client->process->real;
    const struct tap_notification *notes = (const struct tap_notification *)client->payload.items;
    real->shared_at = client->request.values[0];
    for (size_t i = 0; i < client->payload.count / sizeof *notes; i++)
        take_note(real, &notes[i]);
    memory_map_prune(&client->process->gpu.memory);
}

// The assembler drops a variable that the machine code does not need, and the engine or the scout may.
struct region *real_place_variable(struct module *module, const struct ptx_variable *variable, bool *initialized)
{
    struct real_gpu *real = module->process->real;
    struct memory_info memory = {.size = variable->size, .device = module->loading_for};
    *initialized = order(real, TAP_COMMAND_VARIABLE, variable->name, strlen(variable->name)) == SUCCESS &&
                   shared_words(real)[1] >= variable->size;
    memory.address = shared_words(real)[0];
    if (!*initialized) {
        struct scratch scratch;
        if (!scratch_take(real, MAX(variable->size, 1), &scratch))
            return NULL;
        memory = (struct memory_info){scratch.address, variable->size, .flags = REGION_STANDS_IN, memory.device};
    }
    release_range(module->process, memory.address, MAX(memory.size, 1), (uint64_t[ORIGIN_DEPTH]){0});
    struct region *region = remote_region_add(real, memory,
                                              variable->managed              ? REGION_MANAGED
                                              : variable->space == PTX_CONST ? REGION_CONSTANT
                                                                             : REGION_VARIABLE);
    if (!*initialized || variable->relocation_count) // The engine writes their initial values.
        view_open(real, region);
    return region;
}

// Tables of functions, such as those of virtual calls, show where the GPU has each.
static void learn_function_addresses(struct real_gpu *real, struct image *image, const struct ptx_variable *variable)
{
    const struct region *region = image_variable_region(image, variable);
    for (size_t i = 0; region && !(region->flags & REGION_STANDS_IN) && i < variable->relocation_count; i++) {
        const struct ptx_relocation *relocation = &variable->relocations[i];
        const struct ptx_function *function = name_map_find(&variable->module->function_names, relocation->symbol);
        uint64_t address = 0;
        if (function && relocation->size == sizeof address &&
            gpu_read(real, region->start + relocation->offset, &address, sizeof address) == SUCCESS && address)
            image_place_function(image, function, address);
    }
}

static void adopt_image(struct real_gpu *real, const struct module *module, struct image *image)
{
    VEC_EACH(region, real->hold.viewed)
        if ((*region)->flags & REGION_STANDS_IN)
            gpu_write(real, (*region)->start, (*region)->bytes, (*region)->size);
    VEC_EACH(source, module->sources)
        VEC_EACH(variable, (*source)->variables)
            learn_function_addresses(real, image, *variable);
}

// A kernel with no PTX is no error here: it runs on the GPU.
static void introduce_kernel(struct client *client)
{
    struct process *process = client->process;
    uint64_t number = client->request.values[0];
    unsigned context = client->request.device;
    struct module *module = number < process->modules.count ? process->modules.items[number] : NULL;
    bool has_ptx = false;
    for (size_t i = 0; module && i < module->sources.count; i++)
        has_ptx |= name_map_find(&module->sources.items[i]->function_names, (char *)client->payload.items) != NULL;
    struct reply reply = {.status = NO_KERNEL_IMAGE};
    if (has_ptx) {
        bool is_new = !module->images[context];
        process->real->hold.details.stream = client->request.stream; // That of the launch to come.
        reply.status = find_kernel(client, &reply);
        if (is_new && module->images[context])
            adopt_image(process->real, module, module->images[context]);
        views_close(process->real);
    }
    if (process->device->has_event)
        process->device->event_kind = DEVICE_NOTICE;
    reply_to(client, reply, client->payload.items);
}

// A launch that is not valid is left to the driver, which knows which error to give.
static void hold_launch(struct client *client)
{
    struct process *process = client->process;
    struct hold *hold = &process->real->hold;
    uint64_t number = client->request.launch.kernel;
    struct loaded_kernel *kernel = number < process->kernels.count ? &process->kernels.items[number] : NULL;
    if (!kernel || client->payload.count < sizeof hold->details + kernel->facts.parameter_bytes) {
        reply_to(client, (struct reply){.status = INVALID_VALUE}, NULL);
        return;
    }
    const uint8_t *parameters = client->payload.items + sizeof hold->details;
    const char *obstacle = (const char *)parameters + kernel->facts.parameter_bytes;
    free(hold->obstacle);
    *hold = (struct hold){.obstacle = *obstacle ? copy_string(obstacle) : NULL};
    memcpy(&hold->details, client->payload.items, sizeof hold->details);
    client->payload.count = kernel->facts.parameter_bytes;
    memmove(client->payload.items, parameters, client->payload.count);
    kernel->facts.most_threads = hold->details.most_threads;
    kernel->facts.registers = 1; // The limit on threads allows for them.
    process->model.multiprocessors = process->gpu.multiprocessors = MAX(hold->details.multiprocessors, 1);
    process->sticky_status = SUCCESS; // The tap keeps it.
    client->request.kind = REQUEST_LAUNCH;
    submit_work(client);
}

static void report_fault(struct client *client)
{
    const char *call = (const char *)client->payload.items;
    AUTO_FREE char *site = host_site(client->process->pid, client->request.origin);
    real_notice(client->process->real,
                "A kernel has faulted on the GPU: %s%s%s gave %s. To find the access, use `warpstep check`, or debug "
                "with --scout-all or --device cpu.",
                call, site ? " at " : "", site ? site : "", call + MIN(strlen(call) + 1, client->payload.count));
}

// The checks explain a failed call by the work that was turned down, which for a launch the device has just seen.
static void hear_of_failed_call(struct client *client)
{
    const struct tap_failure *failure = (const struct tap_failure *)client->payload.items;
    if (client->payload.count > sizeof *failure && failure->work.kind != REQUEST_LAUNCH)
        client->rejected = failure->work;
    size_t names = MIN(client->payload.count, sizeof *failure);
    client->payload.count -= names;
    memmove(client->payload.items, client->payload.items + names, client->payload.count + 1);
    client->request.kind = REQUEST_FAILED_CALL;
    if (client->request.values[1])
        report_fault(client);
    if (board_of(client->process->device)->checking)
        hear_of_failure(client);
    else
        reply_to(client, (struct reply){0}, NULL);
}

bool real_has_notes(const struct client *client)
{
    uint32_t kind = client->request.kind;
    if (real_only_takes_orders(client) ||
        (client->received < sizeof kind &&
         recv(client->socket, &kind, sizeof kind, MSG_PEEK | MSG_DONTWAIT) != sizeof kind))
        return false;
    return kind == TAP_NOTIFICATIONS && recv(client->socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) == 1;
}

bool real_only_takes_orders(const struct client *client)
{
    return client->process->real && client->process->real->glances.servant == client;
}

bool real_serve(struct client *client)
{
    uint32_t kind = client->request.kind;
    if (kind == TAP_HELPER_THREAD) {
        reply_to(client, (struct reply){0}, NULL);
        client->process->real->glances.servant = client;
        client->process->real->glances.thread = client->request.thread;
        return true;
    }
    client->process->real->client = client;
    if (kind == REQUEST_HELLO || kind == REQUEST_NOTICE || kind == REQUEST_LOAD)
        return false;
    if (kind == TAP_KERNEL && client->request.device < MOST_GPUS) {
        introduce_kernel(client);
    } else if (kind == TAP_LAUNCH && client->request.device < MOST_GPUS) {
        hold_launch(client);
    } else if (kind == TAP_FAILED) {
        hear_of_failed_call(client);
    } else {
        if (kind == TAP_NOTIFICATIONS)
            take_notes(client);
        reply_to(client, (struct reply){0}, NULL);
    }
    return true;
}
