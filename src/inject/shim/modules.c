// Modules, kernels and variables. A module is sent to warpstep when something first needs it.
#include "inject/shim/shim.h"

static VEC(struct module *) modules;
static struct number_map kernels, variables; // By host stub and by handle; by host shadow.
static bool all_loaded;

struct module *module_create(void)
{
    LOCKED;
    struct module *module = handle_new(HANDLE_MODULE, sizeof *module);
    VEC_PUSH(modules, module);
    all_loaded = false;
    return module;
}

void modules_describe(struct text *payload)
{
    VEC_EACH(module, modules)
        if ((*module)->images.count)
            append_image(payload, (*module)->images.items[0]);
}

enum status module_load(struct module *module, bool must_work)
{
    LOCKED;
    if (module->loaded)
        return SUCCESS;
    AUTO_TEXT struct text payload = {0};
    struct reply reply;
    VEC_EACH(image, module->images)
        append_image(&payload, *image);
    CHECK(exchange(&(struct request){.kind = REQUEST_LOAD, .payload_size = payload.length, .values = {must_work}},
                   payload.bytes, &reply, NULL));
    module->id = reply.values[0];
    module->loaded = true;
    return SUCCESS;
}

void modules_load_all(void)
{
    LOCKED;
    for (size_t i = 0; !all_loaded && i < modules.count; i++)
        if (modules.items[i]->images.count)
            module_load(modules.items[i], false);
    all_loaded = true;
}

void modules_forget_loads(void)
{
    VEC_EACH(module, modules)
        (*module)->loaded = false;
    all_loaded = false;
}

void module_destroy(struct module *module)
{
    LOCKED;
    for (size_t i = 0; i < modules.count; i++)
        if (modules.items[i] == module)
            VEC_REMOVE(modules, i);
    VEC_EACH(kernel, module->kernels) {
        if (number_map_get(&kernels, (uintptr_t)(*kernel)->stub) == *kernel)
            number_map_remove(&kernels, (uintptr_t)(*kernel)->stub);
        number_map_remove(&kernels, (uintptr_t)*kernel);
        free((*kernel)->name);
        free((*kernel)->parameters);
        free(*kernel);
    }
    VEC_EACH(variable, module->variables) {
        number_map_remove(&variables, (uintptr_t)(*variable)->shadow);
        free(*variable);
    }
    VEC_EACH(image, module->owned)
        free(*image);
    VEC_FREE(module->owned);
    VEC_FREE(module->images);
    VEC_FREE(module->kernels);
    VEC_FREE(module->variables);
    handle_free(module);
}

struct kernel *module_add_kernel(struct module *module, const char *name, const void *stub)
{
    LOCKED;
    struct kernel *kernel = NEW(struct kernel);
    kernel->module = module;
    kernel->name = copy_string(name);
    kernel->stub = stub;
    VEC_PUSH(module->kernels, kernel);
    number_map_put(&kernels, (uintptr_t)kernel, kernel);
    // A template that several files instantiate has one stub. As the linker does, the first is kept.
    if (stub && !number_map_get(&kernels, (uintptr_t)stub))
        number_map_put(&kernels, (uintptr_t)stub, kernel);
    return kernel;
}

void module_add_variable(struct module *module, struct variable variable)
{
    LOCKED;
    VEC_PUSH(module->variables, memcpy(NEW(struct variable), &variable, sizeof variable));
    number_map_put(&variables, (uintptr_t)variable.shadow, VEC_LAST(module->variables));
}

static enum status ask_by_name(enum request_kind kind, struct module *module, const char *name, struct reply *reply,
                               void **payload)
{
    CHECK(module_load(module, false));
    struct request request = {
        .kind = kind, .device = this_thread.device, .payload_size = strlen(name), .values = {module->id}};
    return exchange(&request, name, reply, payload);
}

enum status module_variable(struct module *module, const char *name, struct memory_info *memory)
{
    struct reply reply;
    CHECK(ask_by_name(REQUEST_VARIABLE, module, name, &reply, NULL));
    *memory = reply.memory;
    return SUCCESS;
}

enum status symbol_memory(const void *shadow, struct memory_info *memory)
{
    LOCKED;
    const struct variable *variable = number_map_get(&variables, (uintptr_t)shadow);
    if (!variable) { // The program names a managed variable by its real address.
        *memory = memory_locate(shadow);
        return memory->kind == MEMORY_KIND_MANAGED && memory->address == (uintptr_t)shadow ? SUCCESS : INVALID_SYMBOL;
    }
    enum status status = module_variable(variable->module, variable->name, memory);
    return status == NOT_FOUND ? INVALID_SYMBOL : status;
}

enum status kernel_find(const void *function, struct kernel **result, struct kernel_on_device **here)
{
    LOCKED;
    struct kernel *kernel = *result = number_map_get(&kernels, (uintptr_t)function);
    REQUIRE(kernel, function ? INVALID_HANDLE : INVALID_DEVICE_FUNCTION);
    *here = &kernel->on[this_thread.device];
    unsigned age = session()->resets[this_thread.device] + 1;
    if ((*here)->known_since == age)
        return SUCCESS;
    struct reply reply;
    void *parameters = NULL;
    CHECK(ask_by_name(REQUEST_KERNEL, kernel->module, kernel->name, &reply, &parameters));
    if (kernel->parameters)
        free(parameters);
    else
        kernel->parameters = parameters;
    kernel->parameter_count = reply.payload_size / sizeof(struct kernel_parameter);
    **here = (struct kernel_on_device){.facts = reply.kernel,
                                       .known_since = age,
                                       .dynamic_shared_limit =
                                           DEFAULT_SHARED_LIMIT - MIN(reply.kernel.shared_bytes, DEFAULT_SHARED_LIMIT),
                                       .carveout = -1,
                                       .cluster = reply.kernel.required_cluster};
    return SUCCESS;
}

enum status kernel_get_attribute(const void *function, int attribute, int *value)
{
    struct kernel *kernel;
    struct kernel_on_device *here;
    REQUIRE(value && attribute >= 0 && attribute < KERNEL_ATTRIBUTE_COUNT, INVALID_VALUE);
    CHECK(kernel_find(function, &kernel, &here));
    const int64_t values[KERNEL_ATTRIBUTE_COUNT] = {
        [KERNEL_MOST_THREADS] = here->facts.most_threads,
        [KERNEL_SHARED_BYTES] = here->facts.shared_bytes,
        [KERNEL_CONSTANT_BYTES] = here->facts.constant_bytes,
        [KERNEL_LOCAL_BYTES] = here->facts.local_bytes,
        [KERNEL_REGISTERS] = here->facts.registers,
        [KERNEL_PTX_VERSION] = here->facts.architecture,
        [KERNEL_BINARY_VERSION] = session()->model.architecture,
        [KERNEL_DYNAMIC_SHARED_LIMIT] = here->dynamic_shared_limit,
        [KERNEL_CARVEOUT] = here->carveout,
        [KERNEL_NEEDS_CLUSTER] = here->facts.required_cluster.x != 0,
        [KERNEL_CLUSTER_X] = here->cluster.x,
        [KERNEL_CLUSTER_Y] = here->cluster.y,
        [KERNEL_CLUSTER_Z] = here->cluster.z,
        [KERNEL_LARGE_CLUSTERS] = here->large_clusters,
    };
    *value = (int)values[attribute];
    return SUCCESS;
}

enum status kernel_set_attribute(const void *function, int attribute, int value)
{
    struct kernel *kernel;
    struct kernel_on_device *here;
    CHECK(kernel_find(function, &kernel, &here));
    switch (attribute) {
    case KERNEL_DYNAMIC_SHARED_LIMIT:
        REQUIRE(value >= 0 && (uint32_t)value + here->facts.shared_bytes <= session()->model.shared_per_block,
                INVALID_VALUE);
        here->dynamic_shared_limit = (uint32_t)value;
        return SUCCESS;
    case KERNEL_CARVEOUT:
        REQUIRE(value >= -1 && value <= 100, INVALID_VALUE);
        here->carveout = value;
        return SUCCESS;
    case KERNEL_CLUSTER_X:
    case KERNEL_CLUSTER_Y:
    case KERNEL_CLUSTER_Z:
        *(uint32_t *[]){&here->cluster.x, &here->cluster.y, &here->cluster.z}[attribute - KERNEL_CLUSTER_X] =
            (uint32_t)value;
        return SUCCESS;
    case KERNEL_LARGE_CLUSTERS:
        here->large_clusters = value;
        return SUCCESS;
    default:
        return attribute == KERNEL_CLUSTER_POLICY ? SUCCESS : INVALID_VALUE;
    }
}

enum status kernel_occupancy(const void *function, int threads, size_t dynamic_shared, int *blocks)
{
    struct kernel *kernel;
    struct kernel_on_device *here;
    struct reply reply;
    REQUIRE(blocks && threads > 0, INVALID_VALUE);
    CHECK(kernel_find(function, &kernel, &here));
    struct launch_request shape = {.kernel = here->facts.id,
                                   .block = {(uint32_t)threads, 1, 1},
                                   .dynamic_shared = (uint32_t)MIN(dynamic_shared, UINT32_MAX),
                                   .dynamic_shared_limit = here->dynamic_shared_limit};
    CHECK(exchange(&(struct request){.kind = REQUEST_OCCUPANCY, .launch = shape}, NULL, &reply, NULL));
    *blocks = (int)reply.values[0];
    return SUCCESS;
}

enum status launch_command(const void *function, struct launch_shape shape, void **arguments, void **extra,
                           struct command *command)
{
    struct kernel *kernel;
    struct kernel_on_device *here;
    CHECK(kernel_find(function, &kernel, &here));
    struct launch_request launch = {here->facts.id,
                                    shape.grid,
                                    shape.block,
                                    here->cluster,
                                    (uint32_t)MIN(shape.dynamic_shared, UINT32_MAX),
                                    here->dynamic_shared_limit,
                                    shape.cooperative,
                                    here->large_clusters};
    for (unsigned i = 0; i < shape.attribute_count; i++) { // The others tune speed, or allow more overlap.
        const struct launch_attribute *attribute = &shape.attributes[i];
        if (attribute->id == ATTRIBUTE_COOPERATIVE)
            launch.cooperative = attribute->flag != 0;
        else if (attribute->id == ATTRIBUTE_CLUSTER)
            launch.cluster = attribute->cluster;
        else if (attribute->id == ATTRIBUTE_EVENT || attribute->id == ATTRIBUTE_COMPLETION_EVENT)
            refuse("a launch attribute that records an event is not supported by the virtual GPU");
    }
    AUTO_FREE uint8_t *parameters = allocate(here->facts.parameter_bytes);
    if (!arguments && kernel->parameter_count)
        REQUIRE(copy_packed(extra, parameters, here->facts.parameter_bytes), INVALID_VALUE);
    for (size_t i = 0; arguments && i < kernel->parameter_count; i++)
        memcpy(parameters + kernel->parameters[i].offset, arguments[i], kernel->parameters[i].size);
    *command = (struct command){.request = {.kind = REQUEST_LAUNCH,
                                            .device = this_thread.device,
                                            .payload_size = here->facts.parameter_bytes,
                                            .launch = launch},
                                .parameters = parameters,
                                .function = function};
    parameters = NULL;
    record_origin(&command->request);
    return SUCCESS;
}

enum status launch(const void *function, struct launch_shape shape, void **arguments, void **extra, void *stream)
{
    struct command command;
    CHECK(references_refresh());
    CHECK(launch_command(function, shape, arguments, extra, &command));
    return stream_submit(stream, command);
}
