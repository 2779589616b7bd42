// The messages between the shim, in the program, and warpstep's device. Each host thread has its own connection and
// waits for the reply to each request that it does not post. A message is its header and then `payload_size` bytes.
#pragma once

#include <string.h>

#include "base/dim3.h"

#define SOCKET_VARIABLE "WARPSTEP_SOCKET"

// All device memory lies in one sparse file, which both sides map. The program sees the second half, which is for
// managed and pinned memory, at HOST_VISIBLE_BASE. Other device addresses are mapped nowhere in it.
#define POOL_HALF (UINT64_C(256) << 30)
#define LOWEST_DEVICE_ADDRESS UINT64_C(0x110000000000)
#define DEVICE_BASE UINT64_C(0x200000000000)
#define HOST_VISIBLE_BASE UINT64_C(0x400000000000)
#define NOT_IN_POOL UINT64_MAX

enum { MOST_GPUS = 16, ORIGIN_DEPTH = 32 };

// CUDA's error codes. The runtime and driver APIs agree on those that both have.
enum status {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    INVALID_CONFIGURATION = 9,
    INVALID_PITCH = 12,
    INVALID_SYMBOL = 13,
    INVALID_TEXTURE = 18,
    INVALID_CHANNEL_DESCRIPTOR = 20,
    INVALID_DIRECTION = 21,
    INVALID_FILTER_SETTING = 26,
    INVALID_NORM_SETTING = 27,
    MISSING_CONFIGURATION = 52,
    INVALID_DEVICE_FUNCTION = 98,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    NO_KERNEL_IMAGE = 209,
    UNSUPPORTED_LIMIT = 215,
    PEER_UNSUPPORTED = 217,
    INVALID_PTX = 218,
    FILE_NOT_FOUND = 301,
    OPERATING_SYSTEM = 304,
    INVALID_HANDLE = 400,
    ILLEGAL_STATE = 401,
    NOT_FOUND = 500,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    OUT_OF_RESOURCES = 701,
    LAUNCH_TIMEOUT = 702,
    PEER_ALREADY_ENABLED = 704,
    PEER_NOT_ENABLED = 705,
    ASSERTION = 710,
    ALREADY_REGISTERED = 712,
    NOT_REGISTERED = 713,
    ILLEGAL_INSTRUCTION = 715,
    MISALIGNED_ADDRESS = 716,
    INVALID_ADDRESS_SPACE = 717,
    INVALID_PC = 718,
    LAUNCH_FAILURE = 719,
    COOPERATIVE_TOO_LARGE = 720,
    NOT_SUPPORTED = 801,
    CAPTURE_UNSUPPORTED = 900,
    CAPTURE_INVALIDATED = 901,
    CAPTURE_UNMATCHED = 903,
    CAPTURE_UNJOINED = 904,
    CAPTURE_ISOLATION = 905,
    CAPTURE_IMPLICIT = 906,
    CAPTURED_EVENT = 907,
    GRAPH_UPDATE_FAILURE = 910,
    INVALID_CLUSTER_SIZE = 912,
};

struct gpu_model {
    uint32_t count, architecture, multiprocessors;
    uint32_t threads_per_multiprocessor, blocks_per_multiprocessor;
    uint32_t shared_per_multiprocessor, shared_per_block, shared_reserved;
    uint64_t memory;
};

enum { MOST_BLOCK_THREADS = 1024, REGISTERS_PER_BLOCK = 65536, DEFAULT_SHARED_LIMIT = 48 * 1024 };
enum { PORTABLE_CLUSTER = 8, LARGEST_CLUSTER = 16 };

enum request_kind {
    REQUEST_HELLO,
    REQUEST_NOTICE,      // The payload is something for the user to know.
    REQUEST_REFUSE,      // The payload says what the program did that is not supported. There is no reply.
    REQUEST_FAILED_CALL, // The payload is the call's name and the error's.
    REQUEST_HOST_FAULT,  // The host used this device or guarded address, and for a write or not.
    REQUEST_LOAD,        // The payload is fatbins, each after its size. If there are several, the first links the rest.
    REQUEST_UNLOAD,
    REQUEST_KERNEL, // By the name in the payload. The reply's payload is a kernel_parameter for each.
    REQUEST_VARIABLE,
    REQUEST_OCCUPANCY,
    REQUEST_ALLOCATE,
    REQUEST_LOCATE,
    REQUEST_USAGE,
    REQUEST_HEAP_LIMIT,
    REQUEST_STACK_LIMIT,
    REQUEST_TEXTURE, // With a payload, creates one; without, destroys one.
    REQUEST_RESET,
    REQUEST_ELAPSED,
    REQUEST_FORGET_EVENT,
    REQUEST_NEXT_HOST_CALL, // Also says that the last has returned.

    // The rest are work, which takes its turn in a stream.
    REQUEST_LAUNCH, // The payload is the parameters.
    REQUEST_COPY,
    REQUEST_FILL,
    REQUEST_FREE,
    REQUEST_REVIVE,
    REQUEST_HOST_CALL,
    REQUEST_RECORD,
    REQUEST_WAIT_EVENT,
    REQUEST_WAIT_STREAM,
    REQUEST_WAIT_DEVICE,
    REQUEST_KIND_COUNT
};

enum memory_kind {
    MEMORY_KIND_DEVICE,
    MEMORY_KIND_MANAGED,
    MEMORY_KIND_PINNED,
    MEMORY_KIND_REGISTERED,
    MEMORY_KIND_ARRAY,
    MEMORY_KIND_VARIABLE,
    MEMORY_KIND_NONE = 31,
};

enum {
    MEMORY_OF_GRAPH = 1 << 16, // It keeps its address and bytes when freed, for the graph's next launch.
    MEMORY_IMPORTED = 1 << 17, // A view of the pool at `offset`, and at `address` if that is not zero.
    MEMORY_ADDRESSES_ONLY = 1 << 18,
    MEMORY_EXPOSED = 1 << 19, // The shim knows where its bytes are, and may write them unseen.
};

struct memory_info {
    uint64_t address, size, offset;
    uint32_t kind, flags, device;
};

struct kernel_parameter {
    uint32_t offset, size;
};

struct kernel_facts {
    uint64_t id;
    uint32_t parameter_bytes, shared_bytes, local_bytes, constant_bytes, registers, most_threads, architecture;
    struct dim3 required_cluster;
};

struct launch_request {
    uint64_t kernel;
    struct dim3 grid, block, cluster;
    uint32_t dynamic_shared, dynamic_shared_limit;
    uint8_t cooperative, large_clusters;
};

struct copy_side {
    uint64_t address, pitch, slice_pitch;
    uint32_t must_be_device;
};

struct copy_request {
    struct copy_side to, from;
    uint64_t width, height, depth;
};

struct fill_request {
    uint64_t address, pitch, width, height; // The width counts elements.
    uint32_t value, element_size;
};

enum { LEGACY_STREAM = 0, NO_STREAM = 1 };
enum waiting { WAIT_NEVER, WAIT_UNTIL_DONE, WAIT_ONLY_ASK };

struct request {
    uint32_t kind, device;
    uint64_t payload_size;
    uint64_t stream;
    uint8_t non_blocking;  // The stream does not take turns with the legacy stream.
    uint8_t waiting;       // enum waiting
    uint8_t among_streams; // The program has made streams of its own.
    uint8_t posted;        // It gets no reply. The shim posts only while it has one connection.
    int32_t thread;        // Given with the origin.
    uint64_t origin[ORIGIN_DEPTH];
    union {
        uint64_t values[2];
        struct memory_info memory; // For REQUEST_FREE, `kind` is a set of the kinds allowed.
        struct launch_request launch;
        struct copy_request copy;
        struct fill_request fill;
    };
};

// Pages of managed or pinned memory that the host must not write, or not even read, until it has waited for some work.
// They are the payload of the reply to that work.
struct guard {
    uint64_t start, size, is_written;
};

// The reply's payload is followed by `output_size` bytes that kernels printed.
struct reply {
    uint32_t status, sticky_status;
    uint64_t payload_size, output_size, keeps_guards;
    union {
        uint64_t values[2];
        struct {
            struct gpu_model model;
            uint32_t debugging, checking, repeatable;
        } hello;
        struct memory_info memory;
        struct kernel_facts kernel;
        struct {
            uint64_t to, from; // Pool offsets.
            uint32_t by_shim;  // One side is the program's own memory, and its turn has come.
        } copy;
    };
};

// Whichever side can reach both ends of a transfer does it.

static inline void transfer_copy(const struct copy_request *copy, uint8_t *to, const uint8_t *from)
{
    for (uint64_t z = 0; z < copy->depth; z++)
        for (uint64_t y = 0; y < copy->height; y++)
            memmove(to + z * copy->to.slice_pitch + y * copy->to.pitch,
                    from + z * copy->from.slice_pitch + y * copy->from.pitch, copy->width);
}

static inline void transfer_fill(const struct fill_request *fill, uint8_t *to)
{
    for (uint64_t y = 0; y < fill->height; y++, to += fill->pitch) {
        if (fill->element_size == 1)
            memset(to, (int)fill->value, fill->width);
        for (uint64_t x = 0; x < fill->width && fill->element_size > 1; x++)
            memcpy(to + x * fill->element_size, &fill->value, fill->element_size);
    }
}
