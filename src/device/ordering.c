#include "device/ordering.h"

static bool stream_follows(const struct request *later, const struct request *earlier)
{
    if (earlier->stream == NO_STREAM)
        return false;
    if (later->stream == NO_STREAM)
        return later->kind != REQUEST_WAIT_EVENT;
    if (later->stream == earlier->stream)
        return true;

    if (later->stream == LEGACY_STREAM)
        return !earlier->non_blocking;
    return earlier->stream == LEGACY_STREAM && !later->non_blocking;
}

static bool must_follow(const struct work *later, const struct work *earlier)
{
    if (later->awaited_serial == earlier->serial)
        return true;

    bool share_gpu = later->process == earlier->process && later->request.device == earlier->request.device;
    return share_gpu && stream_follows(&later->request, &earlier->request);
}

bool work_is_blocked(const struct work_queue *queue, const struct work *work)
{
    for (const struct work *earlier = queue->first; earlier && earlier != work; earlier = earlier->next)
        if (must_follow(work, earlier))
            return true;
    return false;
}
