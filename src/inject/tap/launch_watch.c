#include "inject/tap/launch_watch.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/text.h"
#include "inject/tap/connection.h"
#include "inject/tap/core_dumps.h"
#include "inject/tap/failures.h"
#include "inject/tap/late_faults.h"
#include "inject/tap/launch_log.h"
#include "inject/tap/stream_capture.h"

// The dump must be found before the faulting launch has left the log, even in a program that never waits.
enum { LAUNCHES_BETWEEN_LOOKS = 256 };

static bool user_wants_blocking(void)
{
    static atomic_int setting = -1;
    if (setting < 0) {
        const char *value = getenv("CUDA_LAUNCH_BLOCKING");
        setting = value && string_equal(value, "1");
    }
    return setting;
}

bool launches_are_awaited(void)
{
    const struct tap_shared_header *header = shared_header();
    bool only_checks = header->checking && !header->debugging;
    return dump_is_expected() && (only_checks || user_wants_blocking());
}

// As on a GPU, a launch that faults succeeds, and a later call is the first to fail.
static void look_for_fault(const char *call, CUstream stream)
{
    static atomic_uint launch_count;
    bool must_look;
    if (launches_are_awaited())
        must_look = !stream_ends_soundly(stream);
    else
        must_look = ++launch_count % LAUNCHES_BETWEEN_LOOKS == 0;

    if (must_look)
        report_any_dump(call, SUCCESS);
}

enum status watch_launch(const struct hook *hook, const struct program_launch *launch, enum status status)
{
    if (!dump_is_expected())
        return status;
    if (status != SUCCESS)
        return report_any_dump(hook->name, status);

    if (shared_header()->captures && stream_is_capturing(launch->stream)) {
        log_captured_launch(launch);
    } else {
        log_launch(launch);
        look_for_fault(hook->name, launch->stream);
    }
    return status;
}

void watch_graph_node(CUstream stream, const struct graph_step *step)
{
    if (!launches_are_awaited())
        return;

    log_graph_node(stream, step);
    look_for_fault("cuGraphLaunch", stream);
}
