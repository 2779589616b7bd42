// Kernels, their attributes, and launches.
//
// The program names a kernel by a `function`. That is the address of its stub in host code, or else the handle that the
// shim gave out for it, which is the kernel itself.
#pragma once

#include "inject/launch_arguments.h"
#include "inject/shim/work.h"

struct kernel_on_device {
    bool is_known;           // warpstep has told the facts.
    unsigned known_at_reset; // They hold while this is the device's count of resets.
    struct kernel_facts facts;

    // The program can set these attributes.
    uint32_t dynamic_shared_limit;
    int carveout;
    int cluster_policy;
    bool large_clusters;
    struct dim3 cluster;
};

// It lives as long as its module.
struct shim_kernel {
    struct shim_module *module;
    const void *stub; // It is null for a kernel that was looked up by name.
    char *name;
    struct parameter_layout parameters;
    struct kernel_on_device on[MOST_GPUS];
};

struct shim_kernel *kernel_create(struct shim_module *module, const char *name, const void *stub);

// Only its module calls this, with the shim's lock held.
void kernel_destroy(struct shim_kernel *kernel);

// Finds the kernel without loading it. Gives null if there is none.
struct shim_kernel *kernel_look_up(const void *function);

bool kernel_is_loaded(struct shim_kernel *kernel);

// Finds the kernel, and loads it on the current device if need be.
enum status kernel_find(const void *function, struct shim_kernel **kernel);

// What a kernel that has been found is on the current device.
struct kernel_on_device *kernel_here(struct shim_kernel *kernel);

enum status kernel_get_attribute(const void *function, CUfunction_attribute attribute, int *value);
enum status kernel_set_attribute(const void *function, CUfunction_attribute attribute, int value);

// How many blocks of this size fit on one multiprocessor.
enum status kernel_occupancy(const void *function, int threads, size_t dynamic_shared, int *blocks);

// A launch as the program asked for it, in whichever way.
struct launch_description {
    const void *function;
    struct dim3 grid, block;
    size_t dynamic_shared;
    struct launch_arguments arguments;
    const CUlaunchAttribute *attributes;
    unsigned attribute_count;
    bool cooperative;
};

// The result has no arguments.
static inline struct launch_description launch_of_config(const void *function, const CUlaunchConfig *config)
{
    return (struct launch_description){.function = function,
                                       .grid = GRID_OF(config),
                                       .block = BLOCK_OF(config),
                                       .dynamic_shared = config->sharedMemBytes,
                                       .attributes = config->attrs,
                                       .attribute_count = config->numAttrs};
}

// How many blocks of the launch fit on one multiprocessor. `request` is set to what the launch would ask for.
enum status launch_occupancy(const struct launch_description *launch, struct launch_request *request, int *blocks);

// Makes the work for a launch, with a copy of its arguments as they are now.
enum status make_launch_work(const struct launch_description *launch, struct work_item *work);

enum status launch_kernel(const struct launch_description *launch, CUstream stream);
