#include "device/inspect.h"

#include "device/real/real.h"

struct region *device_find_region(struct device *device, uint64_t address, struct process **owner)
{
    take_notes_so_far(device);
    VEC_EACH(process, device->processes) {
        struct region *region = memory_map_find(&(*process)->gpu.memory, address);
        // Between launches, only the program's own copy of registered memory is current.
        if (region && region->kind != REGION_REGISTERED) {
            *owner = *process;
            return region;
        }
    }
    return NULL;
}

size_t device_read(struct device *device, uint64_t address, void *bytes, size_t size)
{
    struct process *owner = NULL;
    struct region *region = device_find_region(device, address, &owner);
    size = region ? MIN(size, region->size - (address - region->start)) : 0;
    if (size && region->is_remote && !real_is_held(owner))
        return real_fetch(owner, region, address, bytes, size) ? size : 0;
    size = size && gpu_bring(&owner->gpu, region, address, size, false) ? size : 0;
    if (size)
        memcpy(bytes, region->bytes + (address - region->start), size);
    return size;
}

bool device_write(struct device *device, uint64_t address, const void *bytes, size_t size)
{
    struct process *owner = NULL;
    struct region *region = device_find_region(device, address, &owner);
    if (!region || !region_holds(region, address, size))
        return false;
    if (region->is_remote && !real_is_held(owner))
        return real_store(owner, region, address, bytes, size);
    if (!gpu_bring(&owner->gpu, region, address, size, true))
        return false;
    memcpy(region->bytes + (address - region->start), bytes, size);
    if (region->defined)
        memset(region->defined + (address - region->start), 0xff, size);
    return true;
}

const char *device_read_obstacle(const struct device *device)
{
    return device->read_obstacle;
}

const uint8_t *device_definedness(struct device *device, uint64_t address, size_t size)
{
    const struct region *region = device_find_region(device, address, &(struct process *){0});
    return region && region->defined && region_holds(region, address, size)
               ? region->defined + (address - region->start)
               : NULL;
}

const struct gpu_model *device_model(const struct device *device)
{
    VEC_EACH(process, device->processes)
        if ((*process)->model.count)
            return &(*process)->model;
    return NULL;
}

unsigned device_launch_gpu(const struct device *device)
{
    return device->current ? device->current->request.device : 0;
}

// Host code cannot name a function's static variable.
static bool names_global(const char *typed, const char *mangled)
{
    return !starts_with(mangled, "_ZZ") && name_matches(typed, mangled);
}

static const struct ptx_variable *declaration_of(const struct device *device, const char *name)
{
    VEC_EACH(unit, device->library->units)
        VEC_EACH(variable, symbols_module(*unit)->variables)
            if (((*variable)->space == PTX_GLOBAL || (*variable)->space == PTX_CONST) &&
                names_global(name, (*variable)->name))
                return *variable;
    return NULL;
}

bool device_declares_variable(const struct device *device, const char *name)
{
    return declaration_of(device, name);
}

const struct region *device_find_variable(struct device *device, const char *name)
{
    take_notes_so_far(device);
    VEC_EACH(process, device->processes)
        VEC_EACH(module, (*process)->modules)
            VEC_EACH(variable, (*module)->variables)
                if (!(*variable)->freed && (*variable)->name && names_global(name, (*variable)->name))
                    return *variable;
    const struct ptx_variable *declared = declaration_of(device, name);
    VEC_EACH(process, device->processes) {
        const struct region *region = declared && (*process)->real ? real_find_variable(*process, declared) : NULL;
        if (region)
            return region;
    }
    return NULL;
}

bool device_hides(struct device *device, uint64_t address)
{
    const struct region *region = device_find_region(device, address, &(struct process *){0});
    return region && region->kind != REGION_MANAGED && region->kind != REGION_PINNED;
}

struct host_caller device_launcher(struct device *device, struct arena *arena)
{
    const struct work *work = device->current;
    if (!work)
        return (struct host_caller){0};
    struct host_caller caller = {work->process->pid, work->request.thread, work->waiter != NULL};
    if (arena && work->process->host_lines)
        caller.line_count =
            host_lines_find(work->process->host_lines, work->request.origin, ORIGIN_DEPTH, arena, caller.lines);
    return caller;
}

struct host_caller device_culprit(const struct device *device)
{
    const struct client *client = device->held;
    return client ? (struct host_caller){client->process->pid, client->request.thread, true} : (struct host_caller){0};
}

bool device_shares_memory(const struct device *device)
{
    VEC_EACH(region, device->current->process->gpu.memory.regions)
        if (!(*region)->freed && (*region)->kind >= REGION_MANAGED && (*region)->kind <= REGION_REGISTERED)
            return true;
    return false;
}
