#include "engine/observer.h"

#include "engine/access.h"

void warp_alarm(struct warp *warp, struct thread shown)
{
    struct runner *runner = warp->runner;
    runner->must_rerun |= runner->speculation != NULL;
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

// Ends the warp's run after this op, with no effect on the schedule.
static void cut_short(struct warp *warp)
{
    if (warp->fuel > 1) {
        warp->fuel_given -= warp->fuel - 1;
        warp->fuel = 1;
    }
}

void warp_follow_closely(struct warp *warp, bool closely)
{
    if (closely != warp->followed_closely)
        cut_short(warp);
    warp->followed_closely = closely;
}

bool observe_access(struct warp *warp, const struct op *op, const struct access *access)
{
    struct runner *runner = warp->runner;
    const struct launch_control *control = runner->launch->control;
    if (control->on_access && warp->running) // The hook may ask where the warp is.
        warp->running->pc = op;
    if (control->on_access && control->on_access(control->context, warp, access, warp_time(warp))) {
        if (warp_must_wait(warp, op))
            return false;
        runner->watched = true;
        cut_short(warp);
    }
    if (runner->launch->observer)
        runner->launch->observer->access(warp, op, access);
    return true;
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
