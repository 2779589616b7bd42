// The program's CUDA events, by the handles that the shim gives them. An event is known here from its first recording.
#pragma once

#include "protocol/messages.h"

struct device;

// The work with this serial will record the event. It takes the place of any earlier recording that is still queued.
void cuda_event_begin_record(struct device *device, uint64_t handle, uint64_t serial);
void cuda_event_end_record(struct device *device, uint64_t handle, uint64_t serial);
// Gives the serial of the queued work that will record the event, or zero.
uint64_t cuda_event_recorder(const struct device *device, uint64_t handle);

enum status cuda_event_elapsed(const struct device *device, uint64_t start_handle, uint64_t end_handle,
                               int64_t *nanoseconds);

void cuda_event_forget(struct device *device, uint64_t handle);
void cuda_events_release(struct device *device);
