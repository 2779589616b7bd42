// The rules of the calls about modules, libraries, kernels' attributes, clusters and launch attributes.
// nvcc: -lcuda
#include <algorithm>
#include <cstdlib>
#include <initializer_list>

#include "rules.cuh"

static const char two_kernels[] = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .global .u32 plain;
.visible .global .attribute(.managed) .u32 shared_with_host;
.visible .func helper() { ret; }
.visible .entry first(.param .u32 a, .param .u64 b) { ret; }
.visible .entry second() { ret; }
)";

static unsigned *result;

__global__ void measure_cluster(unsigned *size) { *size = __clusterSizeInBlocks(); }
__global__ void __cluster_dims__(2, 1, 1) paired(unsigned *size) { *size = __clusterSizeInBlocks(); }
__global__ void __cluster_dims__() needs_cluster(unsigned *size) { *size = __clusterSizeInBlocks(); }
__global__ void __launch_bounds__(128, 1, 2) at_most_two(unsigned *size) { *size = __clusterSizeInBlocks(); }
__global__ void adjustable(unsigned *size) { *size = __clusterSizeInBlocks(); }

static void modules()
{
    CUmodule module, owner;
    CUfunction functions[3] = {}, function;
    CUfunctionLoadingState state;
    const char *names[2];
    unsigned count;
    size_t offset, size;

    SHOW(cuModuleLoadData(&module, two_kernels));
    SHOW(cuModuleGetFunction(&function, module, "missing"));
    SHOW(cuModuleGetFunction(&function, module, "helper"));
    SHOW(cuModuleGetFunctionCount(&count, module), count);
    SHOW(cuModuleEnumerateFunctions(functions, 1, module), !functions[0], !functions[1]);
    SHOW(cuModuleEnumerateFunctions(functions, 3, module), !functions[1], !functions[2]);
    SHOW(cuModuleEnumerateFunctions(functions, 2, module));
    cuFuncGetName(&names[0], functions[0]);
    cuFuncGetName(&names[1], functions[1]);
    std::sort(names, names + 2, [](const char *a, const char *b) { return strcmp(a, b) < 0; });
    SHOW_VALUE(names[0], names[1]);

    SHOW(cuFuncIsLoaded(&state, functions[0]), state);
    SHOW(cuFuncLoad(functions[0]));
    SHOW(cuFuncIsLoaded(&state, functions[0]), state);
    SHOW(cuModuleGetFunction(&function, module, "first"), function == functions[0] || function == functions[1]);
    SHOW(cuFuncIsLoaded(&state, function), state);
    SHOW(cuFuncGetModule(&owner, function), owner == module);
    SHOW(cuFuncGetParamInfo(function, 1, &offset, &size), offset, size);
    SHOW(cuFuncGetParamInfo(function, 2, &offset, &size));
    SHOW(cuFuncSetCacheConfig(function, CUfunc_cache(9)));
    SHOW(cuModuleUnload(module));
}

static void libraries()
{
    cudaLibrary_t library;
    CUlibrary owner;
    cudaKernel_t kernels[2], kernel;
    unsigned count;
    int value;
    void *pointer;
    size_t size;

    SHOW(cudaLibraryLoadData(&library, two_kernels, nullptr, nullptr, 0, nullptr, nullptr, 0));
    SHOW(cudaLibraryGetKernelCount(&count, library), count);
    SHOW(cudaLibraryEnumerateKernels(kernels, 2, library));
    SHOW(cudaLibraryGetKernel(&kernel, library, "second"), kernel == kernels[0] || kernel == kernels[1]);
    SHOW(cuKernelGetLibrary(&owner, kernel), owner == library);
    SHOW(cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 0));
    SHOW(cuKernelSetCacheConfig(kernel, CU_FUNC_CACHE_PREFER_L1, 99));
    SHOW(cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536, 0));
    SHOW(cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536, 99));
    SHOW(cuKernelGetAttribute(&value, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, kernel, 0), value);
    SHOW(cudaLibraryGetManaged(&pointer, &size, library, "shared_with_host"), size);
    SHOW(cudaLibraryGetManaged(&pointer, &size, library, "plain"), size);
    SHOW(cudaLibraryGetGlobal(&pointer, &size, library, "shared_with_host"), size);
    SHOW(cudaLibraryGetGlobal(nullptr, nullptr, library, "plain"));
    SHOW(cudaLibraryUnload(library));

    const char *name;
    CUfunction function;
    SHOW(cudaGetKernel(&kernel, paired));
    SHOW(cuKernelGetName(&name, kernel), name);
    SHOW(cuKernelGetLibrary(&owner, kernel));
    SHOW(cudaGetFuncBySymbol(&function, &result));
}

struct Launch : cudaLaunchConfig_t {
    cudaLaunchAttribute attributes[3];

    Launch(dim3 grid, std::initializer_list<cudaLaunchAttribute> given = {}, size_t shared = 0)
        : cudaLaunchConfig_t{grid, 32, shared, 0, attributes, unsigned(given.size())}
    {
        std::copy(given.begin(), given.end(), attributes);
    }
};

// Every value here is up to three integers.
static cudaLaunchAttribute attribute(int id, unsigned x, unsigned y = 0, unsigned z = 0)
{
    cudaLaunchAttribute made = {cudaLaunchAttributeID(id)};
    made.val.clusterDim = {x, y, z};
    return made;
}

static cudaLaunchAttribute cluster(unsigned x, unsigned y = 1, unsigned z = 1)
{
    return attribute(cudaLaunchAttributeClusterDimension, x, y, z);
}

static cudaLaunchAttribute preferred(unsigned x, unsigned y = 1, unsigned z = 1)
{
    return attribute(cudaLaunchAttributePreferredClusterDimension, x, y, z);
}

static cudaError_t run(void (*kernel)(unsigned *), const Launch &launch)
{
    *result = 0;
    cudaError_t status = cudaLaunchKernelEx(&launch, kernel, result);
    return status ? status : cudaDeviceSynchronize();
}

static void launches()
{
    SHOW(run(measure_cluster, Launch(8)), *result);
    SHOW(run(measure_cluster, Launch(8, {cluster(4)})), *result);
    SHOW(run(measure_cluster, Launch(8, {cluster(3)})));
    SHOW(run(measure_cluster, Launch(16, {cluster(16)})));
    SHOW(run(measure_cluster, Launch(8, {cluster(0, 0, 0)})), *result);
    SHOW(run(measure_cluster, Launch(8, {cluster(2, 0, 0)})), *result);
    SHOW(run(measure_cluster, Launch(8, {cluster(0, 1, 1)})), *result);
    SHOW(run(measure_cluster, Launch(8, {cluster(2), cluster(4)})), *result);
    SHOW(run(paired, Launch(8, {cluster(4)})));
    SHOW(run(paired, Launch(8, {cluster(1)})), *result);
    SHOW(run(paired, Launch(8, {cluster(0, 0, 0)})), *result);
    SHOW(run(needs_cluster, Launch(8)), *result);
    SHOW(run(needs_cluster, Launch(8, {cluster(2)})), *result);
    SHOW(run(at_most_two, Launch(8, {cluster(4)})), *result);
    SHOW(run(at_most_two, Launch(8, {cluster(2)})), *result);

    SHOW(run(measure_cluster, Launch(8, {cluster(2), preferred(4)})), *result);
    SHOW(run(measure_cluster, Launch(8, {cluster(2), preferred(2)})), *result);
    SHOW(run(measure_cluster, Launch(8, {cluster(2), preferred(3)})), *result);
    SHOW(run(measure_cluster, Launch(6, {cluster(2), preferred(4)})), *result);
    SHOW(run(measure_cluster, Launch(8, {cluster(2), preferred(0, 0, 0)})), *result);
    SHOW(run(measure_cluster, Launch(8, {preferred(4)})), *result);

    SHOW(run(measure_cluster, Launch(8, {attribute(cudaLaunchAttributeIgnore, 9)})));
    SHOW(run(measure_cluster, Launch(8, {attribute(cudaLaunchAttributeProgrammaticStreamSerialization, 1)})));
    SHOW(run(measure_cluster, Launch(8, {attribute(cudaLaunchAttributeCooperative, 1), cluster(2)})), *result);
    SHOW(run(measure_cluster, Launch(8, {attribute(cudaLaunchAttributeSynchronizationPolicy, 1)})));
    SHOW(run(measure_cluster, Launch(8, {attribute(cudaLaunchAttributeClusterSchedulingPolicyPreference, 9)})));
    SHOW(run(measure_cluster, Launch(8, {attribute(cudaLaunchAttributePriority, 99)})));
    SHOW(run(measure_cluster, Launch(8, {attribute(cudaLaunchAttributeMemSyncDomain, 1)})));
    SHOW(run(measure_cluster, Launch(8, {attribute(cudaLaunchAttributeMemSyncDomain, 9)})));
    SHOW(run(measure_cluster, Launch(8, {attribute(cudaLaunchAttributePreferredSharedMemoryCarveout, 101)})));
    SHOW(run(measure_cluster, Launch(8, {attribute(cudaLaunchAttributeDeviceUpdatableKernelNode, 1)})));
    SHOW(run(measure_cluster, Launch(8, {attribute(cudaLaunchAttributeNvlinkUtilCentricScheduling, 1)})));
    SHOW(run(measure_cluster, Launch(8, {attribute(99, 0)})));
}

static void launch_events()
{
    cudaEvent_t timed, untimed;
    cudaEventCreate(&timed);
    cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);

    for (auto id : {cudaLaunchAttributeProgrammaticEvent, cudaLaunchAttributeLaunchCompletionEvent}) {
        cudaLaunchAttribute records = {id};
        SHOW((records.val.programmaticEvent = {timed}, run(measure_cluster, Launch(1, {records}))));
        SHOW((records.val.programmaticEvent = {untimed, 1}, run(measure_cluster, Launch(1, {records}))));
        SHOW((records.val.programmaticEvent = {untimed}, run(measure_cluster, Launch(1, {records}))), *result);
        SHOW(cudaEventQuery(untimed));
    }
}

static void show_cluster_attributes(void (*kernel)(unsigned *))
{
    cudaFuncAttributes all;
    SHOW(cudaFuncGetAttributes(&all, kernel), all.clusterDimMustBeSet, all.requiredClusterWidth,
         all.requiredClusterHeight, all.requiredClusterDepth, all.clusterSchedulingPolicyPreference,
         all.nonPortableClusterSizeAllowed);
}

static void cluster_attributes()
{
    show_cluster_attributes(measure_cluster);
    show_cluster_attributes(paired);
    show_cluster_attributes(needs_cluster);
    SHOW(cudaFuncSetAttribute(paired, cudaFuncAttributeRequiredClusterWidth, 4));
    SHOW(cudaFuncSetAttribute(paired, cudaFuncAttributeRequiredClusterWidth, 2));
    SHOW(cudaFuncSetAttribute(adjustable, cudaFuncAttributeClusterDimMustBeSet, 1));
    SHOW(cudaFuncSetAttribute(adjustable, cudaFuncAttributeClusterSchedulingPolicyPreference, 9));
    SHOW(cudaFuncSetAttribute(adjustable, cudaFuncAttributeClusterSchedulingPolicyPreference, 2));
    SHOW(cudaFuncSetAttribute(adjustable, cudaFuncAttributeRequiredClusterWidth, -1));
    SHOW(cudaFuncSetAttribute(adjustable, cudaFuncAttributeRequiredClusterWidth, 4));
    SHOW(run(adjustable, Launch(8)), *result);
    SHOW(cudaFuncSetAttribute(adjustable, cudaFuncAttributeRequiredClusterHeight, 1));
    SHOW(cudaFuncSetAttribute(adjustable, cudaFuncAttributeRequiredClusterDepth, 1));
    SHOW(run(adjustable, Launch(8)), *result);
    SHOW(run(adjustable, Launch(8, {cluster(2)})), *result);
    show_cluster_attributes(adjustable);
}

static cudaError_t count_clusters(int *count, void (*kernel)(unsigned *), const Launch &launch)
{
    return cudaOccupancyMaxActiveClusters(count, kernel, &launch);
}

static cudaError_t largest_cluster(int *size, void (*kernel)(unsigned *), const Launch &launch)
{
    return cudaOccupancyMaxPotentialClusterSize(size, kernel, &launch);
}

static void cluster_occupancy()
{
    constexpr int MOST_SHARED = 227 * 1024;
    int count, size, multiprocessors;
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);

    SHOW(count_clusters(&count, measure_cluster, Launch(8)), count > 0);
    SHOW(count_clusters(&count, measure_cluster, Launch(8, {cluster(1)})), count / multiprocessors);
    SHOW(count_clusters(&count, measure_cluster, Launch(8, {cluster(2)})), count / multiprocessors);
    SHOW(count_clusters(&count, measure_cluster, Launch(8, {cluster(3)})), count > 0);
    SHOW(count_clusters(&count, measure_cluster, Launch(0, {cluster(2)})), count > 0);
    SHOW(count_clusters(&count, measure_cluster, Launch(16, {cluster(16)})), count > 0);
    SHOW(count_clusters(&count, measure_cluster, Launch(8, {cluster(2)}, MOST_SHARED)), count);
    SHOW(count_clusters(&count, paired, Launch(8)), count > 0);
    SHOW(count_clusters(&count, paired, Launch(8, {cluster(4)})), count > 0);
    SHOW(count_clusters(&count, at_most_two, Launch(8, {cluster(4)})), count > 0);
    SHOW(largest_cluster(&size, measure_cluster, Launch(16)), size);
    SHOW(largest_cluster(&size, measure_cluster, Launch(3)), size);
    SHOW(largest_cluster(&size, measure_cluster, Launch(16, {cluster(2)})), size);
    SHOW(largest_cluster(&size, measure_cluster, Launch(16, {}, MOST_SHARED)), size);
    SHOW(largest_cluster(&size, paired, Launch(16)), size);
    SHOW(largest_cluster(&size, at_most_two, Launch(16)), size);

    SHOW(cudaFuncSetAttribute(measure_cluster, cudaFuncAttributeMaxDynamicSharedMemorySize, MOST_SHARED));
    SHOW(cudaFuncSetAttribute(measure_cluster, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    SHOW(count_clusters(&count, measure_cluster, Launch(8, {cluster(2)}, MOST_SHARED)), multiprocessors / count);
    SHOW(count_clusters(&count, measure_cluster, Launch(16, {cluster(16)}, MOST_SHARED)), count > 0);
    SHOW(count_clusters(&count, measure_cluster, Launch(32, {cluster(32)})), count > 0);
    SHOW(largest_cluster(&size, measure_cluster, Launch(16, {}, MOST_SHARED)), size);
    SHOW(run(measure_cluster, Launch(16, {cluster(16)}, MOST_SHARED)), *result);
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, measure_cluster, 0, 0), count);
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, measure_cluster, 2048, 0), count);
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, at_most_two, 256, 0), count);
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&count, measure_cluster, 32, 0, 2), count);
}

int main()
{
    cudaMallocHost(&result, sizeof *result);
    modules();
    libraries();
    launches();
    launch_events();
    cluster_attributes();
    cluster_occupancy();
}
