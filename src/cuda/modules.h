// CUDA's types for loading and linking code, and for finding the driver's own functions.
#pragma once

#include "cuda/abi.h"

enum { FATBINC_MAGIC = 0x466243b1, FATBINC_LINK_VERSION = 2 };

// What nvcc wraps around each fatbin that it puts in a program.
typedef struct {
    int magic;
    int version;
    const uint8_t *data;
    // With FATBINC_LINK_VERSION, these are the fatbins that `data` was linked from. A null pointer ends them.
    const uint8_t *const *filename_or_fatbins;
} __fatBinC_Wrapper_t; // NOLINT(*-reserved-identifier)
ASSERT_SIZE(__fatBinC_Wrapper_t, 24);

typedef enum {
    CU_JIT_INFO_LOG_BUFFER = 3,
    CU_JIT_ERROR_LOG_BUFFER = 5,
    CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    CU_JIT_OPTIMIZATION_LEVEL = 7,
} CUjit_option;

typedef struct CUlinkState_st *CUlinkState;
typedef enum { CU_JIT_INPUT_CUBIN, CU_JIT_INPUT_PTX, CU_JIT_INPUT_FATBINARY } CUjitInputType;
typedef enum { CU_LIBRARY_BINARY_IS_PRESERVED = 1 } CUlibraryOption;
typedef enum { CU_MODULE_LAZY_LOADING = 2 } CUmoduleLoadingMode;
typedef enum { CU_FUNCTION_LOADING_STATE_UNLOADED, CU_FUNCTION_LOADING_STATE_LOADED } CUfunctionLoadingState;

typedef enum {
    CU_GET_PROC_ADDRESS_LEGACY_STREAM = 1,
    CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM = 2,
} CUdriverProcAddress_flags;

typedef enum {
    CU_GET_PROC_ADDRESS_SUCCESS,
    CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND,
    CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT,
} CUdriverProcAddressQueryResult;
