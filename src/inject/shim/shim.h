// The library that warpstep loads into the program. It takes over the CUDA runtime's entry points (patch.c), stands in
// for the driver's library, and turns both APIs into messages. It needs only libc.
//
// runtime_*.c and driver_*.c hold the two APIs' own forms; the other files hold what they share. A call that has the
// same form in both is with the runtime's. CUDA's types are declared here from its documentation, so that warpstep
// builds without a toolkit.
#pragma once

#include "base/map.h"
#include "base/text.h"
#include "base/texture.h"
#include "cuda/launch_config.h"
#include "inject/images.h"
#include "protocol/messages.h"

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define EXPORT __attribute__((visibility("default")))

#define CHECK(call) \
    do { \
        enum status status_ = (call); \
        if (status_ != SUCCESS) \
            return status_; \
    } while (0)
#define REQUIRE(condition, status) CHECK((condition) ? SUCCESS : (status))

static inline enum status give(int *result, int value)
{
    REQUIRE(result, INVALID_VALUE);
    *result = value;
    return SUCCESS;
}

// patch.c

typedef void any_function(void);

// A function to take over, in the runtime versions from `since` up to but not including `before`. Zero is no bound.
struct entry_point {
    const char *name;
    any_function *function;
    unsigned since, before;
};

// The linker makes these for the section.
extern const struct entry_point __start_warpstep_entries[], __stop_warpstep_entries[]; // NOLINT(*-reserved-identifier)

const struct entry_point *find_entry_point(const char *name, size_t length, unsigned version);
any_function *find_tapped_call(const char *name); // through_tap.c

#define ENTER(symbol, name, function, since, before) \
    static const struct entry_point symbol __attribute__((used, section("warpstep_entries"), aligned(8))) = { \
        #name, (any_function *)(function), since, before}
#define ENTRY_POINT(name, function) ENTER(entry_##name, name, function, 0, 0)

// Defines do_FUNCTION, which stands in for a runtime call, and enters it in the table. What it gives is also noted as
// the thread's last error. `arguments` repeats the names in `parameters`, which need not include unused last ones.
#define RUNTIME_AS(function, name, since, before, parameters, arguments) \
    static enum status do_##function parameters; \
    static enum status api_##function parameters \
    { \
        return note_error(do_##function arguments); \
    } \
    ENTER(entry_##function, name, api_##function, since, before); \
    static enum status do_##function parameters
#define RUNTIME(name, parameters, arguments) RUNTIME_AS(name, name, 0, 0, parameters, arguments)
#define ALIAS(name, function) ENTRY_POINT(name, api_##function)

// The runtime call that this thread is in.
struct patched_call {
    any_function *function;
    const char *name;
    unsigned version; // 13 for CUDA 13.
    bool per_thread_stream;
    any_function *original; // Only of a call that is wrapped, and not replaced.
};

extern THREAD_LOCAL const struct patched_call *current_call;
any_function *find_compiler_wrapper(const char *name); // For a call of NVRTC or nvJitLink, or null.
// Calls that need no GPU, so that NVIDIA's own serve. A null pointer ends the list.
extern const char *const calls_left_alone[];
bool is_own_code(uintptr_t address);

// connection.c

struct thread_state {
    struct link *socket;
    unsigned device;
    enum status last_error;
    bool uses_runtime;
    struct stream *own_streams[MOST_GPUS];
};

extern THREAD_LOCAL struct thread_state this_thread;
void note_use_of_runtime(void); // In driver_contexts.c.

struct session {
    struct gpu_model model;
    bool debugging, checking, repeatable, has_streams;
    uint8_t *pool;
    enum status sticky_status;
    unsigned resets[MOST_GPUS];
};

struct session *session(void); // Connects if need be.
// Guards the shim's tables. It is recursive, and is never held while waiting for work.
void shim_lock(void);
void shim_unlock(bool *unused);
#define LOCKED __attribute__((cleanup(shim_unlock), unused)) bool locked = (shim_lock(), true)
enum status note_error(enum status status);
// `reply` may be null. `*reply_payload`, if asked for, is the caller's to free.
enum status exchange(struct request *request, const void *payload, struct reply *reply, void **reply_payload);
enum status ask(enum request_kind kind, uint64_t first, uint64_t second, struct reply *reply);
void record_origin(struct request *request);
PRINTF_LIKE(1, 2) void notice(const char *format, ...);
// Stops the program, naming what it asked for.
PRINTF_LIKE(1, 2) _Noreturn void refuse(const char *format, ...);

// failures.c

enum status report_failure(const char *call, enum status status); // Gives the status.
void watch_for_device_pointers(void);
void guards_update(bool keeps_old, const struct guard *added, size_t count);

// Handles are pointers that are checked before use.
enum handle_kind {
    HANDLE_STREAM = 1,
    HANDLE_EVENT,
    HANDLE_ARRAY,
    HANDLE_MIPMAP,
    HANDLE_GRAPH,
    HANDLE_NODE,
    HANDLE_MODULE,
    HANDLE_CONTEXT,
    HANDLE_POOL,
    HANDLE_LINK,
    HANDLE_PHYSICAL,
    HANDLE_BLAS,
};

void *handle_new(enum handle_kind kind, size_t size);
bool handle_is(enum handle_kind kind, const void *handle);
void handle_free(void *handle);

// modules.c

struct module {
    VEC(uint8_t *) owned;
    VEC(const uint8_t *) images; // Fatbins, PTX or cubins.
    VEC(struct kernel *) kernels;
    VEC(struct variable *) variables;
    uint64_t id;
    bool loaded;
};

struct kernel {
    struct module *module;
    const void *stub;
    char *name;
    struct kernel_parameter *parameters;
    size_t parameter_count;
    struct kernel_on_device {
        struct kernel_facts facts;
        unsigned known_since; // The device's count of resets plus one; zero if unknown.
        uint32_t dynamic_shared_limit;
        int carveout;
        bool large_clusters;
        struct dim3 cluster;
    } on[MOST_GPUS];
};

struct variable {
    struct module *module;
    void *shadow;
    const char *name;
    bool managed;
};

struct module *module_create(void);
enum status module_load(struct module *module, bool must_work);
void module_destroy(struct module *module);
void modules_describe(struct text *payload);
void modules_load_all(void);
void modules_forget_loads(void);
struct kernel *module_add_kernel(struct module *module, const char *name, const void *stub);
void module_add_variable(struct module *module, struct variable variable);
enum status module_variable(struct module *module, const char *name, struct memory_info *memory);
enum status symbol_memory(const void *shadow, struct memory_info *memory);
// By host stub or by handle, loaded on the current device.
enum status kernel_find(const void *function, struct kernel **kernel, struct kernel_on_device **here);
enum kernel_attribute {
    KERNEL_MOST_THREADS,
    KERNEL_SHARED_BYTES,
    KERNEL_CONSTANT_BYTES,
    KERNEL_LOCAL_BYTES,
    KERNEL_REGISTERS,
    KERNEL_PTX_VERSION,
    KERNEL_BINARY_VERSION,
    KERNEL_CACHE_MODE,
    KERNEL_DYNAMIC_SHARED_LIMIT,
    KERNEL_CARVEOUT,
    KERNEL_NEEDS_CLUSTER,
    KERNEL_CLUSTER_X,
    KERNEL_CLUSTER_Y,
    KERNEL_CLUSTER_Z,
    KERNEL_LARGE_CLUSTERS,
    KERNEL_CLUSTER_POLICY,
    KERNEL_ATTRIBUTE_COUNT
};
enum status kernel_get_attribute(const void *function, int attribute, int *value);
enum status kernel_set_attribute(const void *function, int attribute, int value);
enum status kernel_occupancy(const void *function, int threads, size_t dynamic_shared, int *blocks);

// streams.c

typedef VEC(struct node *) node_list;

struct capture {
    struct graph *graph;
    struct stream *origin;
    VEC(struct stream *) streams;
    uint64_t id;
    bool invalid;
};

struct stream {
    uint64_t id;
    unsigned device, flags;
    int priority;
    struct capture *capture;
    node_list frontier; // What the next captured node will follow.
    bool ends_with_capture;
};

enum { STREAM_NON_BLOCKING = 1, EVENT_NO_TIMING = 2, EVENT_INTERPROCESS = 4, HIGHEST_PRIORITY = -5 };

// What one process gives another to share an event or memory.
struct shared_handle {
    uint64_t words[8];
};

struct event {
    uint64_t id;
    unsigned flags, device;
    bool imported;
    uint64_t capture_id; // Of the capture that it was last recorded in, or zero.
    node_list frontier;
};

struct host_call {
    void (*function)(void *data);
    void (*callback)(void *stream, int status, void *data);
    void *stream, *data;
};

// A piece of work, as a stream runs it or a graph keeps it.
struct command {
    struct request request;
    void *parameters;     // Of a launch, on the heap.
    const void *function; // Of a launch.
    struct host_call host_call;
};

enum status stream_find(void *handle, struct stream **stream);
enum status stream_create(struct stream **result, unsigned flags, int priority);
enum status stream_destroy(struct stream *stream);
enum status stream_wait(void *handle, enum waiting waiting);
enum status device_wait(void);
// Runs or captures the command, and takes over its parameters.
enum status stream_submit(void *handle, struct command command);
enum status stream_call_host(void *handle, struct host_call call);
enum status stream_wait_event(void *handle, struct event *event);
enum status event_create(struct event **result, unsigned flags);
enum status event_record(struct event *event, void *stream);
enum status event_wait(struct event *event, enum waiting waiting);
enum status event_elapsed(float *milliseconds, const struct event *start, const struct event *end);
enum status event_destroy(struct event *event);
enum status capture_begin(void *handle, struct graph *graph, struct node *const *frontier, size_t count);
enum status capture_end(void *handle, struct graph **graph);
void streams_forget_threads(void);

struct launch_shape {
    struct dim3 grid, block;
    size_t dynamic_shared;
    const struct launch_attribute *attributes;
    unsigned attribute_count;
    bool cooperative;
};

enum status launch_command(const void *function, struct launch_shape shape, void **arguments, void **extra,
                           struct command *command);
enum status launch(const void *function, struct launch_shape shape, void **arguments, void **extra, void *stream);

// graphs.c

enum node_kind {
    NODE_KERNEL,
    NODE_COPY,
    NODE_FILL,
    NODE_HOST,
    NODE_GRAPH,
    NODE_EMPTY,
    NODE_WAIT,
    NODE_RECORD,
    NODE_ALLOCATE = 10,
    NODE_FREE,
    NODE_CONDITIONAL = 13
};

enum condition_kind { CONDITION_IF, CONDITION_WHILE, CONDITION_SWITCH };

// A word of device memory, which kernels set and conditional nodes read. Its address is its handle.
struct condition {
    void *word;
    unsigned initial;
};

struct node {
    struct graph *graph;
    enum node_kind kind;
    struct command command;
    VEC(struct graph *) children; // One for a child graph; the bodies of a conditional node.
    void *condition;
    enum condition_kind condition_kind;
    node_list dependencies;
    const struct node *original; // In the graph that this one's was copied from.
    VEC(void *) arguments;       // Of a kernel, once they have been asked for.
    bool disabled;
};

struct graph {
    node_list nodes;
    VEC(struct condition) conditions; // Those that are reset at each launch.
    bool is_executable, frees_on_launch;
};

struct graph *graph_create(void);
struct graph *graph_clone(const struct graph *graph);
enum status graph_destroy(struct graph *graph);
// Takes over the command's parameters.
enum status graph_add(struct graph *graph, struct node *const *dependencies, size_t count, struct command command,
                      struct node **result);
enum status graph_add_child(struct graph *graph, struct node *const *dependencies, size_t count,
                            const struct graph *child, struct node **result);
enum status graph_instantiate(struct graph **result, const struct graph *graph, bool frees_on_launch);
enum status graph_launch(struct graph *graph, void *stream);
// `why` is CUDA's cudaGraphExecUpdateResult.
enum status graph_update(struct graph *executable, const struct graph *graph, int *why);
enum status node_set(struct node *node, struct command command);
void node_destroy(struct node *node);
struct node *graph_copy_of(const struct graph *graph, const struct node *original);

// memory.c

enum copy_direction { HOST_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE, EITHER_WAY };
enum { PITCH_ALIGNMENT = 512, ARRAY_LAYERED = 1, ARRAY_CUBEMAP = 4, SHARED_BY_DESCRIPTOR = 1 };

enum status memory_allocate(void **result, size_t size, enum memory_kind kind, unsigned flags);
enum status memory_allocate_pitched(void **result, size_t *pitch, size_t width, size_t height);
enum status memory_allocate_in_stream(void **result, size_t size, void *stream);
enum status memory_free(void *pointer, unsigned kinds);
enum status memory_free_in_stream(void *pointer, void *stream);
enum status memory_register(void *pointer, size_t size, unsigned flags);
enum status memory_unregister(void *pointer);
enum status memory_device_pointer(void **result, void *host);
enum status memory_usage(size_t *free_bytes, size_t *total);
struct memory_info memory_locate(const void *pointer);
struct memory_info memory_expose(const void *pointer); // The same, for bytes that will be written through the pool.
enum status graph_memory_command(void **result, size_t size, struct command *command);
struct command free_command(void *pointer, unsigned kinds);
struct command copy_command(struct copy_request copy);
struct copy_request flat_copy(void *to, const void *from, size_t size);
enum status direct_copy(struct copy_request *copy, int direction);
enum status copy_memory(struct copy_request copy, int direction, void *stream, enum waiting waiting);
enum status fill_memory(struct fill_request fill, void *stream);

struct channel_format {
    int bits[4];
    int kind; // enum texel_kind
};

struct extent {
    size_t width, height, depth;
};

struct array {
    struct channel_format format;
    struct extent extent;
    unsigned flags, texel_size;
    struct texture_level level;
};

struct mipmap {
    struct array *levels[MOST_MIP_LEVELS];
    unsigned level_count;
};

enum status array_create(struct array **result, struct channel_format format, struct extent extent, unsigned flags);
enum status array_destroy(struct array *array);
// The place of a copy of `copy`'s size at (x bytes, y, z).
enum status array_side(const struct array *array, struct extent at, const struct copy_request *copy,
                       struct copy_side *side);

// What a texture or surface reads from.
struct resource {
    enum { RESOURCE_ARRAY, RESOURCE_MIPMAP, RESOURCE_BUFFER, RESOURCE_PITCHED } kind;
    void *source;
    struct channel_format format;
    size_t width, height, pitch; // A buffer's width is its size in bytes.
};

// `texture` holds how to sample it.
enum status texture_create(uint64_t *handle, struct resource resource, struct texture texture);

// texture_references.c

enum status references_refresh(void);

// attributes.c

enum status device_attribute(int attribute, int device, int *value);
enum status device_check(int device);
void device_name(char *name, size_t size);
void device_uuid(int device, uint8_t uuid[16]);
void device_properties(void *properties, int device, unsigned version);
enum status device_get_limit(size_t *value, int limit);
enum status device_set_limit(int limit, size_t value);
enum status device_set_peer(int peer, bool enabled);
enum status device_reset(void);
enum { DRIVER_VERSION = 13000 };
