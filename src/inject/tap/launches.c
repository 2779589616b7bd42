// The hooks for launches, and the request that holds one.
#include "inject/tap/launches.h"

#include "inject/python/stops.h"
#include "inject/python/tensors.h"
#include "inject/tap/connection.h"
#include "inject/tap/failures.h"
#include "inject/tap/launch_watch.h"
#include "inject/tap/modules.h"
#include "inject/tap/recording.h"
#include "inject/tap/stream_capture.h"

static _Thread_local bool lets_launches_pass;

const uint32_t *warpstep_idle_flag(void)
{
    return &shared_header()->idle;
}

uint64_t warpstep_stops_version(void)
{
    const struct tap_shared_header *header = shared_header();
    bool can_stop = header->debugging && !header->idle;
    return can_stop ? __atomic_load_n(&header->generation, __ATOMIC_RELAXED) : 0;
}

bool warpstep_let_launches_pass(bool lets_pass)
{
    bool previous = lets_launches_pass;
    lets_launches_pass = lets_pass;
    return previous;
}

bool kernel_could_stop(CUfunction function)
{
    const struct tap_shared_header *header = shared_header();
    if (!header->watching || header->idle || lets_launches_pass)
        return false;

    const struct tap_kernel *kernel = kernel_find(function);
    if (!kernel || kernel->lacks_ptx)
        return false;
    return kernel->passed_generation != __atomic_load_n(&header->generation, __ATOMIC_RELAXED);
}

static void count_launch(const struct program_launch *launch)
{
    struct tap_shared_header *header = shared_header();
    const struct tap_kernel *kernel = header->watching ? kernel_find(launch->function) : NULL;

    __atomic_add_fetch(&header->launches, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&header->blocks, dim3_volume(launch->grid), __ATOMIC_RELAXED);
    if (!kernel || kernel->lacks_ptx)
        __atomic_add_fetch(&header->launches_without_ptx, 1, __ATOMIC_RELAXED);
}

static CUfunction function_in_current_context(const struct tap_kernel *kernel)
{
    CUfunction function = kernel->handle;
    if (!kernel->is_function)
        DRIVER(cuKernelGetFunction)(&function, kernel->handle);
    return function;
}

// An attribute that the driver does not know is zero.
static uint32_t attribute_of(CUfunction function, CUfunction_attribute attribute)
{
    int value = 0;
    DRIVER(cuFuncGetAttribute)(&value, attribute, function);
    return (uint32_t)value;
}

static void describe_gpu(struct tap_launch *details)
{
    CUdevice gpu = 0;
    int gpu_count = 0;
    int multiprocessors = 0;
    DRIVER(cuCtxGetDevice)(&gpu);
    DRIVER(cuDeviceGetCount)(&gpu_count);
    DRIVER(cuDeviceGetAttribute)(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu);

    details->gpu = (uint32_t)gpu;
    details->gpu_count = (uint32_t)gpu_count;
    details->multiprocessors = (uint32_t)multiprocessors;
}

static struct dim3 cluster_of(const struct program_launch *launch, CUfunction function)
{
    if (launch->options.cluster.x)
        return launch->options.cluster;
    return (struct dim3){attribute_of(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
                         attribute_of(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                         attribute_of(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
}

static struct launch_request describe_launch(const struct program_launch *launch, CUfunction function, uint64_t id)
{
    return (struct launch_request){
        .kernel = id,
        .grid = launch->grid,
        .block = launch->block,
        .cluster = cluster_of(launch, function),
        .dynamic_shared = launch->dynamic_shared,
        .dynamic_shared_limit = attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
        .buffer_bytes = launch_arguments_buffer_bytes(launch->arguments),
        .cooperative = launch->options.cooperative,
        .large_clusters = attribute_of(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) != 0,
    };
}

// A buffer of packed arguments has the driver's layout, in which one that is aligned to more than 16 bytes, such as a
// tensor map, lies elsewhere than the PTX suggests. A driver that is too old to tell is taken to agree with the PTX.
static bool pack_arguments(const struct program_launch *launch, const struct tap_kernel *kernel, uint8_t *packed)
{
    struct parameter_layout layout = kernel->parameters;
    if (launch->arguments.pointers)
        return launch_arguments_pack(launch->arguments, layout, packed, kernel->parameter_bytes);

    CUfunction function = function_in_current_context(kernel);
    AUTO_FREE size_t *offsets = NEW_ARRAY(size_t, layout.count + 1);
    size_t buffer_size = 0;
    for (size_t i = 0; i < layout.count; i++) {
        size_t size;
        if (DRIVER(cuFuncGetParamInfo)(function, i, &offsets[i], &size) != SUCCESS)
            offsets[i] = layout.items[i].offset;
        buffer_size = MAX(buffer_size, offsets[i] + layout.items[i].size);
    }

    AUTO_FREE uint8_t *buffer = allocate(buffer_size + 1);
    if (!launch_arguments_pack(launch->arguments, layout, buffer, buffer_size))
        return false;
    for (size_t i = 0; i < layout.count; i++)
        memcpy(packed + layout.items[i].offset, buffer + offsets[i], layout.items[i].size);
    return true;
}

// Builds the payload of TAP_LAUNCH, which the caller frees. Gives null if the program passed no arguments.
static uint8_t *build_payload(const struct program_launch *launch, const struct tap_kernel *kernel,
                              struct tap_launch details, uint64_t *size)
{
    const char *obstacle = launch->obstacle ? launch->obstacle : "";
    *size = sizeof details + kernel->parameter_bytes + strlen(obstacle);
    uint8_t *payload = allocate(*size + 1);
    uint8_t *parameters = payload + sizeof details;
    memcpy(payload, &details, sizeof details);
    memcpy(parameters + kernel->parameter_bytes, obstacle, strlen(obstacle) + 1);

    // warpstep does not run a launch that has an obstacle, so that needs no arguments.
    if (launch->obstacle)
        return payload;
    if (pack_arguments(launch, kernel, parameters))
        return payload;

    free(payload);
    return NULL;
}

// Gives whether warpstep took the launch on. It declines one that is not valid, which the driver then turns down.
static bool offer_to_warpstep(const struct program_launch *launch, struct request_context *request_context)
{
    CUcontext context_handle;
    unsigned context = current_context_number(&context_handle);
    struct tap_kernel *kernel = kernel_find(launch->function);
    if (context == NO_CONTEXT && context_handle)
        notice("A kernel runs on the GPU alone and cannot stop, because the program has over %d contexts.",
               MOST_CONTEXTS);
    if (!kernel || context == NO_CONTEXT || !kernel_introduce(kernel, context, launch->stream))
        return false;

    CUfunction function = function_in_current_context(kernel);
    struct tap_launch details = {
        .stream = (uintptr_t)launch->stream,
        .context = (uintptr_t)context_handle,
        .most_threads = attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        .unheld_launches = unheld_launch_count(),
    };
    describe_gpu(&details);

    struct request request = {
        .kind = TAP_LAUNCH,
        .device = context,
        .waiting = WAIT_UNTIL_DONE,
        .launch = describe_launch(launch, function, kernel->in_context[context].id),
    };
    AUTO_FREE uint8_t *payload = build_payload(launch, kernel, details, &request.payload_size);
    if (!payload)
        return false;
    record_caller(request.origin);
    if (launch->graph_step)
        request.graph_step = *launch->graph_step;

    request_context->module = kernel->module;
    struct reply reply = connection_ask(request, payload, request_context, NULL);
    if (request_context->was_passed)
        kernel->passed_generation = shared_header()->generation;

    // As on a GPU, a launch that faults succeeds, and a later call is the first to fail.
    sticky_status = reply.sticky_status;
    bool finished_or_faulted = reply.status == reply.sticky_status;
    return request_context->was_launched || finished_or_faulted;
}

static enum status launch_unheld(struct native_launch native)
{
    enum status status = native.make(native.data);
    if (status == SUCCESS)
        count_unheld_launch();
    return status;
}

// Gives an empty name for a kernel that not even the driver can name.
static const char *name_of_kernel(CUfunction function)
{
    const struct tap_kernel *kernel = kernel_find(function);
    if (kernel)
        return kernel->name;

    const char *name = NULL;
    if (DRIVER(cuFuncGetName)(&name, function) != SUCCESS)
        DRIVER(cuKernelGetName)(&name, (CUkernel)function);
    return name ? name : "";
}

static enum status launch_and_record(const struct program_launch *launch, struct native_launch native)
{
    if (!shared_header()->records || lets_launches_pass)
        return launch_unheld(native);

    struct request work = {.kind = REQUEST_LAUNCH, .launch = {.grid = launch->grid, .block = launch->block}};
    return RECORDED(&work, name_of_kernel(launch->function), launch->stream, launch_unheld(native));
}

enum status launch_or_hold(const struct program_launch *launch, struct native_launch native)
{
    if (kernel_could_stop(launch->function)) {
        CONNECTION_LOCKED;
        tensors_catch_up();

        struct request_context context = {.launch = native};
        CUstreamCaptureMode mode = capture_mode_relax(); // The device's commands allocate and wait.
        bool was_taken = offer_to_warpstep(launch, &context);
        capture_mode_restore(mode);
        if (was_taken)
            return context.launch_status;
    }

    connection_wait_until_free(); // Memory must stand still while another thread's launch is held.
    enum status status = launch_and_record(launch, native);
    if (status == SUCCESS && shared_header()->counting)
        count_launch(launch);
    return status;
}

// Making a kernel known gives commands in the launch's stream, which would spoil a capture.
static bool introduce_for_report(struct tap_kernel *kernel, unsigned context, CUstream stream)
{
    if (!kernel->in_context[context].is_known && stream_is_capturing(stream))
        return false;

    CUstreamCaptureMode mode = capture_mode_relax();
    bool is_known = kernel_introduce(kernel, context, stream);
    capture_mode_restore(mode);
    return is_known;
}

struct tap_failure describe_failed_launch(const struct program_launch *launch)
{
    CONNECTION_LOCKED;
    CUcontext context_handle;
    unsigned context = current_context_number(&context_handle);
    struct tap_kernel *kernel = kernel_find(launch->function);
    if (!kernel || context == NO_CONTEXT || !introduce_for_report(kernel, context, launch->stream))
        return (struct tap_failure){0};

    CUfunction function = function_in_current_context(kernel);
    return (struct tap_failure){
        .work = {.kind = REQUEST_LAUNCH, .launch = describe_launch(launch, function, kernel->in_context[context].id)},
        .most_threads = attribute_of(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        .registers = attribute_of(function, CU_FUNC_ATTRIBUTE_NUM_REGS),
    };
}

// One of the driver's launching functions, with the program's arguments.
struct launch_call {
    const struct hook *hook;
    struct program_launch launch;
    const CUlaunchConfig *config; // Only cuLaunchKernelEx has one.
};

// `forward` is given the call, and passes it on to the driver unchanged.
static enum status forward_or_hold(const struct launch_call *call, const struct program_launch *launch,
                                   enum status (*forward)(const void *call))
{
    const struct tap_shared_header *header = shared_header();
    if (!header->counting && !header->records && !header->captures && !kernel_could_stop(launch->function)) {
        connection_wait_until_free();
        return launch_unheld((struct native_launch){forward, call});
    }

    if (stream_is_capturing(launch->stream))
        return forward(call);
    return launch_or_hold(launch, (struct native_launch){forward, call});
}

static enum status submit(const struct launch_call *call, enum status (*forward)(const void *call))
{
    if (sticky_status)
        return sticky_status;

    count_submission();
    struct program_launch launch = call->launch;
    launch.stream = hook_explicit_stream(call->hook, launch.stream);
    enum status status = forward_or_hold(call, &launch, forward);
    status = watch_launch(call->hook, &launch, status);
    if (!failure_is_news(status))
        return status;

    // After a kernel's fault the launch itself is not to blame, and a handle that is not valid must not be used again.
    struct tap_failure failure = {0};
    if (!is_kernel_fault(status) && status != INVALID_HANDLE)
        failure = describe_failed_launch(&launch);
    report_driver_failure(call->hook, status, &failure);
    return status;
}

static enum status forward_plain(const void *data)
{
    const struct launch_call *call = data;
    const struct program_launch *launch = &call->launch;
    cuLaunchKernel_fn *original = call->hook->original;
    return original(launch->function, launch->grid.x, launch->grid.y, launch->grid.z, launch->block.x, launch->block.y,
                    launch->block.z, launch->dynamic_shared, launch->stream, launch->arguments.pointers,
                    launch->arguments.extra);
}

STREAM_HOOK(cuLaunchKernel, _ptsz, 4000,
            (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
             unsigned block_z, unsigned dynamic_shared, CUstream stream, void **arguments, void **extra),
            (function, grid_x, grid_y, grid_z, block_x, block_y, block_z, dynamic_shared, stream, arguments, extra))
{
    struct program_launch launch = {
        .function = function,
        .stream = stream,
        .grid = {grid_x, grid_y, grid_z},
        .block = {block_x, block_y, block_z},
        .dynamic_shared = dynamic_shared,
        .arguments = {arguments, extra},
    };
    return submit(&(struct launch_call){hook, launch}, forward_plain);
}

static enum status forward_cooperative(const void *data)
{
    const struct launch_call *call = data;
    const struct program_launch *launch = &call->launch;
    cuLaunchCooperativeKernel_fn *original = call->hook->original;
    return original(launch->function, launch->grid.x, launch->grid.y, launch->grid.z, launch->block.x, launch->block.y,
                    launch->block.z, launch->dynamic_shared, launch->stream, launch->arguments.pointers);
}

STREAM_HOOK(cuLaunchCooperativeKernel, _ptsz, 9000,
            (CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,
             unsigned block_z, unsigned dynamic_shared, CUstream stream, void **arguments),
            (function, grid_x, grid_y, grid_z, block_x, block_y, block_z, dynamic_shared, stream, arguments))
{
    struct program_launch launch = {
        .function = function,
        .stream = stream,
        .grid = {grid_x, grid_y, grid_z},
        .block = {block_x, block_y, block_z},
        .dynamic_shared = dynamic_shared,
        .arguments = {arguments},
        .options = {.cooperative = true},
    };
    return submit(&(struct launch_call){hook, launch}, forward_cooperative);
}

static enum status forward_configured(const void *data)
{
    const struct launch_call *call = data;
    const struct program_launch *launch = &call->launch;
    cuLaunchKernelEx_fn *original = call->hook->original;
    return original(call->config, launch->function, launch->arguments.pointers, launch->arguments.extra);
}

STREAM_HOOK(cuLaunchKernelEx, _ptsz, 11060,
            (const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra),
            (config, function, arguments, extra))
{
    if (!config)
        return FORWARD(config, function, arguments, extra);

    struct program_launch launch = {
        .function = function,
        .stream = config->hStream,
        .grid = GRID_OF(config),
        .block = BLOCK_OF(config),
        .dynamic_shared = config->sharedMemBytes,
        .arguments = {arguments, extra},
    };

    launch_options_read(&launch.options, config->attrs, config->numAttrs);
    if (launch.options.records_event)
        launch.obstacle = "its launch records an event";
    return submit(&(struct launch_call){hook, launch, config}, forward_configured);
}
