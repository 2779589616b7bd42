// The types of the driver's functions that the tap hooks or calls. That of cuInit would be cuInit_fn.
//
// Each name is that of an exported symbol, with its suffix, and not the macro that cuda.h puts in front of it.
#pragma once

#include "cuda/contexts.h"
#include "cuda/devices.h"
#include "cuda/graphs.h"
#include "cuda/modules.h"
#include "cuda/status.h"
#include "cuda/textures.h"

#define DRIVER_FUNCTION(name, ...) typedef enum status name##_fn(__VA_ARGS__)

// Errors and lookup.
DRIVER_FUNCTION(cuGetErrorName, enum status, const char **);
DRIVER_FUNCTION(cuGetProcAddress, const char *, void **, int, uint64_t);
DRIVER_FUNCTION(cuGetProcAddress_v2, const char *, void **, int, uint64_t, CUdriverProcAddressQueryResult *);

// Devices and contexts.
DRIVER_FUNCTION(cuCtxDestroy_v2, CUcontext);
DRIVER_FUNCTION(cuCtxGetCurrent, CUcontext *);
DRIVER_FUNCTION(cuCtxGetDevice, CUdevice *);
DRIVER_FUNCTION(cuCtxGetId, CUcontext, uint64_t *);
DRIVER_FUNCTION(cuCtxSetCurrent, CUcontext);
DRIVER_FUNCTION(cuCtxSynchronize, void);
DRIVER_FUNCTION(cuCtxSynchronize_v2, CUcontext);
DRIVER_FUNCTION(cuDeviceGetCount, int *);
DRIVER_FUNCTION(cuDeviceGetAttribute, int *, CUdevice_attribute, CUdevice);
DRIVER_FUNCTION(cuDevicePrimaryCtxReset, CUdevice);
DRIVER_FUNCTION(cuDevicePrimaryCtxReset_v2, CUdevice);
DRIVER_FUNCTION(cuInit, unsigned);

// Core dumps.
DRIVER_FUNCTION(cuCoredumpGetAttributeGlobal, CUcoredumpSettings, void *, size_t *);
DRIVER_FUNCTION(cuCoredumpSetAttribute, CUcoredumpSettings, void *, size_t *);
DRIVER_FUNCTION(cuCoredumpSetAttributeGlobal, CUcoredumpSettings, void *, size_t *);

// Modules and kernels.
DRIVER_FUNCTION(cuFuncGetAttribute, int *, CUfunction_attribute, CUfunction);
DRIVER_FUNCTION(cuFuncGetParamInfo, CUfunction, size_t, size_t *, size_t *);
DRIVER_FUNCTION(cuFuncGetModule, CUmodule *, CUfunction);
DRIVER_FUNCTION(cuFuncGetName, const char **, CUfunction);
DRIVER_FUNCTION(cuKernelGetFunction, CUfunction *, CUkernel);
DRIVER_FUNCTION(cuKernelGetLibrary, CUlibrary *, CUkernel);
DRIVER_FUNCTION(cuKernelGetName, const char **, CUkernel);
DRIVER_FUNCTION(cuKernelGetParamInfo, CUkernel, size_t, size_t *, size_t *);
DRIVER_FUNCTION(cuLibraryGetGlobal, CUdeviceptr *, size_t *, CUlibrary, const char *);
DRIVER_FUNCTION(cuLibraryGetKernel, CUkernel *, CUlibrary, const char *);
DRIVER_FUNCTION(cuLibraryGetManaged, CUdeviceptr *, size_t *, CUlibrary, const char *);
DRIVER_FUNCTION(cuLibraryGetModule, CUmodule *, CUlibrary);
DRIVER_FUNCTION(cuLibraryLoadData, CUlibrary *, const void *, CUjit_option *, void **, unsigned, CUlibraryOption *,
                void **, unsigned);
DRIVER_FUNCTION(cuLibraryLoadFromFile, CUlibrary *, const char *, CUjit_option *, void **, unsigned, CUlibraryOption *,
                void **, unsigned);
DRIVER_FUNCTION(cuLibraryUnload, CUlibrary);
DRIVER_FUNCTION(cuModuleGetFunction, CUfunction *, CUmodule, const char *);
DRIVER_FUNCTION(cuModuleGetGlobal_v2, CUdeviceptr *, size_t *, CUmodule, const char *);
DRIVER_FUNCTION(cuModuleLoad, CUmodule *, const char *);
DRIVER_FUNCTION(cuModuleLoadData, CUmodule *, const void *);
DRIVER_FUNCTION(cuModuleLoadDataEx, CUmodule *, const void *, unsigned, CUjit_option *, void **);
DRIVER_FUNCTION(cuModuleLoadFatBinary, CUmodule *, const void *);
DRIVER_FUNCTION(cuModuleUnload, CUmodule);

// Linking.
DRIVER_FUNCTION(cuLinkAddData_v2, CUlinkState, CUjitInputType, void *, size_t, const char *, unsigned, CUjit_option *,
                void **);
DRIVER_FUNCTION(cuLinkAddFile_v2, CUlinkState, CUjitInputType, const char *, unsigned, CUjit_option *, void **);
DRIVER_FUNCTION(cuLinkComplete, CUlinkState, void **, size_t *);
DRIVER_FUNCTION(cuLinkDestroy, CUlinkState);

// Copies and fills.
DRIVER_FUNCTION(cuMemcpy, CUdeviceptr, CUdeviceptr, size_t);
DRIVER_FUNCTION(cuMemcpy2DAsync_v2, const CUDA_MEMCPY2D *, CUstream);
DRIVER_FUNCTION(cuMemcpy2DUnaligned_v2, const CUDA_MEMCPY2D *);
DRIVER_FUNCTION(cuMemcpy2D_v2, const CUDA_MEMCPY2D *);
DRIVER_FUNCTION(cuMemcpy3DAsync_v2, const CUDA_MEMCPY3D *, CUstream);
DRIVER_FUNCTION(cuMemcpy3D_v2, const CUDA_MEMCPY3D *);
DRIVER_FUNCTION(cuMemcpyAsync, CUdeviceptr, CUdeviceptr, size_t, CUstream);
DRIVER_FUNCTION(cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr, size_t, CUstream);
DRIVER_FUNCTION(cuMemcpyDtoD_v2, CUdeviceptr, CUdeviceptr, size_t);
DRIVER_FUNCTION(cuMemcpyDtoHAsync_v2, void *, CUdeviceptr, size_t, CUstream);
DRIVER_FUNCTION(cuMemcpyDtoH_v2, void *, CUdeviceptr, size_t);
DRIVER_FUNCTION(cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *, size_t, CUstream);
DRIVER_FUNCTION(cuMemcpyHtoD_v2, CUdeviceptr, const void *, size_t);
DRIVER_FUNCTION(cuMemcpyPeer, CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t);
DRIVER_FUNCTION(cuMemcpyPeerAsync, CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, size_t, CUstream);
DRIVER_FUNCTION(cuMemsetD16Async, CUdeviceptr, uint16_t, size_t, CUstream);
DRIVER_FUNCTION(cuMemsetD16_v2, CUdeviceptr, uint16_t, size_t);
DRIVER_FUNCTION(cuMemsetD2D16Async, CUdeviceptr, size_t, uint16_t, size_t, size_t, CUstream);
DRIVER_FUNCTION(cuMemsetD2D16_v2, CUdeviceptr, size_t, uint16_t, size_t, size_t);
DRIVER_FUNCTION(cuMemsetD2D32Async, CUdeviceptr, size_t, unsigned, size_t, size_t, CUstream);
DRIVER_FUNCTION(cuMemsetD2D32_v2, CUdeviceptr, size_t, unsigned, size_t, size_t);
DRIVER_FUNCTION(cuMemsetD2D8Async, CUdeviceptr, size_t, uint8_t, size_t, size_t, CUstream);
DRIVER_FUNCTION(cuMemsetD2D8_v2, CUdeviceptr, size_t, uint8_t, size_t, size_t);
DRIVER_FUNCTION(cuMemsetD32Async, CUdeviceptr, unsigned, size_t, CUstream);
DRIVER_FUNCTION(cuMemsetD32_v2, CUdeviceptr, unsigned, size_t);
DRIVER_FUNCTION(cuMemsetD8Async, CUdeviceptr, uint8_t, size_t, CUstream);
DRIVER_FUNCTION(cuMemsetD8_v2, CUdeviceptr, uint8_t, size_t);

// Memory.
DRIVER_FUNCTION(cuMemAllocAsync, CUdeviceptr *, size_t, CUstream);
DRIVER_FUNCTION(cuMemAllocFromPoolAsync, CUdeviceptr *, size_t, CUmemoryPool, CUstream);
DRIVER_FUNCTION(cuMemAllocHost_v2, void **, size_t);
DRIVER_FUNCTION(cuMemAllocManaged, CUdeviceptr *, size_t, unsigned);
DRIVER_FUNCTION(cuMemAllocPitch_v2, CUdeviceptr *, size_t *, size_t, size_t, unsigned);
DRIVER_FUNCTION(cuMemAlloc_v2, CUdeviceptr *, size_t);
DRIVER_FUNCTION(cuMemFreeAsync, CUdeviceptr, CUstream);
DRIVER_FUNCTION(cuMemFreeHost, void *);
DRIVER_FUNCTION(cuMemFree_v2, CUdeviceptr);
DRIVER_FUNCTION(cuMemGetAddressRange_v2, CUdeviceptr *, size_t *, CUdeviceptr);
DRIVER_FUNCTION(cuMemHostAlloc, void **, size_t, unsigned);
DRIVER_FUNCTION(cuMemHostGetDevicePointer_v2, CUdeviceptr *, void *, unsigned);
DRIVER_FUNCTION(cuMemHostRegister_v2, void *, size_t, unsigned);
DRIVER_FUNCTION(cuMemHostUnregister, void *);
DRIVER_FUNCTION(cuMemMap, CUdeviceptr, size_t, size_t, CUmemGenericAllocationHandle, uint64_t);
DRIVER_FUNCTION(cuMemSetAccess, CUdeviceptr, size_t, const CUmemAccessDesc *, size_t);
DRIVER_FUNCTION(cuMemUnmap, CUdeviceptr, size_t);

// Textures.
DRIVER_FUNCTION(cuTexObjectCreate, CUtexObject *, const CUDA_RESOURCE_DESC *, const CUDA_TEXTURE_DESC *,
                const CUDA_RESOURCE_VIEW_DESC *);
DRIVER_FUNCTION(cuTexObjectDestroy, CUtexObject);

// Streams and events.
DRIVER_FUNCTION(cuEventQuery, CUevent);
DRIVER_FUNCTION(cuEventRecord, CUevent, CUstream);
DRIVER_FUNCTION(cuEventSynchronize, CUevent);
DRIVER_FUNCTION(cuStreamBeginCaptureToGraph, CUstream, CUgraph, const CUgraphNode *, const CUgraphEdgeData *, size_t,
                CUstreamCaptureMode);
DRIVER_FUNCTION(cuStreamBeginCapture_v2, CUstream, CUstreamCaptureMode);
DRIVER_FUNCTION(cuStreamCreate, CUstream *, unsigned);
DRIVER_FUNCTION(cuStreamDestroy_v2, CUstream);
DRIVER_FUNCTION(cuStreamEndCapture, CUstream, CUgraph *);
DRIVER_FUNCTION(cuStreamGetCaptureInfo_v2, CUstream, CUstreamCaptureStatus *, uint64_t *, CUgraph *,
                const CUgraphNode **, size_t *);
DRIVER_FUNCTION(cuStreamGetCaptureInfo_v3, CUstream, CUstreamCaptureStatus *, uint64_t *, CUgraph *,
                const CUgraphNode **, const CUgraphEdgeData **, size_t *);
DRIVER_FUNCTION(cuStreamIsCapturing, CUstream, CUstreamCaptureStatus *);
DRIVER_FUNCTION(cuStreamQuery, CUstream);
DRIVER_FUNCTION(cuStreamSynchronize, CUstream);
DRIVER_FUNCTION(cuStreamWaitEvent, CUstream, CUevent, unsigned);
DRIVER_FUNCTION(cuStreamWriteValue32_v2, CUstream, CUdeviceptr, uint32_t, unsigned);
DRIVER_FUNCTION(cuStreamWriteValue64_v2, CUstream, CUdeviceptr, uint64_t, unsigned);
DRIVER_FUNCTION(cuThreadExchangeStreamCaptureMode, CUstreamCaptureMode *);

// Launches.
DRIVER_FUNCTION(cuLaunchCooperativeKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                unsigned, CUstream, void **);
DRIVER_FUNCTION(cuLaunchHostFunc, CUstream, CUhostFn, void *);
DRIVER_FUNCTION(cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                CUstream, void **, void **);
DRIVER_FUNCTION(cuLaunchKernelEx, const CUlaunchConfig *, CUfunction, void **, void **);

// Graphs.
DRIVER_FUNCTION(cuGraphChildGraphNodeGetGraph, CUgraphNode, CUgraph *);
DRIVER_FUNCTION(cuGraphClone, CUgraph *, CUgraph);
DRIVER_FUNCTION(cuGraphDestroy, CUgraph);
DRIVER_FUNCTION(cuGraphEventRecordNodeGetEvent, CUgraphNode, CUevent *);
DRIVER_FUNCTION(cuGraphEventWaitNodeGetEvent, CUgraphNode, CUevent *);
DRIVER_FUNCTION(cuGraphExecChildGraphNodeSetParams, CUgraphExec, CUgraphNode, CUgraph);
DRIVER_FUNCTION(cuGraphExecDestroy, CUgraphExec);
DRIVER_FUNCTION(cuGraphExecEventRecordNodeSetEvent, CUgraphExec, CUgraphNode, CUevent);
DRIVER_FUNCTION(cuGraphExecEventWaitNodeSetEvent, CUgraphExec, CUgraphNode, CUevent);
DRIVER_FUNCTION(cuGraphExecHostNodeSetParams, CUgraphExec, CUgraphNode, const CUDA_HOST_NODE_PARAMS *);
DRIVER_FUNCTION(cuGraphExecKernelNodeSetParams, CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS_v1 *);
DRIVER_FUNCTION(cuGraphExecKernelNodeSetParams_v2, CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS_v2 *);
DRIVER_FUNCTION(cuGraphExecMemcpyNodeSetParams, CUgraphExec, CUgraphNode, const CUDA_MEMCPY3D *, CUcontext);
DRIVER_FUNCTION(cuGraphExecMemsetNodeSetParams, CUgraphExec, CUgraphNode, const CUDA_MEMSET_NODE_PARAMS *, CUcontext);
DRIVER_FUNCTION(cuGraphExecNodeSetParams, CUgraphExec, CUgraphNode, CUgraphNodeParams *);
DRIVER_FUNCTION(cuGraphExecUpdate, CUgraphExec, CUgraph, CUgraphNode *, CUgraphExecUpdateResult *);
DRIVER_FUNCTION(cuGraphExecUpdate_v2, CUgraphExec, CUgraph, CUgraphExecUpdateResultInfo *);
DRIVER_FUNCTION(cuGraphGetNodes, CUgraph, CUgraphNode *, size_t *);
DRIVER_FUNCTION(cuGraphHostNodeGetParams, CUgraphNode, CUDA_HOST_NODE_PARAMS *);
DRIVER_FUNCTION(cuGraphInstantiate, CUgraphExec *, CUgraph, CUgraphNode *, char *, size_t);
DRIVER_FUNCTION(cuGraphInstantiateWithFlags, CUgraphExec *, CUgraph, uint64_t);
DRIVER_FUNCTION(cuGraphInstantiateWithParams, CUgraphExec *, CUgraph, CUDA_GRAPH_INSTANTIATE_PARAMS *);
DRIVER_FUNCTION(cuGraphInstantiate_v2, CUgraphExec *, CUgraph, CUgraphNode *, char *, size_t);
DRIVER_FUNCTION(cuGraphKernelNodeGetAttribute, CUgraphNode, CUlaunchAttributeID, CUlaunchAttributeValue *);
DRIVER_FUNCTION(cuGraphKernelNodeGetParams_v2, CUgraphNode, CUDA_KERNEL_NODE_PARAMS_v2 *);
DRIVER_FUNCTION(cuGraphLaunch, CUgraphExec, CUstream);
DRIVER_FUNCTION(cuGraphMemcpyNodeGetParams, CUgraphNode, CUDA_MEMCPY3D *);
DRIVER_FUNCTION(cuGraphMemsetNodeGetParams, CUgraphNode, CUDA_MEMSET_NODE_PARAMS *);
DRIVER_FUNCTION(cuGraphNodeFindInClone, CUgraphNode *, CUgraphNode, CUgraph);
DRIVER_FUNCTION(cuGraphNodeGetDependencies, CUgraphNode, CUgraphNode *, size_t *);
DRIVER_FUNCTION(cuGraphNodeGetDependencies_v2, CUgraphNode, CUgraphNode *, CUgraphEdgeData *, size_t *);
DRIVER_FUNCTION(cuGraphNodeGetType, CUgraphNode, CUgraphNodeType *);
DRIVER_FUNCTION(cuGraphNodeSetEnabled, CUgraphExec, CUgraphNode, unsigned);
