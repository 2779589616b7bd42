#include "device/reports/register_races.h"

#include "device/reports/places.h"

static void add_register_access(struct draft *draft, enum access_kind access, const struct register_hazard *hazard)
{
    text_format(&draft->message, "%s %s", access == ACCESS_READ ? "read of" : "write to",
                hazard->is_factor ? "a register of the matrix A" : "an accumulator");
}

static void add_other_access(struct draft *draft, const struct suspicion *suspicion)
{
    add_related(draft, "other-access", place_of_site(draft->process, suspicion->other.site));
}

void add_register_in_flight(struct draft *draft, const struct suspicion *suspicion)
{
    struct text *text = &draft->message;
    const struct register_hazard *hazard = &suspicion->hazard;
    add_register_access(draft, suspicion->access, hazard);
    text_add(text, " races with the wgmma");
    add_other_access(draft, suspicion);

    if (!hazard->has_waited) {
        text_format(text, "; no %swgmma.wait_group comes between them",
                    hazard->is_committed ? "" : "wgmma.commit_group and no ");
        return;
    }

    if (hazard->is_committed)
        text_format(text, "; its group is left in flight by the wgmma.wait_group %u", hazard->wait_groups);
    else
        text_add(text, "; no wgmma.commit_group comes between it and the wgmma.wait_group");
    add_related(draft, "waiting", place_of_site(draft->process, hazard->wait_site));
}

void add_unfenced_register(struct draft *draft, const struct suspicion *suspicion)
{
    text_add(&draft->message, "this wgmma races with a ");
    add_register_access(draft, suspicion->other.access, &suspicion->hazard);
    add_other_access(draft, suspicion);
    text_add(&draft->message, "; no wgmma.fence comes between them");
}
