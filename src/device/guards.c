// Host code that uses managed or pinned memory without waiting for the work that uses it. That work has always ended
// here, which hides the bug, so its pages are guarded in the program until a call that may wait. Only a page that the
// work used all of is guarded, since a guard also fails any system call that is given the page.
#include "device/explain.h"

enum { PAGE = 4096, MOST_GUARDS = 256 };

bool guards_wanted(const struct work *work)
{
    const struct device *device = work->process->device;
    return !device->options.debugging && !work->process->real && device->pool.host_visible.handed_out &&
           device->check_options.kinds & CHECK_OF(FINDING_RACE) && work->waiter && work->request.waiting == WAIT_NEVER;
}

static void add_guard(struct work *work, struct guard guard, site_id site)
{
    struct process *process = work->process;
    size_t index = 0;
    while (index < process->guards.count && memcmp(&process->guards.items[index].guard, &guard, sizeof guard) != 0)
        index++;
    if (index == MOST_GUARDS)
        return;
    if (index == process->guards.count) {
        VEC_PUSH(process->guards, {guard});
        VEC_PUSH(work->guards, guard);
    }
    const struct ptx_function *kernel =
        work->launch ? kernel_describe(launch_describe(work->launch)->kernel)->function : NULL;
    process->guards.items[index] =
        (struct kept_guard){guard, kernel ? kernel->name : NULL, site, keep_origin(process, work->request.origin)};
}

static void guard_whole_pages(struct work *work, const struct touch *used, bool is_written)
{
    for (uint64_t start = used->low / PAGE * PAGE, end; start < used->high; start = end + PAGE) {
        for (end = start; end < used->size && touch_covers(used, end, MIN(end + PAGE, used->size));)
            end += PAGE;
        if (end > start)
            add_guard(work, (struct guard){used->start + start, end - start, is_written}, used->site);
    }
}

static void guard_region(struct work *work, const footprint *touches, const struct touch *first, bool is_written)
{
    struct touch used = {first->start, first->size};
    for (const struct touch *touch = first; touch < touches->items + touches->count; touch++) {
        if (touch->serial == first->serial && (touch->kind != TOUCH_READ) == is_written) {
            touch_add_all(&used, touch);
            used.site = touch->site;
        }
    }
    guard_whole_pages(work, &used, is_written);
    free(used.bits);
}

static bool is_host_visible(const struct touch *touch)
{
    return touch->start - HOST_VISIBLE_BASE < POOL_HALF && touch->start % PAGE == 0;
}

void guards_add(struct work *work, const footprint *touches)
{
    VEC_EACH(touch, *touches)
        if (is_host_visible(touch) && touch->kind == TOUCH_ATOMIC) // It may be telling the host to go ahead.
            return;
    VEC_EACH(touch, *touches) {
        const struct touch *first = touches->items;
        while (first->serial != touch->serial)
            first++;
        for (int is_written = 0; first == touch && is_host_visible(touch) && is_written < 2; is_written++)
            guard_region(work, touches, first, is_written);
    }
}

bool guards_outlast(const struct request *request)
{
    enum request_kind kind = request->kind;
    if (kind >= REQUEST_LAUNCH)
        return request->waiting == WAIT_NEVER && kind != REQUEST_FREE && kind != REQUEST_HOST_CALL;
    return kind == REQUEST_LOAD || kind == REQUEST_KERNEL || kind == REQUEST_OCCUPANCY || kind == REQUEST_VARIABLE;
}

void explain_guarded_fault(struct client *client)
{
    struct process *process = client->process;
    uint64_t address = client->request.values[0];
    bool writes = client->request.values[1];
    const struct kept_guard *found = NULL;
    VEC_EACH(kept, process->guards)
        if (address - kept->guard.start < kept->guard.size && (kept->guard.is_written || (writes && !found)))
            found = kept;
    if (!found)
        return;
    struct draft draft = draft_on_host(process, client->request.origin, FINDING_RACE);
    AUTO_FREE char *kernel = found->kernel ? demangle_briefly(found->kernel) : NULL;
    text_format(&draft.message, "the host %s memory, ", writes ? "writes" : "reads");
    add_position(&draft, object_near(&draft, address, 0), address, 1);
    text_format(&draft.message, ", that %s%s may still be %s", kernel ? "the kernel " : "a copy", kernel ? kernel : "",
                found->guard.is_written ? "writing" : "reading");
    struct finding_place submitted = place_on_host(process, found->origin);
    add_related(&draft, "other-access", kernel ? place_of_site(process, found->site) : submitted);
    text_add(&draft.message, kernel && submitted.file ? ", launched" : "");
    if (kernel)
        add_related(&draft, "other-launched", submitted);
    text_add(&draft.message, "; synchronise first");
    draft_announce(&draft);
}
