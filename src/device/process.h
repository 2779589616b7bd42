// One process of the program, with its CUDA state. Each process has GPUs, memory and modules of its own.
#pragma once

#include <sys/types.h>

#include "base/map.h"
#include "base/text.h"
#include "device/guards.h"
#include "device/mirrors.h"
#include "device/modules.h"
#include "engine/gpu.h"
#include "protocol/messages.h"

// A Python process's thread that answers a debugger's questions (python/questions.h).
struct answering_thread {
    struct client *client; // Null if the process has none.
    unsigned unanswered;   // How many questions have been sent whose answers have not been read.
    bool is_stuck;         // The last wait for an answer was given up.
};

struct process {
    struct device *device;
    pid_t pid;
    int rank;        // Negative unless the process runs under MPI.
    bool is_windows; // It is a Windows process, and `pid` is that of its bridge (protocol/bridge.h).
    unsigned connection_count;
    void *backend_state;

    struct gpu gpu;            // The engine's state, which serves all of the process's GPUs.
    struct gpu_model model;    // Its count is zero until the process has used CUDA.
    enum status sticky_status; // After a kernel's fault, every call fails with this until the GPU is reset.
    struct text output;        // What kernels have printed, until the process waits for them.

    // On a real GPU, the tap gives these with each launch.
    unsigned real_gpu_count;
    unsigned gpu_of_context[MOST_GPUS];

    VEC(struct loaded_module *) modules; // The program names these two by their indices.
    VEC(struct loaded_kernel) kernels;
    VEC(struct region) graph_memory; // Allocations that keep their bytes when freed, for a graph's next launch.
    struct mirror_list mirrors;
    struct exchanges *exchanges; // Null until a Windows process has memory to exchange.

    struct client *host_call_client; // The shim's thread for host functions, while it waits to be given one.
    struct work *host_call;          // The host function that is running.

    struct answering_thread answering;
    struct host_lines *host_lines;
    struct number_map origins; // The stacks that process_keep_origin has kept, by their hashes.

    struct checker *checker;           // Null unless the device checks or debugs.
    size_t checked_index;              // Its place among the device's checked processes.
    bool tracks_regions;               // Some region may record which of its bits have been written.
    struct stream_races *stream_races; // Null until the process uses streams while races are checked.
    VEC(struct kept_guard) guards;
    struct test_runner *test_runner; // Null unless it runs tests, or a test has started it.
    struct timeline *timeline;       // Null unless the history of the whole run is kept.
    struct writers *writers;         // Null until a write has been recorded.
};

struct process *process_create(struct device *device, pid_t pid);
// Ends its work, reports its leaks and prints what its kernels had left to print.
void process_destroy(struct process *process);
struct process *process_find(const struct device *device, pid_t pid);

// An *origin* is the host's stack at a CUDA call, as ORIGIN_DEPTH return addresses. This gives a copy that lasts as
// long as the process, and that equal origins share.
const uint64_t *process_keep_origin(struct process *process, const uint64_t *origin);

// The number by which the program knows the GPU of a request. On a real GPU, the request itself numbers a context.
unsigned process_gpu_of(const struct process *process, const struct request *request);

// These give null for a number that the program was never given.
struct loaded_module *process_module(const struct process *process, uint64_t number);
struct loaded_kernel *process_kernel(const struct process *process, uint64_t number);

// Whether the engine can sample the texture without reading out of bounds or dividing by zero.
bool texture_is_sound(const struct texture *texture);
// Gives the engine a copy of the texture, under a handle that is not in use.
void process_set_texture(struct process *process, uint64_t handle, const struct texture *texture);
