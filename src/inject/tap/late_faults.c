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

static const double LONGEST_SPIN_SECONDS = 0.001, LONGEST_WAIT_SECONDS = 2;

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

static atomic_bool has_given_up;

// Launching or asking about a stream can spoil another's capture.
static bool may_use_streams(void)
{
    return dump_is_expected() && !shared_header()->captures && !has_given_up;
}

// Most waits are over in microseconds, which is less than a system call takes in some containers.
static bool await_stream(CUstream stream)
{
    double start = seconds_now();
    enum status status;
    while ((status = DRIVER(cuStreamQuery)(stream)) == NOT_READY && !has_given_up) {
        double waited = seconds_now() - start;
        if (waited > LONGEST_WAIT_SECONDS)
            has_given_up = true;
        else if (waited > LONGEST_SPIN_SECONDS)
            sched_yield();
    }

    if (is_kernel_fault(status))
        dump_await();
    return status == SUCCESS;
}

static bool empty_kernel_ends_soundly(CUstream stream)
{
    CUfunction function = tools_of_current_context()->empty_kernel;
    if (!function || DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL) != SUCCESS)
        return false;
    return await_stream(stream) && !dump_is_waiting();
}

bool stream_ends_soundly(CUstream stream)
{
    uint64_t position = log_position();
    if (!may_use_streams() || !await_stream(stream) || !empty_kernel_ends_soundly(stream))
        return false;

    log_stream_wait(stream, position);
    return true;
}

bool awaited_work_is_sound(void)
{
    return may_use_streams() && empty_kernel_ends_soundly(tools_of_current_context()->stream);
}
