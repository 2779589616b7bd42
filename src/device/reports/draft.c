#include "device/reports/draft.h"

#include "device/process.h"
#include "device/python/test_findings.h"
#include "device/reports/causes.h"
#include "device/reports/places.h"
#include "device/reports/whereabouts.h"
#include "device/state.h"
#include "symbols/names.h"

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
    return (struct draft){.process = process,
                          .finding = {.kind = kind, .pid = process->pid, .place = place_on_host(process, origin)}};
}

struct draft draft_on_device(struct work *work, struct thread thread, enum finding_kind kind)
{
    struct draft draft = {
        .process = work->process, .work = work, .thread = thread, .finding = {.kind = kind, .pid = work->process->pid}};
    draft_set_kernel(&draft, work_kernel(work));

    // The host's stack shows where the user's project is, so it must be seen before any frame of the kernel is judged.
    place_on_host(work->process, work->request.origin);
    if (thread.warp)
        draft.finding.place = place_of_thread(work->process, thread);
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

// A kernel that is wholly a library's has no line that the user could change, but its launch has. A kernel that is
// written in Python is launched by an interpreter, whose lines would be of even less use.
static void move_to_launch(struct draft *draft)
{
    struct finding_place *place = &draft->finding.place;
    struct finding_place launched = place_on_host(draft->process, draft->work->request.origin);
    if (!place->file || place->is_own || !launched.is_own || ends_with(place->file, ".py"))
        return;

    place->function = launched.function;
    place->file = launched.file;
    place->line = launched.line;
    place->is_own = true;
}

struct finding *draft_file(struct draft *draft, bool *is_news)
{
    if (draft->work)
        add_launch_site(draft);
    draft->essential_length = draft->message.length;
    add_whereabouts(draft);

    draft->finding.message = draft_keep_text(draft, text_string(&draft->message));
    text_release(&draft->message);

    struct finding_cause cause = cause_of_draft(draft);
    if (draft->work)
        move_to_launch(draft);
    return test_runner_log(draft->process, draft->finding, &cause, is_news);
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
    VEC_FREE(draft->finding.related);
    text_release(&draft->message);
}
