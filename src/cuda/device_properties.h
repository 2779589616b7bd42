// The runtime's cudaDeviceProp, in the three layouts that CUDA 11, 12 and 13 give it.
//
// Most of its members repeat an attribute of the device. They are listed once, each with the name of its attribute
// after CU_DEVICE_ATTRIBUTE_, and the same lists declare the structs here and fill them in the shim.
#pragma once

#include "cuda/devices.h"

// PAIR and TRIPLE are arrays of ints. DROPPED is a member that CUDA 13 removed.
// clang-format off
#define PROPERTIES_OF_CUDA_11(MEMBER, PAIR, TRIPLE, DROPPED) \
    MEMBER(size_t, sharedMemPerBlock, MAX_SHARED_MEMORY_PER_BLOCK) \
    MEMBER(int, regsPerBlock, MAX_REGISTERS_PER_BLOCK) \
    MEMBER(int, warpSize, WARP_SIZE) \
    MEMBER(size_t, memPitch, MAX_PITCH) \
    MEMBER(int, maxThreadsPerBlock, MAX_THREADS_PER_BLOCK) \
    TRIPLE(maxThreadsDim, MAX_BLOCK_DIM_X, MAX_BLOCK_DIM_Y, MAX_BLOCK_DIM_Z) \
    TRIPLE(maxGridSize, MAX_GRID_DIM_X, MAX_GRID_DIM_Y, MAX_GRID_DIM_Z) \
    DROPPED(int, clockRate, CLOCK_RATE) \
    MEMBER(size_t, totalConstMem, TOTAL_CONSTANT_MEMORY) \
    MEMBER(int, major, COMPUTE_CAPABILITY_MAJOR) \
    MEMBER(int, minor, COMPUTE_CAPABILITY_MINOR) \
    MEMBER(size_t, textureAlignment, TEXTURE_ALIGNMENT) \
    MEMBER(size_t, texturePitchAlignment, TEXTURE_PITCH_ALIGNMENT) \
    DROPPED(int, deviceOverlap, GPU_OVERLAP) \
    MEMBER(int, multiProcessorCount, MULTIPROCESSOR_COUNT) \
    DROPPED(int, kernelExecTimeoutEnabled, KERNEL_EXEC_TIMEOUT) \
    MEMBER(int, integrated, INTEGRATED) \
    MEMBER(int, canMapHostMemory, CAN_MAP_HOST_MEMORY) \
    DROPPED(int, computeMode, COMPUTE_MODE) \
    MEMBER(int, maxTexture1D, MAXIMUM_TEXTURE1D_WIDTH) \
    MEMBER(int, maxTexture1DMipmap, MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH) \
    DROPPED(int, maxTexture1DLinear, MAXIMUM_TEXTURE1D_LINEAR_WIDTH) \
    PAIR(maxTexture2D, MAXIMUM_TEXTURE2D_WIDTH, MAXIMUM_TEXTURE2D_HEIGHT) \
    PAIR(maxTexture2DMipmap, MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH, MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT) \
    TRIPLE(maxTexture2DLinear, MAXIMUM_TEXTURE2D_LINEAR_WIDTH, MAXIMUM_TEXTURE2D_LINEAR_HEIGHT, \
           MAXIMUM_TEXTURE2D_LINEAR_PITCH) \
    PAIR(maxTexture2DGather, MAXIMUM_TEXTURE2D_GATHER_WIDTH, MAXIMUM_TEXTURE2D_GATHER_HEIGHT) \
    TRIPLE(maxTexture3D, MAXIMUM_TEXTURE3D_WIDTH, MAXIMUM_TEXTURE3D_HEIGHT, MAXIMUM_TEXTURE3D_DEPTH) \
    TRIPLE(maxTexture3DAlt, MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE, MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE, \
           MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE) \
    MEMBER(int, maxTextureCubemap, MAXIMUM_TEXTURECUBEMAP_WIDTH) \
    PAIR(maxTexture1DLayered, MAXIMUM_TEXTURE1D_LAYERED_WIDTH, MAXIMUM_TEXTURE1D_LAYERED_LAYERS) \
    TRIPLE(maxTexture2DLayered, MAXIMUM_TEXTURE2D_LAYERED_WIDTH, MAXIMUM_TEXTURE2D_LAYERED_HEIGHT, \
           MAXIMUM_TEXTURE2D_LAYERED_LAYERS) \
    PAIR(maxTextureCubemapLayered, MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH, MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS) \
    MEMBER(int, maxSurface1D, MAXIMUM_SURFACE1D_WIDTH) \
    PAIR(maxSurface2D, MAXIMUM_SURFACE2D_WIDTH, MAXIMUM_SURFACE2D_HEIGHT) \
    TRIPLE(maxSurface3D, MAXIMUM_SURFACE3D_WIDTH, MAXIMUM_SURFACE3D_HEIGHT, MAXIMUM_SURFACE3D_DEPTH) \
    PAIR(maxSurface1DLayered, MAXIMUM_SURFACE1D_LAYERED_WIDTH, MAXIMUM_SURFACE1D_LAYERED_LAYERS) \
    TRIPLE(maxSurface2DLayered, MAXIMUM_SURFACE2D_LAYERED_WIDTH, MAXIMUM_SURFACE2D_LAYERED_HEIGHT, \
           MAXIMUM_SURFACE2D_LAYERED_LAYERS) \
    MEMBER(int, maxSurfaceCubemap, MAXIMUM_SURFACECUBEMAP_WIDTH) \
    PAIR(maxSurfaceCubemapLayered, MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH, MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS) \
    MEMBER(size_t, surfaceAlignment, SURFACE_ALIGNMENT) \
    MEMBER(int, concurrentKernels, CONCURRENT_KERNELS) \
    MEMBER(int, ECCEnabled, ECC_ENABLED) \
    MEMBER(int, pciBusID, PCI_BUS_ID) \
    MEMBER(int, pciDeviceID, PCI_DEVICE_ID) \
    MEMBER(int, pciDomainID, PCI_DOMAIN_ID) \
    MEMBER(int, tccDriver, TCC_DRIVER) \
    MEMBER(int, asyncEngineCount, ASYNC_ENGINE_COUNT) \
    MEMBER(int, unifiedAddressing, UNIFIED_ADDRESSING) \
    DROPPED(int, memoryClockRate, MEMORY_CLOCK_RATE) \
    MEMBER(int, memoryBusWidth, GLOBAL_MEMORY_BUS_WIDTH) \
    MEMBER(int, l2CacheSize, L2_CACHE_SIZE) \
    MEMBER(int, persistingL2CacheMaxSize, MAX_PERSISTING_L2_CACHE_SIZE) \
    MEMBER(int, maxThreadsPerMultiProcessor, MAX_THREADS_PER_MULTIPROCESSOR) \
    MEMBER(int, streamPrioritiesSupported, STREAM_PRIORITIES_SUPPORTED) \
    MEMBER(int, globalL1CacheSupported, GLOBAL_L1_CACHE_SUPPORTED) \
    MEMBER(int, localL1CacheSupported, LOCAL_L1_CACHE_SUPPORTED) \
    MEMBER(size_t, sharedMemPerMultiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) \
    MEMBER(int, regsPerMultiprocessor, MAX_REGISTERS_PER_MULTIPROCESSOR) \
    MEMBER(int, managedMemory, MANAGED_MEMORY) \
    MEMBER(int, isMultiGpuBoard, MULTI_GPU_BOARD) \
    MEMBER(int, multiGpuBoardGroupID, MULTI_GPU_BOARD_GROUP_ID) \
    MEMBER(int, hostNativeAtomicSupported, HOST_NATIVE_ATOMIC_SUPPORTED) \
    DROPPED(int, singleToDoublePrecisionPerfRatio, SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO) \
    MEMBER(int, pageableMemoryAccess, PAGEABLE_MEMORY_ACCESS) \
    MEMBER(int, concurrentManagedAccess, CONCURRENT_MANAGED_ACCESS) \
    MEMBER(int, computePreemptionSupported, COMPUTE_PREEMPTION_SUPPORTED) \
    MEMBER(int, canUseHostPointerForRegisteredMem, CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) \
    MEMBER(int, cooperativeLaunch, COOPERATIVE_LAUNCH) \
    DROPPED(int, cooperativeMultiDeviceLaunch, COOPERATIVE_MULTI_DEVICE_LAUNCH) \
    MEMBER(size_t, sharedMemPerBlockOptin, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) \
    MEMBER(int, pageableMemoryAccessUsesHostPageTables, PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES) \
    MEMBER(int, directManagedMemAccessFromHost, DIRECT_MANAGED_MEM_ACCESS_FROM_HOST) \
    MEMBER(int, maxBlocksPerMultiProcessor, MAX_BLOCKS_PER_MULTIPROCESSOR) \
    MEMBER(int, accessPolicyMaxWindowSize, MAX_ACCESS_POLICY_WINDOW_SIZE) \
    MEMBER(size_t, reservedSharedMemPerBlock, RESERVED_SHARED_MEMORY_PER_BLOCK)

#define PROPERTIES_ADDED_IN_CUDA_12(MEMBER) \
    MEMBER(int, hostRegisterSupported, HOST_REGISTER_SUPPORTED) \
    MEMBER(int, sparseCudaArraySupported, SPARSE_CUDA_ARRAY_SUPPORTED) \
    MEMBER(int, hostRegisterReadOnlySupported, READ_ONLY_HOST_REGISTER_SUPPORTED) \
    MEMBER(int, timelineSemaphoreInteropSupported, TIMELINE_SEMAPHORE_INTEROP_SUPPORTED) \
    MEMBER(int, memoryPoolsSupported, MEMORY_POOLS_SUPPORTED) \
    MEMBER(int, gpuDirectRDMASupported, GPU_DIRECT_RDMA_SUPPORTED) \
    MEMBER(unsigned, gpuDirectRDMAFlushWritesOptions, GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS) \
    MEMBER(int, gpuDirectRDMAWritesOrdering, GPU_DIRECT_RDMA_WRITES_ORDERING) \
    MEMBER(unsigned, memoryPoolSupportedHandleTypes, MEMPOOL_SUPPORTED_HANDLE_TYPES) \
    MEMBER(int, deferredMappingCudaArraySupported, DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED) \
    MEMBER(int, ipcEventSupported, IPC_EVENT_SUPPORTED) \
    MEMBER(int, clusterLaunch, CLUSTER_LAUNCH)

#define PROPERTIES_ADDED_IN_CUDA_13(MEMBER) \
    MEMBER(int, unifiedFunctionPointers, UNIFIED_FUNCTION_POINTERS) \
    MEMBER(int, deviceNumaConfig, NUMA_CONFIG) \
    MEMBER(int, deviceNumaId, NUMA_ID)
// clang-format on

// Every layout begins with these, which have no attributes.
#define DECLARE_IDENTITY \
    char name[256]; \
    CUuuid uuid; \
    char luid[8]; \
    unsigned luidDeviceNodeMask; \
    size_t totalGlobalMem;

#define DECLARE_MEMBER(type, name, attribute) type name;
#define DECLARE_PAIR(name, ...) int name[2];
#define DECLARE_TRIPLE(name, ...) int name[3];
#define OMIT_MEMBER(type, name, attribute)

typedef struct {
    DECLARE_IDENTITY
    PROPERTIES_OF_CUDA_11(DECLARE_MEMBER, DECLARE_PAIR, DECLARE_TRIPLE, DECLARE_MEMBER)
} cudaDeviceProp_11;
ASSERT_SIZE(cudaDeviceProp_11, 728);
ASSERT_OFFSET(cudaDeviceProp_11, totalGlobalMem, 288);
ASSERT_OFFSET(cudaDeviceProp_11, major, 360);

typedef struct {
    DECLARE_IDENTITY
    PROPERTIES_OF_CUDA_11(DECLARE_MEMBER, DECLARE_PAIR, DECLARE_TRIPLE, DECLARE_MEMBER)
    PROPERTIES_ADDED_IN_CUDA_12(DECLARE_MEMBER)
    int reserved[64];
} cudaDeviceProp_12;
ASSERT_SIZE(cudaDeviceProp_12, 1032);
ASSERT_OFFSET(cudaDeviceProp_12, hostRegisterSupported, 728);

typedef struct {
    DECLARE_IDENTITY
    PROPERTIES_OF_CUDA_11(DECLARE_MEMBER, DECLARE_PAIR, DECLARE_TRIPLE, OMIT_MEMBER)
    PROPERTIES_ADDED_IN_CUDA_12(DECLARE_MEMBER)
    PROPERTIES_ADDED_IN_CUDA_13(DECLARE_MEMBER)
    int reserved[61];
} cudaDeviceProp;
ASSERT_SIZE(cudaDeviceProp, 1008);
ASSERT_OFFSET(cudaDeviceProp, hostRegisterSupported, 704);
