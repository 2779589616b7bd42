#include "inject/tap/waits.h"

#include "inject/tap/core_dumps.h"
#include "inject/tap/failures.h"
#include "inject/tap/late_faults.h"
#include "inject/tap/launch_log.h"
#include "inject/tap/recording.h"

static bool may_hide_fault(enum status status, CUstream stream)
{
    return status == SUCCESS && dump_is_expected() && log_has_unawaited_launch(stream);
}

enum status after_stream_wait(const struct hook *hook, enum status status, CUstream stream)
{
    recording_note_wait();

    CUstream explicit_stream = hook_explicit_stream(hook, stream);
    if (may_hide_fault(status, explicit_stream) && stream_ends_soundly(explicit_stream))
        return SUCCESS;
    return report_any_dump(hook->name, status);
}

// `position` is the log's from before the wait.
static enum status after_context_wait(const struct hook *hook, enum status status, CUcontext context, uint64_t position)
{
    recording_note_wait();
    if (!may_hide_fault(status, ALL_STREAMS) || !awaited_work_is_sound())
        return report_any_dump(hook->name, status);

    log_context_wait(context, position);
    return SUCCESS;
}

HOOK(cuCtxSynchronize, 2000, (), ())
{
    uint64_t position = log_position();
    return after_context_wait(hook, FORWARD(), NULL, position);
}

HOOK(cuCtxSynchronize_v2, 13000, (CUcontext context), (context))
{
    uint64_t position = log_position();
    return after_context_wait(hook, FORWARD(context), context, position);
}

STREAM_HOOK(cuStreamSynchronize, _ptsz, 2000, (CUstream stream), (stream))
{
    return after_stream_wait(hook, FORWARD(stream), stream);
}

HOOK(cuEventSynchronize, 2000, (CUevent event), (event))
{
    enum status status = FORWARD(event);
    recording_note_wait();
    if (may_hide_fault(status, ALL_STREAMS) && awaited_work_is_sound())
        return SUCCESS;
    return report_any_dump(hook->name, status);
}

// A program that only asks must not be made to wait, so these two do not look for a late fault.

static enum status after_query(const struct hook *hook, enum status status)
{
    if (status == SUCCESS)
        recording_note_wait();
    return report_any_dump(hook->name, status);
}

HOOK(cuEventQuery, 2000, (CUevent event), (event))
{
    return after_query(hook, FORWARD(event));
}

STREAM_HOOK(cuStreamQuery, _ptsz, 2000, (CUstream stream), (stream))
{
    return after_query(hook, FORWARD(stream));
}
