#include "device/modules.h"

#include "binary/cubin.h"
#include "binary/executable.h"
#include "binary/supplies.h"
#include "device/backend.h"
#include "device/limits.h"
#include "device/memory.h"
#include "device/process.h"
#include "device/state.h"
#include "device/timeline/recording.h"
#include "symbols/names.h"
#include "symbols/source/sites.h"
#include "symbols/variables.h"

// A kernel is taken to use this many registers if there is no machine code to say.
enum { ASSUMED_REGISTERS = 32 };

static void add_sources(struct loaded_module *module, const struct package *package)
{
    VEC_EACH(unit, package->units) {
        VEC_PUSH(module->sources, symbols_module(*unit));
        source_build_set_process(symbols_build(*unit), module->process->pid);
    }
    if (!module->problem)
        module->problem = package->problem;
}

void module_payload_append(struct text *payload, struct bytes image)
{
    uint64_t size = image.size;
    text_append(payload, (const char *)&size, sizeof size);
    if (size)
        text_append(payload, (const char *)image.data, image.size);
}

// Puts supplied PTX in the place of the image that it stands for. An image that comes alone stays too, as if it had
// been linked from that PTX, since its machine code has the register counts. Gives whether any PTX was supplied.
static bool apply_supplies(const struct supplies *supplies, struct cursor payload, struct text *changed,
                           enum producer *producer)
{
    struct cursor rest = payload;
    struct bytes first = next_fatbin(&rest);
    bool is_alone = !cursor_left(&rest);

    VEC(struct bytes) images = {0};
    bool has_supplied_ptx = false;
    for (struct cursor inputs = is_alone ? payload : rest; cursor_left(&inputs);) {
        struct bytes image = next_fatbin(&inputs);
        const struct supplied_code *code = supplied_code(supplies, image);
        if (code)
            *producer = code->producer;
        if (code && *code->ptx) {
            image = (struct bytes){(const uint8_t *)code->ptx, strlen(code->ptx)};
            has_supplied_ptx = true;
        }
        VEC_PUSH(images, image);
    }

    if (has_supplied_ptx) {
        module_payload_append(changed, first);
        VEC_EACH(image, images)
            module_payload_append(changed, *image);
    }
    VEC_FREE(images);
    return has_supplied_ptx;
}

struct loaded_module *module_load(struct process *process, struct cursor payload, enum producer producer)
{
    struct library *library = process->device->library;
    AUTO_TEXT struct text changed = {0};
    bool has_supplied_ptx = apply_supplies(library_supplies(library), payload, &changed, &producer);
    if (has_supplied_ptx)
        payload = (struct cursor){.bytes = {(const uint8_t *)changed.bytes, changed.length}};

    unsigned architecture = process->model.architecture;
    struct loaded_module *module = NEW(struct loaded_module);
    module->process = process;
    module->has_supplied_ptx = has_supplied_ptx;
    if (process->device->options.announces_launches) {
        size_t size = payload.bytes.size;
        module->payload = (struct bytes){memcpy(allocate(size), payload.bytes.data, size), size};
    }

    // If the first fatbin links others, its PTX is in those, and only its machine code matters.
    struct bytes first = next_fatbin(&payload);
    bool links_others = cursor_left(&payload) > 0;
    module->resources = library_add_made_by(library, first, architecture, links_others, producer);
    add_sources(module, module->resources);
    while (cursor_left(&payload))
        add_sources(module, library_add_made_by(library, next_fatbin(&payload), architecture, false, producer));

    VEC_PUSH(process->modules, module);
    return module;
}

static void drop_image(struct loaded_module *module, unsigned gpu)
{
    struct image *image = module->images[gpu];
    if (!image)
        return;

    VEC_EACH(kernel, module->process->kernels)
        if (kernel->module == module && kernel_describe(kernel->kernel)->image == image)
            kernel->module = NULL;

    if (!timeline_keep_image(module->process, image))
        image_destroy(image);
    module->images[gpu] = NULL;
}

void module_unload(struct loaded_module *module)
{
    for (unsigned gpu = 0; gpu < MOST_GPUS; gpu++)
        drop_image(module, gpu);

    for (size_t i = module->variables.count; i-- > 0;)
        memory_free(module->process, module->variables.items[i]);
    VEC_FREE(module->variables);
    name_map_release(&module->managed_variables);

    VEC_FREE(module->sources);
    free((void *)module->payload.data);
    module->payload = (struct bytes){0};
}

static void reset_gpu(struct loaded_module *module, unsigned gpu)
{
    drop_image(module, gpu);
    for (size_t i = module->variables.count; i-- > 0;) {
        struct region *region = module->variables.items[i];
        if (region->device == gpu && region->kind != REGION_MANAGED) {
            memory_free(module->process, region);
            VEC_REMOVE(module->variables, i);
        }
    }
}

void modules_reset_gpu(struct process *process, unsigned gpu)
{
    VEC_EACH(module, process->modules)
        reset_gpu(*module, gpu);
}

// Making an image

enum region_kind variable_region_kind(const struct ptx_variable *variable)
{
    if (variable->managed)
        return REGION_MANAGED;
    return variable->space == PTX_CONST ? REGION_CONSTANT : REGION_VARIABLE;
}

static struct region *allocate_variable(void *context, const struct ptx_variable *variable, bool *initialized)
{
    struct loaded_module *module = context;
    struct region *shared = variable->managed ? name_map_find(&module->managed_variables, variable->name) : NULL;
    *initialized = shared != NULL;
    if (shared)
        return shared;

    const struct backend *backend = module->process->device->backend;
    struct region *region = backend->place_variable(module, module->loading_gpu, variable, initialized);
    if (!region)
        return NULL;

    region->name = variable->name;
    VEC_PUSH(module->variables, region);
    if (variable->managed)
        name_map_put(&module->managed_variables, variable->name, strlen(variable->name), region);
    return region;
}

static void mark_visible(void *context, const struct ptx_function *function, bool *registers)
{
    const struct loaded_module *module = context;
    symbols_mark_registers(library_symbols(module->process->device->library, function->module), function, registers);
}

static void annotate(void *context, struct code *code, struct arena *arena)
{
    const struct loaded_module *module = context;
    checker_annotate(module->process->checker, code, arena);
}

enum status module_load_image(struct loaded_module *module, unsigned gpu)
{
    struct device *device = module->process->device;
    if (module->images[gpu])
        return SUCCESS;

    struct image_host host = {
        .context = module, .allocate = allocate_variable, .only_with_variables = !device->options.debugging};
    if (module->process->checker) {
        host.mark_visible = mark_visible;
        host.annotate = annotate;
    }

    module->loading_gpu = gpu;
    struct error *error = image_create(module->sources.items, module->sources.count, host, &module->images[gpu]);
    if (!error)
        return SUCCESS;

    event_raise(&device->pending_event, DEVICE_NOTICE, "%s", error->message);
    error_free(error);
    return OUT_OF_MEMORY;
}

// Finding kernels and variables

static uint32_t register_count(const struct loaded_module *module, const struct ptx_function *function)
{
    uint32_t count = module->resources->cubin ? cubin_register_count(module->resources->cubin, function->name) : 0;
    return count ? count : ASSUMED_REGISTERS;
}

static struct kernel_facts facts_of(const struct loaded_module *module, const struct kernel *kernel, uint64_t id)
{
    const struct kernel_info *info = kernel_describe(kernel);
    const uint32_t *cluster = info->function->required_cluster;
    uint32_t registers = register_count(module, info->function);
    return (struct kernel_facts){.id = id,
                                 .parameter_bytes = info->parameter_bytes,
                                 .shared_bytes = info->shared_bytes,
                                 .local_bytes = info->local_bytes,
                                 .constant_bytes = info->constant_bytes,
                                 .registers = registers,
                                 .most_threads = limits_most_threads(info->function, registers),
                                 .architecture = info->function->module->target,
                                 .required_cluster = {cluster[0], cluster[1], cluster[2]},
                                 .largest_cluster = info->function->largest_cluster,
                                 .needs_cluster = info->function->needs_cluster || cluster[0],
                                 .grid_counts_clusters = info->function->grid_counts_clusters};
}

// With no problem to blame, the symbol is simply not there. Otherwise it may be in code that cannot run here.
static enum status fail_to_find(struct loaded_module *module, const char *what, const char *name, const char *problem)
{
    if (!problem)
        return NOT_FOUND;

    AUTO_FREE char *readable = demangle(name);
    event_raise(&module->process->device->pending_event, DEVICE_REFUSED, "cannot load the code of the %s %s: %s", what,
                readable, problem);
    return NO_KERNEL_IMAGE;
}

enum status module_find_kernel(struct loaded_module *module, unsigned gpu, const char *name,
                               struct loaded_kernel **result)
{
    struct process *process = module->process;
    enum status status = module_load_image(module, gpu);
    if (status != SUCCESS)
        return status;

    struct kernel *kernel;
    struct error *error = image_find_kernel(module->images[gpu], name, &kernel);
    if (!kernel) {
        status = fail_to_find(module, "kernel", name, error ? error->message : module->problem);
        error_free(error);
        return status;
    }

    VEC_PUSH(process->kernels, {kernel, module, facts_of(module, kernel, process->kernels.count)});
    *result = &VEC_LAST(process->kernels);
    return SUCCESS;
}

enum status module_find_variable(struct loaded_module *module, unsigned gpu, const char *name, struct region **result)
{
    enum status status = module_load_image(module, gpu);
    if (status != SUCCESS)
        return status;

    *result = image_find_variable(module->images[gpu], name);
    return *result ? SUCCESS : fail_to_find(module, "variable", name, module->problem);
}
