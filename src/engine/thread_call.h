// Calls a device function from an expression.
#pragma once

#include "engine/stop.h"
#include "ptx/module.h"

struct call_argument {
    const void *bytes;
    size_t size;
    bool by_address; // The function gets the address of a copy.
    bool is_result;  // The function gets the address at which to leave its result. The other members are unused.
};

// Calls the function in a copy of the thread, and then takes back what it wrote. It may be used from a launch's hooks,
// but fails in a warp that runs ahead. Gives null, or a phrase that says why it failed.
const char *thread_call(struct thread thread, const struct ptx_function *function,
                        const struct call_argument *arguments, size_t count, void *result, size_t result_size);
