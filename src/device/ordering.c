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

// A copy between GPUs counts as being in the legacy stream of each.
static bool peer_copy_meets(const struct work *copy, const struct work *other)
{
    if (!copy->timing.is_between_gpus || !(copy->timing.ordered_gpus & gpu_bit(other->request.device)))
        return false;
    return other->request.stream != NO_STREAM && !other->request.non_blocking;
}

static bool must_follow(const struct work *later, const struct work *earlier)
{
    if (later->awaited_serial == earlier->serial)
        return true;

    if (later->process != earlier->process)
        return false;
    if (peer_copy_meets(later, earlier) || peer_copy_meets(earlier, later))
        return true;

    bool share_gpu = later->request.device == earlier->request.device;
    if (earlier->timing.is_between_gpus && later->request.stream == NO_STREAM)
        share_gpu = earlier->timing.ordered_gpus & gpu_bit(later->request.device);
    return share_gpu && stream_follows(&later->request, &earlier->request);
}

bool work_is_blocked(const struct work_queue *queue, const struct work *work)
{
    for (const struct work *earlier = queue->first; earlier && earlier != work; earlier = earlier->next)
        if (must_follow(work, earlier))
            return true;
    return false;
}
