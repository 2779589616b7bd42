#include "device/timeline/long_replays.h"

#include "base/clock.h"
#include "device/state.h"
#include "engine/handover.h"
#include "engine/history.h"

// A pause wastes the blocks that have run ahead, so the slices between pauses grow until they take a while.
enum { FIRST_SLICE_STEPS = 1 << 24 };
static const double QUICK_SLICE_SECONDS = 1;
static const double PROGRESS_SECONDS = 5;

void device_set_replay_listener(struct device *device, struct replay_listener listener)
{
    device->replay_listener = listener;
}

static void tell_of_progress(const struct replay_listener *listener, const struct launch *launch)
{
    uint32_t cluster_size = launch_cluster_size(launch);
    AUTO_TEXT struct text message = {0};
    text_format(&message, "Launch %lu is being run again on the CPU: %lu of %lu blocks have run.",
                launch_number(launch), launch_next_block(launch) * cluster_size,
                launch_block_count(launch) * cluster_size);
    listener->progress(listener->context, text_string(&message));
}

void replay_with_progress(const struct device *device, struct launch *launch, const struct launch_control *control,
                          struct launch_stop *stop)
{
    struct launch_control slice = *control;
    uint64_t steps = FIRST_SLICE_STEPS;
    double told_at = seconds_now();

    for (;;) {
        double began_at = seconds_now();
        slice.until = MIN(control->until, launch_time(launch) + steps);
        launch_replay(launch, &slice, stop);

        bool is_interrupted = control->interrupt && *control->interrupt;
        if (stop->outcome != LAUNCH_PAUSED || is_interrupted || launch_time(launch) >= control->until)
            return;

        double now = seconds_now();
        if (now - began_at < QUICK_SLICE_SECONDS)
            steps *= 2;
        if (now - told_at > PROGRESS_SECONDS && device->replay_listener.progress) {
            tell_of_progress(&device->replay_listener, launch);
            told_at = now;
        }
    }
}
