// CUDA's types for streams, events and stream capture. The two APIs agree on all of these values.
#pragma once

#include "cuda/abi.h"

// The handles of the two default streams. A null handle means one or the other, by how the caller was compiled.
#define CU_STREAM_LEGACY ((CUstream)1)
#define CU_STREAM_PER_THREAD ((CUstream)2)

typedef enum { CU_STREAM_NON_BLOCKING = 1 } CUstream_flags;

typedef enum { CU_EVENT_BLOCKING_SYNC = 1, CU_EVENT_DISABLE_TIMING = 2, CU_EVENT_INTERPROCESS = 4 } CUevent_flags;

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

// What one process gives another to share an event. What the bytes mean is up to whoever implements CUDA.
typedef struct {
    char reserved[64];
} CUipcEventHandle;
ASSERT_SIZE(CUipcEventHandle, 64);
