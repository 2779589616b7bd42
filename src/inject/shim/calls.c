// The table of calls, and what happens at the start and the end of each.
#include "inject/shim/calls.h"

#include "base/text.h"
#include "inject/python/answering.h"
#include "inject/shim/contexts.h"
#include "inject/shim/failures.h"

THREAD_LOCAL const struct patched_call *current_call;
THREAD_LOCAL const char *entered_alias;
static THREAD_LOCAL bool driver_call_is_per_thread;

// The linker puts these around the section.
extern const struct entry_point __start_warpstep_entries[], __stop_warpstep_entries[]; // NOLINT(*-reserved-identifier)

#define DESCRIPTOR_CALLS(name) \
    name "Create", name "Init_internal", name "Destroy", name "SetAttribute", name "GetAttribute"

// clang-format off
static const char *const calls_left_alone[] = {
    "cudaGetErrorString", "cudaGetErrorName", "cudaCreateChannelDesc", "cudaRuntimeGetVersion",
    "cublasGetStatusString", "cublasGetStatusName", "cublasGetProperty", "cublasGetVersion_v2",
    "cublasLtGetStatusString", "cublasLtGetStatusName", "cublasLtGetProperty", "cublasLtGetVersion",
    DESCRIPTOR_CALLS("cublasLtMatmulDesc"), DESCRIPTOR_CALLS("cublasLtMatmulPreference"),
    DESCRIPTOR_CALLS("cublasLtMatrixLayout"),
    "cusparseGetErrorString", "cusparseGetErrorName",
};
// clang-format on

bool call_is_left_alone(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(calls_left_alone); i++)
        if (string_equal(calls_left_alone[i], name))
            return true;
    return false;
}

bool runtime_call_needs_context(const char *name)
{
    static const char calls_without_context[] =
        "__cudaGetKernel|cudaChooseDevice|cudaDeviceCanAccessPeer|cudaDeviceGetAttribute|cudaDeviceGetByPCIBusId|"
        "cudaDeviceGetDefaultMemPool|cudaDeviceGetDevResource|cudaDeviceGetHostAtomicCapabilities|cudaDeviceGetMemPool|"
        "cudaDeviceGetP2PAtomicCapabilities|cudaDeviceGetP2PAttribute|cudaDeviceGetPCIBusId|"
        "cudaDeviceGetTexture1DLinearMaxWidth|cudaDeviceRegisterAsyncNotification|cudaDeviceReset|"
        "cudaDeviceUnregisterAsyncNotification|cudaGetDevice|cudaGetDeviceCount|cudaGetDeviceFlags|"
        "cudaGetDeviceProperties|cudaGetDeviceProperties_v2|cudaGetDriverEntryPoint|cudaGetDriverEntryPointByVersion|"
        "cudaInitDevice|cudaPointerGetAttributes|cudaSetDevice|cudaSetValidDevices|cudaThreadExit";
    return word_index(calls_without_context, name, strlen(name)) < 0;
}

const struct entry_point *find_entry_point(const char *name, size_t length, unsigned version)
{
    for (const struct entry_point *entry = __start_warpstep_entries; entry < __stop_warpstep_entries; entry++) {
        bool has_name = strncmp(entry->name, name, length) == 0 && entry->name[length] == '\0';
        bool has_version = version >= entry->since && (!entry->before || version < entry->before);
        if (has_name && has_version)
            return entry;
    }
    return NULL;
}

enum status runtime_call_begin(void)
{
    REQUIRE(!answering_thread_refuses_call(current_call->name), NOT_SUPPORTED);
    CHECK(driver_initialize());
    if (current_call->needs_context)
        context_provide();
    return SUCCESS;
}

enum status runtime_call_end(enum status status)
{
    // Since CUDA 13, a grid or block of the wrong size is an invalid value.
    if (status == INVALID_CONFIGURATION && current_call->version >= 13)
        status = INVALID_VALUE;

    if (status != SUCCESS && status != NOT_READY)
        this_thread.last_error = status;
    return report_failure(current_call->name, status);
}

bool call_uses_per_thread_stream(void)
{
    return current_call ? current_call->per_thread_stream : driver_call_is_per_thread;
}

enum status driver_call_begin(const char *name, bool needs_context)
{
    const char *alias = entered_alias;
    driver_call_is_per_thread = alias && (ends_with(alias, "_ptsz") || ends_with(alias, "_ptds"));
    entered_alias = NULL;
    current_call = NULL;

    REQUIRE(!answering_thread_refuses_call(name), NOT_SUPPORTED);
    REQUIRE(driver_is_initialized(), NOT_INITIALIZED);
    if (needs_context)
        REQUIRE(current_context(), INVALID_CONTEXT);
    return SUCCESS;
}

// The code that both APIs share gives the runtime's errors, some of which the driver does not have.
static enum status as_driver_status(enum status status)
{
    if (status == INVALID_DEVICE_FUNCTION)
        return INVALID_HANDLE;
    bool is_only_in_runtime = status > NOT_INITIALIZED && status < INVALID_DEVICE;
    return is_only_in_runtime ? INVALID_VALUE : status;
}

enum status driver_call_end(const char *name, enum status status)
{
    return report_failure(name, as_driver_status(status));
}

// Gives null for the calls that only nvcc's generated code makes.
static const char *library_of(const char *name)
{
    if (starts_with(name, "cuda"))
        return "Runtime";
    if (starts_with(name, "cublas"))
        return "cuBLAS";
    if (starts_with(name, "cusparse"))
        return "cuSPARSE";
    if (starts_with(name, "cu"))
        return "Driver";
    return NULL;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// `warpstep --supported` loads the shim and calls this. It visits the calls in the order of their names.
EXPORT void warpstep_list_calls(void (*visit)(void *context, const char *library, const char *name), void *context);
void warpstep_list_calls(void (*visit)(void *context, const char *library, const char *name), void *context)
{
    VEC(const char *) names = {0};
    for (const struct entry_point *entry = __start_warpstep_entries; entry < __stop_warpstep_entries; entry++)
        VEC_PUSH(names, entry->name);
    for (size_t i = 0; i < COUNT_OF(calls_left_alone); i++)
        VEC_PUSH(names, calls_left_alone[i]);
    qsort(names.items, names.count, sizeof *names.items, compare_names);

    VEC_EACH(name, names) {
        const char *library = library_of(*name);
        if (library)
            visit(context, library, *name);
    }
    VEC_FREE(names);
}
