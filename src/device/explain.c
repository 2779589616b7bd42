// Words what a kernel did wrong: a fault, or a checker's suspicion.
#include "device/explain.h"

#include <ctype.h>

enum status fault_status(const struct fault *fault)
{
    switch (fault->kind) {
    case FAULT_ADDRESS:
    case FAULT_READ_ONLY:
    case FAULT_STACK_OVERFLOW:
        return ILLEGAL_ADDRESS;
    case FAULT_MISALIGNED:
        return MISALIGNED_ADDRESS;
    case FAULT_WRONG_SPACE:
        return INVALID_ADDRESS_SPACE;
    case FAULT_BAD_CALL:
        return INVALID_PC;
    case FAULT_ASSERT:
        return ASSERTION;
    case FAULT_DEADLOCK:
        return LAUNCH_TIMEOUT;
    case FAULT_ILLEGAL:
    case FAULT_UNSUPPORTED:
        return ILLEGAL_INSTRUCTION;
    default:
        return LAUNCH_FAILURE;
    }
}

char *host_site(pid_t pid, const uint64_t *origin)
{
    AUTO_ARENA struct arena arena = {0};
    struct host_line found[ORIGIN_DEPTH];
    struct host_lines *lines = host_lines_create(pid);
    size_t count = host_lines_find(lines, origin, ORIGIN_DEPTH, &arena, found);
    host_lines_destroy(lines);
    return count ? copy_string(arena_format(&arena, "%s:%u", base_name(found->file), found->line)) : NULL;
}

char *device_launch_site(struct device *device)
{
    return device->current ? host_site(device->current->process->pid, device->current->request.origin) : NULL;
}

char *device_thread_site(struct device *device, struct thread thread)
{
    struct draft draft = draft_on_device(device->current, thread, FINDING_TRAP);
    const struct finding_place *place = &draft.finding.place;
    struct text site = {0};
    if (place->file)
        text_format(&site, "%s:%u", base_name(place->file), place->line);
    else
        text_add(&site, place->function ? place->function : draft.finding.kernel);
    draft_discard(&draft);
    return text_take(&site);
}

// As in "write to table[7]". Gives whether the element has a name.
static bool add_access(struct draft *draft, struct object object, const struct fault *fault, uint64_t base)
{
    static const char *const accesses[] = {"read", "write", "atomic operation"}, *const links[] = {"of", "to", "on"};
    AUTO_TEXT struct text name = {0};
    bool named = name_element(draft, object, fault->address, fault->size, base, &name);
    if (named)
        text_format(&draft->message, "%s %s %s", accesses[fault->access], links[fault->access], name.bytes);
    else
        text_format(&draft->message, "%s %s %u byte%s at 0x%lx", accesses[fault->access],
                    fault->access == ACCESS_ATOMIC ? "on" : "of", fault->size, fault->size == 1 ? "" : "s",
                    fault->address);
    return named;
}

static void add_bad_access(struct draft *draft, const struct fault *fault)
{
    uint64_t base = check_access_base(draft->thread);
    struct object object = object_near(draft, fault->address, base);
    bool misaligned = fault->kind == FAULT_MISALIGNED;
    text_add(&draft->message, misaligned ? "misaligned " : "");
    add_access(draft, object, fault, base);
    text_add(&draft->message, ", ");
    enum finding_kind kind = add_bad_address(draft, object, fault->address, fault->size);
    draft->finding.kind = misaligned ? FINDING_MISALIGNED : kind;
    if (misaligned)
        text_format(&draft->message, "; its address must be a multiple of %u", fault->size);
    else if (fault->kind == FAULT_READ_ONLY)
        text_add(&draft->message, ", which a kernel may only read");
    else if (fault->kind == FAULT_WRONG_SPACE && object.kind)
        text_add(&draft->message, "; this instruction cannot reach that kind of memory");
}

static void add_fault(struct draft *draft, const struct fault *fault)
{
    struct text *text = &draft->message;
    switch (fault->kind) {
    case FAULT_BAD_CALL:
        draft->finding.kind = fault->address ? FINDING_HOST_POINTER : FINDING_NULL_POINTER;
        text_format(text, "call through a pointer, 0x%lx, that is not to a device function of this type",
                    fault->address);
        break;
    case FAULT_BAD_FREE:
        text_format(text, "free of 0x%lx, ", fault->address);
        draft->finding.kind = add_bad_address(draft, object_near(draft, fault->address, 0), fault->address, 0);
        break;
    case FAULT_ASSERT:
        draft->finding.kind = FINDING_ASSERT;
        text_format(text, "assertion `%s` failed", fault->detail);
        break;
    case FAULT_TRAP:
    case FAULT_BREAKPOINT:
        text_format(text, "the kernel executed a %s", fault->kind == FAULT_TRAP ? "trap" : "breakpoint instruction");
        break;
    case FAULT_STACK_OVERFLOW:
        draft->finding.kind = FINDING_STACK_OVERFLOW;
        text_format(text, "stack overflow%s%s", *fault->detail ? ": " : "", fault->detail);
        break;
    case FAULT_DEADLOCK:
        draft->finding.kind = FINDING_DEADLOCK;
        add_deadlock(draft, fault);
        break;
    case FAULT_ILLEGAL:
    case FAULT_UNSUPPORTED:
        text_format(text, "%s: %s", fault->kind == FAULT_ILLEGAL ? "illegal instruction" : "not supported",
                    fault->detail);
        break;
    default:
        add_bad_access(draft, fault);
    }
}

char *device_explain_fault(struct device *device, const struct launch_stop *stop)
{
    struct draft draft = draft_on_device(device->current, stop->thread, FINDING_TRAP);
    add_fault(&draft, &stop->fault);
    char *message = text_take(&draft.message);
    draft_discard(&draft);
    *message = (char)toupper(*message);
    return message;
}

const struct finding *explain_fault(struct work *work, const struct launch_stop *stop)
{
    bool is_news;
    if (stop->fault.kind == FAULT_UNSUPPORTED ||
        (stop->fault.kind == FAULT_BREAKPOINT && work->process->device->options.debugging))
        return NULL;
    // What the checkers saw in the same op goes with it.
    for (struct suspicion lost; work->process->checker && checker_take_suspicion(work->process->checker, &lost);)
        continue;
    struct draft draft = draft_on_device(work, stop->thread, FINDING_TRAP);
    add_fault(&draft, &stop->fault);
    struct finding *finding = draft_file(&draft, &is_news);
    finding->count += is_news || !work->has_faulted; // It faults again each time that time comes back to it.
    work->has_faulted = true;
    return finding;
}

static struct finding_place place_of_witness(const struct draft *draft, struct witness witness)
{
    struct finding_place place = place_of_site(draft->process, witness.site);
    place.has_thread = witness.has_thread;
    place.block = witness.block;
    place.thread = witness.thread;
    return place;
}

// An element that is named after its own variable needs no more.
static void add_whereabouts(struct draft *draft, struct object object, const struct suspicion *suspicion, bool named)
{
    if (!object.kind || (named && object.kind != OBJECT_REGION))
        return;
    text_add(&draft->message, ", ");
    add_position(draft, object, suspicion->address, suspicion->size);
    text_add(&draft->message, ",");
}

static void add_race(struct draft *draft, const struct suspicion *suspicion, const struct fault *access)
{
    const struct witness *other = &suspicion->other;
    uint64_t base = check_access_base(draft->thread);
    struct object object = object_near(draft, suspicion->address, 0);
    add_whereabouts(draft, object, suspicion, add_access(draft, object, access, base));
    if (suspicion->symptom == SYMPTOM_EARLY_READ) {
        text_add(&draft->message, " comes before the wait for an asynchronous copy");
        add_related(draft, "other-access", place_of_witness(draft, *other));
        return;
    }
    text_format(&draft->message, " races with a %s", other->access == ACCESS_READ ? "read" : "write");
    add_related(draft, "other-access", place_of_witness(draft, *other));
    text_add(&draft->message, other->has_thread ? " by " : " by another thread");
    if (other->has_thread)
        add_coordinates(draft, other->block, other->thread);
}

static void add_unwritten(struct draft *draft, const struct suspicion *suspicion)
{
    static const char *const uses[] = {"arithmetic on", "a branch depends on", "an address depends on",
                                       "an atomic operation uses", "the output uses"};
    struct text *text = &draft->message;
    text_format(text, "%s ", uses[suspicion->use]);
    if (suspicion->symptom == SYMPTOM_UNASSIGNED_VARIABLE) {
        const char *name = name_unassigned(draft);
        text_format(text, name ? "%s, which has not been given a value" : "a %s that has not been given a value",
                    name ? name : "variable");
        return;
    }
    // The stack has other variables there once the function that read it has returned.
    struct finding_place read = place_of_site(draft->process, suspicion->other.site);
    bool gone = in_window(suspicion->address, LOCAL_WINDOW) && read.function != draft->finding.place.function;
    struct object object = gone ? (struct object){0} : object_near(draft, suspicion->address, 0);
    bool named = object.kind && name_element(draft, object, suspicion->address, suspicion->size, 0, text);
    text_add(text, named ? "" : object.kind ? "memory" : "local memory");
    add_whereabouts(draft, object, suspicion, named);
    text_add(text, text->bytes[text->length - 1] == ',' ? " which was never written" : ", which was never written");
    if (object.kind == OBJECT_SHARED && draft->process->device->options.debugging)
        text_add(text, " (if another thread is yet to write it, a barrier is missing)");
    if (read.file && read.line != draft->finding.place.line) {
        text_add(text, "; it was read");
        add_related(draft, "read", read);
    }
}

static void add_barrier(struct draft *draft, const struct suspicion *suspicion)
{
    struct dim3 other = suspicion->other.thread;
    if (suspicion->symptom == SYMPTOM_OUTSIDE_MASK) {
        text_format(&draft->message, "lane %u takes part in a warp-wide call whose mask, 0x%08lx, leaves it out",
                    suspicion->thread.lane, suspicion->address);
        return;
    }
    if (suspicion->symptom == SYMPTOM_ABSENT_LANE) {
        if (suspicion->address)
            text_format(&draft->message, "lane %lu's shuffle reads lane %lu", (suspicion->address - 1) / WARP_SIZE,
                        (suspicion->address - 1) % WARP_SIZE);
        else
            text_add(&draft->message, "a shuffle reads a lane");
        text_add(&draft->message, ", which takes no part in it, and the result is used");
        return;
    }
    text_format(&draft->message, "thread (%u,%u,%u) skips this barrier and %s", other.x, other.y, other.z,
                suspicion->symptom == SYMPTOM_SPLIT_BARRIER ? "waits at another" : "runs the code after it");
    add_related(draft, "skipped-to", place_of_witness(draft, suspicion->other));
}

static void add_suspicion(struct draft *draft, const struct suspicion *suspicion)
{
    struct fault access = {suspicion->fault, suspicion->access, suspicion->address, suspicion->size};
    switch (suspicion->symptom) {
    case SYMPTOM_BAD_ACCESS:
    case SYMPTOM_STACK_OVERRUN:
        add_bad_access(draft, &access);
        break;
    case SYMPTOM_RACE:
    case SYMPTOM_EARLY_READ:
        draft->finding.kind = FINDING_RACE;
        add_race(draft, suspicion, &access);
        break;
    case SYMPTOM_UNWRITTEN_MEMORY:
    case SYMPTOM_UNASSIGNED_VARIABLE:
        draft->finding.kind = FINDING_UNINITIALIZED;
        add_unwritten(draft, suspicion);
        break;
    case SYMPTOM_NAN:
    case SYMPTOM_INFINITY:
        draft->finding.kind = FINDING_NAN;
        text_format(&draft->message, "this operation makes %s",
                    suspicion->symptom == SYMPTOM_NAN ? "a NaN" : "an infinity");
        break;
    default:
        add_barrier(draft, suspicion);
    }
}

// What comes to light late is placed where it began.
static void move_to_site(struct draft *draft, site_id site)
{
    struct finding_place *place = &draft->finding.place, began = place_of_site(draft->process, site);
    if (!began.file || (began.line == place->line && place->file && string_equal(began.file, place->file)))
        return;
    place->role = "noticed";
    VEC_PUSH(draft->finding.related, *place);
    *place = (struct finding_place){NULL, began.function, began.file, began.line, true, place->block, place->thread};
    draft->finding.frames.count = 0;
}

// A read that comes before the write that it should have waited for is a race, though it looks at first like a read of
// what nothing wrote. Gives whether this suspicion is the lesser of such a pair.
static bool is_part_of_race(const struct draft *draft, const struct suspicion *suspicion, struct finding *finding)
{
    struct work *work = draft->work;
    bool races = suspicion->symptom == SYMPTOM_RACE;
    if (races ? suspicion->access != ACCESS_READ && suspicion->other.access != ACCESS_READ
              : suspicion->symptom != SYMPTOM_UNWRITTEN_MEMORY)
        return false;
    struct early_read own = {races && suspicion->access == ACCESS_READ ? suspicion->site : suspicion->other.site,
                             object_near(draft, suspicion->address, 0).start, finding};
    VEC_EACH(other, work->early_reads) {
        if (other->site == own.site && other->object == own.object && other->finding->kind != finding->kind) {
            finding_withdraw(work->process->device, races ? other->finding : finding);
            return !races;
        }
    }
    VEC_PUSH(work->early_reads, own);
    return false;
}

const struct finding *explain_alarm(struct work *work, struct launch_stop *stop)
{
    const struct finding *first = NULL;
    for (struct suspicion suspicion; checker_take_suspicion(work->process->checker, &suspicion);) {
        bool is_news;
        struct draft draft = draft_on_device(work, suspicion.thread, FINDING_BARRIER);
        move_to_site(&draft, suspicion.site);
        add_suspicion(&draft, &suspicion);
        struct finding *finding = draft_file(&draft, &is_news);
        cause_count_in(suspicion.cause, &finding->count);
        is_news = is_news && !is_part_of_race(&draft, &suspicion, finding);
        if (is_news && first) {
            VEC_PUSH(work->process->device->unreported, finding);
        } else if (is_news) {
            first = finding;
            stop->thread = suspicion.thread;
        }
    }
    return first;
}
