// Lets the virtual GPU stand in for a real one, under a second warpstep that has loaded its tap:
//
//     warpstep run --device cpu  warpstep --device gpu PROGRAM
//
// NVIDIA's runtime is built on the driver's calls, where the tap sees it. The shim's is not, so here the calls that
// matter to the tap are made through it. That is how the GPU's path is tested on a machine with no GPU.
#include <dlfcn.h>

#include "inject/images.h"
#include "inject/shim/driver.h"
#include "protocol/tap.h"

#define TAP(name, ...) through_tap(#name, (uint64_t[TAP_CALL_WORDS]){__VA_ARGS__})
#define AT(pointer) ((uint64_t)(uintptr_t)(pointer))

static enum status through_tap(const char *name, const uint64_t *words)
{
    enum status (*function)(uint64_t, ...) = dlsym(RTLD_DEFAULT, name);
    note_use_of_runtime();
    const struct patched_call *call = current_call; // A driver call clears it.
    enum status status = function(words[0], words[1], words[2], words[3], words[4], words[5]);
    current_call = call;
    return note_error(status);
}

static uint64_t stream_word(void *stream)
{
    enum { PER_THREAD_DEFAULT_STREAM = 2 };
    return !stream && current_call->per_thread_stream ? PER_THREAD_DEFAULT_STREAM : AT(stream);
}

static struct module *register_fatbin(const struct fatbin_wrapper *wrapper)
{
    struct module *module = NULL;
    return TAP(cuLibraryLoadData, AT(&module), AT(wrapper)) == SUCCESS ? module : module_create();
}

static enum status launch_configured(const struct launch_config *given, const void *stub, void **arguments)
{
    if (!given)
        return note_error(INVALID_VALUE);
    struct launch_config config = *given;
    config.stream = stream_word((void *)(uintptr_t)given->stream);
    struct kernel *kernel;
    struct kernel_on_device *here;
    CHECK(note_error(kernel_find(stub, &kernel, &here)));
    CHECK(TAP(cuLibraryGetKernel, AT(&kernel), AT(kernel->module), AT(kernel->name)));
    return TAP(cuLaunchKernelEx, AT(&config), AT(kernel), AT(arguments));
}

static enum status launch_plainly(const void *stub, struct dim3 grid, struct dim3 block, void **arguments,
                                  size_t shared, void *stream)
{
    const struct launch_attribute cooperative = {ATTRIBUTE_COOPERATIVE,
                                                 .flag = strstr(current_call->name, "Cooperative") != NULL};
    const struct launch_config config = {grid, block, (unsigned)shared, AT(stream), &cooperative, 1};
    return launch_configured(&config, stub, arguments);
}

static enum status allocate_memory(void **result, size_t size)
{
    *result = NULL;
    return size ? TAP(cuMemAlloc_v2, AT(result), size) : SUCCESS;
}

static enum status free_memory(void *pointer)
{
    return pointer ? TAP(cuMemFree_v2, AT(pointer)) : SUCCESS;
}

static enum status copy(void *to, const void *from, size_t size)
{
    return TAP(cuMemcpy, AT(to), AT(from), size);
}

static enum status instantiate(struct graph **result, const struct graph *graph)
{
    return TAP(cuGraphInstantiateWithFlags, AT(result), AT(graph), 0);
}

static enum status create_texture(uint64_t *handle, const struct resource *resource, const uint32_t *sampling)
{
    enum { FILTER = 3, NORMALIZED_READS, BORDER = 6, NORMALIZED_COORDINATES = 10 };
    struct channel_format format = resource->format;
    struct tap_texture texture = {
        {resource->kind, AT(resource->source), .width = resource->width, resource->height, resource->pitch},
        {{sampling[0], sampling[1], sampling[2]},
         sampling[FILTER],
         (sampling[NORMALIZED_READS] ? 0 : 1) | (sampling[NORMALIZED_COORDINATES] ? 2 : 0)}};
    memcpy(texture.sampling.border, sampling + BORDER, sizeof texture.sampling.border);
    describe_format(format, &texture.resource.format, &texture.resource.channels);
    return TAP(cuTexObjectCreate, AT(handle), AT(&texture.resource), AT(&texture.sampling));
}

static const struct entry_point converted[] = {
    {"__cudaRegisterFatBinary", (any_function *)register_fatbin},
    {"__cudaLaunchKernel", (any_function *)launch_plainly},
    {"cudaLaunchKernel", (any_function *)launch_plainly},
    {"cudaLaunchCooperativeKernel", (any_function *)launch_plainly},
    {"cudaLaunchKernelExC", (any_function *)launch_configured},
    {"cudaMalloc", (any_function *)allocate_memory},
    {"cudaFree", (any_function *)free_memory},
    {"cudaMemcpy", (any_function *)copy},
    {"cudaGraphInstantiate", (any_function *)instantiate},
    {"cudaCreateTextureObject", (any_function *)create_texture},
};

// These take the same arguments in both APIs.
static const char *const twins[][2] = {
    {"cudaMallocManaged", "cuMemAllocManaged"},
    {"cudaMallocHost", "cuMemAllocHost_v2"},
    {"cudaHostAlloc", "cuMemHostAlloc"},
    {"cudaFreeHost", "cuMemFreeHost"},
    {"cudaHostRegister", "cuMemHostRegister_v2"},
    {"cudaHostUnregister", "cuMemHostUnregister"},
    {"cudaDeviceSynchronize", "cuCtxSynchronize"},
    {"cudaStreamSynchronize", "cuStreamSynchronize"},
    {"cudaStreamBeginCapture", "cuStreamBeginCapture_v2"},
    {"cudaStreamEndCapture", "cuStreamEndCapture"},
    {"cudaGraphLaunch", "cuGraphLaunch"},
    {"cudaGraphExecDestroy", "cuGraphExecDestroy"},
    {"cudaDestroyTextureObject", "cuTexObjectDestroy"},
};

static const char *twin_of(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (string_equal(twins[i][0], name))
            return twins[i][1];
    return NULL;
}

static enum status call_twin(uint64_t first, uint64_t second, uint64_t third)
{
    return through_tap(twin_of(current_call->name), (uint64_t[TAP_CALL_WORDS]){first, second, third});
}

any_function *find_tapped_call(const char *name)
{
    if (!getenv(TAP_SOCKET_VARIABLE))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(converted); i++)
        if (string_equal(converted[i].name, name))
            return converted[i].function;
    return twin_of(name) ? (any_function *)call_twin : NULL;
}

// The tap does without a call that a driver lacks, but the shim would stop the program at it.
EXPORT bool warpstep_refuses(const char *name);
bool warpstep_refuses(const char *name)
{
    return !find_entry_point(name, strlen(name), 0);
}

// The tap leaves the runtime's frames out of where a call came from, as it has no lines for NVIDIA's.
EXPORT bool warpstep_has_code_at(uintptr_t address);
bool warpstep_has_code_at(uintptr_t address)
{
    return is_own_code(address);
}
