// Names errors as each API does, and tells warpstep of calls that fail.
#include "inject/shim/failures.h"

#include "base/text.h"
#include "inject/shim/connection.h"

// Each name follows "cudaError".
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

static const struct driver_error driver_errors[] = {
    {SUCCESS, "CUDA_SUCCESS", "no error"},
    {INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {NOT_INITIALIZED, "CUDA_ERROR_NOT_INITIALIZED", "initialization error"},
    {INVALID_DEVICE, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    {INVALID_IMAGE, "CUDA_ERROR_INVALID_IMAGE", "device kernel image is invalid"},
    {INVALID_CONTEXT, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"},
    {NO_KERNEL_IMAGE, "CUDA_ERROR_NO_BINARY_FOR_GPU", "no kernel image is available for execution on the device"},
    {INVALID_PTX, "CUDA_ERROR_INVALID_PTX", "a PTX JIT compilation failed"},
    {FILE_NOT_FOUND, "CUDA_ERROR_FILE_NOT_FOUND", "file not found"},
    {INVALID_HANDLE, "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"},
    {ILLEGAL_STATE, "CUDA_ERROR_ILLEGAL_STATE", "the operation cannot be performed in the present state"},
    {NOT_FOUND, "CUDA_ERROR_NOT_FOUND", "named symbol not found"},
    {NOT_READY, "CUDA_ERROR_NOT_READY", "device not ready"},
    {ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS", "an illegal memory access was encountered"},
    {OUT_OF_RESOURCES, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", "too many resources requested for launch"},
    {LAUNCH_TIMEOUT, "CUDA_ERROR_LAUNCH_TIMEOUT", "the launch timed out and was terminated"},
    {PEER_ALREADY_ENABLED, "CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED", "peer access is already enabled"},
    {PEER_NOT_ENABLED, "CUDA_ERROR_PEER_ACCESS_NOT_ENABLED", "peer access has not been enabled"},
    {ASSERTION, "CUDA_ERROR_ASSERT", "device-side assert triggered"},
    {ALREADY_REGISTERED, "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED", "the memory is already mapped"},
    {NOT_REGISTERED, "CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED", "the memory is not registered"},
    {ILLEGAL_INSTRUCTION, "CUDA_ERROR_ILLEGAL_INSTRUCTION", "an illegal instruction was encountered"},
    {MISALIGNED_ADDRESS, "CUDA_ERROR_MISALIGNED_ADDRESS", "misaligned address"},
    {INVALID_ADDRESS_SPACE, "CUDA_ERROR_INVALID_ADDRESS_SPACE", "operation not supported on this address space"},
    {INVALID_PC, "CUDA_ERROR_INVALID_PC", "invalid program counter"},
    {LAUNCH_FAILURE, "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"},
    {COOPERATIVE_TOO_LARGE, "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE", "too many blocks in cooperative launch"},
    {NOT_SUPPORTED, "CUDA_ERROR_NOT_SUPPORTED", "operation not supported"},
    {CAPTURE_UNSUPPORTED, "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED", "operation not permitted when stream is capturing"},
    {CAPTURE_INVALIDATED, "CUDA_ERROR_STREAM_CAPTURE_INVALIDATED",
     "operation failed due to a previous error during capture"},
    {CAPTURE_UNMATCHED, "CUDA_ERROR_STREAM_CAPTURE_UNMATCHED", "the capture was not initiated in this stream"},
    {CAPTURE_UNJOINED, "CUDA_ERROR_STREAM_CAPTURE_UNJOINED", "capturing stream has unjoined work"},
    {CAPTURE_ISOLATION, "CUDA_ERROR_STREAM_CAPTURE_ISOLATION",
     "dependency created on uncaptured work in another stream"},
    {CAPTURE_IMPLICIT, "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT",
     "operation would make the legacy stream depend on a capturing blocking stream"},
    {CAPTURED_EVENT, "CUDA_ERROR_CAPTURED_EVENT",
     "operation not permitted on an event last recorded in a capturing stream"},
    {GRAPH_UPDATE_FAILURE, "CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE", "the graph update was not performed"},
    {INVALID_CLUSTER_SIZE, "CUDA_ERROR_INVALID_CLUSTER_SIZE", "invalid cluster size"},
};

const struct driver_error *find_driver_error(enum status status)
{
    for (size_t i = 0; i < COUNT_OF(driver_errors); i++)
        if (driver_errors[i].status == status)
            return &driver_errors[i];
    return NULL;
}

static void add_error_name(struct text *text, const char *call, enum status status)
{
    bool is_runtime_call = starts_with(call, "cuda") || starts_with(call, "__cuda");
    const struct driver_error *driver_error = find_driver_error(status);
    if (!is_runtime_call && driver_error) {
        text_add(text, driver_error->name);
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

    struct request request = {.kind = REQUEST_FAILED_CALL, .payload_size = names.length, .failure = {.status = status}};
    record_origin(&request);
    exchange(&request, names.bytes, NULL, NULL);
    return status;
}
