// CUDA's types for graphs. The two APIs agree on all of the values, and on the layouts that have two names here.
#pragma once

#include "cuda/launch.h"
#include "cuda/memory.h"
#include "cuda/streams.h"

typedef enum {
    CU_GRAPH_NODE_TYPE_KERNEL = 0,
    CU_GRAPH_NODE_TYPE_MEMCPY = 1,
    CU_GRAPH_NODE_TYPE_MEMSET = 2,
    CU_GRAPH_NODE_TYPE_HOST = 3,
    CU_GRAPH_NODE_TYPE_GRAPH = 4,
    CU_GRAPH_NODE_TYPE_EMPTY = 5,
    CU_GRAPH_NODE_TYPE_WAIT_EVENT = 6,
    CU_GRAPH_NODE_TYPE_EVENT_RECORD = 7,
    CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL = 8,
    CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT = 9,
    CU_GRAPH_NODE_TYPE_MEM_ALLOC = 10,
    CU_GRAPH_NODE_TYPE_MEM_FREE = 11,
    CU_GRAPH_NODE_TYPE_BATCH_MEM_OP = 12,
    CU_GRAPH_NODE_TYPE_CONDITIONAL = 13,
} CUgraphNodeType;

enum { CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC = 1 };
enum { CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC = 1, CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER = 2 };
enum { CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE = 1 };
enum { CU_USER_OBJECT_NO_DESTRUCTOR_SYNC = 1, CU_GRAPH_USER_OBJECT_MOVE = 1 };

// All zeros is an ordinary dependency.
typedef struct {
    uint8_t from_port, to_port, type;
    uint8_t reserved[5];
} CUgraphEdgeData;
ASSERT_SIZE(CUgraphEdgeData, 8);

// The parameters of each kind of node.

// The driver's first form of this, CUDA_KERNEL_NODE_PARAMS_v1, has the same layout.
typedef struct {
    const void *func;
    struct dim3 gridDim, blockDim;
    unsigned sharedMemBytes;
    void **kernelParams;
    void **extra;
} cudaKernelNodeParams;
ASSERT_SIZE(cudaKernelNodeParams, 56);
ASSERT_OFFSET(cudaKernelNodeParams, kernelParams, 40);

typedef struct CUDA_KERNEL_NODE_PARAMS_st CUDA_KERNEL_NODE_PARAMS_v1;

typedef struct {
    CUfunction func;
    unsigned gridDimX, gridDimY, gridDimZ;
    unsigned blockDimX, blockDimY, blockDimZ;
    unsigned sharedMemBytes;
    void **kernelParams;
    void **extra;
    CUkernel kern; // It counts only if `func` is null.
    CUcontext ctx;
} CUDA_KERNEL_NODE_PARAMS_v2;
ASSERT_SIZE(CUDA_KERNEL_NODE_PARAMS_v2, 72);
ASSERT_OFFSET(CUDA_KERNEL_NODE_PARAMS_v2, kernelParams, 40);

typedef struct {
    int flags;
    int reserved[3];
    cudaMemcpy3DParms copyParams;
} cudaMemcpyNodeParams;
ASSERT_SIZE(cudaMemcpyNodeParams, 176);

typedef struct {
    int flags;
    int reserved;
    CUcontext copyCtx;
    CUDA_MEMCPY3D copyParams;
} CUDA_MEMCPY_NODE_PARAMS;
ASSERT_SIZE(CUDA_MEMCPY_NODE_PARAMS, 216);

typedef struct {
    CUdeviceptr dst;
    size_t pitch;
    unsigned value;
    unsigned elementSize;
    size_t width, height;
} CUDA_MEMSET_NODE_PARAMS;
ASSERT_SIZE(CUDA_MEMSET_NODE_PARAMS, 40);

typedef CUDA_MEMSET_NODE_PARAMS cudaMemsetParams;

typedef struct {
    CUhostFn fn;
    void *userData;
} CUDA_HOST_NODE_PARAMS;
ASSERT_SIZE(CUDA_HOST_NODE_PARAMS, 16);

typedef CUDA_HOST_NODE_PARAMS cudaHostNodeParams;

typedef struct {
    CUmemPoolProps poolProps;
    const void *accessDescs;
    size_t accessDescCount;
    size_t bytesize;
    void *dptr; // CUDA fills this in.
} CUDA_MEM_ALLOC_NODE_PARAMS;
ASSERT_SIZE(CUDA_MEM_ALLOC_NODE_PARAMS, 120);
ASSERT_OFFSET(CUDA_MEM_ALLOC_NODE_PARAMS, bytesize, 104);

typedef CUDA_MEM_ALLOC_NODE_PARAMS cudaMemAllocNodeParams;

typedef struct {
    CUcontext ctx;
    unsigned count;
    CUstreamBatchMemOpParams *paramArray;
    unsigned flags;
} CUDA_BATCH_MEM_OP_NODE_PARAMS;
ASSERT_SIZE(CUDA_BATCH_MEM_OP_NODE_PARAMS, 32);

typedef enum { CU_GRAPH_COND_TYPE_IF, CU_GRAPH_COND_TYPE_WHILE, CU_GRAPH_COND_TYPE_SWITCH } CUgraphConditionalNodeType;

typedef struct {
    uint64_t handle;
    CUgraphConditionalNodeType type;
    unsigned size;        // The number of bodies.
    CUgraph *phGraph_out; // CUDA fills this in.
} cudaConditionalNodeParams;
ASSERT_PREFIX_SIZE(cudaConditionalNodeParams, 24);

// Any kind of node.
typedef struct {
    CUgraphNodeType type;
    int reserved0[3];
    union {
        cudaKernelNodeParams kernel;
        cudaMemcpyNodeParams memcpy;
        cudaMemsetParams memset;
        cudaHostNodeParams host;
        struct {
            CUgraph graph;
            int ownership;
        } graph;
        struct {
            CUevent event;
        } eventWait, eventRecord;
        cudaMemAllocNodeParams alloc;
        struct {
            void *dptr;
        } free;
        cudaConditionalNodeParams conditional;
        uint64_t reserved1[30];
    };
} cudaGraphNodeParams;
ASSERT_SIZE(cudaGraphNodeParams, 256);
ASSERT_OFFSET(cudaGraphNodeParams, kernel, 16);

// The kinds that are left out begin as they do in cudaGraphNodeParams.
typedef struct {
    CUgraphNodeType type;
    int reserved0[3];
    union {
        CUDA_KERNEL_NODE_PARAMS_v2 kernel;
        CUDA_MEMCPY_NODE_PARAMS memcpy;
        CUDA_BATCH_MEM_OP_NODE_PARAMS memOp;
        uint64_t reserved1[30];
    };
} CUgraphNodeParams;
ASSERT_SIZE(CUgraphNodeParams, 256);
ASSERT_OFFSET(CUgraphNodeParams, kernel, 16);

// Executable graphs.

typedef enum {
    CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH = 1,
    CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD = 2,
    CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH = 4,
    CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY = 8,
} CUgraphInstantiate_flags;

typedef enum {
    CUDA_GRAPH_INSTANTIATE_SUCCESS,
    CUDA_GRAPH_INSTANTIATE_ERROR,
    CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE,
} CUgraphInstantiateResult;

// The runtime's cudaGraphInstantiateParams has the same layout.
typedef struct {
    uint64_t flags;
    CUstream hUploadStream;
    CUgraphNode hErrNode_out;
    CUgraphInstantiateResult result_out;
} CUDA_GRAPH_INSTANTIATE_PARAMS;
ASSERT_SIZE(CUDA_GRAPH_INSTANTIATE_PARAMS, 32);

typedef enum {
    CU_GRAPH_EXEC_UPDATE_SUCCESS = 0,
    CU_GRAPH_EXEC_UPDATE_ERROR = 1,
    CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED = 2,
    CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED = 3,
    CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED = 5,
    CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED = 8,
} CUgraphExecUpdateResult;

typedef struct {
    CUgraphExecUpdateResult result;
    CUgraphNode errorNode, errorFromNode;
} CUgraphExecUpdateResultInfo;
ASSERT_SIZE(CUgraphExecUpdateResultInfo, 24);

typedef CUgraphExecUpdateResultInfo cudaGraphExecUpdateResultInfo;

typedef enum {
    CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT,
    CU_GRAPH_MEM_ATTR_USED_MEM_HIGH,
    CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT,
    CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH,
} CUgraphMem_attribute;
