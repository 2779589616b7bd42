// Tells the error log and warpstep of calls that fail.
#include "inject/shim/failures.h"

#include "base/text.h"
#include "inject/python/answering.h"
#include "inject/shim/connection.h"
#include "inject/shim/error_log.h"
#include "inject/shim/error_names.h"
#include "inject/shim/threads.h"

static const char *error_name(const char *call, enum status status)
{
    struct error_names names = error_names_of(status);
    bool is_runtime_call = starts_with(call, "cuda") || starts_with(call, "__cuda");
    if (!is_runtime_call && names.driver_name)
        return names.driver_name;
    return names.runtime_name ? names.runtime_name : "an unknown error";
}

enum status report_failure(const char *call, enum status status)
{
    if (status == SUCCESS || status == NOT_READY || is_answering_thread())
        return status;

    const char *name = error_name(call, status);
    error_log_add(call, status, name);
    if (!session()->checking)
        return status;

    AUTO_TEXT struct text names = {0};
    text_append(&names, call, strlen(call) + 1);
    text_add(&names, name);

    struct request request = {.kind = REQUEST_FAILED_CALL, .payload_size = names.length, .failure = {.status = status}};
    request.device = this_thread.device;
    record_origin(&request);
    exchange(&request, names.bytes, NULL, NULL);
    return status;
}
