// Finds kernels, keeps their attributes, and turns launches into work.
#include "inject/shim/kernels.h"

#include "base/map.h"
#include "inject/shim/connection.h"
#include "inject/shim/launch_attributes.h"
#include "inject/shim/modules.h"
#include "inject/shim/require.h"
#include "inject/shim/streams.h"
#include "inject/shim/texture_references.h"
#include "inject/shim/threads.h"

static struct number_map kernels; // By stub, and by handle.

struct shim_kernel *kernel_create(struct shim_module *module, const char *name, const void *stub)
{
    SHIM_LOCKED;
    struct shim_kernel *kernel = NEW(struct shim_kernel);
    kernel->module = module;
    kernel->name = copy_string(name);
    kernel->stub = stub;
    VEC_PUSH(module->kernels, kernel);
    number_map_put(&kernels, (uintptr_t)kernel, kernel);

    // A template that several files instantiate has one stub. As the linker does, the shim keeps the first.
    if (stub && !number_map_get(&kernels, (uintptr_t)stub))
        number_map_put(&kernels, (uintptr_t)stub, kernel);
    return kernel;
}

void kernel_destroy(struct shim_kernel *kernel)
{
    if (number_map_get(&kernels, (uintptr_t)kernel->stub) == kernel)
        number_map_remove(&kernels, (uintptr_t)kernel->stub);
    number_map_remove(&kernels, (uintptr_t)kernel);

    free(kernel->name);
    free(kernel->parameters.items);
    free(kernel);
}

struct kernel_on_device *kernel_here(struct shim_kernel *kernel)
{
    return &kernel->on[this_thread.device];
}

static enum status load_on_current_device(struct shim_kernel *kernel, unsigned reset_count)
{
    struct reply reply;
    void *parameters = NULL;
    CHECK(module_look_up_kernel(kernel->module, kernel->name, kernel->stub, &reply, &parameters));

    // They are the same on every device, and another thread may be reading the first copy.
    if (kernel->parameters.items)
        free(parameters);
    else
        kernel->parameters =
            (struct parameter_layout){parameters, reply.payload_size / sizeof(struct kernel_parameter)};

    *kernel_here(kernel) = (struct kernel_on_device){
        .is_known = true,
        .known_at_reset = reset_count,
        .facts = reply.kernel,
        .dynamic_shared_limit = DEFAULT_SHARED_LIMIT - MIN(reply.kernel.shared_bytes, DEFAULT_SHARED_LIMIT),
        .carveout = cudaSharedmemCarveoutDefault,
        .cluster = reply.kernel.required_cluster,
    };
    return SUCCESS;
}

struct shim_kernel *kernel_look_up(const void *function)
{
    SHIM_LOCKED;
    return number_map_get(&kernels, (uintptr_t)function);
}

bool kernel_is_loaded(struct shim_kernel *kernel)
{
    const struct kernel_on_device *here = kernel_here(kernel);
    return here->is_known && here->known_at_reset == session()->resets[this_thread.device];
}

enum status kernel_find(const void *function, struct shim_kernel **kernel)
{
    SHIM_LOCKED;
    *kernel = number_map_get(&kernels, (uintptr_t)function);
    if (!*kernel)
        return function ? INVALID_HANDLE : INVALID_DEVICE_FUNCTION;

    if (kernel_is_loaded(*kernel))
        return SUCCESS;
    return load_on_current_device(*kernel, session()->resets[this_thread.device]);
}

enum status kernel_get_attribute(const void *function, CUfunction_attribute attribute, int *value)
{
    enum { ATTRIBUTE_COUNT = CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE + 1 };
    struct shim_kernel *kernel;
    REQUIRE(value && (unsigned)attribute < ATTRIBUTE_COUNT, INVALID_VALUE);
    CHECK(kernel_find(function, &kernel));

    const struct kernel_on_device *here = kernel_here(kernel);
    const int64_t values[ATTRIBUTE_COUNT] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = here->facts.most_threads,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = here->facts.shared_bytes,
        [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = here->facts.constant_bytes,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = here->facts.local_bytes,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = here->facts.registers,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = here->facts.architecture,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = session()->model.architecture,

        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = here->dynamic_shared_limit,
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = here->carveout,
        [CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET] = here->facts.needs_cluster,
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = here->cluster.x,
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT] = here->cluster.y,
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH] = here->cluster.z,
        [CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] = here->large_clusters,
        [CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE] = here->cluster_policy,
    };
    return store_result(value, (int)values[attribute]);
}

// What the kernel's source has fixed cannot be changed.
static enum status set_cluster_side(uint32_t *side, uint32_t fixed, int value)
{
    REQUIRE(value >= 0 && (!fixed || fixed == (uint32_t)value), INVALID_VALUE);
    *side = (uint32_t)value;
    return SUCCESS;
}

enum status kernel_set_attribute(const void *function, CUfunction_attribute attribute, int value)
{
    struct shim_kernel *kernel;
    CHECK(kernel_find(function, &kernel));
    struct kernel_on_device *here = kernel_here(kernel);

    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        REQUIRE(value >= 0, INVALID_VALUE);
        REQUIRE((uint32_t)value + here->facts.shared_bytes <= session()->model.shared_per_block, INVALID_VALUE);
        here->dynamic_shared_limit = (uint32_t)value;
        return SUCCESS;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        REQUIRE(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared, INVALID_VALUE);
        here->carveout = value;
        return SUCCESS;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
        return set_cluster_side(&here->cluster.x, here->facts.required_cluster.x, value);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
        return set_cluster_side(&here->cluster.y, here->facts.required_cluster.y, value);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        return set_cluster_side(&here->cluster.z, here->facts.required_cluster.z, value);
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
        here->large_clusters = value != 0;
        return SUCCESS;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        REQUIRE(value >= 0 && value <= CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING, INVALID_VALUE);
        here->cluster_policy = value;
        return SUCCESS;
    default:
        return INVALID_VALUE;
    }
}

static enum status make_launch_request(const struct launch_description *launch, const struct kernel_on_device *here,
                                       struct launch_request *request)
{
    *request = (struct launch_request){
        .kernel = here->facts.id,
        .grid = launch->grid,
        .block = launch->block,
        .cluster = here->cluster,
        .dynamic_shared = (uint32_t)MIN(launch->dynamic_shared, UINT32_MAX), // A size that is too large must stay so.
        .dynamic_shared_limit = here->dynamic_shared_limit,
        .large_clusters = here->large_clusters,
        .buffer_bytes = launch_arguments_buffer_bytes(launch->arguments),
    };
    return launch_attributes_apply(launch, &here->facts, request);
}

enum status launch_occupancy(const struct launch_description *launch, struct launch_request *request, int *blocks)
{
    struct shim_kernel *kernel;
    CHECK(kernel_find(launch->function, &kernel));
    CHECK(make_launch_request(launch, kernel_here(kernel), request));

    struct reply reply;
    CHECK(exchange(&(struct request){.kind = REQUEST_OCCUPANCY, .launch = *request}, NULL, &reply, NULL));
    return store_result(blocks, (int)reply.blocks);
}

enum status kernel_occupancy(const void *function, int threads, size_t dynamic_shared, int *blocks)
{
    REQUIRE(blocks && threads > 0, INVALID_VALUE);
    struct launch_description launch = {function, .block = {(uint32_t)threads, 1, 1}, dynamic_shared};
    struct launch_request request;
    return launch_occupancy(&launch, &request, blocks);
}

enum status make_launch_work(const struct launch_description *launch, struct work_item *work)
{
    struct shim_kernel *kernel;
    CHECK(kernel_find(launch->function, &kernel));
    const struct kernel_on_device *here = kernel_here(kernel);
    struct request request = {
        .kind = REQUEST_LAUNCH, .device = this_thread.device, .payload_size = here->facts.parameter_bytes};
    CHECK(make_launch_request(launch, here, &request.launch));

    uint8_t *parameters = allocate(request.payload_size);
    if (!launch_arguments_pack(launch->arguments, kernel->parameters, parameters, request.payload_size)) {
        free(parameters);
        return INVALID_VALUE;
    }

    *work = (struct work_item){.request = request, .parameters = parameters, .function = launch->function};
    record_origin(&work->request);
    return SUCCESS;
}

enum status launch_kernel(const struct launch_description *launch, CUstream stream)
{
    struct work_item work;
    CHECK(texture_references_refresh());
    CHECK(make_launch_work(launch, &work));
    return stream_submit_launch(stream, work, launch->attributes, launch->attribute_count);
}
