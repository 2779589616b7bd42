// CUDA's types for kernels' attributes and for launches.
#pragma once

#include "base/dim3.h"
#include "cuda/streams.h"

// The runtime's cudaFuncAttribute has the same values.
typedef enum {
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
    CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_NUM_REGS,
    CU_FUNC_ATTRIBUTE_PTX_VERSION,
    CU_FUNC_ATTRIBUTE_BINARY_VERSION,
    CU_FUNC_ATTRIBUTE_CACHE_MODE_CA,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
    CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
    CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
} CUfunction_attribute;

enum { cudaSharedmemCarveoutDefault = -1, cudaSharedmemCarveoutMaxShared = 100 };

typedef struct {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock;
    int numRegs;
    int ptxVersion, binaryVersion;
    int cacheModeCA;
    int maxDynamicSharedSizeBytes;
    int preferredShmemCarveout;

    // A program that was built with CUDA 11 may have no room for these.
    int clusterDimMustBeSet;
    int requiredClusterWidth, requiredClusterHeight, requiredClusterDepth;
    int clusterSchedulingPolicyPreference;
    int nonPortableClusterSizeAllowed;
} cudaFuncAttributes;
ASSERT_PREFIX_SIZE(cudaFuncAttributes, 80);
ASSERT_OFFSET(cudaFuncAttributes, clusterDimMustBeSet, 52);

// The keys in the `extra` list of cuLaunchKernel, which alternate with their values.
enum {
    CU_LAUNCH_PARAM_END_AS_INT,
    CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT,
    CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT,
};

typedef enum {
    CU_LAUNCH_ATTRIBUTE_IGNORE,
    CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
    CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
    CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY,
    CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
    CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT,
    CU_LAUNCH_ATTRIBUTE_PRIORITY,
    CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
    CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
    CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION,
    CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT,
    CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
    CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING = 16,
} CUlaunchAttributeID;

// Each of these is the last of its kind.
enum { CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING = 2 };
enum { CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE = 1 };

typedef union {
    CUaccessPolicyWindow accessPolicyWindow;
    int cooperative;
    CUsynchronizationPolicy syncPolicy;
    struct dim3 clusterDim, preferredClusterDim;
    int programmaticStreamSerializationAllowed;
    struct {
        CUevent event;
        int flags;
        int triggerAtBlockStart; // A launch's completion event has only the members before this.
    } programmaticEvent;
    unsigned clusterSchedulingPolicyPreference;
    struct {
        int deviceUpdatable;
    } deviceUpdatableKernelNode;
    int priority;
    struct {
        uint8_t default_, remote;
    } memSyncDomainMap;
    unsigned memSyncDomain;
    unsigned sharedMemCarveout;
    uint64_t reserved[8];
} CUlaunchAttributeValue;
ASSERT_SIZE(CUlaunchAttributeValue, 64);

// The runtime's cudaLaunchAttribute has the same layout and values.
typedef struct {
    CUlaunchAttributeID id;
    CUlaunchAttributeValue value;
} CUlaunchAttribute;
ASSERT_SIZE(CUlaunchAttribute, 72);
ASSERT_OFFSET(CUlaunchAttribute, value, 8);

typedef struct {
    unsigned gridDimX, gridDimY, gridDimZ;
    unsigned blockDimX, blockDimY, blockDimZ;
    unsigned sharedMemBytes;
    CUstream hStream;
    const CUlaunchAttribute *attrs;
    unsigned numAttrs;
} CUlaunchConfig;
ASSERT_SIZE(CUlaunchConfig, 56);
ASSERT_OFFSET(CUlaunchConfig, hStream, 32);

typedef struct {
    struct dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    CUstream stream;
    const CUlaunchAttribute *attrs;
    unsigned numAttrs;
} cudaLaunchConfig_t;
ASSERT_SIZE(cudaLaunchConfig_t, 56);
ASSERT_OFFSET(cudaLaunchConfig_t, stream, 32);

// The driver's structs spell a grid and a block out as six members.
#define GRID_OF(shape) ((struct dim3){(shape)->gridDimX, (shape)->gridDimY, (shape)->gridDimZ})
#define BLOCK_OF(shape) ((struct dim3){(shape)->blockDimX, (shape)->blockDimY, (shape)->blockDimZ})

// The result has no attributes.
static inline CUlaunchConfig launch_config_of(struct dim3 grid, struct dim3 block, unsigned shared, CUstream stream)
{
    return (CUlaunchConfig){grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream};
}
