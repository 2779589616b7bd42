// The program's modules and kernels, by the driver's handles. They are kept only while the shared header says
// `watching`, and live until the program unloads them.
//
// Libraries load hundreds of megabytes of code that they never run, so a module is sent to warpstep only at the first
// launch from it.
#pragma once

#include "base/memory.h"
#include "inject/launch_arguments.h"
#include "inject/tap/contexts.h"
#include "protocol/tap.h"

struct tap_module;

struct tap_kernel {
    struct tap_module *module;
    char *name;
    void *handle;
    bool is_function; // The handle is a CUfunction. Otherwise it is a library's CUkernel, which serves every context.

    // These two are filled in for the first launch that is logged. The hash is zero until then.
    uint64_t name_hash;
    VEC(struct kernel_parameter) driver_parameters;

    // The rest is what warpstep has said of it.
    bool lacks_ptx;
    uint64_t passed_generation; // In this generation of the shared header, the kernel cannot stop.
    struct parameter_layout parameters;
    uint32_t parameter_bytes;
    struct {
        bool is_known;
        uint64_t id;
    } in_context[MOST_CONTEXTS];
};

// Takes a CUfunction or a CUkernel. Gives null for one that the driver made by itself.
struct tap_kernel *kernel_find(void *handle);
// The same without asking the driver, so the handle may be stale. The caller holds the tables' lock.
struct tap_kernel *kernel_find_known(const void *handle);

// Makes the kernel known to warpstep in this context, for a launch in `stream`, and gives whether warpstep has code for
// it. The caller holds the connection's lock.
bool kernel_introduce(struct tap_kernel *kernel, unsigned context, CUstream stream);

// The caller holds the tables' lock.
void kernels_forget_context(unsigned context);

// Asks the driver where a variable is. A null module has none.
enum status module_find_variable(const struct tap_module *module, const char *name, struct tap_variable *variable);

// Searches the modules of the program itself, and those that have been launched from. It gives NOT_READY rather than
// wait for a lock, so the helper thread may call it.
enum status program_find_variable(const char *name, struct tap_variable *variable);
