#include "device/timeline/switching.h"

#include "device/process.h"
#include "device/state.h"
#include "device/timeline/recording.h"

static bool has_launch_under_way(const struct process *process)
{
    for (const struct work *work = process->device->queue.first; work; work = work->next)
        if (work->process == process && work->launch)
            return true;
    return false;
}

void timeline_begin_if_due(struct process *process)
{
    if (!process->timeline && device_keeps_timelines(process->device) && !has_launch_under_way(process))
        timeline_begin(process);
}

void device_set_run_history(struct device *device, bool keeps)
{
    device->options.run_history = keeps ? RUN_HISTORY_ON : RUN_HISTORY_OFF;
    VEC_EACH(process, device->processes) {
        if (keeps)
            timeline_begin_if_due(*process);
        else
            timeline_end(*process);
    }
    device_refresh_stops(device);
}
