#include "device/reports/races.h"

#include "device/guards.h"
#include "device/reports/objects.h"
#include "device/reports/places.h"
#include "symbols/names.h"

void add_places_of(struct draft *draft, struct racing_work other)
{
    struct finding_place submitted = place_on_host(draft->process, other.origin);
    if (!other.kernel) {
        add_related(draft, "other-access", submitted);
        return;
    }

    add_related(draft, "other-access", place_of_site(draft->process, other.site));
    if (submitted.file)
        text_add(&draft->message, ", launched");
    add_related(draft, "other-launched", submitted);
}

void report_host_race(struct process *process, const struct request *fault, const struct kept_guard *broken)
{
    uint64_t address = fault->host_fault.address;
    AUTO_FREE char *kernel = broken->kernel ? demangle_briefly(broken->kernel) : NULL;
    struct racing_work other = {
        .kernel = kernel, .site = broken->site, .origin = broken->origin, .writes = broken->guard.is_written};

    struct draft draft = draft_on_host(process, fault->origin, FINDING_RACE);
    text_format(&draft.message, "the host %s memory, ", fault->host_fault.is_write ? "writes" : "reads");
    add_position(&draft, object_near(&draft, address), address, 1);

    if (kernel)
        text_format(&draft.message, ", that the kernel %s", kernel);
    else if (broken->is_library_call)
        text_add(&draft.message, ", that a cuBLAS call");
    else
        text_add(&draft.message, ", that a copy");
    text_format(&draft.message, " may still be %s", other.writes ? "writing" : "reading");
    add_places_of(&draft, other);
    text_add(&draft.message, "; synchronise first");
    draft_announce(&draft);
}
