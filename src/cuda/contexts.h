// CUDA's types for contexts, their settings, and the shares of a GPU that green contexts have.
#pragma once

#include "cuda/abi.h"

// The runtime's device flags have the same values.
enum { CU_CTX_SCHED_MASK = 0x07, CU_CTX_MAP_HOST = 0x08, CU_CTX_FLAGS_MASK = 0xff };

typedef enum { CU_FUNC_CACHE_PREFER_NONE, CU_FUNC_CACHE_PREFER_EQUAL = 3 } CUfunc_cache;
typedef enum { CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE = 1, CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE } CUsharedconfig;

typedef enum { CU_EXEC_AFFINITY_TYPE_SM_COUNT } CUexecAffinityType;

typedef enum {
    CU_COREDUMP_ENABLE_ON_EXCEPTION = 1,
    CU_COREDUMP_TRIGGER_HOST,
    CU_COREDUMP_LIGHTWEIGHT,
    CU_COREDUMP_ENABLE_USER_TRIGGER,
    CU_COREDUMP_FILE,
    CU_COREDUMP_PIPE,
    CU_COREDUMP_GENERATION_FLAGS,
    CU_COREDUMP_MAX,
} CUcoredumpSettings;

typedef enum {
    CU_COREDUMP_SKIP_ABORT = 16,
    CU_COREDUMP_LIGHTWEIGHT_FLAGS = 47, // It leaves out all memory, and the code that has not been loaded.
} CUCoredumpGenerationFlags;

typedef enum { CU_LOG_LEVEL_ERROR } CUlogLevel;
typedef unsigned CUlogIterator;
typedef void (*CUlogsCallback)(void *data, CUlogLevel level, char *message, size_t length);

// Green contexts.

enum { CU_GREEN_CTX_DEFAULT_STREAM = 1 };
enum { CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING = 1, CU_DEV_SM_RESOURCE_SPLIT_MAX_POTENTIAL_CLUSTER_SIZE = 2 };

typedef enum { CU_DEV_RESOURCE_TYPE_INVALID, CU_DEV_RESOURCE_TYPE_SM } CUdevResourceType;

// The runtime's cudaDevResource has the same layout.
typedef struct {
    CUdevResourceType type;
    uint8_t reserved_for_driver[92];
    struct {
        unsigned smCount, minSmPartitionSize, smCoscheduledAlignment;
    } sm;
    uint8_t reserved[36];
} CUdevResource;
ASSERT_SIZE(CUdevResource, 144);
