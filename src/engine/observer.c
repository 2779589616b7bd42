// Passes events to the observer, and turns its alarms into stops.
#include "engine/observer.h"

#include "engine/speculation.h"

void warp_alarm(struct warp *warp, struct thread shown)
{
    struct runner *runner = warp->runner;
    if (runner->speculation)
        runner->must_rerun = true;
    if (!runner->alarm.warp)
        runner->alarm = shown;
}

bool warp_was_alarmed(struct warp *warp, const struct op *op)
{
    struct runner *runner = warp->runner;
    if (LIKELY(!runner->alarm.warp))
        return false;

    warp_stop(warp, op, LAUNCH_ALARMED, 0);
    runner->stop.thread = runner->alarm;
    runner->alarm.warp = NULL;
    return true;
}

// Ends warp_run after this op. The steps that it gives up are not counted, so the schedule does not change.
static void cut_short(struct warp *warp)
{
    if (warp->fuel > 1) {
        warp->steps_given -= warp->fuel - 1;
        warp->fuel = 1;
    }
}

void warp_observe_each_op(struct warp *warp, bool observes)
{
    if (observes != warp->followed_closely)
        cut_short(warp);
    warp->followed_closely = observes;
}

static bool hits_watchpoint(struct warp *warp, const struct op *op, const struct access *access)
{
    const struct launch_control *control = warp->runner->launch->control;
    if (!control->on_access)
        return false;

    if (warp->running)
        warp->running->pc = op; // The hook may ask where the warp is.
    return control->on_access(control->context, warp, access, warp_time(warp));
}

bool observe_access(struct warp *warp, const struct op *op, const struct access *access)
{
    struct runner *runner = warp->runner;
    if (hits_watchpoint(warp, op, access)) {
        if (warp_must_wait(warp, op))
            return false;
        runner->hit_watchpoint = true;
        cut_short(warp);
    }

    if (runner->launch->observer)
        runner->launch->observer->access(warp, op, access);
    return true;
}

const struct tracer *tracer_for(struct warp *warp, const struct op *op)
{
    const struct observer *observer = observer_of(warp);
    return observer ? observer->trace(warp, op) : NULL;
}

void region_access_shadow(struct warp *warp, struct region *region, uint64_t offset, void *bytes, size_t size,
                          uint32_t mode)
{
    struct runner *runner = warp->runner;
    uint8_t *home = region->defined + offset;

    if (runner->speculation) {
        speculation_copy(runner->speculation, region, home, bytes, size, mode);
    } else if (mode & MEMORY_WRITE) {
        history_save(runner->launch, region, home, size);
        memcpy(home, bytes, size);
    } else {
        memcpy(bytes, home, size);
    }
}
