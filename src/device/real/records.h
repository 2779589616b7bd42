// What is remembered of a kernel or a module from one launch to the next.
#pragma once

#include "base/map.h"
#include "scout/scout.h"

struct loaded_module;

// What a scout's text depends on, besides its kernel and the debugger's stops.
struct scout_variant {
    uint32_t threads, dynamic_shared;
    bool has_clusters, has_watches, ignores_breakpoints;
};

// The scout that the driver has loaded for a kernel.
struct loaded_scout {
    uint64_t text_hash;  // Zero if there is none that can be used.
    uint64_t generation; // That of the shared header when the text was written.
    struct scout_variant variant;
    uint64_t module, function; // The driver's handles.
    uint64_t control_address;  // Where the GPU has its struct scout_control.
};

// A kernel in one context.
struct kernel_record {
    struct kernel_survey survey;
    struct scout scout; // Its text is freed once it has been compiled.
    struct loaded_scout loaded;
    VEC(struct scout_slot) written_slots; // What earlier dry runs have needed copies of.

    // These keep the user from being told the same thing at every launch.
    uint64_t last_reason_hash;
    uint64_t announced_text_hash; // The large scout that the user has been told is being compiled.
    bool told_of_arithmetic;
};

struct module_record {
    bool stays_on_cpu;  // One of its kernels may have made pointers that only the engine can follow.
    bool used_gpu_heap; // One of its kernels may have made pointers that only the GPU can follow.
};

// A zeroed one is empty.
struct code_records {
    struct number_map kernels; // By the kernel's number in its process.
    struct number_map modules; // By the module's address.
};

// These make the record if there is none.
struct kernel_record *records_of_kernel(struct code_records *records, uint64_t number, const struct kernel *kernel);
struct module_record *records_of_module(struct code_records *records, const struct loaded_module *module);

void records_release(struct code_records *records);
