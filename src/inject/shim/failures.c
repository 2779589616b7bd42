// Tells warpstep what goes wrong on the host's side: a call that fails, or a use of a device pointer or of guarded
// memory.
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "inject/attach.h"
#include "inject/shim/driver.h"

// clang-format off
static const struct {
    enum status status;
    const char *name;
} runtime_errors[] = {
    {INVALID_VALUE, "InvalidValue"}, {OUT_OF_MEMORY, "MemoryAllocation"}, {NOT_INITIALIZED, "InitializationError"},
    {INVALID_CONFIGURATION, "InvalidConfiguration"}, {INVALID_PITCH, "InvalidPitchValue"},
    {INVALID_SYMBOL, "InvalidSymbol"}, {INVALID_CHANNEL_DESCRIPTOR, "InvalidChannelDescriptor"},
    {INVALID_DIRECTION, "InvalidMemcpyDirection"}, {INVALID_FILTER_SETTING, "InvalidFilterSetting"},
    {INVALID_NORM_SETTING, "InvalidNormSetting"}, {MISSING_CONFIGURATION, "MissingConfiguration"},
    {INVALID_DEVICE_FUNCTION, "InvalidDeviceFunction"}, {INVALID_DEVICE, "InvalidDevice"},
    {INVALID_IMAGE, "InvalidKernelImage"}, {NO_KERNEL_IMAGE, "NoKernelImageForDevice"},
    {UNSUPPORTED_LIMIT, "UnsupportedLimit"}, {PEER_UNSUPPORTED, "PeerAccessUnsupported"}, {INVALID_PTX, "InvalidPtx"},
    {INVALID_HANDLE, "InvalidResourceHandle"}, {ILLEGAL_STATE, "IllegalState"}, {NOT_FOUND, "SymbolNotFound"},
    {OUT_OF_RESOURCES, "LaunchOutOfResources"}, {PEER_ALREADY_ENABLED, "PeerAccessAlreadyEnabled"},
    {PEER_NOT_ENABLED, "PeerAccessNotEnabled"}, {ALREADY_REGISTERED, "HostMemoryAlreadyRegistered"},
    {NOT_REGISTERED, "HostMemoryNotRegistered"}, {COOPERATIVE_TOO_LARGE, "CooperativeLaunchTooLarge"},
    {NOT_SUPPORTED, "NotSupported"}, {CAPTURE_UNSUPPORTED, "StreamCaptureUnsupported"},
    {CAPTURE_INVALIDATED, "StreamCaptureInvalidated"}, {CAPTURE_UNMATCHED, "StreamCaptureUnmatched"},
    {CAPTURE_UNJOINED, "StreamCaptureUnjoined"}, {CAPTURE_ISOLATION, "StreamCaptureIsolation"},
    {CAPTURE_IMPLICIT, "StreamCaptureImplicit"}, {CAPTURED_EVENT, "CapturedEvent"},
    {GRAPH_UPDATE_FAILURE, "GraphExecUpdateFailure"}, {INVALID_CLUSTER_SIZE, "InvalidClusterSize"},
};
// clang-format on

static _Atomic bool has_guarded;

static void add_error_name(struct text *text, const char *call, enum status status)
{
    const char *name;
    if (!starts_with(call, "cuda") && !starts_with(call, "__cuda") && cuGetErrorName(status, &name) == SUCCESS) {
        text_add(text, name);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(runtime_errors); i++) {
        if (runtime_errors[i].status == status) {
            text_format(text, "cudaError%s", runtime_errors[i].name);
            return;
        }
    }
    text_format(text, "error %d", status);
}

enum status report_failure(const char *call, enum status status)
{
    if (status == SUCCESS || status == NOT_READY || !session()->checking)
        return status;
    AUTO_TEXT struct text names = {0};
    text_append(&names, call, strlen(call) + 1);
    add_error_name(&names, call, status);
    struct request request = {.kind = REQUEST_FAILED_CALL, .payload_size = names.length, .values = {status}};
    record_origin(&request);
    exchange(&request, names.bytes, NULL, NULL);
    return status;
}

static void tell_of_fault(struct request *request)
{
    // The first is where the handler returns to.
    memmove(request->origin, request->origin + 1, sizeof request->origin - sizeof *request->origin);
    request->origin[0]++; // It is the instruction itself, and not one to return to.
    fflush(stdout);
    exchange(request, NULL, NULL, NULL);
}

// The instruction is tried again afterwards. The reply has then lifted a guard, and any other fault ends the program as
// it would have.
static void on_segmentation_fault(int number, siginfo_t *fault, void *context)
{
    enum { CAUSED_BY_WRITE = 2, CAUSED_BY_FETCH = 16 };
    greg_t cause = ((const ucontext_t *)context)->uc_mcontext.gregs[REG_ERR];
    uint64_t address = fault->si_code > 0 ? (uintptr_t)fault->si_addr : 0;
    bool is_guarded = has_guarded && address - HOST_VISIBLE_BASE < POOL_HALF && !(cause & CAUSED_BY_FETCH);
    if (!is_guarded)
        signal(number, SIG_DFL);
    if (fault->si_code <= 0)
        raise(number);
    if (is_guarded || (address >= LOWEST_DEVICE_ADDRESS && address < HOST_VISIBLE_BASE)) {
        struct request request = {.kind = REQUEST_HOST_FAULT, .values = {address, cause & CAUSED_BY_WRITE}};
        record_origin(&request);
        tell_of_fault(&request);
    }
    if (!is_guarded)
        request_attach(ATTACH_CRASHED);
}

void watch_for_device_pointers(void)
{
    struct sigaction old, action = {.sa_sigaction = on_segmentation_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (sigaction(SIGSEGV, NULL, &old) == 0 && (old.sa_handler == SIG_DFL || is_own_code((uintptr_t)old.sa_handler)))
        sigaction(SIGSEGV, &action, NULL);
}

// A program's own handler would take a guard for a crash.
static bool may_guard(void)
{
    struct sigaction present;
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    return !(blocking && *blocking == '1') && sigaction(SIGSEGV, NULL, &present) == 0 &&
           present.sa_sigaction == on_segmentation_fault;
}

void guards_update(bool keeps_old, const struct guard *added, size_t count)
{
    static VEC(struct guard) guards;
    if (!has_guarded && !count)
        return;
    LOCKED;
    for (; !keeps_old && guards.count; guards.count--)
        mprotect((void *)(uintptr_t)VEC_LAST(guards).start, VEC_LAST(guards).size, PROT_READ | PROT_WRITE);
    for (const struct guard *guard = added; keeps_old && count && may_guard(); count--, guard++) {
        has_guarded = true;
        mprotect((void *)(uintptr_t)guard->start, guard->size, guard->is_written ? PROT_NONE : PROT_READ);
        VEC_PUSH(guards, *guard);
    }
}
