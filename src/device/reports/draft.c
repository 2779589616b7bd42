#include "device/reports/draft.h"

#include "device/process.h"
#include "device/reports/places.h"
#include "device/reports/whereabouts.h"
#include "device/state.h"
#include "symbols/names.h"

enum { MOST_FRAMES = 32 };

const char *draft_keep_text(const struct draft *draft, const char *text)
{
    return arena_format(&draft->process->device->findings.text, "%s", text);
}

void draft_set_kernel(struct draft *draft, const struct ptx_function *kernel)
{
    AUTO_FREE char *name = demangle_briefly(kernel->name);
    draft->finding.kernel = draft_keep_text(draft, name);
    draft->finding.kernel_symbol = draft_keep_text(draft, kernel->name);
}

struct draft draft_on_host(struct process *process, const uint64_t *origin, enum finding_kind kind)
{
    struct draft draft = {.process = process, .finding = {.kind = kind, .pid = process->pid}};
    struct finding_place places[ORIGIN_DEPTH];
    size_t count = places_on_host(process, origin, places);

    for (size_t i = 0; i < count; i++)
        VEC_PUSH(draft.finding.frames, places[i]);
    if (count)
        draft.finding.place = places[0];
    return draft;
}

static void collect_device_frames(struct draft *draft)
{
    struct finding *finding = &draft->finding;
    struct call_frame call;
    bool has_call = thread_top_frame(draft->thread, &call);
    while (has_call && finding->frames.count < MOST_FRAMES) {
        struct scope scope = scope_of_call(draft->process, call);
        for (; scope.routine; scope.routine = scope.routine->caller)
            VEC_PUSH(finding->frames, place_of_scope(scope));
        has_call = warp_caller_frame(draft->thread.warp, &call);
    }
}

// The finding is placed in the user's own code if the thread has a frame there, and otherwise in its innermost frame.
static struct finding_place choose_device_place(const struct draft *draft)
{
    struct call_frame call;
    struct scope scope = find_user_scope(draft->process, draft->thread, &call);
    if (scope.routine)
        return place_of_scope(scope);
    return draft->finding.frames.count ? draft->finding.frames.items[0] : (struct finding_place){0};
}

struct draft draft_on_device(struct work *work, struct thread thread, enum finding_kind kind)
{
    struct draft draft = {
        .process = work->process, .work = work, .thread = thread, .finding = {.kind = kind, .pid = work->process->pid}};
    draft_set_kernel(&draft, work_kernel(work));

    if (thread.warp) {
        collect_device_frames(&draft);
        draft.finding.place = place_with_thread(choose_device_place(&draft), thread);
    }
    return draft;
}

void add_related(struct draft *draft, const char *role, struct finding_place place)
{
    place.role = role;
    if (place.file || place.has_thread)
        VEC_PUSH(draft->finding.related, place);
    if (place.file)
        text_format(&draft->message, " at %s:%u", base_name(place.file), place.line);
}

static void add_launch_site(struct draft *draft)
{
    struct finding_place launched = place_on_host(draft->process, draft->work->request.origin);
    if (launched.file)
        text_add(&draft->message, "; launched");
    add_related(draft, "launched", launched);
}

struct finding *draft_file(struct draft *draft, bool *is_news)
{
    struct device *device = draft->process->device;
    if (draft->work)
        add_launch_site(draft);
    add_whereabouts(draft);

    draft->finding.message = draft_keep_text(draft, text_string(&draft->message));
    text_release(&draft->message);
    return finding_log_add(&device->findings, &device->options.filter, draft->finding, is_news);
}

void draft_announce(struct draft *draft)
{
    bool is_news;
    struct finding *finding = draft_file(draft, &is_news);
    finding->count++;
    if (is_news)
        finding_log_announce(&draft->process->device->findings, finding);
}

void draft_discard(struct draft *draft)
{
    VEC_FREE(draft->finding.frames);
    VEC_FREE(draft->finding.related);
    text_release(&draft->message);
}
