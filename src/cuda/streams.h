// CUDA's types for streams, events and stream capture. The two APIs agree on all of these values.
#pragma once

#include "cuda/abi.h"

// The handles of the two default streams. A null handle means one or the other, by how the caller was compiled.
#define CU_STREAM_LEGACY ((CUstream)1)
#define CU_STREAM_PER_THREAD ((CUstream)2)

typedef enum { CU_STREAM_NON_BLOCKING = 1 } CUstream_flags;

typedef enum { CU_EVENT_BLOCKING_SYNC = 1, CU_EVENT_DISABLE_TIMING = 2, CU_EVENT_INTERPROCESS = 4 } CUevent_flags;

enum { CU_EVENT_RECORD_EXTERNAL = 1, CU_EVENT_WAIT_EXTERNAL = 1 };
enum { CU_MEM_ATTACH_GLOBAL = 1, CU_MEM_ATTACH_HOST = 2, CU_MEM_ATTACH_SINGLE = 4 };
enum { CU_STREAM_SET_CAPTURE_DEPENDENCIES = 1 };

typedef enum {
    CU_STREAM_CAPTURE_MODE_GLOBAL,
    CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
    CU_STREAM_CAPTURE_MODE_RELAXED,
} CUstreamCaptureMode;

typedef enum {
    CU_STREAM_CAPTURE_STATUS_NONE,
    CU_STREAM_CAPTURE_STATUS_ACTIVE,
    CU_STREAM_CAPTURE_STATUS_INVALIDATED,
} CUstreamCaptureStatus;

typedef void (*CUhostFn)(void *data);

// Attributes.

typedef enum { CU_SYNC_POLICY_AUTO = 1, CU_SYNC_POLICY_BLOCKING_SYNC = 4 } CUsynchronizationPolicy;
typedef enum { CU_ACCESS_PROPERTY_STREAMING = 1, CU_ACCESS_PROPERTY_PERSISTING } CUaccessProperty;

typedef struct {
    void *base_ptr;
    size_t num_bytes;
    float hitRatio;
    CUaccessProperty hitProp, missProp;
} CUaccessPolicyWindow;
ASSERT_SIZE(CUaccessPolicyWindow, 32);

// Operations on words of memory.

typedef enum {
    CU_STREAM_MEM_OP_WAIT_VALUE_32 = 1,
    CU_STREAM_MEM_OP_WRITE_VALUE_32,
    CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES,
    CU_STREAM_MEM_OP_WAIT_VALUE_64,
    CU_STREAM_MEM_OP_WRITE_VALUE_64,
    CU_STREAM_MEM_OP_BARRIER,
} CUstreamBatchMemOpType;

typedef enum {
    CU_STREAM_WAIT_VALUE_GEQ,
    CU_STREAM_WAIT_VALUE_EQ,
    CU_STREAM_WAIT_VALUE_AND,
    CU_STREAM_WAIT_VALUE_NOR,
    CU_STREAM_WAIT_VALUE_FLUSH = 1 << 30,
} CUstreamWaitValue_flags;

typedef union {
    CUstreamBatchMemOpType operation;

    // `writeValue` has the same layout.
    struct {
        CUstreamBatchMemOpType operation;
        CUdeviceptr address;
        uint64_t value64; // An operation on 32 bits leaves the upper half unset.
        unsigned flags;
    } waitValue;
    uint64_t reserved[6];
} CUstreamBatchMemOpParams;
ASSERT_SIZE(CUstreamBatchMemOpParams, 48);

// What one process gives another to share an event. What the bytes mean is up to whoever implements CUDA.
typedef struct {
    char reserved[64];
} CUipcEventHandle;
ASSERT_SIZE(CUipcEventHandle, 64);
