// Tells warpstep of calls that fail, and of the core dumps that stand for a failure.
#include "inject/tap/failures.h"

#include "base/text.h"
#include "inject/tap/connection.h"
#include "inject/tap/core_dumps.h"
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

static void send_failure(const char *call, enum status status, const char *error, const struct tap_failure *failure)
{
    static const struct tap_failure unexplained;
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

void report_named_failure(const char *call, enum status status, const char *error, const struct tap_failure *failure)
{
    if (!runtime_keeps_failure(failure))
        send_failure(call, status, error, failure);
}

static const char *name_of_error(enum status status)
{
    const char *error = NULL;
    DRIVER(cuGetErrorName)(status, &error);
    return error;
}

void report_driver_failure(const struct hook *hook, enum status status, const struct tap_failure *failure)
{
    report_named_failure(hook->name, status, name_of_error(status), failure);
}

enum status report_any_dump(const char *call, enum status status)
{
    if (is_kernel_fault(status) && !sticky_status)
        dump_await();
    int dump = dump_take();
    if (dump == NO_DUMP)
        return status;

    // warpstep corrects this once it has read the dump.
    sticky_status = is_kernel_fault(status) ? status : LAUNCH_FAILURE;
    send_failure(call, sticky_status, name_of_error(sticky_status),
                 &(struct tap_failure){.has_dump = true, .dump = dump});
    return sticky_status;
}

__attribute__((destructor)) static void report_dump_at_exit(void)
{
    report_any_dump("exit", SUCCESS);
}

enum status report_failure(const struct hook *hook, enum status status, const struct request *work)
{
    if (is_kernel_fault(status))
        status = report_any_dump(hook->name, status);
    if (failure_is_news(status))
        report_driver_failure(hook, status, work ? &(struct tap_failure){.work = *work} : NULL);
    return status;
}
