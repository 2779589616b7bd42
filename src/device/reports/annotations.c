#include "device/reports/annotations.h"

#include "device/checking.h"
#include "device/memory.h"
#include "device/process.h"
#include "device/reports/objects.h"
#include "device/reports/places.h"
#include "device/state.h"

static void announce_if_wanted(struct draft *draft)
{
    if (checking_looks_for(draft->process, draft->finding.kind))
        draft_announce(draft);
    else
        draft_discard(draft);
}

// Annotations

static void add_missing_subject(struct draft *draft, struct bad_annotation bad)
{
    struct memory_object object = object_near(draft, bad.start);
    text_format(&draft->message, "the program %s at 0x%lx, where none is registered: that is ", bad.deed, bad.start);
    add_position(draft, object, bad.start, 0);

    if (object_is_freed(object) && object.start == bad.start)
        draft->finding.kind = FINDING_USE_AFTER_FREE;
}

static void add_misfit(struct draft *draft, struct bad_annotation bad, const struct region *allocation)
{
    text_format(&draft->message, "the program %s with %lu byte%s at 0x%lx, which %s ", bad.deed, bad.size,
                plural_ending(bad.size), bad.start,
                bad.problem == ANNOTATION_OVERLAPS ? "overlaps" : "does not lie within");
    add_object(draft, bad.other ? object_of_range(bad.other, allocation) : object_of_region(allocation));
}

void report_bad_annotation(struct process *process, const uint64_t *origin, struct bad_annotation bad)
{
    const struct region *allocation = memory_map_find(&process->gpu.memory, bad.other ? bad.other->start : bad.start);
    if (!allocation && bad.problem != ANNOTATION_OF_NO_SET)
        return;

    struct draft draft = draft_on_host(process, origin, FINDING_API_ERROR);
    if (bad.problem == ANNOTATION_OF_NO_SET)
        text_add(&draft.message, "the program uses permissions that it has destroyed, or never created");
    else if (bad.problem == ANNOTATION_OF_NOTHING)
        add_missing_subject(&draft, bad);
    else
        add_misfit(&draft, bad, allocation);
    announce_if_wanted(&draft);
}

// Transfers

void report_transfer_outside_region(struct process *process, const struct request *request, enum access_kind kind,
                                    uint64_t address, uint64_t size)
{
    static const char *const doers[] = {
        [REQUEST_COPY] = "a copy", [REQUEST_FILL] = "a memset", [REQUEST_ACCESS] = "a cuBLAS call"};

    struct draft draft = draft_on_host(process, request->origin, FINDING_OUT_OF_BOUNDS);
    text_format(&draft.message, "%s %s %lu byte%s at 0x%lx, ", doers[request->kind],
                kind == ACCESS_WRITE ? "writes" : "reads", size, plural_ending(size), address);
    draft.finding.kind = add_bad_address(&draft, object_near(&draft, address), address, size);
    announce_if_wanted(&draft);
}

// Leaks

// A finding's place takes time to find, so the regions that one call has registered share a draft.
static void report_leaked_region(struct process *process, const struct annotated_range *region,
                                 const struct region *allocation, struct number_map *findings)
{
    struct finding *finding = number_map_get(findings, (uintptr_t)region->origin);
    if (finding) {
        finding->count++;
        return;
    }

    struct draft draft = draft_on_host(process, region->origin, FINDING_LEAK);
    text_add(&draft.message, "nothing unregisters ");
    add_object(&draft, object_of_range(region, allocation));

    bool is_news;
    finding = draft_file(&draft, &is_news);
    finding->count++;
    number_map_put(findings, (uintptr_t)region->origin, finding);
    if (is_news)
        finding_log_announce(&process->device->findings, finding);
}

static void report_leaks_within(struct process *process, const struct annotated_range *outer, int gpu,
                                struct number_map *findings)
{
    for (const struct annotated_range *range = outer->first_child; range; range = range->next_sibling) {
        const struct region *allocation = memory_map_find(&process->gpu.memory, range->start);
        if (range_is_suballocation(range) && !range->tensor_noun && allocation && region_is_on_gpu(allocation, gpu))
            report_leaked_region(process, range, allocation, findings);
        report_leaks_within(process, range, gpu, findings);
    }
}

void report_leaked_regions(struct process *process, int gpu)
{
    struct number_map findings = {0}; // By the origins of their regions.
    report_leaks_within(process, &process->gpu.memory.annotations.top, gpu, &findings);
    number_map_release(&findings);
}

// Permissions

void add_missing_permission(struct draft *draft, const struct fault *fault)
{
    static const char *const phrases[ALL_RIGHTS + 1] = {
        [0] = "not use",
        [RIGHT_TO_READ] = "only read",
        [RIGHT_TO_WRITE] = "only write",
        [RIGHT_TO_ATOMICS] = "use only with atomics",
        [RIGHT_TO_READ | RIGHT_TO_WRITE] = "not use with atomics",
        [RIGHT_TO_READ | RIGHT_TO_ATOMICS] = "not write",
        [RIGHT_TO_WRITE | RIGHT_TO_ATOMICS] = "not read",
    };

    const struct launch_rules *rules = launch_get_rules(draft->work->launch);
    const struct region *allocation = memory_map_find(&draft->process->gpu.memory, fault->address);
    struct grant grant =
        rules_judge(rules, allocation, fault->address, fault->size, right_needed_for(fault->access)).grant;

    text_format(&draft->message, ", which this launch may %s under the permissions set", phrases[grant.rights]);
    add_related(draft, "permitted", place_on_host(draft->process, grant.origin));
}
