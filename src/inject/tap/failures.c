// Tells warpstep of calls that fail, and hooks the calls by which a program usually learns of a kernel's fault.
#include "inject/tap/failures.h"

#include "base/text.h"
#include "inject/tap/connection.h"
#include "inject/tap/runtime.h"

enum status sticky_status;
static bool has_reported_fault;

bool is_kernel_fault(enum status status)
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

bool failure_is_news(enum status status)
{
    // After a fault every call fails, and warpstep knows why.
    if (status == SUCCESS || status == NOT_READY || sticky_status || has_reported_fault)
        return false;
    return is_kernel_fault(status) || shared_header()->checking;
}

void report_named_failure(const char *call, enum status status, const char *error, const struct tap_failure *failure)
{
    static const struct tap_failure unexplained;
    if (runtime_keeps_failure(failure))
        return;
    if (is_kernel_fault(status))
        has_reported_fault = true;

    AUTO_TEXT struct text payload = {0};
    text_append(&payload, (const char *)(failure ? failure : &unexplained), sizeof *failure);
    text_append(&payload, call, strcspn(call, "_")); // The user knows the call without its suffixes.
    text_append(&payload, "", 1);
    text_add(&payload, error ? error : "an error");

    struct request request = {
        .kind = TAP_FAILED,
        .payload_size = payload.length,
        .failure = {.status = status, .is_kernel_fault = is_kernel_fault(status)},
    };
    record_caller(request.origin);

    CONNECTION_LOCKED;
    connection_ask(request, payload.bytes, NULL, NULL);
}

void report_driver_failure(const struct hook *hook, enum status status, const struct tap_failure *failure)
{
    const char *error = NULL;
    DRIVER(cuGetErrorName)(status, &error);
    report_named_failure(hook->name, status, error, failure);
}

enum status report_failure(const struct hook *hook, enum status status, const struct request *work)
{
    if (failure_is_news(status))
        report_driver_failure(hook, status, work ? &(struct tap_failure){.work = *work} : NULL);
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
