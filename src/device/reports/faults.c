#include "device/reports/faults.h"

#include <ctype.h>

#include "device/process.h"
#include "device/reports/accesses.h"
#include "device/reports/deadlock.h"
#include "device/reports/host_addresses.h"
#include "device/state.h"
#include "device/timeline/visit.h"

// The draft starts as a FINDING_TRAP, and stays one unless the fault has a kind of its own.
static struct draft draft_fault(struct work *work, const struct launch_stop *stop)
{
    const struct fault *fault = &stop->fault;
    struct draft draft = draft_on_device(work, stop->thread, FINDING_TRAP);
    struct text *text = &draft.message;

    switch (fault->kind) {
    case FAULT_BAD_CALL:
        add_bad_call(&draft, fault->address);
        break;
    case FAULT_BAD_FREE:
        text_format(text, "free of 0x%lx, ", fault->address);
        draft.finding.kind = add_bad_address(&draft, object_near(&draft, fault->address), fault->address, 0);
        break;
    case FAULT_ASSERT:
        draft.finding.kind = FINDING_ASSERT;
        text_format(text, "assertion `%s` failed", fault->detail);
        break;
    case FAULT_TRAP:
        text_add(text, "the kernel executed a trap");
        break;
    case FAULT_BREAKPOINT:
        text_add(text, "the kernel executed a breakpoint instruction");
        break;
    case FAULT_STACK_OVERFLOW:
        draft.finding.kind = FINDING_STACK_OVERFLOW;
        text_format(text, "stack overflow%s%s", *fault->detail ? ": " : "", fault->detail);
        break;
    case FAULT_DEADLOCK:
        draft.finding.kind = FINDING_DEADLOCK;
        add_deadlock(&draft, fault);
        break;
    case FAULT_ILLEGAL:
        text_format(text, "illegal instruction: %s", fault->detail);
        break;
    case FAULT_UNSUPPORTED:
        text_format(text, "not supported: %s", fault->detail);
        break;
    default:
        add_bad_access(&draft, fault);
    }
    return draft;
}

static void discard_suspicions(struct checker *checker)
{
    struct suspicion discarded;
    while (checker_take_suspicion(checker, &discarded))
        continue;
}

const struct finding *report_fault(struct work *work, const struct launch_stop *stop)
{
    struct process *process = work->process;
    bool is_debuggers_stop = stop->fault.kind == FAULT_BREAKPOINT && process->device->options.debugging;
    if (stop->fault.kind == FAULT_UNSUPPORTED || is_debuggers_stop)
        return NULL;

    // The fault stands for whatever the checkers saw in the same op.
    if (process->checker)
        discard_suspicions(process->checker);

    // The read that was left out has been reported, and is the only bug.
    if (stop->fault.kind == FAULT_BAD_CALL && check_may_stem_from_skipped_read(stop->thread, stop->fault.address))
        return NULL;

    bool is_news;
    struct draft draft = draft_fault(work, stop);
    struct finding *finding = draft_file(&draft, &is_news);

    // A launch that goes back in time meets its fault again, and that is not another occurrence.
    if (is_news || !work->has_faulted)
        finding->count++;
    work->has_faulted = true;
    return finding;
}

char *device_explain_fault(struct device *device, const struct launch_stop *stop)
{
    struct draft draft = draft_fault(device_current_work(device), stop);
    char *message = text_take(&draft.message);
    draft_discard(&draft);

    message[0] = (char)toupper(message[0]);
    return message;
}

char *device_thread_site(struct device *device, struct thread thread)
{
    struct draft draft = draft_on_device(device_current_work(device), thread, FINDING_TRAP);
    const struct finding_place *place = &draft.finding.place;

    struct text site = {0};
    if (place->file)
        text_format(&site, "%s:%u", base_name(place->file), place->line);
    else
        text_add(&site, place->function ? place->function : draft.finding.kernel);

    draft_discard(&draft);
    return text_take(&site);
}
