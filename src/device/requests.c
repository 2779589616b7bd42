// A process of the program, and the requests that are answered at once.
#include <unistd.h>

#include "device/real/real.h"

enum { DEFAULT_ARCHITECTURE = 90, DEFAULT_STACK_LIMIT = 1024, MOST_PENDING_OUTPUT = 64 << 20 };

static void print_from_kernel(void *context, const char *text, size_t length)
{
    struct process *process = context;
    // A GPU's buffer is a ring, so there too the oldest output is what is lost.
    if (process->output.length > MOST_PENDING_OUTPUT) {
        memmove(process->output.bytes, process->output.bytes + MOST_PENDING_OUTPUT / 2,
                process->output.length - MOST_PENDING_OUTPUT / 2);
        process->output.length -= MOST_PENDING_OUTPUT / 2;
    }
    text_append(&process->output, text, length);
}

static int check_child(void *context, const struct launch_config *config)
{
    return config->dynamic_shared > DEFAULT_SHARED_LIMIT ? INVALID_CONFIGURATION
                                                         : (int)check_shape(config->grid, config->block);
}

struct process *process_create(struct device *device, pid_t pid)
{
    struct process *process = NEW(struct process);
    process->device = device;
    process->pid = pid;
    pthread_mutex_init(&process->mirror_lock, NULL);
    gpu_init(&process->gpu, device->options.threads);
    process->gpu.repeatable = device->options.repeatable;
    process->gpu.seed = device->options.seed;
    process->gpu.context = process;

    process->gpu.print = print_from_kernel;
    process->gpu.fetch = fetch_mirror;
    process->gpu.check_child = check_child;
    process->gpu.launch_child = spawn_child;
    process->gpu.copy_as_child = spawn_copy;
    process->gpu.note_write = writers_note_launch;
    VEC_PUSH(process->gpu.textures, NULL);
    if (device->options.kind == ON_GPU)
        real_create(process);
    checking_begin(process);
    return process;
}

void process_destroy(struct process *process)
{
    VEC_EACH(module, process->modules) {
        module_unload(*module, -1);
        free(*module);
    }
    free_all_regions(process, -1);
    gpu_deinit(&process->gpu);
    if (process->real)
        real_destroy(process);
    checking_end(process);
    writers_destroy(process->writers);
    VEC_FREE(process->modules);
    VEC_FREE(process->kernels);
    VEC_FREE(process->graph_memory);
    VEC_FREE(process->mirrors);
    text_release(&process->output);
    for (size_t i = 0; i < process->origins.capacity; i++)
        free(process->origins.entries[i].value);
    number_map_release(&process->origins);
    pthread_mutex_destroy(&process->mirror_lock);
    free(process);
}

const uint64_t *keep_origin(struct process *process, const uint64_t *origin)
{
    size_t size = ORIGIN_DEPTH * sizeof *origin;
    uint64_t key = hash_bytes(origin, size), *kept = number_map_get(&process->origins, key);
    if (!kept)
        number_map_put(&process->origins, key, kept = memcpy(allocate(size), origin, size));
    return kept;
}

static struct cursor payload_of(const struct client *client)
{
    return (struct cursor){.bytes = {client->payload.items, client->payload.count}};
}

static const char *payload_text(const struct client *client)
{
    return (const char *)client->payload.items;
}

// The payload is the fatbins registered so far, each after its size.
static enum status greet(struct client *client, struct reply *reply)
{
    struct process *process = client->process;
    const struct device_options *options = &process->device->options;
    if (!process->model.count) {
        unsigned architecture = 0;
        for (struct cursor payload = payload_of(client); cursor_left(&payload);)
            architecture = library_choose_architecture(
                cursor_slice(&payload, cursor_number(&payload, sizeof(uint64_t))), architecture);
        architecture = options->architecture ? options->architecture
                       : architecture        ? architecture
                                             : DEFAULT_ARCHITECTURE;
        process->model = model_for(architecture, options->gpus);
        process->gpu.multiprocessors = process->model.multiprocessors;
        process->gpu.stack_limit = process->real ? 0 : DEFAULT_STACK_LIMIT;
    }
    reply->hello.model = process->model;
    reply->hello.debugging = options->debugging;
    reply->hello.checking = process->checker != NULL;
    reply->hello.repeatable = process->gpu.repeatable;
    return SUCCESS;
}

static struct module *module_of(const struct client *client)
{
    uint64_t id = client->request.values[0];
    return id < client->process->modules.count ? client->process->modules.items[id] : NULL;
}

static enum status load(struct client *client, struct reply *reply)
{
    struct device *device = client->process->device;
    const struct module *module = module_load(client->process, payload_of(client));
    reply->values[0] = client->process->modules.count - 1;
    if (client->request.values[0] && module->problem && !module->sources.count) { // The program waits to hear.
        raise_event(device, DEVICE_NOTICE, "cannot load device code: %s", module->problem);
        return module->resources->cubin ? NO_KERNEL_IMAGE : INVALID_PTX;
    }
    if (device->options.debugging)
        raise_event(device, DEVICE_CODE_LOADED, "%s", "");
    return SUCCESS;
}

static bool has_work(const struct process *process)
{
    for (const struct work *work = process->device->first_work; work; work = work->next)
        if (work->process == process)
            return true;
    return false;
}

static enum status unload(struct client *client, struct reply *reply)
{
    if (!module_of(client))
        return INVALID_HANDLE;
    if (!has_work(client->process)) // Otherwise it may be running, and goes with the process.
        module_unload(module_of(client), -1);
    return SUCCESS;
}

enum status find_kernel(struct client *client, struct reply *reply)
{
    struct loaded_kernel *kernel;
    enum status status =
        module_of(client) ? module_find_kernel(module_of(client), client->request.device, payload_text(client), &kernel)
                          : INVALID_HANDLE;
    if (status != SUCCESS)
        return status;
    const struct kernel_info *info = kernel_describe(kernel->kernel);
    reply->kernel = kernel->facts;
    reply->payload_size = info->function->parameter_count * sizeof(struct kernel_parameter);
    VEC_RESERVE(client->payload, reply->payload_size);
    for (size_t i = 0; i < info->function->parameter_count; i++)
        ((struct kernel_parameter *)client->payload.items)[i] =
            (struct kernel_parameter){info->parameter_offsets[i], (uint32_t)info->function->parameters[i]->size};
    return SUCCESS;
}

static enum status find_variable(struct client *client, struct reply *reply)
{
    struct region *region = NULL;
    enum status status = module_of(client) ? module_find_variable(module_of(client), client->request.device,
                                                                  payload_text(client), &region)
                                           : INVALID_HANDLE;
    reply->memory = describe_region(client->process, region);
    return status;
}

static enum status occupancy(struct client *client, struct reply *reply)
{
    const struct launch_request *launch = &client->request.launch;
    const struct process *process = client->process;
    if (launch->kernel >= process->kernels.count)
        return INVALID_DEVICE_FUNCTION;
    if (launch->dynamic_shared <= launch->dynamic_shared_limit)
        reply->values[0] = blocks_per_multiprocessor(&process->model, &process->kernels.items[launch->kernel].facts,
                                                     dim3_volume(launch->block), launch->dynamic_shared);
    return SUCCESS;
}

static enum status allocate_memory(struct client *client, struct reply *reply)
{
    struct process *process = client->process;
    struct memory_info wanted = client->request.memory;
    wanted.device = client->request.device;
    if (wanted.kind == MEMORY_KIND_REGISTERED)
        return register_memory(process, wanted);
    if (wanted.kind > MEMORY_KIND_ARRAY)
        return INVALID_VALUE;
    if (wanted.flags & MEMORY_ADDRESSES_ONLY) {
        reply->memory.address = wanted.size < 2 * POOL_HALF ? take_address(process, wanted.size) : 0;
        return reply->memory.address ? SUCCESS : OUT_OF_MEMORY;
    }
    if (!has_work(process))
        memory_map_prune(&process->gpu.memory);
    struct region *region = allocate_region(process, wanted, (enum region_kind)wanted.kind);
    if (region) {
        region->origin = keep_origin(process, client->request.origin);
        checking_note_allocation(process, region);
    }
    reply->memory = describe_region(process, region);
    return region ? SUCCESS : OUT_OF_MEMORY;
}

static enum status locate(struct client *client, struct reply *reply)
{
    struct region *region = memory_map_find(&client->process->gpu.memory, client->request.values[0]);
    if (client->request.values[1])
        checking_expose(region);
    reply->memory = describe_region(client->process, region);
    return SUCCESS;
}

static enum status usage(struct client *client, struct reply *reply)
{
    reply->values[0] = client->process->device->pool.used[client->request.device];
    VEC_EACH(region, client->process->graph_memory)
        reply->values[1] += region->device == client->request.device ? region->size : 0;
    return SUCCESS;
}

static enum status limit_heap(struct client *client, struct reply *reply)
{
    if (client->request.values[0] > client->process->model.memory)
        return OUT_OF_MEMORY;
    client->process->gpu.heap_limit = client->request.values[0];
    return SUCCESS;
}

// One limit serves all GPUs, so it never falls.
static enum status limit_stack(struct client *client, struct reply *reply)
{
    struct gpu *gpu = &client->process->gpu;
    gpu->stack_limit = MAX(gpu->stack_limit, MIN(client->request.values[0], UINT32_MAX));
    return SUCCESS;
}

bool texture_is_sound(const struct texture *texture)
{
    bool sound =
        texture->level_count - 1 < MOST_MIP_LEVELS && texture->channels - 1 < 4 && texture->channel_bytes - 1 < 4;
    for (unsigned i = 0; sound && i < texture->level_count; i++)
        sound = texture->levels[i].width && texture->levels[i].height && texture->levels[i].depth;
    for (unsigned axis = 0; axis < 3; axis++)
        sound &= texture->addressing[axis] <= TEXTURE_BORDER;
    return sound;
}

static enum status change_texture(struct client *client, struct reply *reply)
{
    struct gpu *gpu = &client->process->gpu;
    uint64_t handle = client->request.values[0];
    if (client->payload.count == sizeof(struct texture) && texture_is_sound((struct texture *)client->payload.items)) {
        reply->values[0] = gpu->textures.count;
        VEC_PUSH(gpu->textures, memcpy(NEW(struct texture), client->payload.items, sizeof(struct texture)));
        return SUCCESS;
    }
    if (client->payload.count || handle >= gpu->textures.count)
        return INVALID_VALUE;
    free(gpu->textures.items[handle]);
    gpu->textures.items[handle] = NULL;
    return SUCCESS;
}

static enum status reset(struct client *client, struct reply *reply)
{
    struct process *process = client->process;
    drop_work_of(process->device, process, NULL);
    VEC_EACH(module, process->modules)
        module_unload(*module, (int)client->request.device);
    explain_leaks(process, (int)client->request.device);
    free_all_regions(process, (int)client->request.device);
    process->sticky_status = SUCCESS;
    return SUCCESS;
}

static enum status elapsed(struct client *client, struct reply *reply)
{
    const struct number_map *events = &client->process->device->events;
    const struct event_state *start = number_map_get(events, client->request.values[0]),
                             *end = number_map_get(events, client->request.values[1]);
    if (!start || !end)
        return INVALID_HANDLE;
    reply->values[0] = (uint64_t)(int64_t)((end->seconds - start->seconds) * 1e9);
    return start->recording || end->recording ? NOT_READY : SUCCESS;
}

static enum status forget_event(struct client *client, struct reply *reply)
{
    free(number_map_remove(&client->process->device->events, client->request.values[0]));
    return SUCCESS;
}

static enum status pass_on_notice(struct client *client, struct reply *reply)
{
    raise_event(client->process->device, DEVICE_NOTICE, "%s", payload_text(client));
    return SUCCESS;
}

static void pass_on_refusal(struct client *client)
{
    AUTO_FREE char *site = host_site(client->process->pid, client->request.origin);
    raise_event(client->process->device, DEVICE_REFUSED, "%s%s%s", site ? site : "", site ? ": " : "",
                payload_text(client));
}

void hear_of_failure(struct client *client)
{
    struct device *device = client->process->device;
    (client->request.kind == REQUEST_FAILED_CALL ? explain_failed_call : explain_host_fault)(client);
    client->rejected = (struct request){0};
    if (device->unreported.count && !device->held)
        device->held = client;
    else
        reply_to(client, (struct reply){0}, NULL);
}

static void await_host_call(struct client *client)
{
    struct process *process = client->process;
    if (process->host_call)
        finish_work(process->device, process->host_call);
    process->host_call_client = client;
}

void serve_request(struct client *client)
{
    static const struct {
        enum status (*serve)(struct client *client, struct reply *reply);
        bool despite_fault;
    } handlers[REQUEST_LAUNCH] = {
        [REQUEST_HELLO] = {greet, true},      [REQUEST_NOTICE] = {pass_on_notice, true},
        [REQUEST_LOAD] = {load, true},        [REQUEST_UNLOAD] = {unload, true},
        [REQUEST_KERNEL] = {find_kernel},     [REQUEST_VARIABLE] = {find_variable},
        [REQUEST_OCCUPANCY] = {occupancy},    [REQUEST_ALLOCATE] = {allocate_memory},
        [REQUEST_LOCATE] = {locate, true},    [REQUEST_USAGE] = {usage},
        [REQUEST_HEAP_LIMIT] = {limit_heap},  [REQUEST_STACK_LIMIT] = {limit_stack},
        [REQUEST_TEXTURE] = {change_texture}, [REQUEST_RESET] = {reset, true},
        [REQUEST_ELAPSED] = {elapsed},        [REQUEST_FORGET_EVENT] = {forget_event},
    };
    const struct request *request = &client->request;
    struct process *process = client->process;
    struct reply reply = {0};
    if (process->real && real_serve(client))
        return;
    if (request->kind >= REQUEST_KIND_COUNT ||
        (request->kind > REQUEST_REFUSE && request->device >= process->model.count)) {
        reply_to(client, (struct reply){.status = INVALID_VALUE}, NULL);
    } else if (request->kind == REQUEST_REFUSE) {
        pass_on_refusal(client);
    } else if (request->kind == REQUEST_FAILED_CALL || request->kind == REQUEST_HOST_FAULT) {
        hear_of_failure(client);
    } else if (request->kind == REQUEST_NEXT_HOST_CALL) {
        await_host_call(client);
    } else if (request->kind >= REQUEST_LAUNCH || !handlers[request->kind].serve) {
        submit_work(client);
    } else {
        bool fails = process->sticky_status && !handlers[request->kind].despite_fault;
        reply.status = fails ? process->sticky_status : handlers[request->kind].serve(client, &reply);
        if (!process->device->has_event || process->device->event_kind != DEVICE_REFUSED)
            reply_to(client, reply, client->payload.items);
    }
}
