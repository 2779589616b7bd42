// The messages between the tap, in a program that runs on a real GPU, and warpstep's device. They are framed as the
// shim's are, on one connection for each process. Under a debugger, the servant has another.
//
// The GPU's memory and modules can be reached only from inside the program. So before its reply to a request, the
// device may send any number of *orders*, each of which the tap carries out and answers with one 32-bit status.
#pragma once

#include "protocol/messages.h"

#define TAP_SOCKET_VARIABLE "WARPSTEP_TAP_SOCKET"

enum tap_request_kind {
    TAP_NOTIFICATIONS = 256, // The payload is tap_notifications.
    TAP_KERNEL,              // As REQUEST_KERNEL.
    TAP_LAUNCH,              // The payload is a tap_launch, the parameters, and why the launch cannot be held, if so.
    TAP_FAILED, // The payload is a tap_failure and the names of the call and the error. The values are the status
                // and whether a kernel's fault caused it.
    TAP_EXIT,
    TAP_HELPER_THREAD, // On a connection of its own, which from then on only takes orders.
};

// The start of the file that both sides map. The rest of it carries the arguments and results of orders.
struct tap_shared_header {
    uint64_t generation; // Changes when launches that could not stop might again.
    uint64_t launches, blocks, launches_without_ptx;
    uint32_t watching; // Whether any launch could ever stop,
    uint32_t idle;     // and whether none can at present.
    uint32_t counting;
    uint32_t checking, marks_unwritten, debugging;
    uint32_t captures; // Streams that are being captured.
};

enum { TAP_WORDS_AT = 4096, TAP_BULK_AT = 1 << 16, TAP_BULK_SIZE = 8 << 20, TAP_SHARED_SIZE = 2 * TAP_BULK_SIZE };

// The servant's, apart from the rest because it may answer late.
enum { TAP_IDLE_ACCESS_SIZE = 1 << 20, TAP_IDLE_ACCESS_AT = TAP_SHARED_SIZE - TAP_IDLE_ACCESS_SIZE };

// With `marks_unwritten`, each new allocation is filled with this, so that what nothing has written can be told.
#define TAP_UNWRITTEN UINT32_C(0xffd5a3c7)

// These are laid out as the driver's CUDA_RESOURCE_DESC and CUDA_TEXTURE_DESC begin.
struct tap_texture {
    struct {
        uint32_t kind;
        uint64_t source;
        uint32_t format, channels;
        uint64_t width, height, pitch;
    } resource;
    struct {
        uint32_t addressing[3], linear_filter, flags, anisotropy, linear_mip_filter;
        float level_bias, lowest_level, highest_level, border[4];
    } sampling;
    uint32_t has_view;
};

// What the program has done since the last request, which nothing waited for.
struct tap_notification {
    enum {
        NOTIFY_ALLOCATED,
        NOTIFY_FREED,
        NOTIFY_TEXTURE,
        NOTIFY_TEXTURE_GONE,
        NOTIFY_CONTEXT_GONE,
        NOTIFY_UNLOADED
    } kind;
    struct memory_info memory; // Its `device` numbers a context, and its `address` may be a handle.
    union {
        uint64_t origin[ORIGIN_DEPTH];
        struct tap_texture texture;
    };
};

struct tap_failure {
    struct request work; // What the call would have been to the virtual GPU, as far as that explains it.
};

struct tap_launch {
    uint64_t stream, context;
    uint32_t most_threads, multiprocessors;
};

// What each order to the servant starts with. Its results are left at TAP_IDLE_ACCESS_AT.
struct tap_idle_access {
    uint64_t context, address, size;
    double deadline; // On the monotonic clock. After it, nothing is copied.
};

enum { TAP_COMMAND_STATUS = 0x7fffffff, TAP_CALL_WORDS = 11 }; // An order is a reply with this status.

// A reply's first value, with the payload that it takes.
enum tap_command {
    TAP_COMMAND_CALL,     // TAP_CALL_WORDS arguments, then the name of a driver function.
    TAP_COMMAND_VARIABLE, // A name in the kernel's module. Its address and size are left at TAP_WORDS_AT.
    TAP_COMMAND_MERGE,    // An address in the host's memory and a size. The bulk area has the new bytes, then the old.
    TAP_COMMAND_PRINT,    // Text for the program's standard output.
    TAP_COMMAND_LAUNCH,   // Makes the launch as the program asked for it.
    TAP_COMMAND_PASS,     // The same, and the kernel is not asked about again in this generation.
    TAP_COMMAND_FETCH,    // For the servant, once the GPU is idle.
    TAP_COMMAND_STORE,
};
