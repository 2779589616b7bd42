// NVTX's extension for memory, as a tool sees it.
#pragma once

#include <wchar.h>

#include "cuda/abi.h"

enum { NVTX_EXT_MODULEID_MEM = 1, NVTX_EXT_COMPATID_MEM = 0x0102 };

// The slots that a tool fills with its functions.
enum {
    NVTX3EXT_CBID_nvtxMemHeapRegister = 0,
    NVTX3EXT_CBID_nvtxMemHeapUnregister = 1,
    NVTX3EXT_CBID_nvtxMemHeapReset = 2,
    NVTX3EXT_CBID_nvtxMemRegionsRegister = 3,
    NVTX3EXT_CBID_nvtxMemRegionsResize = 4,
    NVTX3EXT_CBID_nvtxMemRegionsUnregister = 5,
    NVTX3EXT_CBID_nvtxMemRegionsName = 6,
    NVTX3EXT_CBID_nvtxMemPermissionsAssign = 7,
    NVTX3EXT_CBID_nvtxMemPermissionsCreate = 8,
    NVTX3EXT_CBID_nvtxMemPermissionsDestroy = 9,
    NVTX3EXT_CBID_nvtxMemPermissionsReset = 10,
    NVTX3EXT_CBID_nvtxMemPermissionsBind = 11,
    NVTX3EXT_CBID_nvtxMemPermissionsUnbind = 12,
    NVTX3EXT_CBID_nvtxMemCudaGetProcessWidePermissions = 13,
    NVTX3EXT_CBID_nvtxMemCudaGetDeviceWidePermissions = 14,
    NVTX3EXT_CBID_nvtxMemCudaSetPeerAccess = 15,
    NVTX3EXT_CBID_nvtxMemCudaMarkInitialized = 16,
};

enum {
    NVTX_MESSAGE_TYPE_ASCII = 1,
    NVTX_MESSAGE_TYPE_UNICODE = 2,

    NVTX_MEM_TYPE_VIRTUAL_ADDRESS = 1,
    NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR = 1,
    NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT = 2,
    NVTX_MEM_CUDA_PEER_ALL_DEVICES = -1,

    // The flags for creating and binding permissions have these first three values too.
    NVTX_MEM_PERMISSIONS_REGION_FLAGS_READ = 1,
    NVTX_MEM_PERMISSIONS_REGION_FLAGS_WRITE = 2,
    NVTX_MEM_PERMISSIONS_REGION_FLAGS_ATOMIC = 4,
    NVTX_MEM_PERMISSIONS_REGION_FLAGS_RESET = 8,
    NVTX_MEM_PERMISSIONS_BIND_SCOPE_CUDA_STREAM = 2,
};

typedef struct nvtxDomainRegistration_st *nvtxDomainHandle_t;
typedef struct nvtxMemHeap_v1 *nvtxMemHeapHandle_t;
typedef struct nvtxMemRegion_v1 *nvtxMemRegionHandle_t;
typedef struct nvtxMemPermissions_v1 *nvtxMemPermissionsHandle_t;

typedef struct {
    size_t segmentId;
    size_t slotCount;
    intptr_t *functionSlots;
} nvtxExtModuleSegment_t;
ASSERT_SIZE(nvtxExtModuleSegment_t, 24);

typedef struct {
    uint16_t nvtxVer;
    uint16_t structSize;
    uint16_t moduleId;
    uint16_t compatId;
    size_t segmentsCount;
    nvtxExtModuleSegment_t *segments;
} nvtxExtModuleInfo_t;
ASSERT_PREFIX_SIZE(nvtxExtModuleInfo_t, 24);

typedef union {
    const char *ascii;
    const wchar_t *unicode;
} nvtxMessageValue_t;
ASSERT_SIZE(nvtxMessageValue_t, 8);

typedef union {
    const void *pointer;
    nvtxMemRegionHandle_t handle;
} nvtxMemRegionRef_t;
ASSERT_SIZE(nvtxMemRegionRef_t, 8);

typedef struct {
    size_t size;
    const void *ptr;
} nvtxMemVirtualRangeDesc_t;
ASSERT_SIZE(nvtxMemVirtualRangeDesc_t, 16);

typedef struct {
    uint16_t extCompatID, structSize;
    uint32_t reserved0;
    uint32_t usage;
    uint32_t type;
    size_t typeSpecificDescSize;
    const void *typeSpecificDesc;
    uint32_t category;
    uint32_t messageType;
    nvtxMessageValue_t message;
} nvtxMemHeapDesc_t;
ASSERT_SIZE(nvtxMemHeapDesc_t, 48);

typedef struct {
    uint16_t extCompatID, structSize;
    uint32_t regionType;
    nvtxMemHeapHandle_t heap;
    size_t regionCount;
    size_t regionDescElementSize;
    const void *regionDescElements;
    nvtxMemRegionHandle_t *regionHandleElementsOut;
} nvtxMemRegionsRegisterBatch_t;
ASSERT_SIZE(nvtxMemRegionsRegisterBatch_t, 48);

typedef struct {
    uint16_t extCompatID, structSize;
    uint32_t regionType;
    size_t regionDescCount;
    size_t regionDescElementSize;
    const void *regionDescElements;
} nvtxMemRegionsResizeBatch_t;
ASSERT_SIZE(nvtxMemRegionsResizeBatch_t, 32);

typedef nvtxMemRegionsResizeBatch_t nvtxMemMarkInitializedBatch_t;

typedef struct {
    uint16_t extCompatID, structSize;
    uint32_t refType;
    size_t refCount;
    size_t refElementSize;
    const nvtxMemRegionRef_t *refElements;
} nvtxMemRegionsUnregisterBatch_t;
ASSERT_SIZE(nvtxMemRegionsUnregisterBatch_t, 32);

typedef struct {
    uint32_t regionRefType;
    uint32_t nameType;
    nvtxMemRegionRef_t region;
    nvtxMessageValue_t name;
    uint32_t category;
    uint32_t reserved0;
} nvtxMemRegionNameDesc_t;
ASSERT_SIZE(nvtxMemRegionNameDesc_t, 32);

typedef struct {
    uint16_t extCompatID, structSize;
    uint32_t reserved0;
    size_t regionCount;
    size_t regionElementSize;
    const nvtxMemRegionNameDesc_t *regionElements;
    size_t reserved1;
} nvtxMemRegionsNameBatch_t;
ASSERT_SIZE(nvtxMemRegionsNameBatch_t, 40);

typedef struct {
    uint32_t flags;
    uint32_t regionRefType;
    nvtxMemRegionRef_t region;
} nvtxMemPermissionsAssignRegionDesc_t;
ASSERT_SIZE(nvtxMemPermissionsAssignRegionDesc_t, 16);

typedef struct {
    uint16_t extCompatID, structSize;
    uint32_t reserved0;
    nvtxMemPermissionsHandle_t permissions;
    size_t regionCount;
    size_t regionElementSize;
    const nvtxMemPermissionsAssignRegionDesc_t *regionElements;
    size_t reserved1;
} nvtxMemPermissionsAssignBatch_t;
ASSERT_SIZE(nvtxMemPermissionsAssignBatch_t, 48);
