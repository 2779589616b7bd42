// The code that a process has loaded. The library holds the parsed PTX. Each GPU gets its own image of a module, with
// its own variables, when it first needs one.
#pragma once

#include "base/cursor.h"
#include "base/map.h"
#include "base/text.h"
#include "engine/memory_map.h"
#include "protocol/messages.h"
#include "protocol/producers.h"
#include "ptx/module.h"

struct package;
struct process;

// A module stays in its process's list when it is unloaded, since the program names modules by their places there.
struct loaded_module {
    struct process *process;
    VEC(struct ptx_module *) sources;
    const struct package *resources; // Its machine code gives the kernels' register counts.
    const char *problem;             // Why some of its code has no PTX, or null.
    struct bytes payload;            // The fatbins as they were loaded. They are kept only for a capture.
    bool has_supplied_ptx;           // The machine code may then be from another compilation of the same source.

    struct image *images[MOST_GPUS];
    unsigned loading_gpu; // The GPU whose image is being made.
    VEC(struct region *) variables;
    struct name_map managed_variables; // One copy of each serves every GPU.
};

struct loaded_kernel {
    struct kernel *kernel;
    struct loaded_module *module; // Null once the kernel has been unloaded.
    struct kernel_facts facts;
    uint64_t stub; // Its function in host code. Zero if that is not known, or once their parameters have been compared.
};

// A payload of code is a list of fatbins, each after its size. If there are several, the first links the rest.
static inline struct bytes next_fatbin(struct cursor *payload)
{
    return cursor_slice(payload, cursor_number(payload, sizeof(uint64_t)));
}

// Adds a module to the end of the process's list. Code that cannot be used is an error only when a kernel is needed.
struct loaded_module *module_load(struct process *process, struct cursor payload, enum producer producer);
// Adds an image to a payload for module_load, as next_fatbin reads it.
void module_payload_append(struct text *payload, struct bytes image);
void module_unload(struct loaded_module *module);
// Drops a GPU's images of all the process's modules, as a reset does. They are made again when they are next needed.
void modules_reset_gpu(struct process *process, unsigned gpu);

// These make the GPU's image if need be, and may raise an event that says why they fail. A kernel is added to the
// process's list each time that it is found, and its address is valid until the next one is.
enum status module_load_image(struct loaded_module *module, unsigned gpu);
enum status module_find_kernel(struct loaded_module *module, unsigned gpu, const char *name,
                               struct loaded_kernel **result);
enum status module_find_variable(struct loaded_module *module, unsigned gpu, const char *name, struct region **result);

enum region_kind variable_region_kind(const struct ptx_variable *variable);
