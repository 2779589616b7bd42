// The driver API: finding a call by its name.
#include <stdio.h>

#include "base/text.h"
#include "cuda/modules.h"
#include "inject/shim/api/driver_refused.h"
#include "inject/shim/api/driver_versions.h"
#include "inject/shim/calls.h"
#include "inject/shim/devices.h"

enum {
    LONGEST_NAME = 128,
    ALL_LOOKUP_FLAGS = CU_GET_PROC_ADDRESS_LEGACY_STREAM | CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
};

// NVIDIA's libraries ask any driver for its private tables. NVRTC, for one, does without them when refused.
// This call is not in the shim's table, since it is not supported.
EXPORT enum status cuGetExportTable(const void **table);
enum status cuGetExportTable(const void **table)
{
    if (table)
        *table = NULL;
    return NOT_SUPPORTED;
}

static any_function *find_symbol(const char *name, const char *suffix)
{
    char symbol[2 * LONGEST_NAME];
    snprintf(symbol, sizeof symbol, "%s%s", name, suffix);
    if (string_equal(symbol, "cuGetExportTable"))
        return (any_function *)cuGetExportTable;

    const struct entry_point *entry = find_entry_point(symbol, strlen(symbol), 0);
    return entry ? entry->function : find_refused_call(symbol);
}

// Only the calls that can use a default stream have a twin for the per-thread one.
static any_function *find_form(const char *form, uint64_t flags)
{
    any_function *function = NULL;
    if (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
        function = find_symbol(form, "_ptsz");
        if (!function)
            function = find_symbol(form, "_ptds");
    }
    return function ? function : find_symbol(form, "");
}

// A name has no suffix, and stands for the newest form that the caller's version of CUDA had.
static CUdriverProcAddressQueryResult find_driver_call(const char *name, int version, uint64_t flags,
                                                       any_function **function)
{
    static const char *const suffixes[] = {"_v4", "_v3", "_v2", ""};
    CUdriverProcAddressQueryResult outcome = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    *function = NULL;

    bool is_driver_name = starts_with(name, "cu") && name[2] >= 'A' && name[2] <= 'Z' && !strchr(name, '_');
    if (!is_driver_name)
        return outcome;

    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char form[LONGEST_NAME];
        snprintf(form, sizeof form, "%s%s", name, suffixes[i]);
        any_function *found = find_form(form, flags);
        if (!found)
            continue;

        if (version >= first_version_with(form)) {
            *function = found;
            return CU_GET_PROC_ADDRESS_SUCCESS;
        }
        outcome = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
    }
    return outcome;
}

// A name that is not found is no error.
DRIVER_BEFORE_INIT(cuGetProcAddress_v2, const char *name, any_function **function, int version, uint64_t flags,
                   CUdriverProcAddressQueryResult *outcome)
{
    REQUIRE(name && function && version <= DRIVER_VERSION && flags <= ALL_LOOKUP_FLAGS, INVALID_VALUE);
    CUdriverProcAddressQueryResult found = find_driver_call(name, version, flags, function);
    if (outcome)
        *outcome = found;
    return SUCCESS;
}

DRIVER_BEFORE_INIT(cuGetProcAddress, const char *name, any_function **function, int version, uint64_t flags)
{
    CHECK(cuGetProcAddress_v2(name, function, version, flags, NULL));
    return *function ? SUCCESS : NOT_FOUND;
}

RUNTIME(cudaGetDriverEntryPointByVersion,
        (const char *name, any_function **function, int version, uint64_t flags,
         CUdriverProcAddressQueryResult *outcome),
        (name, function, version, flags, outcome))
{
    if (!flags && current_call->per_thread_stream)
        flags = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    return cuGetProcAddress_v2(name, function, version, flags, outcome);
}

// Calls have gained new forms in minor releases too, so only the runtime itself can say which are meant.
static int exact_runtime_version(void)
{
    enum { MAJOR_VERSION = 1000 };
    const struct patched_call *call = current_call;
    int version = (int)call->version * MAJOR_VERSION;
    if (call->get_version)
        call->get_version(&version);

    current_call = call; // NVIDIA's code may have called the driver.
    return MIN(version, DRIVER_VERSION);
}

RUNTIME(cudaGetDriverEntryPoint,
        (const char *name, any_function **function, uint64_t flags, CUdriverProcAddressQueryResult *outcome),
        (name, function, flags, outcome))
{
    if (current_call->version >= 12)
        return do_cudaGetDriverEntryPointByVersion(name, function, exact_runtime_version(), flags, outcome);

    // CUDA 11's form lacks the last parameter.
    CHECK(do_cudaGetDriverEntryPointByVersion(name, function, exact_runtime_version(), flags, NULL));
    return *function ? SUCCESS : NOT_FOUND;
}
