#include "device/inspect.h"

#include "device/backend.h"
#include "device/clients.h"
#include "device/memory.h"
#include "device/process.h"
#include "device/reports/last_write.h"
#include "device/reports/places.h"
#include "device/state.h"
#include "device/timeline/recording.h"
#include "device/timeline/visit.h"
#include "device/writers.h"
#include "symbols/names.h"

// Memory

struct owned_region {
    struct process *process;
    struct region *region; // Null if the address is in no process's device memory.
};

static void sync_memory_maps(struct device *device)
{
    if (device->backend->sync_memory_maps)
        device->backend->sync_memory_maps(device);
}

static struct owned_region find_region(struct device *device, uint64_t address)
{
    if (device_past(device)) {
        struct process *process = past_process(device_past(device));
        return (struct owned_region){process, memory_map_find(&process->gpu.memory, address)};
    }

    sync_memory_maps(device);
    VEC_EACH(process, device->processes) {
        // Between launches, only the program's own copy of registered memory is current.
        struct region *region = memory_map_find(&(*process)->gpu.memory, address);
        if (region && region->kind != REGION_REGISTERED)
            return (struct owned_region){*process, region};
    }
    return (struct owned_region){0};
}

size_t device_read(struct device *device, uint64_t address, void *bytes, size_t size)
{
    if (device_past(device))
        return past_read(device_past(device), address, bytes, size);

    struct owned_region found = find_region(device, address);
    if (!found.region)
        return 0;

    size = MIN(size, found.region->size - (address - found.region->start));
    if (!size || !device->backend->read(found.process, found.region, address, bytes, size))
        return 0;
    return size;
}

bool device_write(struct device *device, uint64_t address, const void *bytes, size_t size)
{
    struct owned_region found = find_region(device, address);
    if (!found.region || !region_holds(found.region, address, size) || device_past(device))
        return false;

    timeline_note_user_write(found.process, address, size);
    return device->backend->write(found.process, found.region, address, bytes, size);
}

const char *device_read_obstacle(const struct device *device)
{
    return device->backend->access_obstacle ? device->backend->access_obstacle(device) : NULL;
}

const uint8_t *device_definedness(struct device *device, uint64_t address, size_t size)
{
    const struct region *region = find_region(device, address).region;
    if (!region || !region->defined || !region_holds(region, address, size))
        return NULL;
    return region->defined + (address - region->start);
}

bool device_hides(struct device *device, uint64_t address)
{
    const struct region *region = find_region(device, address).region;
    return region && !is_host_visible_kind(region->kind);
}

bool device_shares_memory(const struct device *device)
{
    if (device_past(device))
        return false;

    VEC_EACH(each, device->queue.current->process->gpu.memory.regions) {
        const struct region *region = *each;
        if (!region->freed && (is_host_visible_kind(region->kind) || region->kind == REGION_REGISTERED))
            return true;
    }
    return false;
}

void device_note_user_write(struct device *device, uint64_t address, size_t size)
{
    struct owned_region found = find_region(device, address);
    if (found.region)
        writers_note_user(found.process, address, size);
}

void device_describe_writer(struct device *device, uint64_t address, size_t size, const char *name, struct text *text)
{
    if (!device_capabilities(device)->sees_all_writes) {
        describe_unknown_writer(name, text);
        return;
    }

    struct owned_region found = find_region(device, address);
    const struct memory_writer *writer = found.region ? writers_find_last(found.process, address, size) : NULL;
    if (writer && writer->newest_region >= found.region->serial)
        describe_writer(found.process, found.region, writer, name, text);
    else
        describe_no_writer(found.region, name, text);
}

void device_describe_last_write(struct device *device, uint64_t address, size_t size, const char *name,
                                bool history_is_whole, struct text *text)
{
    if (history_is_whole && device_capabilities(device)->is_hardware)
        describe_unwritten_on_gpu(name, text);
    else
        device_describe_writer(device, address, size, name, text);
}

// Variables

// Host code cannot name a function's static variable, whose mangled name starts with _ZZ.
static bool names_global(const char *typed, const char *mangled)
{
    return !starts_with(mangled, "_ZZ") && name_matches(typed, mangled);
}

static const struct ptx_variable *find_declaration(const struct device *device, const char *name)
{
    VEC_EACH(unit, device->library->units) {
        VEC_EACH(each, symbols_module(*unit)->variables) {
            const struct ptx_variable *variable = *each;
            bool is_in_memory = variable->space == PTX_GLOBAL || variable->space == PTX_CONST;
            if (is_in_memory && names_global(name, variable->name))
                return variable;
        }
    }
    return NULL;
}

bool device_declares_variable(const struct device *device, const char *name)
{
    return find_declaration(device, name) != NULL;
}

static const struct region *find_loaded_variable(const struct process *process, const char *name)
{
    VEC_EACH(module, process->modules) {
        VEC_EACH(each, (*module)->variables) {
            const struct region *variable = *each;
            if (!variable->freed && variable->name && names_global(name, variable->name))
                return variable;
        }
    }
    return NULL;
}

const struct region *device_find_variable(struct device *device, const char *name)
{
    sync_memory_maps(device);
    VEC_EACH(process, device->processes) {
        const struct region *region = find_loaded_variable(*process, name);
        if (region)
            return region;
    }

    const struct ptx_variable *declared = find_declaration(device, name);
    if (!declared || !device->backend->find_unloaded_variable)
        return NULL;

    VEC_EACH(process, device->processes) {
        const struct region *region = device->backend->find_unloaded_variable(*process, declared);
        if (region)
            return region;
    }
    return NULL;
}

// GPUs

const struct gpu_model *device_model(const struct device *device)
{
    VEC_EACH(process, device->processes)
        if ((*process)->model.count)
            return &(*process)->model;
    return NULL;
}

unsigned device_launch_gpu(const struct device *device)
{
    const struct work *work = device_current_work(device);
    return work ? process_gpu_of(work->process, &work->request) : 0;
}

// Host threads

pid_t device_program_pid(const struct device *device)
{
    return device->program.pid;
}

uint64_t device_count_submissions(const struct device *device)
{
    const struct backend *backend = device->backend;
    return backend->count_submissions ? backend->count_submissions(device) : device->queue.last_serial;
}

struct host_caller device_launcher(const struct device *device)
{
    const struct work *work = device_current_work(device);
    if (!work)
        return (struct host_caller){0};

    // For a graph's node, the thread is in the graph's launch, and no longer where it made the node.
    const struct request *request = &work->request;
    const uint64_t *origin = request->graph_step.launch_origin[0] ? request->graph_step.launch_origin : request->origin;
    return (struct host_caller){
        .pid = work->process->pid, .thread = request->thread, .is_held = work->waiter != NULL, .origin = origin};
}

struct host_caller device_culprit(const struct device *device)
{
    const struct client *client = device->held_client;
    if (!client)
        return (struct host_caller){0};
    return (struct host_caller){.pid = client->process->pid,
                                .thread = client->request.thread,
                                .is_held = true,
                                .origin = client->request.origin};
}

struct host_line *device_caller_lines(const struct device *device, struct host_caller caller, struct arena *arena,
                                      size_t *count)
{
    const struct process *process = process_find(device, caller.pid);
    *count = 0;
    return process ? host_lines_list(process->host_lines, caller.origin, ORIGIN_DEPTH, arena, count) : NULL;
}

struct finding_place device_caller_place(const struct device *device, struct host_caller caller)
{
    struct process *process = process_find(device, caller.pid);
    return process ? place_on_host(process, caller.origin) : (struct finding_place){0};
}
