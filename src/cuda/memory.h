// CUDA's types for allocations, memory pools and copies.
#pragma once

#include "cuda/abi.h"

// Allocations.

enum { cudaMemAttachGlobal = 1, cudaMemAttachHost = 2 };
enum { CU_MEMHOSTALLOC_PORTABLE = 1, CU_MEMHOSTALLOC_DEVICEMAP = 2, CU_MEMHOSTALLOC_WRITECOMBINED = 4 };
enum {
    CU_MEMHOSTREGISTER_PORTABLE = 1,
    CU_MEMHOSTREGISTER_DEVICEMAP = 2,
    CU_MEMHOSTREGISTER_IOMEMORY = 4,
    CU_MEMHOSTREGISTER_READ_ONLY = 8,
};

typedef enum { CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_ARRAY, CU_MEMORYTYPE_UNIFIED } CUmemorytype;

typedef enum {
    cudaMemoryTypeUnregistered,
    cudaMemoryTypeHost,
    cudaMemoryTypeDevice,
    cudaMemoryTypeManaged,
} cudaMemoryType;

enum { cudaInvalidDeviceId = -2 };

typedef struct {
    cudaMemoryType type;
    int device;
    const void *devicePointer;
    const void *hostPointer;
} cudaPointerAttributes;
ASSERT_PREFIX_SIZE(cudaPointerAttributes, 24);

typedef enum {
    CU_POINTER_ATTRIBUTE_CONTEXT = 1,
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
    CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
    CU_POINTER_ATTRIBUTE_HOST_POINTER,
    CU_POINTER_ATTRIBUTE_P2P_TOKENS,
    CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
    CU_POINTER_ATTRIBUTE_BUFFER_ID,
    CU_POINTER_ATTRIBUTE_IS_MANAGED,
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
    CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE,
    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
    CU_POINTER_ATTRIBUTE_RANGE_SIZE,
    CU_POINTER_ATTRIBUTE_MAPPED,
    CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES,
    CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE,
    CU_POINTER_ATTRIBUTE_ACCESS_FLAGS,
    CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
    CU_POINTER_ATTRIBUTE_MAPPING_SIZE,
    CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR,
    CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID,
    CU_POINTER_ATTRIBUTE_IS_HW_DECOMPRESS_CAPABLE,
} CUpointer_attribute;

enum { CU_DEVICE_CPU = -1, CU_DEVICE_INVALID = -2 };

typedef enum {
    CU_MEM_ADVISE_SET_READ_MOSTLY = 1,
    CU_MEM_ADVISE_UNSET_READ_MOSTLY,
    CU_MEM_ADVISE_SET_PREFERRED_LOCATION,
    CU_MEM_ADVISE_UNSET_PREFERRED_LOCATION,
    CU_MEM_ADVISE_SET_ACCESSED_BY,
    CU_MEM_ADVISE_UNSET_ACCESSED_BY,
} CUmem_advise;

typedef enum {
    CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY = 1,
    CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION,
    CU_MEM_RANGE_ATTRIBUTE_ACCESSED_BY,
    CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION,
    CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_TYPE,
    CU_MEM_RANGE_ATTRIBUTE_PREFERRED_LOCATION_ID,
    CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_TYPE,
    CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION_ID,
} CUmem_range_attribute;

// What one process gives another to share memory. What the bytes mean is up to whoever implements CUDA.
typedef struct {
    char reserved[64];
} CUipcMemHandle;
ASSERT_SIZE(CUipcMemHandle, 64);

typedef CUipcMemHandle CUmemPoolPtrExportData;

// Pools, and virtual memory management.

typedef enum { CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR = 1 } CUmemAllocationHandleType;
typedef enum { CU_MEM_ALLOCATION_TYPE_PINNED = 1, CU_MEM_ALLOCATION_TYPE_MANAGED } CUmemAllocationType;

typedef enum {
    CU_MEM_ACCESS_FLAGS_PROT_NONE,
    CU_MEM_ACCESS_FLAGS_PROT_READ,
    CU_MEM_ACCESS_FLAGS_PROT_READWRITE = 3,
} CUmemAccess_flags;

typedef enum {
    CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES = 1,
    CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC,
    CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES,
    CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, // From here on the values have 64 bits. Those before are ints.
    CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,
    CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH,
    CU_MEMPOOL_ATTR_USED_MEM_CURRENT,
    CU_MEMPOOL_ATTR_USED_MEM_HIGH,
} CUmemPool_attribute;

typedef enum {
    CU_MEM_LOCATION_TYPE_INVALID,
    CU_MEM_LOCATION_TYPE_DEVICE,
    CU_MEM_LOCATION_TYPE_HOST,
    CU_MEM_LOCATION_TYPE_HOST_NUMA,
    CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT,
} CUmemLocationType;

typedef struct {
    CUmemLocationType type;
    int id; // Of a device, or of one of the host's NUMA nodes.
} CUmemLocation;
ASSERT_SIZE(CUmemLocation, 8);

typedef struct {
    CUmemLocation location;
    CUmemAccess_flags flags;
} CUmemAccessDesc;
ASSERT_SIZE(CUmemAccessDesc, 12);

typedef struct {
    CUmemAllocationType allocType;
    CUmemAllocationHandleType handleTypes;
    CUmemLocation location;
    void *win32SecurityAttributes;
    size_t maxSize;
    uint8_t reserved[56];
} CUmemPoolProps;
ASSERT_SIZE(CUmemPoolProps, 88);
ASSERT_OFFSET(CUmemPoolProps, location.id, 12);

typedef CUmemPoolProps cudaMemPoolProps;

typedef struct {
    CUmemAllocationType type;
    CUmemAllocationHandleType requestedHandleTypes;
    CUmemLocation location;
    void *win32HandleMetaData;
    uint8_t reserved[8];
} CUmemAllocationProp;
ASSERT_SIZE(CUmemAllocationProp, 32);
ASSERT_OFFSET(CUmemAllocationProp, location.id, 12);

// The runtime's copies.

typedef enum {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault,
} cudaMemcpyKind;

// Where an array takes part, widths and x count texels. Otherwise they count bytes.
typedef struct {
    size_t width, height, depth;
} cudaExtent;
ASSERT_SIZE(cudaExtent, 24);

typedef struct {
    size_t x, y, z;
} cudaPos;
ASSERT_SIZE(cudaPos, 24);

typedef struct {
    void *ptr;
    size_t pitch;
    size_t xsize, ysize;
} cudaPitchedPtr;
ASSERT_SIZE(cudaPitchedPtr, 32);

typedef struct {
    CUarray srcArray;
    cudaPos srcPos;
    cudaPitchedPtr srcPtr;

    CUarray dstArray;
    cudaPos dstPos;
    cudaPitchedPtr dstPtr;

    cudaExtent extent;
    cudaMemcpyKind kind;
} cudaMemcpy3DParms;
ASSERT_SIZE(cudaMemcpy3DParms, 160);
ASSERT_OFFSET(cudaMemcpy3DParms, dstArray, 64);
ASSERT_OFFSET(cudaMemcpy3DParms, extent, 128);

typedef struct {
    CUarray srcArray;
    cudaPos srcPos;
    cudaPitchedPtr srcPtr;
    int srcDevice;

    CUarray dstArray;
    cudaPos dstPos;
    cudaPitchedPtr dstPtr;
    int dstDevice;

    cudaExtent extent;
} cudaMemcpy3DPeerParms;
ASSERT_SIZE(cudaMemcpy3DPeerParms, 168);
ASSERT_OFFSET(cudaMemcpy3DPeerParms, dstArray, 72);
ASSERT_OFFSET(cudaMemcpy3DPeerParms, extent, 144);

// The driver's copies. A side's memory type says which of its host pointer, device address and array counts.

typedef struct {
    size_t srcXInBytes, srcY;
    CUmemorytype srcMemoryType;
    const void *srcHost;
    CUdeviceptr srcDevice;
    CUarray srcArray;
    size_t srcPitch;

    size_t dstXInBytes, dstY;
    CUmemorytype dstMemoryType;
    void *dstHost;
    CUdeviceptr dstDevice;
    CUarray dstArray;
    size_t dstPitch;

    size_t WidthInBytes, Height;
} CUDA_MEMCPY2D;
ASSERT_SIZE(CUDA_MEMCPY2D, 128);
ASSERT_OFFSET(CUDA_MEMCPY2D, dstXInBytes, 56);
ASSERT_OFFSET(CUDA_MEMCPY2D, WidthInBytes, 112);

typedef struct {
    size_t srcXInBytes, srcY, srcZ, srcLOD;
    CUmemorytype srcMemoryType;
    const void *srcHost;
    CUdeviceptr srcDevice;
    CUarray srcArray;
    void *reserved0;
    size_t srcPitch, srcHeight;

    size_t dstXInBytes, dstY, dstZ, dstLOD;
    CUmemorytype dstMemoryType;
    void *dstHost;
    CUdeviceptr dstDevice;
    CUarray dstArray;
    void *reserved1;
    size_t dstPitch, dstHeight;

    size_t WidthInBytes, Height, Depth;
} CUDA_MEMCPY3D;
ASSERT_SIZE(CUDA_MEMCPY3D, 200);
ASSERT_OFFSET(CUDA_MEMCPY3D, dstXInBytes, 88);
ASSERT_OFFSET(CUDA_MEMCPY3D, WidthInBytes, 176);
