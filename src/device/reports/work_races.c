#include "device/reports/work_races.h"

#include "device/reports/objects.h"
#include "device/reports/places.h"
#include "device/work.h"

static void add_access_by(struct draft *draft, const char *kernel, bool is_library_call, bool writes)
{
    text_format(&draft->message, "a %s by ", writes ? "write" : "read");
    if (kernel)
        text_format(&draft->message, "the kernel %s", kernel);
    else if (is_library_call)
        text_add(&draft->message, "a cuBLAS call");
    else
        text_add(&draft->message, "a copy or fill");
}

static struct draft draft_at_touch(struct work *work, const struct touch *touch)
{
    if (!work->launch)
        return draft_on_host(work->process, work->request.origin, FINDING_RACE);

    struct draft draft = draft_on_device(work, (struct thread){0}, FINDING_RACE);
    draft.finding.place = place_of_site(work->process, touch->site);
    return draft;
}

void report_stream_race(struct work *work, const struct touch *own, struct racing_work other, uint64_t address)
{
    struct draft draft = draft_at_touch(work, own);
    if (work->request.kind == REQUEST_FREE)
        text_add(&draft.message, "a free");
    else
        add_access_by(&draft, draft.finding.kernel, work->request.kind == REQUEST_ACCESS, own->kind != TOUCH_READ);

    struct memory_object object = object_near(&draft, address);
    if (object.kind != OBJECT_NONE) {
        text_add(&draft.message, ", ");
        add_position(&draft, object, address, 1);
        text_add(&draft.message, ",");
    }

    text_add(&draft.message, " races with ");
    add_access_by(&draft, other.kernel, other.is_library_call, other.writes);
    add_places_of(&draft, other);
    text_add(&draft.message, " in another stream; no event or synchronisation orders them");
    draft_announce(&draft);
}
