#include "inject/tap/launch_watch.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "inject/tap/connection.h"
#include "inject/tap/core_dumps.h"
#include "inject/tap/failures.h"
#include "inject/tap/launch_log.h"
#include "inject/tap/stream_capture.h"

// The dump must be found before the faulting launch has left the log, even in a program that never waits.
enum { LAUNCHES_BETWEEN_LOOKS = 256 };

static const double LONGEST_WAIT_SECONDS = 2;

static bool launches_block(void)
{
    static atomic_int setting = -1;
    if (setting < 0) {
        const char *value = getenv("CUDA_LAUNCH_BLOCKING");
        setting = value && string_equal(value, "1");
    }
    return setting;
}

// A kernel may be waiting for its own host thread, so after one wait that is too long there are no more.
static bool await_stream(CUstream stream)
{
    static atomic_bool has_given_up;
    double deadline = seconds_now() + LONGEST_WAIT_SECONDS;
    while (!has_given_up) {
        uint64_t position = log_position();
        enum status status = DRIVER(cuStreamQuery)(stream);
        if (status == SUCCESS && !dump_is_waiting())
            log_stream_wait(stream, position);
        if (status != NOT_READY)
            return true;

        if (seconds_now() > deadline)
            has_given_up = true;
        sched_yield();
    }
    return false;
}

bool await_if_checking(CUstream stream)
{
    // Asking about a stream can spoil another's capture.
    const struct tap_shared_header *header = shared_header();
    if (!dump_is_expected() || header->captures)
        return false;

    bool only_checks = header->checking && !header->debugging;
    return (only_checks || launches_block()) && await_stream(stream);
}

enum status watch_launch(const struct hook *hook, const struct program_launch *launch, enum status status)
{
    static atomic_uint launch_count;
    if (!dump_is_expected())
        return status;
    if (status != SUCCESS)
        return report_any_dump(hook->name, status);

    if (shared_header()->captures && stream_is_capturing(launch->stream)) {
        log_captured_launch(launch);
        return status;
    }

    log_launch(launch);
    bool has_waited = await_if_checking(launch->stream);
    if (!has_waited && ++launch_count % LAUNCHES_BETWEEN_LOOKS)
        return status;

    // As on a GPU, a launch that faults succeeds, and a later call is the first to fail.
    report_any_dump(hook->name, status);
    return status;
}
