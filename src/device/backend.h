// Where the program's kernels run and its memory lives. There are three backends, and device_start chooses one:
//
//   virtual/  The shim stands in for CUDA inside the program, and the engine runs every kernel.
//   real/     The program uses a real GPU through the tap, and the engine runs only the blocks that stop.
//   replay/   There is no program. The engine runs the one launch that a capture file holds.
//
// The rest of the device is the same for all three: connections, processes, modules, the memory map, the queue of work
// and the checks. It reaches a backend only through this table, and only backend.c names the three.
#pragma once

#include "device/device.h"
#include "device/gpu_replay.h"

struct client;
struct kernel_survey;
struct loaded_module;
struct process;
struct work;

// These do what the functions of the same names in gpu_replay.h promise.
struct gpu_replay_hooks {
    struct gpu_replay_status (*status)(const struct device *device);
    struct error *(*blocks)(struct device *device, uint64_t first, uint64_t end, const atomic_bool *interrupt);
    struct error *(*return_to)(struct device *device, struct segment segment);
    struct error *(*find_last_stop)(struct device *device, bool at_breakpoints, bool at_watches, uint64_t *end);
    void (*forget)(struct device *device);
};

// A hook that is marked optional may be null. Only the thread that drives the device calls the hooks.
struct backend {
    struct device_capabilities capabilities;

    // The device

    struct error *(*start)(struct device *device, const char *path, char *const *arguments);
    // Optional. Frees the device's `backend_state`. It is called even if `start` failed or was never reached.
    void (*release)(struct device *device);
    // Optional. The device is about to run, so whatever was read from the stopped program is out of date.
    void (*resume)(struct device *device);
    // Optional. The queue of work is empty, and the program has not exited.
    void (*on_queue_empty)(struct device *device);
    // Optional. The debugger's breakpoints may have changed.
    void (*refresh_stops)(struct device *device);
    // Optional. Adds what ran outside the engine.
    void (*add_statistics)(const struct device *device, struct device_statistics *statistics);
    // Optional. Does what device_count_submissions promises, if not all work goes through the queue.
    uint64_t (*count_submissions)(const struct device *device);

    // Processes and their connections

    // Optional. These set up and free a process's `backend_state`.
    void (*init_process)(struct process *process);
    void (*deinit_process)(struct process *process);
    // Acts on the request that has just arrived from the client. A backend with no program leaves it null.
    void (*serve)(struct client *client);
    // Optional. The client is about to be freed.
    void (*forget_client)(struct client *client);

    // Memory

    // Optional. Brings the memory maps up to date with what a stopped program has allocated and freed.
    void (*sync_memory_maps)(struct device *device);
    // These are for a debugger, and work whether or not a launch is stopped. The range lies within the region.
    bool (*read)(struct process *process, struct region *region, uint64_t address, void *bytes, size_t size);
    bool (*write)(struct process *process, struct region *region, uint64_t address, const void *bytes, size_t size);
    // Optional. Says why the last read or write failed, to complete "because ...", or gives null.
    const char *(*access_obstacle)(const struct device *device);
    // Optional. Reads a remote region as it was after the last change that the timeline was told of. Any thread may
    // call it, at any time.
    bool (*read_recorded)(struct process *process, const struct region *region, uint64_t offset, void *bytes,
                          size_t size);
    // Optional. The region is being freed, and the timeline has done with it.
    void (*forget_region)(struct process *process, const struct region *region);
    // Makes a copy that a kernel has asked for. If that fails, it sets the process's sticky status.
    void (*copy)(struct process *process, struct device_copy copy);
    // Gives a module's variable its memory on one GPU, or null if there is none to be had. Sets `initialized` if the
    // memory holds its value already.
    struct region *(*place_variable)(struct loaded_module *module, unsigned gpu, const struct ptx_variable *variable,
                                     bool *initialized);
    // Optional. Finds a variable whose module has no image yet. The region lasts until the device runs again.
    const struct region *(*find_unloaded_variable)(struct process *process, const struct ptx_variable *variable);

    // Launches

    // Runs the work's launch, as launch_run does. Gives false, with no stop, if it has raised an event that the
    // device's caller must hear first.
    bool (*run)(struct work *work, const struct launch_control *control, struct launch_stop *stop);
    // Optional. The work's launch has just been destroyed.
    void (*end_launch)(struct work *work);
    // Optional. Gives the engine all that it needs to run the work's launch alone, such as textures. If that cannot be
    // done, the result completes "it ...". Otherwise it is null.
    const char *(*prepare_for_engine)(struct work *work, const struct kernel_survey *survey);
    // Optional. It is only for a backend that runs blocks outside the engine.
    const struct gpu_replay_hooks *gpu_replay;
};

// Gives the backend for a program or a capture, once device_choose has settled the options.
const struct backend *backend_for(const char *path, const struct device_options *options);

// The `run` hook of a backend whose blocks all run on the engine.
bool backend_run_on_engine(struct work *work, const struct launch_control *control, struct launch_stop *stop);
