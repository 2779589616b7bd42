// This folder declares the parts of CUDA's binary interface that warpstep uses, so that it builds without a toolkit.
//
// Types, members and constants have CUDA's own names, so NVIDIA's documentation describes them. Names that begin with
// "CU" are the driver's, and those that begin with "cuda" the runtime's. A name that ends in _11 or _12 is the form
// that a type had in that major version. Enumerations list only the values that warpstep needs.
//
// tests/test_cuda_abi.py compares everything in this folder with the headers of a real toolkit.
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

// Every struct states its size with one of these two.
#define ASSERT_SIZE(type, size) static_assert(sizeof(type) == (size), #type " must have the size that CUDA gives it")
// This one is for a struct of which only the start is declared, because later versions of CUDA have added to its end.
#define ASSERT_PREFIX_SIZE(type, size) ASSERT_SIZE(type, size)

#define ASSERT_OFFSET(type, member, offset) \
    static_assert(offsetof(type, member) == (offset), #type "." #member " must lie where CUDA puts it")

// The runtime's handles are the same pointers as the driver's.
typedef struct CUarray_st *CUarray;
typedef struct CUctx_st *CUcontext;
typedef struct CUevent_st *CUevent;
typedef struct CUfunc_st *CUfunction;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphExec_st *CUgraphExec;
typedef struct CUgraphNode_st *CUgraphNode;
typedef struct CUkern_st *CUkernel;
typedef struct CUlib_st *CUlibrary;
typedef struct CUmemPoolHandle_st *CUmemoryPool;
typedef struct CUmipmappedArray_st *CUmipmappedArray;
typedef struct CUmod_st *CUmodule;
typedef struct CUstream_st *CUstream;

typedef int CUdevice;
typedef uint64_t CUdeviceptr;
typedef uint64_t CUmemGenericAllocationHandle;
typedef uint64_t CUtexObject;
