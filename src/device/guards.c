#include "device/guards.h"

#include "device/checking.h"
#include "device/process.h"
#include "device/state.h"

enum { MOST_GUARDS = 256 };

static bool is_asynchronous(const struct request *request)
{
    return request->waiting == WAIT_NEVER || request->waiting == WAIT_FOR_TURN;
}

bool guards_wanted(const struct work *work)
{
    const struct device *device = work->process->device;
    if (device->options.debugging || !device_capabilities(device)->can_guard_pages)
        return false;

    bool has_memory_to_guard = device->pool.host_visible.block_count > 0;
    bool host_runs_ahead = work->waiter && is_asynchronous(&work->request);
    return has_memory_to_guard && host_runs_ahead && checking_looks_for(work->process, FINDING_RACE);
}

static struct kept_guard *find_same_guard(const struct process *process, struct guard guard)
{
    VEC_EACH(kept, process->guards)
        if (memcmp(&kept->guard, &guard, sizeof guard) == 0)
            return kept;
    return NULL;
}

static void add_guard(struct work *work, struct guard guard, site_id site)
{
    struct process *process = work->process;
    struct kept_guard *kept = find_same_guard(process, guard);
    if (!kept) {
        if (process->guards.count == MOST_GUARDS)
            return;
        VEC_PUSH(process->guards, {.guard = guard});
        VEC_PUSH(work->new_guards, guard);
        kept = &VEC_LAST(process->guards);
    }

    kept->kernel = work->launch ? work_kernel(work)->name : NULL;
    kept->is_library_call = work->request.kind == REQUEST_ACCESS;
    kept->site = site;
    kept->origin = process_keep_origin(process, work->request.origin);
}

static bool covers_page(const struct touch *used, uint64_t offset)
{
    return offset < used->size && touch_covers(used, offset, MIN(offset + HOST_PAGE_SIZE, used->size));
}

// Each run of wholly used pages becomes one guard.
static void guard_whole_pages(struct work *work, const struct touch *used, bool is_written)
{
    for (uint64_t start = used->low / HOST_PAGE_SIZE * HOST_PAGE_SIZE; start < used->high;) {
        uint64_t end = start;
        while (covers_page(used, end))
            end += HOST_PAGE_SIZE;

        if (end > start)
            add_guard(work, (struct guard){used->start + start, end - start, is_written}, used->site);
        start = end + HOST_PAGE_SIZE;
    }
}

// Guards all the reads, or all the writes, of the region that `sample` is a touch of.
static void guard_region(struct work *work, const footprint *touches, const struct touch *sample, bool is_written)
{
    struct touch used = {.start = sample->start, .size = sample->size};
    VEC_EACH(touch, *touches) {
        bool writes = touch->kind != TOUCH_READ;
        if (touch->serial == sample->serial && writes == is_written) {
            touch_add_all(&used, touch);
            used.site = touch->site;
        }
    }

    guard_whole_pages(work, &used, is_written);
    free(used.bits);
}

static bool can_guard(const struct touch *touch)
{
    return touch->start - HOST_VISIBLE_BASE < POOL_HALF && touch->start % HOST_PAGE_SIZE == 0;
}

static bool is_first_of_its_region(const footprint *touches, const struct touch *touch)
{
    for (const struct touch *earlier = touches->items; earlier < touch; earlier++)
        if (earlier->serial == touch->serial)
            return false;
    return true;
}

void guards_add(struct work *work, const footprint *touches)
{
    // A kernel with an atomic in the host's reach may be telling the host to go ahead.
    VEC_EACH(touch, *touches)
        if (can_guard(touch) && touch->kind == TOUCH_ATOMIC)
            return;

    VEC_EACH(touch, *touches) {
        if (can_guard(touch) && is_first_of_its_region(touches, touch)) {
            guard_region(work, touches, touch, false);
            guard_region(work, touches, touch, true);
        }
    }
}

bool guards_outlast(const struct request *request)
{
    switch (request->kind) {
    case REQUEST_LOAD:
    case REQUEST_KERNEL:
    case REQUEST_OCCUPANCY:
    case REQUEST_VARIABLE:
        return true;
    case REQUEST_FREE:
    case REQUEST_HOST_CALL:
    case REQUEST_WRITE_WORD:
        return false;
    default:
        return request_is_work(request->kind) && is_asynchronous(request);
    }
}

void guards_clear(struct process *process)
{
    process->guards.count = 0;
}

// The latest guard for a write is the best explanation. Failing that, a write may have broken a guard for a read.
const struct kept_guard *guards_find_broken(const struct process *process, uint64_t address, bool writes)
{
    const struct kept_guard *found = NULL;
    VEC_EACH(kept, process->guards) {
        if (address - kept->guard.start >= kept->guard.size)
            continue;
        if (kept->guard.is_written || (writes && !found))
            found = kept;
    }
    return found;
}
