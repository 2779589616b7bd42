// Tells warpstep of calls that fail, and hooks the calls by which a program usually learns of a kernel's fault.
#include "inject/tap/failures.h"

#include "base/text.h"
#include "inject/tap/connection.h"

enum status sticky_status;

static bool is_kernel_fault(enum status status)
{
    switch (status) {
    case ILLEGAL_ADDRESS:
    case LAUNCH_TIMEOUT:
    case ASSERTION:
    case HARDWARE_STACK_ERROR:
    case ILLEGAL_INSTRUCTION:
    case MISALIGNED_ADDRESS:
    case INVALID_ADDRESS_SPACE:
    case INVALID_PC:
    case LAUNCH_FAILURE:
        return true;
    default:
        return false;
    }
}

static void send_failure(const struct hook *hook, enum status status, const struct request *work)
{
    struct tap_failure failure = {0};
    if (work)
        failure.work = *work;
    const char *error_name = NULL;
    DRIVER(cuGetErrorName)(status, &error_name);

    AUTO_TEXT struct text payload = {0};
    text_append(&payload, (const char *)&failure, sizeof failure);
    text_append(&payload, hook->name, strcspn(hook->name, "_")); // The user knows the call without its suffixes.
    text_append(&payload, "", 1);
    text_add(&payload, error_name ? error_name : "an error");

    struct request request = {
        .kind = TAP_FAILED,
        .payload_size = payload.length,
        .failure = {.status = status, .is_kernel_fault = is_kernel_fault(status)},
    };
    record_caller(request.origin);

    CONNECTION_LOCKED;
    connection_ask(request, payload.bytes, NULL, NULL);
}

enum status report_failure(const struct hook *hook, enum status status, const struct request *work)
{
    static bool has_reported_fault;
    if (status == SUCCESS || status == NOT_READY)
        return status;

    // After a fault every call fails, and warpstep knows why.
    if (sticky_status || has_reported_fault)
        return status;

    if (is_kernel_fault(status))
        has_reported_fault = true;
    else if (!shared_header()->checking)
        return status;

    send_failure(hook, status, work);
    return status;
}

HOOK(cuCtxSynchronize, 2000, (), ())
{
    return FORWARD();
}

HOOK(cuCtxSynchronize_v2, 13000, (CUcontext context), (context))
{
    return FORWARD(context);
}

HOOK(cuEventSynchronize, 2000, (CUevent event), (event))
{
    return FORWARD(event);
}

HOOK(cuEventQuery, 2000, (CUevent event), (event))
{
    return FORWARD(event);
}

STREAM_HOOK(cuStreamSynchronize, _ptsz, 2000, (CUstream stream), (stream))
{
    return FORWARD(stream);
}

STREAM_HOOK(cuStreamQuery, _ptsz, 2000, (CUstream stream), (stream))
{
    return FORWARD(stream);
}
