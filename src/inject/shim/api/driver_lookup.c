// The driver API: finding a call by its name.
#include <stdio.h>

#include "base/text.h"
#include "cuda/modules.h"
#include "inject/shim/api/driver_refused.h"
#include "inject/shim/calls.h"

enum { NEWEST_SUFFIX = 4 }; // No call has a form later than _v4.

// Only a form that came after cuGetProcAddress itself can be too new for a caller.
static bool is_known_to(int version, const char *name)
{
    static const struct {
        int version;
        const char *names;
    } introduced[] = {
        {11040, "cuCtxCreate_v3"},
        {12000, "cuGetProcAddress_v2|cuGraphExecUpdate_v2|cuGraphAddKernelNode_v2|cuGraphKernelNodeSetParams_v2|"
                "cuGraphExecKernelNodeSetParams_v2"},
        {12030, "cuGraphAddNode_v2|cuGraphAddDependencies_v2|cuStreamGetCaptureInfo_v3|"
                "cuStreamUpdateCaptureDependencies_v2|cuGraphGetEdges_v2|cuGraphRemoveDependencies_v2|"
                "cuGraphNodeGetDependencies_v2|cuGraphNodeGetDependentNodes_v2"},
        {12050, "cuCtxCreate_v4"},
        {13000, "cuCtxGetDevice_v2|cuCtxSynchronize_v2"},
    };

    for (size_t i = 0; i < COUNT_OF(introduced); i++)
        if (word_index(introduced[i].names, name, strlen(name)) >= 0)
            return version >= introduced[i].version;
    return true;
}

static any_function *find_form(const char *name)
{
    const struct entry_point *entry = find_entry_point(name, strlen(name), 0);
    return entry ? entry->function : find_refused_call(name);
}

// A name without a suffix stands for the newest form that the caller's version of CUDA had.
static any_function *find_driver_call(const char *name, int version)
{
    bool is_driver_name = starts_with(name, "cu") && name[2] >= 'A' && name[2] <= 'Z';
    if (!is_driver_name)
        return NULL;

    for (int suffix = NEWEST_SUFFIX; suffix > 1; suffix--) {
        char full_name[128];
        snprintf(full_name, sizeof full_name, "%s_v%d", name, suffix);
        any_function *function = is_known_to(version, full_name) ? find_form(full_name) : NULL;
        if (function)
            return function;
    }
    return is_known_to(version, name) ? find_form(name) : NULL;
}

// With a place for the outcome, a name that is not found is no error.
DRIVER_BEFORE_INIT(cuGetProcAddress_v2, const char *name, any_function **function, int version, uint64_t flags,
                   CUdriverProcAddressQueryResult *outcome)
{
    REQUIRE(name && function, INVALID_VALUE);
    *function = find_driver_call(name, version);
    if (!outcome)
        return *function ? SUCCESS : NOT_FOUND;

    *outcome = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return SUCCESS;
}

DRIVER_BEFORE_INIT(cuGetProcAddress, const char *name, any_function **function, int version, uint64_t flags)
{
    return cuGetProcAddress_v2(name, function, version, flags, NULL);
}

// CUDA 11's form lacks the last parameter.
RUNTIME(cudaGetDriverEntryPoint,
        (const char *name, any_function **function, uint64_t flags, CUdriverProcAddressQueryResult *outcome),
        (name, function, flags, outcome))
{
    unsigned version = current_call->version;
    return cuGetProcAddress_v2(name, function, (int)version * 1000, flags, version >= 12 ? outcome : NULL);
}

RUNTIME(cudaGetDriverEntryPointByVersion,
        (const char *name, any_function **function, int version, uint64_t flags,
         CUdriverProcAddressQueryResult *outcome),
        (name, function, version, flags, outcome))
{
    return cuGetProcAddress_v2(name, function, version, flags, outcome);
}
