#include "device/virtual/requests.h"

#include "base/assert.h"
#include "device/annotations.h"
#include "device/checking.h"
#include "device/cuda_events.h"
#include "device/exchanges.h"
#include "device/limits.h"
#include "device/memory.h"
#include "device/process.h"
#include "device/python/requests.h"
#include "device/reports/host.h"
#include "device/reports/places.h"
#include "device/requests.h"
#include "device/state.h"
#include "device/stream_races.h"
#include "device/timeline/recording.h"
#include "device/virtual/host_modules.h"
#include "device/windows/launcher.h"

enum { DEFAULT_ARCHITECTURE = 90, DEFAULT_STACK_LIMIT = 1024 };

// The process and its GPUs

// The greeting's payload is the fatbins that the program has registered so far.
static unsigned choose_architecture(const struct client *client)
{
    const struct device_options *options = &client->process->device->options;
    if (options->architecture)
        return options->architecture;

    unsigned architecture = 0;
    for (struct cursor payload = client_payload(client); cursor_left(&payload);)
        architecture = library_choose_architecture(next_fatbin(&payload), architecture);
    return architecture ? architecture : DEFAULT_ARCHITECTURE;
}

static enum status greet(struct client *client, struct reply *reply)
{
    struct process *process = client->process;
    if (!process->model.count) {
        process->model = limits_model(choose_architecture(client), process->device->options.gpus);
        process->gpu.multiprocessors = process->model.multiprocessors;
        process->gpu.stack_limit = DEFAULT_STACK_LIMIT;
    }
    return request_hello(client, reply);
}

static enum status limit_heap(struct client *client, struct reply *reply)
{
    uint64_t limit = client->request.limit;
    if (limit > client->process->model.memory)
        return OUT_OF_MEMORY;

    client->process->gpu.heap_limit = limit;
    return SUCCESS;
}

// One limit serves all GPUs, so it never falls.
static enum status limit_stack(struct client *client, struct reply *reply)
{
    struct gpu *gpu = &client->process->gpu;
    uint64_t limit = MIN(client->request.limit, UINT32_MAX);
    gpu->stack_limit = MAX(gpu->stack_limit, limit);
    return SUCCESS;
}

static enum status reset_gpu(struct client *client, struct reply *reply)
{
    struct process *process = client->process;
    unsigned gpu = client->request.device;
    work_drop_all(process);
    modules_reset_gpu(process, gpu);
    report_leaks(process, (int)gpu);
    memory_free_all(process, (int)gpu);
    process->sticky_status = SUCCESS;
    return SUCCESS;
}

// Modules

static enum status unload_module(struct client *client, struct reply *reply)
{
    struct loaded_module *module = process_module(client->process, client->request.module);
    if (!module)
        return INVALID_HANDLE;

    // Queued work may be running the module's code. The module then stays until the process ends.
    if (!work_is_queued_for(client->process))
        module_unload(module);
    return SUCCESS;
}

static void append_name(struct client *client, const char *name)
{
    size_t size = strlen(name) + 1;
    VEC_RESERVE(client->payload, client->payload.count + size);
    memcpy(client->payload.items + client->payload.count, name, size);
    client->payload.count += size;
}

static enum status list_kernels(struct client *client, struct reply *reply)
{
    const struct loaded_module *module = process_module(client->process, client->request.module);
    if (!module)
        return INVALID_HANDLE;

    // Several of the module's files may have the same instance of a template.
    struct name_map listed = {0};
    client->payload.count = 0;
    VEC_EACH(source, module->sources) {
        VEC_EACH(function, (*source)->functions) {
            const char *name = (*function)->name;
            if (!(*function)->is_kernel || name_map_find(&listed, name))
                continue;

            name_map_put(&listed, name, strlen(name), *function);
            append_name(client, name);
        }
    }

    name_map_release(&listed);
    reply->payload_size = client->payload.count;
    return SUCCESS;
}

static enum status find_variable(struct client *client, struct reply *reply)
{
    struct loaded_module *module = process_module(client->process, client->request.module);
    struct region *region = NULL;
    enum status status = INVALID_HANDLE;
    if (module)
        status = module_find_variable(module, client->request.device, client_payload_text(client), &region);

    reply->memory = memory_describe(client->process, region);
    return status;
}

static enum status compute_occupancy(struct client *client, struct reply *reply)
{
    const struct launch_request *launch = &client->request.launch;
    const struct loaded_kernel *kernel = process_kernel(client->process, launch->kernel);
    if (!kernel)
        return INVALID_DEVICE_FUNCTION;

    if (launch->dynamic_shared <= launch->dynamic_shared_limit)
        reply->blocks = limits_occupancy(&client->process->model, &kernel->facts, dim3_volume(launch->block),
                                         launch->dynamic_shared);
    return SUCCESS;
}

// Memory

static enum status reserve_addresses(struct process *process, uint64_t size, struct reply *reply)
{
    if (size >= 2 * POOL_HALF)
        return OUT_OF_MEMORY;

    reply->memory.address = memory_reserve_addresses(process, size);
    return SUCCESS;
}

static enum status allocate_memory(struct client *client, struct reply *reply)
{
    struct process *process = client->process;
    struct memory_info wanted = client->request.memory;
    wanted.device = client->request.device;
    if (wanted.kind == MEMORY_KIND_REGISTERED)
        return mirror_add(process, wanted);
    if (wanted.kind > MEMORY_KIND_ARRAY)
        return INVALID_VALUE;
    if (wanted.flags & MEMORY_ADDRESSES_ONLY)
        return reserve_addresses(process, wanted.size, reply);

    // A launch that is under way may still point at freed regions.
    if (!work_is_queued_for(process))
        memory_map_prune(&process->gpu.memory);

    struct region *region = memory_allocate(process, wanted, (enum region_kind)wanted.kind);
    if (region) {
        region->origin = process_keep_origin(process, client->request.origin);
        checking_note_allocation(process, region);
    }
    reply->memory = memory_describe(process, region);
    return region ? SUCCESS : OUT_OF_MEMORY;
}

static void expose_region(struct process *process, struct region *region)
{
    checking_note_exposure(region);
    if (region->flags & MEMORY_EXPOSED)
        timeline_note_exposure(process, region);
}

static enum status locate_memory(struct client *client, struct reply *reply)
{
    struct region *region = memory_map_find(&client->process->gpu.memory, client->request.locate.address);
    if (region && client->request.locate.exposes)
        expose_region(client->process, region);

    reply->memory = memory_describe(client->process, region);
    return SUCCESS;
}

static enum status limit_access(struct client *client, struct reply *reply)
{
    const struct request *request = &client->request;
    struct region *region = memory_map_find(&client->process->gpu.memory, request->limit_access.address);
    if (!region)
        return INVALID_VALUE;

    region->limits = request->limit_access.limits;
    return SUCCESS;
}

static enum status measure_usage(struct client *client, struct reply *reply)
{
    unsigned gpu = client->request.device;
    reply->usage.used_bytes = client->process->device->pool.used[gpu];
    VEC_EACH(region, client->process->graph_memory)
        if (region->device == gpu)
            reply->usage.graph_bytes += region->size;
    return SUCCESS;
}

// Textures

static enum status create_texture(struct client *client, struct reply *reply)
{
    const struct texture *texture = (const struct texture *)client->payload.items;
    if (client->payload.count != sizeof *texture || !texture_is_sound(texture))
        return INVALID_VALUE;

    uint64_t handle = client->process->gpu.textures.count;
    process_set_texture(client->process, handle, texture);
    reply->texture = handle;
    return SUCCESS;
}

static enum status destroy_texture(struct process *process, uint64_t handle)
{
    struct gpu *gpu = &process->gpu;
    if (handle >= gpu->textures.count)
        return INVALID_VALUE;

    free(gpu->textures.items[handle]);
    gpu->textures.items[handle] = NULL;
    timeline_note_texture(process, handle, NULL);
    return SUCCESS;
}

static enum status change_texture(struct client *client, struct reply *reply)
{
    if (client->payload.count)
        return create_texture(client, reply);
    return destroy_texture(client->process, client->request.texture);
}

// Events

static enum status measure_elapsed(struct client *client, struct reply *reply)
{
    const struct request *request = &client->request;
    return cuda_event_elapsed(client->process->device, request->elapsed.start_event, request->elapsed.end_event,
                              &reply->nanoseconds);
}

static enum status forget_event(struct client *client, struct reply *reply)
{
    cuda_event_forget(client->process->device, client->request.event);
    stream_races_forget_event(client->process->stream_races, client->request.event);
    return SUCCESS;
}

// Requests that get no answer at once

static void pass_on_refusal(struct client *client)
{
    struct pending_event *pending = &client->process->device->pending_event;
    AUTO_FREE char *site = host_site(client->process->pid, client->request.origin);
    if (site)
        event_raise(pending, DEVICE_REFUSED, "%s: %s", site, client_payload_text(client));
    else
        event_raise(pending, DEVICE_REFUSED, "%s", client_payload_text(client));
}

// Asking for the next host function also says that the last one has returned.
static void await_host_call(struct client *client)
{
    struct process *process = client->process;
    if (process->host_call)
        work_finish(process->host_call);
    process->host_call_client = client;
}

// Dispatch

static const struct immediate_request {
    request_handler *handler;
    bool works_after_fault; // It is served even while the process has a sticky status.
} immediate_requests[REQUEST_LAUNCH] = {
    [REQUEST_HELLO] = {greet, .works_after_fault = true},
    [REQUEST_NOTICE] = {request_notice, .works_after_fault = true},
    [REQUEST_LOAD] = {request_load_module, .works_after_fault = true},
    [REQUEST_UNLOAD] = {unload_module, .works_after_fault = true},
    [REQUEST_KERNEL] = {request_find_kernel},
    [REQUEST_KERNEL_NAMES] = {list_kernels},
    [REQUEST_VARIABLE] = {find_variable},
    [REQUEST_OCCUPANCY] = {compute_occupancy},
    [REQUEST_ALLOCATE] = {allocate_memory},
    [REQUEST_LOCATE] = {locate_memory, .works_after_fault = true},
    [REQUEST_LIMIT_ACCESS] = {limit_access},
    [REQUEST_USAGE] = {measure_usage},
    [REQUEST_HEAP_LIMIT] = {limit_heap},
    [REQUEST_STACK_LIMIT] = {limit_stack},
    [REQUEST_TEXTURE] = {change_texture},
    [REQUEST_RESET] = {reset_gpu, .works_after_fault = true},
    [REQUEST_ELAPSED] = {measure_elapsed},
    [REQUEST_FORGET_EVENT] = {forget_event},
    [REQUEST_FROM_AGENT] = {request_from_agent, .works_after_fault = true},
    [REQUEST_HOST_MODULE] = {request_host_module, .works_after_fault = true},
};

static enum status repeat_sticky_status(struct client *client, struct reply *reply)
{
    return client->process->sticky_status;
}

static void answer_at_once(struct client *client)
{
    const struct immediate_request *entry = &immediate_requests[client->request.kind];
    ASSERT(entry->handler);

    bool fails = client->process->sticky_status && !entry->works_after_fault;
    request_answer(client, fails ? repeat_sticky_status : entry->handler);
}

static bool is_valid(const struct client *client)
{
    uint32_t kind = client->request.kind;

    // These two belong to the connection, which serves them itself.
    if (kind == REQUEST_PYTHON_FILE || kind == REQUEST_PYTHON_QUESTIONS)
        return false;

    bool needs_no_gpu = kind == REQUEST_HELLO || kind == REQUEST_NOTICE || kind == REQUEST_REFUSE ||
                        kind == REQUEST_FROM_AGENT || kind == REQUEST_HOST_MODULE;
    return kind < REQUEST_KIND_COUNT && (needs_no_gpu || request_has_valid_gpu(client));
}

static void submit_work(struct client *client)
{
    annotations_check_transfer(client->process, &client->request);
    work_submit(client);
}

void virtual_serve(struct client *client)
{
    const struct request *request = &client->request;
    if (client->process->is_windows && launcher_serve(client))
        return;

    if (request_is_exchange(request->kind))
        exchanges_serve(client);
    else if (!is_valid(client))
        request_reply_status(client, INVALID_VALUE);
    else if (request_is_work(request->kind))
        submit_work(client);
    else if (request->kind == REQUEST_REFUSE)
        pass_on_refusal(client);
    else if (request->kind == REQUEST_FAILED_CALL)
        request_serve_failed_call(client);
    else if (request->kind == REQUEST_HOST_FAULT)
        request_serve_host_fault(client);
    else if (request->kind == REQUEST_LOST_BUFFER)
        request_serve_lost_buffer(client);
    else if (request->kind == REQUEST_ANNOTATE)
        request_serve_annotation(client);
    else if (request->kind == REQUEST_NEXT_HOST_CALL)
        await_host_call(client);
    else
        answer_at_once(client);
}
