// The messages between the tap, in a program that runs on a real GPU, and warpstep's device. They are framed as the
// shim's are, on one connection for each process. Under a debugger, the tap's helper thread has another.
//
// The GPU's memory and modules can be reached only from inside the program. So before its reply to a request, the
// device may send any number of commands, each of which the tap carries out and answers with one 32-bit status.
#pragma once

#include "protocol/messages.h"
#include "protocol/tensors.h"

// The environment variable that names the device's socket.
#define TAP_SOCKET_VARIABLE "WARPSTEP_TAP_SOCKET"

// The tap also sends REQUEST_HELLO, whose reply carries the shared file, REQUEST_NOTICE, REQUEST_LOAD,
// REQUEST_ANNOTATE and REQUEST_FROM_AGENT. Once the program has a pool, it sends REQUEST_COPY and REQUEST_FILL to have
// them checked.
enum tap_request_kind {
    // The payload is tap_notifications. It is posted, and has `shared_at`.
    TAP_NOTIFICATIONS = 256,
    // As REQUEST_KERNEL. It also has the `stream` of the launch to come, for the commands to use.
    TAP_KERNEL,
    // Holds `launch`. The payload is a tap_launch, the parameters, and text that says why the launch cannot be held,
    // which is empty if it can.
    TAP_LAUNCH,
    // A call failed, as `failure` says. The payload is a tap_failure, and then as that of REQUEST_FAILED_CALL.
    TAP_FAILED,
    // The process is ending, and waits until the device has taken all its notifications.
    TAP_EXIT,
    // The helper thread's only request. After the reply, its connection carries nothing but commands.
    TAP_HELPER_THREAD,

    // The rest are sent only while the shared header says `records`.

    // Work that is not held is about to be submitted. The payload is a tap_launch. Unless the reply's first value is
    // zero, the GPU is idle, and the tap lets no other work in until the reply to TAP_WORK_SUBMITTED.
    TAP_WORK_COMING,
    // Follows each TAP_WORK_COMING. The payload is a tap_work and its text, and the request describes the work.
    TAP_WORK_SUBMITTED,
    // The program has waited for the GPU while the header said `is_behind`. The payload is a tap_launch.
    TAP_WAITED,
    // The program has asked where a variable of `module` is. It also has a `stream`, for the commands to use.
    TAP_VARIABLES,
};

// The start of the file that both sides map. It lets the tap decide about a launch without sending a message.
struct tap_shared_header {
    uint64_t generation; // The device changes it when kernels that could not stop might again.

    // While `counting`, the tap counts the launches that the GPU ran alone.
    uint64_t launches, blocks, launches_without_ptx;

    // While `debugging`, it counts the program's calls that launch, copy or fill, however they are then carried out.
    uint64_t submissions;

    // The device sets these.
    uint32_t watching; // Some launch may stop during this run, so the tap keeps track of modules and memory.
    uint32_t idle;     // No launch can stop at present.
    uint32_t counting;
    uint32_t checking;        // Allocations get margins and a quarantine, and failed calls are reported.
    uint32_t marks_unwritten; // New allocations are filled with TAP_UNWRITTEN.
    uint32_t debugging;
    uint32_t records;   // The run's history is kept, so the device hears of every launch and transfer.
    uint32_t is_behind; // That history lacks the effects of some work, which had not ended.

    uint32_t captures; // The tap counts the streams that are being captured into graphs.
};
static_assert(sizeof(struct tap_shared_header) == 80, "raise PROTOCOL_VERSION");

// The rest of the shared file carries the arguments and results of commands.
enum {
    TAP_WORDS_AT = 4096,   // For small results.
    TAP_BULK_AT = 1 << 16, // For bytes on their way to or from the GPU.
    TAP_BULK_SIZE = 8 << 20,
    TAP_SHARED_SIZE = 2 * TAP_BULK_SIZE,

    // The helper thread has an area of its own, because it may answer after the device has stopped waiting.
    TAP_IDLE_ACCESS_SIZE = 1 << 20,
    TAP_IDLE_ACCESS_AT = TAP_SHARED_SIZE - TAP_IDLE_ACCESS_SIZE,
};

// A word that still has this value is taken never to have been written.
#define TAP_UNWRITTEN UINT32_C(0xffd5a3c7)

// What the program gave to cuTexObjectCreate. Kinds, formats and flags have the driver's values.
struct tap_texture {
    struct {
        uint32_t kind;
        uint64_t source; // An array's handle, or an address.
        uint32_t format, channels;
        uint64_t width; // Of linear memory, this is its size in bytes.
        uint64_t height, pitch;
    } resource;
    struct {
        uint32_t addressing[3];
        uint32_t linear_filter;
        uint32_t flags;
        uint32_t anisotropy;
        uint32_t linear_mip_filter;
        float level_bias, lowest_level, highest_level;
        float border[4];
    } sampling;
    uint32_t has_view;
};
static_assert(sizeof(struct tap_texture) == 112, "raise PROTOCOL_VERSION");

// Each kind names the members that it uses. `memory.device` numbers a context.
enum tap_notification_kind {
    NOTIFY_ALLOCATED,    // `memory` was allocated at `origin`.
    NOTIFY_FREED,        // `memory.address` was freed at `origin`. The size is zero unless a range was unmapped.
    NOTIFY_TEXTURE,      // `texture` was created in `memory.device`, with the handle `memory.address`.
    NOTIFY_TEXTURE_GONE, // The texture of `memory.device` with the handle `memory.address` was destroyed.
    NOTIFY_CONTEXT_GONE, // `memory.device` was destroyed or reset.
    NOTIFY_UNLOADED,     // The module with the number `memory.address` was unloaded.
    NOTIFY_ACCESS,       // The GPUs that may use the mapped range `memory` are about to change.
    NOTIFY_TENSOR,       // `tensor` says what happened to one of a Python library's tensors.
};

// Something that the program has done since the last request, and that it did not wait for the device to hear of.
struct tap_notification {
    enum tap_notification_kind kind;
    struct memory_info memory;
    union {
        uint64_t origin[ORIGIN_DEPTH];
        struct tap_texture texture;
        struct tensor_event tensor;
    };
};
static_assert(sizeof(struct tap_notification) == 304, "raise PROTOCOL_VERSION");

struct tap_failure {
    struct request work; // What the call would have been to the virtual GPU, as far as that explains its failure.
    uint32_t most_threads, registers; // For a launch, these are what the driver says of its kernel.

    uint32_t has_dump; // A kernel has faulted, and the driver has begun a core dump.
    int32_t dump;      // Its descriptor in the program.
};

// What only the driver knows about a launch.
struct tap_launch {
    uint64_t stream, context; // The driver's handles.
    uint32_t most_threads;    // In a block of this kernel.
    uint32_t multiprocessors;
    uint32_t gpu, gpu_count;  // The context's GPU as the program numbers it, and how many the program sees.
    uint64_t unheld_launches; // How many launches the process has made without their being held. Only when debugging.
};
static_assert(sizeof(struct tap_launch) == 40, "raise PROTOCOL_VERSION");

struct tap_work {
    struct tap_launch details; // It has only the handles and the count.

    // What the work would have been to the virtual GPU. A REQUEST_LAUNCH has the kernel's name as its text. Work whose
    // effect cannot be described is a REQUEST_ACCESS, whose text says why, to complete "because ...".
    uint32_t kind;
    uint16_t was_accepted; // By the driver.
    uint16_t is_alone;     // As the reply to TAP_WORK_COMING said.
};
static_assert(sizeof(struct tap_work) == 48, "raise PROTOCOL_VERSION");

// The start of each command to the helper thread. Its bytes and results lie at TAP_IDLE_ACCESS_AT.
struct tap_idle_access {
    uint64_t context; // A context's number.
    uint64_t address, size;
    double deadline; // On the monotonic clock. After it, nothing is copied.
};
static_assert(sizeof(struct tap_idle_access) == 32, "raise PROTOCOL_VERSION");

// A command is a reply with this status. Its `command` says what to do.
enum { TAP_COMMAND_STATUS = 0x7fffffff };

// No function of the driver takes more arguments, and each argument is an integer or a pointer.
enum { TAP_CALL_WORDS = 11 };

enum tap_command {
    // Calls a function of the driver. The payload is a tap_call.
    TAP_COMMAND_CALL,
    // Finds the variable of the kernel's module that the payload names, and leaves a tap_variable at TAP_WORDS_AT. The
    // helper thread takes a tap_idle_access before the name, and searches all of the program's own modules.
    TAP_COMMAND_VARIABLE,
    // Writes what a kernel changed in the host's memory. The payload is a tap_merge.
    TAP_COMMAND_MERGE,
    // The payload is text for the program's standard output.
    TAP_COMMAND_PRINT,
    // Makes the held launch on the GPU, as the program asked for it.
    TAP_COMMAND_LAUNCH,
    // As TAP_COMMAND_LAUNCH, and the kernel is not asked about again in this generation.
    TAP_COMMAND_PASS,
    // The helper thread reads the GPU's memory, once the GPU is idle. The payload is a tap_idle_access.
    TAP_COMMAND_FETCH,
    // The helper thread writes it in the same way.
    TAP_COMMAND_STORE,
    // Says what a core dump holds. The payload is a tap_launch_search, and tap_launch_suspects are left at TAP_BULK_AT.
    TAP_COMMAND_FIND_LAUNCH,
    // Makes the context whose 64-bit number is the payload the thread's current one. It fails if that has ended.
    TAP_COMMAND_ENTER_CONTEXT,
};

struct tap_call {
    uint64_t arguments[TAP_CALL_WORDS];
    char function[]; // Its name runs to the end of the payload.
};
static_assert(sizeof(struct tap_call) == 88, "raise PROTOCOL_VERSION");

struct tap_variable {
    uint64_t address, size;
};
static_assert(sizeof(struct tap_variable) == 16, "raise PROTOCOL_VERSION");

// The bulk area holds `size` new bytes, and then as many old ones. Only those that differ are written.
struct tap_merge {
    uint64_t host_address, size;
};
static_assert(sizeof(struct tap_merge) == 16, "raise PROTOCOL_VERSION");

// The launch that a core dump is about.
struct tap_launch_search {
    uint32_t status;         // The error that the program is to get for the fault.
    struct dim3 grid, block; // They are zero, and there are no parameters, if the dump has only the kernel's name.
    uint32_t name_length, parameter_bytes;
    uint8_t bytes[]; // The name, and then the parameters as the driver lays them out.
};
static_assert(sizeof(struct tap_launch_search) == 36, "raise PROTOCOL_VERSION");

// A launch that may be the one that faulted.
struct suspected_launch {
    uint64_t origin[ORIGIN_DEPTH];
    struct graph_step graph_step;
};

// The places from which such a launch was made and may still have been running, the earliest first.
struct tap_launch_suspects {
    uint64_t count;
    struct suspected_launch items[16];
};
static_assert(sizeof(struct tap_launch_suspects) == 8456, "raise PROTOCOL_VERSION");
