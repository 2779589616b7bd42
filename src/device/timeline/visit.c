// Stands a past launch in for the present one.
#include "device/timeline/visit.h"

#include "device/state.h"
#include "device/timeline/recording.h"
#include "device/timeline/state.h"
#include "device/timeline/thinning.h"
#include "engine/history.h"

struct past_visit {
    struct past *past;
    struct work work; // It is in no queue, and has only what describes the launch.
};

struct past *device_past(const struct device *device)
{
    return device->visit ? device->visit->past : NULL;
}

struct work *device_current_work(const struct device *device)
{
    return device->visit ? &device->visit->work : device->queue.current;
}

static void copy_origin(uint64_t *to, const uint64_t *origin)
{
    if (origin)
        memcpy(to, origin, ORIGIN_DEPTH * sizeof *origin);
}

static struct launch *start_launch(struct device *device, struct past_visit *visit)
{
    const struct recorded_entry *recorded = recorded_entry(timeline_of(device), past_entry(visit->past));
    const struct timeline_entry *entry = &recorded->about;
    struct work *work = &visit->work;
    *work = (struct work){.process = past_process(visit->past), .launch = past_start_launch(visit->past)};

    work->request = (struct request){
        .kind = REQUEST_LAUNCH,
        .device = recorded->context,
        .stream = entry->stream,
        .graph_step = {.graph = entry->graph, .node = entry->graph_node, .launch = entry->graph_launch},
    };
    copy_origin(work->request.origin, entry->origin);
    copy_origin(work->request.graph_step.launch_origin, entry->graph_origin);
    return work->launch;
}

struct launch *device_visit(struct device *device, struct past *past)
{
    device_end_visit(device);
    device->visit = NEW(struct past_visit);
    device->visit->past = past;
    return start_launch(device, device->visit);
}

struct error *device_visit_later(struct device *device, size_t entry, bool is_faithful, const atomic_bool *interrupt,
                                 struct launch **launch)
{
    struct past_visit *visit = device->visit;
    visit->work.launch = NULL;
    if (!is_faithful) {
        past_close(visit->past);
        visit->past = past_open(device);
    }

    TRY(past_go_to(visit->past, entry, interrupt));
    *launch = start_launch(device, visit);
    return NULL;
}

void device_end_visit(struct device *device)
{
    if (!device->visit)
        return;

    past_close(device->visit->past);
    free(device->visit);
    device->visit = NULL;

    // The budget may have been lowered meanwhile.
    thinning_keep_budget(timeline_of(device));
}

void visit_run(struct device *device, const struct launch_control *control, const struct launch *subject,
               struct device_event *event)
{
    struct launch *launch = device->visit->work.launch;
    const struct timeline_entry *entry = timeline_entry(device, past_entry(device->visit->past));

    // A launch that was given up as deadlocked would spin for ever.
    struct launch_control limited = *control;
    limited.until = MIN(entry->exact_until, entry->has_faulted && entry->duration ? entry->duration + 1 : TIME_UNKNOWN);
    if (launch != subject)
        limited.on_follow = NULL;

    *event = (struct device_event){.kind = DEVICE_LAUNCH_STOPS, .launch = launch};
    do
        launch_run(launch, &limited, &event->stop);
    while (event->stop.outcome == LAUNCH_WAITING);

    if (event->stop.outcome == LAUNCH_PAUSED && launch_time(launch) >= limited.until)
        event->stop.outcome = LAUNCH_FINISHED;
}

void device_note_launch_changed(struct device *device, const char *reason)
{
    if (device->queue.current && !device->visit)
        timeline_note_launch_changed(device->queue.current, reason);
}

void device_note_launch_reordered(struct device *device, const char *reason)
{
    const struct work *work = device->visit ? NULL : device->queue.current;
    struct timeline_entry *entry = work ? timeline_current_entry(work->process) : NULL;
    if (entry && entry_is_launch(entry))
        entry->why_may_differ = reason;
}
