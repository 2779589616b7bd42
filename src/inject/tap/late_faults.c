#include "inject/tap/late_faults.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/map.h"
#include "inject/tap/connection.h"
#include "inject/tap/core_dumps.h"
#include "inject/tap/failures.h"
#include "inject/tap/launch_log.h"
#include "inject/tap/tables.h"

static const double LONGEST_WAIT_SECONDS = 2;

static const char empty_kernel[] = ".version 7.0\n"
                                   ".target sm_50\n"
                                   ".address_size 64\n"
                                   ".visible .entry warpstep_empty() { ret; }\n";

// What the tap has made in one context. Either may be null.
struct context_tools {
    CUfunction empty_kernel;
    CUstream stream;
};

static const struct context_tools *tools_of_current_context(void)
{
    static struct number_map by_id;
    CUcontext context = NULL;
    uint64_t id = 0;
    DRIVER(cuCtxGetCurrent)(&context);
    DRIVER(cuCtxGetId)(context, &id);

    tables_lock();
    struct context_tools *tools = number_map_get(&by_id, id + 1);
    tables_unlock();
    if (tools)
        return tools;

    tools = NEW(struct context_tools);
    CUmodule module;
    if (DRIVER(cuModuleLoadData)(&module, empty_kernel) == SUCCESS)
        DRIVER(cuModuleGetFunction)(&tools->empty_kernel, module, "warpstep_empty");
    DRIVER(cuStreamCreate)(&tools->stream, CU_STREAM_NON_BLOCKING);

    TABLES_LOCKED;
    number_map_put(&by_id, id + 1, tools);
    return tools;
}

// Launching or asking about a stream can spoil another's capture.
static bool may_use_streams(void)
{
    return dump_is_expected() && !shared_header()->captures;
}

bool await_stream(CUstream stream)
{
    static atomic_bool has_given_up;
    if (!may_use_streams())
        return false;

    double deadline = seconds_now() + LONGEST_WAIT_SECONDS;
    while (!has_given_up) {
        uint64_t position = log_position();
        enum status status = DRIVER(cuStreamQuery)(stream);
        if (status == SUCCESS && !dump_is_waiting())
            log_stream_wait(stream, position);
        if (is_kernel_fault(status))
            dump_await();
        if (status != NOT_READY)
            return true;

        if (seconds_now() > deadline)
            has_given_up = true;
        sched_yield();
    }
    return false;
}

static void run_empty_kernel(CUstream stream)
{
    CUfunction function = tools_of_current_context()->empty_kernel;
    if (!function || DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL) != SUCCESS)
        return;

    log_own_launch(stream);
    await_stream(stream);
}

void await_late_fault(CUstream stream)
{
    if (may_use_streams())
        run_empty_kernel(stream);
}

void await_late_fault_of_any_stream(void)
{
    if (may_use_streams())
        run_empty_kernel(tools_of_current_context()->stream);
}
