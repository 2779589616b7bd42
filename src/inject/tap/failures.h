// Calls that fail, and the error that a faulted kernel leaves behind.
#pragma once

#include "inject/tap/hooks.h"

// What a launch that faulted on the virtual GPU left. As on a GPU, later calls give it until the context is gone.
extern enum status sticky_status;

bool is_kernel_fault(enum status status);

// warpstep is to hear of the first fault of a kernel, and while checking of any other failure.
bool failure_is_news(enum status status);

// These two tell warpstep of a failure that is news. `error` and `failure` may be null.
void report_named_failure(const char *call, enum status status, const char *error, const struct tap_failure *failure);
void report_driver_failure(const struct hook *hook, enum status status, const struct tap_failure *failure);

// If the driver has written a core dump, this reports the fault and gives its error. Otherwise it gives the status
// back.
enum status report_any_dump(const char *call, enum status status);

// Reports the status if it is news, or a fault's dump, and gives what the program is to get.
// `work` is what the call would have been to the virtual GPU, if that helps to explain the failure, or else null.
enum status report_failure(const struct hook *hook, enum status status, const struct request *work);

// For a hook's body: calls the driver unless a kernel has faulted, and reports a failure.
#define FORWARD_WORK(work, ...) (sticky_status ? sticky_status : report_failure(hook, original(__VA_ARGS__), work))
#define FORWARD(...) FORWARD_WORK(NULL, __VA_ARGS__)
