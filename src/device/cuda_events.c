#include "device/cuda_events.h"

#include "base/clock.h"
#include "device/state.h"

struct recorded_event {
    uint64_t recorder; // The serial of the queued work that will record it, or zero.
    double seconds;    // When it was last recorded, or zero.
};

void cuda_event_begin_record(struct device *device, uint64_t handle, uint64_t serial)
{
    struct recorded_event *event = number_map_get(&device->cuda_events, handle);
    if (!event) {
        event = NEW(struct recorded_event);
        number_map_put(&device->cuda_events, handle, event);
    }
    event->recorder = serial;
}

void cuda_event_end_record(struct device *device, uint64_t handle, uint64_t serial)
{
    struct recorded_event *event = number_map_get(&device->cuda_events, handle);
    if (event && event->recorder == serial)
        *event = (struct recorded_event){.seconds = seconds_now()};
}

uint64_t cuda_event_recorder(const struct device *device, uint64_t handle)
{
    const struct recorded_event *event = number_map_get(&device->cuda_events, handle);
    return event ? event->recorder : 0;
}

enum status cuda_event_elapsed(const struct device *device, uint64_t start_handle, uint64_t end_handle,
                               int64_t *nanoseconds)
{
    const struct recorded_event *start = number_map_get(&device->cuda_events, start_handle);
    const struct recorded_event *end = number_map_get(&device->cuda_events, end_handle);
    if (!start || !end)
        return INVALID_HANDLE;

    *nanoseconds = (int64_t)((end->seconds - start->seconds) * 1e9);
    return start->recorder || end->recorder ? NOT_READY : SUCCESS;
}

void cuda_event_forget(struct device *device, uint64_t handle)
{
    free(number_map_remove(&device->cuda_events, handle));
}

void cuda_events_release(struct device *device)
{
    for (size_t i = 0; i < device->cuda_events.capacity; i++)
        free(device->cuda_events.entries[i].value);
    number_map_release(&device->cuda_events);
}
