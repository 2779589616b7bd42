#include "device/reports/work_races.h"

#include "device/process.h"
#include "device/reports/objects.h"
#include "device/reports/places.h"
#include "device/reports/races.h"
#include "device/state.h"

static enum work_sort sort_of(const struct work *work)
{
    switch (work->request.kind) {
    case REQUEST_LAUNCH:
        return WORK_KERNEL;
    case REQUEST_ACCESS:
        return WORK_LIBRARY_CALL;
    case REQUEST_FILL:
        return WORK_FILL;
    case REQUEST_REVIVE:
    case REQUEST_BEGIN_MEMORY:
        return WORK_ALLOCATION;
    case REQUEST_FREE:
        return WORK_FREE;
    default:
        // The only copy of a graph that the shim waits for is that of a conditional node's value.
        return work->request.node && work->timing.waiting == WAIT_UNTIL_DONE ? WORK_CONDITION : WORK_COPY;
    }
}

static const char *source_name_of_kernel(const struct work *work)
{
    const struct ptx_function *kernel = work_kernel(work);
    struct symbols *symbols = library_symbols(work->process->device->library, kernel->module);
    return symbols_scope(symbols, kernel, 0).routine->name;
}

struct work_summary summarize_work(const struct work *work)
{
    return (struct work_summary){.sort = sort_of(work),
                                 .kernel = work->launch ? source_name_of_kernel(work) : NULL,
                                 .origin = process_keep_origin(work->process, work->request.origin),
                                 .stream = work->request.stream,
                                 .gpu = work->request.device,
                                 .early_return = work->timing.early_return};
}

// The parts of a message

static void add_access_by(struct draft *draft, const struct work_summary *work, const struct touch *touch)
{
    static const char *const names[] = {[WORK_LIBRARY_CALL] = "a cuBLAS call",
                                        [WORK_COPY] = "a copy",
                                        [WORK_FILL] = "a memset",
                                        [WORK_CONDITION] = "a conditional node"};

    const char *access = touch_writes(touch) ? "write" : "read";
    if (work->sort == WORK_FREE)
        text_add(&draft->message, "a free");
    else if (work->sort == WORK_KERNEL)
        text_format(&draft->message, "a %s by the kernel %s", access, work->kernel);
    else
        text_format(&draft->message, "a %s by %s", access, names[work->sort]);
}

// Adds the access that the finding is placed at, and where in its allocation that is.
static void add_subject(struct draft *draft, const struct work_summary *work, const struct touch *touch,
                        uint64_t address)
{
    add_access_by(draft, work, touch);

    struct memory_object object = object_near(draft, address);
    if (object.kind != OBJECT_NONE) {
        text_add(&draft->message, ", ");
        add_position(draft, object, address, 1);
        text_add(&draft->message, ",");
    }
}

static void add_other_side(struct draft *draft, const struct work_summary *work, const struct touch *touch)
{
    text_add(&draft->message, " races with ");
    add_access_by(draft, work, touch);
    add_places_of(draft, (struct racing_work){.kernel = work->kernel, .site = touch->site, .origin = work->origin});
}

static void add_missing_order(struct draft *draft, const struct work_race *race)
{
    const struct work_summary *earlier = race->earlier, *later = race->later;
    struct text *text = &draft->message;
    if (race->is_dependent_launch) {
        text_add(text, "; a dependent launch may start before that kernel has ended, and no "
                       "cudaGridDependencySynchronize (griddepcontrol.wait) comes before this access");
    } else if (race->is_in_one_graph) {
        text_add(text, " in another branch of the graph; no path of dependencies orders the two nodes");
    } else if (later->stream == NO_STREAM) {
        text_add(text, "; cudaFree does not wait for work if the memory came from a pool, so synchronise first or "
                       "call cudaFreeAsync in that work's stream");
    } else if (earlier->gpu != later->gpu) {
        text_format(text, " in a stream of GPU %u; no event or synchronisation orders the two GPUs", earlier->gpu);
    } else {
        text_add(text, " in another stream; no event or synchronisation orders them");
        if (earlier->stream == LEGACY_STREAM || later->stream == LEGACY_STREAM)
            text_add(text, ", and the default stream does not take turns with a non-blocking one");
    }
}

// The three sorts of report

// In a program whose host code has no lines, the kernel's line is the best that there is.
static struct draft draft_at_call(struct work *work, const struct work_race *race, const uint64_t *origin)
{
    struct draft draft = draft_on_host(work->process, origin, FINDING_RACE);
    if (!work->launch)
        return draft;

    draft_set_kernel(&draft, work_kernel(work));
    if (!draft.finding.place.file)
        draft.finding.place = place_of_site(work->process, race->later_touch->site);
    return draft;
}

static void report_unordered(struct work *work, const struct work_race *race)
{
    struct draft draft;
    if (work->launch) {
        draft = draft_on_device(work, (struct thread){0}, FINDING_RACE);
        draft.finding.place = place_of_site(work->process, race->later_touch->site);
    } else {
        draft = draft_on_host(work->process, race->later->origin, FINDING_RACE);
        draft.request = &work->request;
    }

    if (race->earlier->sort == WORK_FREE || race->later->sort == WORK_FREE)
        draft.finding.lifetime_race = RACE_WITH_FREE;

    add_subject(&draft, race->later, race->later_touch, race->address);
    add_other_side(&draft, race->earlier, race->earlier_touch);
    add_missing_order(&draft, race);
    draft_announce(&draft);
}

// The mistake is to trust the call that looks synchronous, so the finding is placed there.
static void report_early_return(struct work *work, const struct work_race *race)
{
    static const char *const calls[] = {[EARLY_RETURN_PAGEABLE] = "a copy from pageable memory",
                                        [EARLY_RETURN_ON_DEVICE] = "a copy within device memory",
                                        [EARLY_RETURN_FILL] = "a memset of device memory"};

    struct draft draft = draft_at_call(work, race, race->earlier->origin);
    add_subject(&draft, race->earlier, race->earlier_touch, race->address);
    add_other_side(&draft, race->later, race->later_touch);
    text_format(&draft.message,
                "; %s returns before it has ended, and the other's stream does not wait for the default stream, so "
                "call cudaStreamSynchronize(0) after it or use its Async form in that stream",
                calls[race->earlier->early_return]);
    draft_announce(&draft);
}

// The mistake is the stream that the later work was given, so the finding is placed at its call.
static void report_early_use(struct work *work, const struct work_race *race)
{
    struct draft draft = draft_at_call(work, race, race->later->origin);
    draft.request = &work->request;
    draft.finding.lifetime_race = RACE_WITH_ALLOCATION;
    add_subject(&draft, race->later, race->later_touch, race->address);
    text_add(&draft.message, " may come before the allocation");
    add_related(&draft, "other-access", place_on_host(work->process, race->earlier->origin));

    if (race->is_in_one_graph)
        text_add(&draft.message, "; no path of dependencies leads from the allocation's node to this one");
    else
        text_add(&draft.message, "; that takes its turn in another stream, so wait for an event recorded after it");

    if (work->launch) {
        text_add(&draft.message, "; accessed");
        add_related(&draft, "noticed", place_of_site(work->process, race->later_touch->site));
    }
    draft_announce(&draft);
}

void report_work_race(struct work *work, const struct work_race *race)
{
    if (race->earlier->sort == WORK_ALLOCATION)
        report_early_use(work, race);
    else if (race->earlier->early_return != NO_EARLY_RETURN)
        report_early_return(work, race);
    else
        report_unordered(work, race);
}
