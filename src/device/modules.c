// The code that a process has loaded. Each GPU gets its own image of a module, when it first needs one.
#include "binary/cubin.h"
#include "device/real/real.h"

enum { ASSUMED_REGISTERS = 32 };

static struct bytes next_fatbin(struct cursor *payload)
{
    return cursor_slice(payload, cursor_number(payload, sizeof(uint64_t)));
}

static void add_sources(struct module *module, const struct package *package)
{
    VEC_EACH(unit, package->units)
        VEC_PUSH(module->sources, symbols_module(*unit));
    module->problem = module->problem ? module->problem : package->problem;
}

struct module *module_load(struct process *process, struct cursor payload)
{
    struct library *library = process->device->library;
    struct module *module = NEW(struct module);
    if (process->device->options.announces_launches)
        module->payload = (struct bytes){memcpy(allocate(payload.bytes.size), payload.bytes.data, payload.bytes.size),
                                         payload.bytes.size};
    struct bytes first = next_fatbin(&payload);
    bool linked = cursor_left(&payload);
    module->process = process;
    module->resources = library_add(library, first, process->model.architecture, linked);
    add_sources(module, module->resources);
    while (cursor_left(&payload))
        add_sources(module, library_add(library, next_fatbin(&payload), process->model.architecture, false));
    VEC_PUSH(process->modules, module);
    return module;
}

void module_unload(struct module *module, int device)
{
    struct process *process = module->process;
    for (int i = 0; i < MOST_GPUS; i++) {
        if (!module->images[i] || (device >= 0 && i != device))
            continue;
        VEC_EACH(kernel, process->kernels)
            if (kernel->module == module && kernel_describe(kernel->kernel)->image == module->images[i])
                kernel->module = NULL;
        image_destroy(module->images[i]);
        module->images[i] = NULL;
    }
    for (size_t i = module->variables.count; i-- > 0;) {
        struct region *region = module->variables.items[i];
        if (device < 0 || (region->device == device && region->kind != REGION_MANAGED)) {
            free_region(process, region);
            VEC_REMOVE(module->variables, i);
        }
    }
    if (device >= 0)
        return;
    VEC_FREE(module->sources);
    free((void *)module->payload.data);
    module->payload = (struct bytes){0};
    VEC_FREE(module->variables);
    name_map_release(&module->managed);
}

static struct region *allocate_variable(void *context, const struct ptx_variable *variable, bool *initialized)
{
    struct module *module = context;
    struct region *region = variable->managed ? name_map_find(&module->managed, variable->name) : NULL;
    *initialized = region != NULL;
    if (region)
        return region;
    enum region_kind kind = variable->managed              ? REGION_MANAGED
                            : variable->space == PTX_CONST ? REGION_CONSTANT
                                                           : REGION_VARIABLE;
    region = module->process->real ? real_place_variable(module, variable, initialized)
             : module->process->device->is_replay
                 ? replay_place_variable(module, variable, initialized)
                 : allocate_region(module->process,
                                   (struct memory_info){.size = variable->size, .device = module->loading_for}, kind);
    if (!region)
        return NULL;
    region->name = variable->name;
    VEC_PUSH(module->variables, region);
    if (variable->managed)
        name_map_put(&module->managed, variable->name, strlen(variable->name), region);
    return region;
}

static void mark_visible(void *context, const struct ptx_function *function, bool *registers)
{
    const struct module *module = context;
    symbols_mark_registers(library_symbols(module->process->device->library, function->module), function, registers);
}

static void annotate(void *context, struct code *code, struct arena *arena)
{
    checker_annotate(((struct module *)context)->process->checker, code, arena);
}

static enum status load_image(struct module *module, unsigned gpu)
{
    struct device *device = module->process->device;
    if (module->images[gpu])
        return SUCCESS;
    module->loading_for = gpu;
    struct image_host host = {module, allocate_variable, .mark_visible = module->process->checker ? mark_visible : NULL,
                              .only_with_variables = !device->options.debugging,
                              .annotate = module->process->checker ? annotate : NULL};
    struct error *error = image_create(module->sources.items, module->sources.count, host, &module->images[gpu]);
    if (!error)
        return SUCCESS;
    raise_event(device, DEVICE_NOTICE, "%s", error->message);
    error_free(error);
    return OUT_OF_MEMORY;
}

static struct kernel_facts facts_of(const struct module *module, const struct kernel *kernel)
{
    const struct kernel_info *info = kernel_describe(kernel);
    const uint32_t *cluster = info->function->required_cluster;
    uint32_t registers =
        module->resources->cubin ? cubin_register_count(module->resources->cubin, info->function->name) : 0;
    registers = registers ? registers : ASSUMED_REGISTERS;
    return (struct kernel_facts){.id = module->process->kernels.count,
                                 .parameter_bytes = info->parameter_bytes,
                                 .shared_bytes = info->shared_bytes,
                                 .local_bytes = info->local_bytes,
                                 .constant_bytes = info->constant_bytes,
                                 .registers = registers,
                                 .most_threads = most_threads_for(info->function, registers),
                                 .architecture = info->function->module->target,
                                 .required_cluster = {cluster[0], cluster[1], cluster[2]}};
}

static enum status refuse_symbol(struct module *module, const char *what, const char *name, const char *problem)
{
    if (!problem)
        return NOT_FOUND;
    AUTO_FREE char *readable = demangle(name);
    raise_event(module->process->device, DEVICE_REFUSED, "cannot load the code of the %s %s: %s", what, readable,
                problem);
    return NO_KERNEL_IMAGE;
}

enum status module_find_kernel(struct module *module, unsigned device, const char *name, struct loaded_kernel **result)
{
    enum status status = load_image(module, device);
    if (status != SUCCESS)
        return status;
    struct kernel *kernel;
    struct error *error = image_find_kernel(module->images[device], name, &kernel);
    if (!kernel) {
        status = refuse_symbol(module, "kernel", name, error ? error->message : module->problem);
        error_free(error);
        return status;
    }
    VEC_PUSH(module->process->kernels, {kernel, module, facts_of(module, kernel)});
    *result = &VEC_LAST(module->process->kernels);
    return SUCCESS;
}

enum status module_find_variable(struct module *module, unsigned device, const char *name, struct region **result)
{
    enum status status = load_image(module, device);
    if (status != SUCCESS)
        return status;
    *result = image_find_variable(module->images[device], name);
    return *result ? SUCCESS : refuse_symbol(module, "variable", name, module->problem);
}
