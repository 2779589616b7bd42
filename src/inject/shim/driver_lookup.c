// The driver API: finding a call by its name.
#include <stdio.h>

#include "inject/shim/driver.h"

enum { NEWEST_SUFFIX = 4 };

// Only a version that came after cuGetProcAddress itself can be too new for a caller.
static bool is_known_to(int version, const char *name)
{
    static const struct {
        int version;
        const char *names;
    } arrivals[] = {
        {11040, "cuCtxCreate_v3"},
        {12000, "cuGetProcAddress_v2|cuGraphExecUpdate_v2|cuGraphAddKernelNode_v2|cuGraphKernelNodeSetParams_v2|"
                "cuGraphExecKernelNodeSetParams_v2"},
        {12030, "cuGraphAddNode_v2|cuGraphAddDependencies_v2|cuStreamGetCaptureInfo_v3|"
                "cuStreamUpdateCaptureDependencies_v2|cuGraphGetEdges_v2|cuGraphRemoveDependencies_v2|"
                "cuGraphNodeGetDependencies_v2|cuGraphNodeGetDependentNodes_v2"},
        {12050, "cuCtxCreate_v4"},
        {13000, "cuCtxGetDevice_v2|cuCtxSynchronize_v2"},
    };
    for (size_t i = 0; i < COUNT_OF(arrivals); i++)
        if (word_index(arrivals[i].names, name, strlen(name)) >= 0)
            return version >= arrivals[i].version;
    return true;
}

// A name without a suffix stands for the newest version that the caller's CUDA had.
static any_function *find_driver_call(const char *name, int version)
{
    any_function *function = NULL;
    for (int suffix = NEWEST_SUFFIX; suffix > 0 && !function; suffix--) {
        char full[128];
        snprintf(full, sizeof full, suffix > 1 ? "%s_v%d" : "%s", name, suffix);
        const struct entry_point *entry = find_entry_point(full, strlen(full), 0);
        if (is_known_to(version, full))
            function = entry ? entry->function : find_refused_call(full);
    }
    return function;
}

EXPORT enum status cuGetProcAddress_v2(const char *name, any_function **function, int version, uint64_t flags,
                                       int *outcome);
enum status cuGetProcAddress_v2(const char *name, any_function **function, int version, uint64_t flags, int *outcome)
{
    REQUIRE(name && function, INVALID_VALUE);
    bool of_the_driver = starts_with(name, "cu") && name[2] >= 'A' && name[2] <= 'Z';
    *function = of_the_driver ? find_driver_call(name, version) : NULL;
    if (outcome)
        *outcome = !*function;
    return *function || outcome ? SUCCESS : NOT_FOUND;
}
DRIVER_ENTRY(cuGetProcAddress_v2, cuGetProcAddress_v2);

EXPORT enum status cuGetProcAddress(const char *name, any_function **function, int version, uint64_t flags);
enum status cuGetProcAddress(const char *name, any_function **function, int version, uint64_t flags)
{
    return cuGetProcAddress_v2(name, function, version, flags, NULL);
}
DRIVER_ENTRY(cuGetProcAddress, cuGetProcAddress);

// CUDA 11's form lacks the last parameter.
RUNTIME(cudaGetDriverEntryPoint, (const char *name, any_function **function, uint64_t flags, int *outcome),
        (name, function, flags, outcome))
{
    unsigned version = current_call->version;
    return cuGetProcAddress_v2(name, function, (int)version * 1000, flags, version >= 12 ? outcome : NULL);
}

RUNTIME(cudaGetDriverEntryPointByVersion,
        (const char *name, any_function **function, int version, uint64_t flags, int *outcome),
        (name, function, version, flags, outcome))
{
    return cuGetProcAddress_v2(name, function, version, flags, outcome);
}
