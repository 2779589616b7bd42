#include "device/launch_end.h"

#include "base/assert.h"
#include "device/state.h"

void device_expect_stop_at_end(struct device *device, bool will_stop)
{
    struct work *work = device->queue.current;
    if (work)
        work->stops_at_end = will_stop;
}

void device_hold_finished_launch(struct device *device)
{
    struct work_queue *queue = &device->queue;
    ASSERT(queue->current && queue->current_is_finished);

    queue->current_is_finished = false;
    queue->resume_after = queue->current->serial - 1;
}
