// A launch that cannot stop goes straight to the driver. Any other is held, with its thread, while warpstep runs it.
#include "inject/images.h"
#include "inject/tap/tap.h"

bool could_stop(word function)
{
    const struct kernel *kernel = board()->watching && !board()->idle ? kernel_of(function) : NULL;
    return kernel && !kernel->lacks_ptx && kernel->passes_in != __atomic_load_n(&board()->generation, __ATOMIC_RELAXED);
}

static void count(const struct launch *launch)
{
    struct tap_shared_header *counts = board();
    const struct kernel *kernel = counts->watching ? kernel_of(launch->function) : NULL;
    __atomic_add_fetch(&counts->launches, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&counts->blocks, dim3_volume(launch->grid), __ATOMIC_RELAXED);
    __atomic_add_fetch(&counts->launches_without_ptx, !kernel || kernel->lacks_ptx, __ATOMIC_RELAXED);
}

static bool gather_parameters(const struct kernel *kernel, const struct launch *launch, uint8_t *parameters)
{
    if (!launch->arguments && kernel->parameter_count)
        return copy_packed(launch->extra, parameters, kernel->parameter_bytes);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        memcpy(parameters + kernel->parameters[i].offset, launch->arguments[i], kernel->parameters[i].size);
    return true;
}

static uint32_t attribute_of(word function, word attribute)
{
    uint32_t value = 0;
    DRIVE(cuFuncGetAttribute, AT(&value), attribute, function);
    return value;
}

static struct launch_request describe(const struct kernel *kernel, const struct launch *launch, unsigned context,
                                      struct tap_launch *details)
{
    enum { MOST_THREADS = 0, DYNAMIC_SHARED_LIMIT = 8, CLUSTER_X = 11, CLUSTER_Y, CLUSTER_Z, LARGE_CLUSTERS };
    enum { MULTIPROCESSORS = 16 };
    word function = kernel->handle;
    if (!kernel->is_function)
        DRIVE(cuKernelGetFunction, AT(&function), kernel->handle);
    details->most_threads = attribute_of(function, MOST_THREADS);
    int gpu = 0;
    DRIVE(cuCtxGetDevice, AT(&gpu));
    DRIVE(cuDeviceGetAttribute, AT(&details->multiprocessors), MULTIPROCESSORS, (word)gpu);
    struct dim3 cluster = launch->cluster;
    if (!cluster.x)
        cluster = (struct dim3){attribute_of(function, CLUSTER_X), attribute_of(function, CLUSTER_Y),
                                attribute_of(function, CLUSTER_Z)};
    return (struct launch_request){kernel->numbers[context] - 1,
                                   launch->grid,
                                   launch->block,
                                   cluster,
                                   launch->dynamic_shared,
                                   attribute_of(function, DYNAMIC_SHARED_LIMIT),
                                   launch->cooperative,
                                   attribute_of(function, LARGE_CLUSTERS) != 0};
}

// Gives whether warpstep took the launch on.
static bool hand_over(const struct launch *launch, struct errand *errand)
{
    struct tap_launch details = {.stream = launch->stream};
    unsigned context = context_number(&details.context);
    struct kernel *kernel = kernel_of(launch->function);
    if (context == MOST_GPUS && details.context)
        notice("A kernel runs on the GPU alone and cannot stop, because the program has over %d contexts.", MOST_GPUS);
    if (!kernel || context == MOST_GPUS || !kernel_introduce(kernel, context, launch->stream))
        return false;
    const char *obstacle = launch->obstacle ? launch->obstacle : "";
    struct request request = {TAP_LAUNCH, context, sizeof details + kernel->parameter_bytes + strlen(obstacle),
                              .waiting = WAIT_UNTIL_DONE, .launch = describe(kernel, launch, context, &details)};
    AUTO_FREE uint8_t *payload = allocate(request.payload_size + 1);
    memcpy(payload, &details, sizeof details);
    memcpy(payload + sizeof details + kernel->parameter_bytes, obstacle, strlen(obstacle) + 1);
    if (!launch->obstacle && !gather_parameters(kernel, launch, payload + sizeof details))
        return false;
    record_origin(request.origin);
    errand->module = kernel->module;
    struct reply reply = converse(request, payload, errand, NULL);
    if (errand->passes)
        kernel->passes_in = board()->generation;
    sticky_status = (int)reply.sticky_status; // As on a GPU, a later call is the first to fail.
    return errand->launched || reply.status == reply.sticky_status;
}

int hold_launch(const struct launch *launch, int (*natively)(const void *context), const void *context)
{
    enum { RELAXED_CAPTURE = 2 };
    struct errand errand = {.launch = natively, .context = context};
    if (could_stop(launch->function)) {
        LINE_LOCKED;
        int mode = RELAXED_CAPTURE; // Orders allocate and wait, which a capture on another stream would forbid.
        DRIVE(cuThreadExchangeStreamCaptureMode, AT(&mode));
        bool taken = hand_over(launch, &errand);
        DRIVE(cuThreadExchangeStreamCaptureMode, AT(&mode));
        if (taken)
            return errand.launch_status;
    }
    wait_for_line(); // Memory must stand still while another thread's launch is held.
    int status = natively(context);
    if (status == SUCCESS && board()->counting)
        count(launch);
    return status;
}

static int forward_launch(const void *call)
{
    return forward(call);
}

static int submit(const struct call *call, struct launch *launch)
{
    if (sticky_status)
        return sticky_status;
    if (!board()->counting && !could_stop(launch->function)) {
        wait_for_line();
        return outcome(call, forward(call));
    }
    launch->stream = plain_stream(call, launch->stream);
    return outcome(call, is_capturing(launch->stream) ? forward(call) : hold_launch(launch, forward_launch, call));
}

static int launch_kernel(const struct call *call)
{
    const word *words = call->words;
    bool cooperative = call->hook->name[strlen("cuLaunch")] == 'C';
    return submit(call, &(struct launch){words[0],
                                         words[8],
                                         {(uint32_t)words[1], (uint32_t)words[2], (uint32_t)words[3]},
                                         {(uint32_t)words[4], (uint32_t)words[5], (uint32_t)words[6]},
                                         (uint32_t)words[7],
                                         POINTER(void *, words[9]),
                                         cooperative ? NULL : POINTER(void *, words[10]),
                                         .cooperative = cooperative});
}
STREAM_HOOK(cuLaunchKernel, _ptsz, 4000, launch_kernel)
STREAM_HOOK(cuLaunchCooperativeKernel, _ptsz, 9000, launch_kernel)

// The others tune speed, or allow more overlap.
static void take_attribute(struct launch *launch, const struct launch_attribute *attribute)
{
    if (attribute->id == ATTRIBUTE_COOPERATIVE)
        launch->cooperative = attribute->flag != 0;
    else if (attribute->id == ATTRIBUTE_CLUSTER)
        launch->cluster = attribute->cluster;
    else if (attribute->id == ATTRIBUTE_EVENT || attribute->id == ATTRIBUTE_COMPLETION_EVENT)
        launch->obstacle = "its launch records an event";
}

static int launch_with_attributes(const struct call *call)
{
    const struct launch_config *config = POINTER(const struct launch_config, call->words[0]);
    if (!config)
        return watch(call);
    struct launch launch = {call->words[1],
                            config->stream,
                            config->grid,
                            config->block,
                            config->dynamic_shared,
                            POINTER(void *, call->words[2]),
                            POINTER(void *, call->words[3])};
    for (unsigned i = 0; i < config->attribute_count; i++)
        take_attribute(&launch, &config->attributes[i]);
    return submit(call, &launch);
}
STREAM_HOOK(cuLaunchKernelEx, _ptsz, 11060, launch_with_attributes)
