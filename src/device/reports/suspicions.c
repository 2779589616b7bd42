#include "device/reports/suspicions.h"

#include "base/assert.h"
#include "device/process.h"
#include "device/reports/accesses.h"
#include "device/reports/causes.h"
#include "device/reports/float_operations.h"
#include "device/reports/missing_order.h"
#include "device/reports/peers.h"
#include "device/reports/places.h"
#include "device/reports/register_races.h"
#include "device/reports/shared_names.h"
#include "device/state.h"
#include "engine/tensor_memory.h"

static struct finding_place place_of_witness(const struct draft *draft, struct witness witness)
{
    struct finding_place place = place_of_site(draft->process, witness.site);
    place.has_thread = witness.has_thread;
    place.block = witness.block;
    place.thread = witness.thread;
    return place;
}

// Adds the element's position between commas, and gives whether it did. An element of a shared or local variable that
// has been named needs none.
static bool add_position_aside(struct draft *draft, struct accessed_element element, bool is_named)
{
    draft_note_object(draft, &element.object);

    enum object_kind kind = element.object.kind;
    if (kind == OBJECT_NONE || (is_named && kind != OBJECT_REGION))
        return false;

    text_add(&draft->message, ", ");
    add_position(draft, element.object, element.address, element.size);
    text_add(&draft->message, ",");
    return true;
}

// Races

// This is the first half of a sentence about a race, as in "write to table[7]".
static void add_racing_access(struct draft *draft, const struct suspicion *suspicion)
{
    struct accessed_element element = {
        .object = object_near(draft, suspicion->address), .address = suspicion->address, .size = suspicion->size};

    // An asynchronous operation names its tile by a bare address or a descriptor, which leads to no variable.
    AUTO_ARENA struct arena arena = {0};
    const char *tile = NULL;
    if (suspicion->is_async)
        tile = name_shared_by_type(draft, suspicion->address, suspicion->size, &arena);

    if (tile)
        text_format(&draft->message, "%s %s", suspicion->access == ACCESS_READ ? "read of" : "write to", tile);
    else
        add_position_aside(draft, element, add_access(draft, suspicion->access, element));
}

static void add_other_thread(struct draft *draft, const struct witness *other)
{
    if (other->has_thread)
        text_format(&draft->message, " by block (%u,%u,%u), thread (%u,%u,%u)", other->block.x, other->block.y,
                    other->block.z, other->thread.x, other->thread.y, other->thread.z);
    else
        text_add(&draft->message, " by another thread");
}

// This is the second half of the sentence.
static void add_other_access(struct draft *draft, const struct suspicion *suspicion)
{
    const struct witness *other = &suspicion->other;
    bool is_early_read = suspicion->access == ACCESS_READ && suspicion->missing.step == MISSING_COPY_WAIT;
    if (is_early_read)
        text_add(&draft->message, " comes before the wait for an asynchronous copy");
    else
        text_format(&draft->message, " races with a %s", noun_for_other_access(suspicion));

    add_related(draft, "other-access", place_of_witness(draft, *other));
    add_other_thread(draft, other);
    add_missing_order(draft, suspicion);
}

static void add_race(struct draft *draft, const struct suspicion *suspicion)
{
    draft_note_race(draft, suspicion);
    if (suspicion->is_of_mbarrier) {
        const char *what =
            suspicion->access == ACCESS_READ ? "a use of an mbarrier" : "the init or inval of an mbarrier";
        add_shared_place(draft, what, suspicion->address);
    } else {
        add_racing_access(draft, suspicion);
    }
    add_other_access(draft, suspicion);
}

static void add_tensor_race(struct draft *draft, const struct suspicion *suspicion)
{
    struct tensor_place place = tensor_place_of((uint32_t)suspicion->address);
    text_format(&draft->message, "%s tensor memory, at lane %u and column %u,",
                suspicion->access == ACCESS_READ ? "read of" : "write to", place.lane, place.column);
    add_other_access(draft, suspicion);
}

// Unwritten values

static void add_use(struct draft *draft, enum use use)
{
    static const char *const phrases[] = {
        [USE_ARITHMETIC] = "arithmetic on",      [USE_BRANCH] = "a branch depends on",
        [USE_ADDRESS] = "an address depends on", [USE_ATOMIC] = "an atomic operation uses",
        [USE_OUTPUT] = "the output uses",
    };
    text_format(&draft->message, "%s ", phrases[use]);
}

static void add_unassigned_variable(struct draft *draft, const struct suspicion *suspicion)
{
    const char *name = name_unassigned_variable(draft);
    add_use(draft, suspicion->use);
    if (name)
        text_format(&draft->message, "%s, which has not been given a value", name);
    else
        text_add(&draft->message, "a variable that has not been given a value");
}

static void add_earlier_read(struct draft *draft, struct finding_place read)
{
    if (read.file && read.line != draft->finding.place.line) {
        text_add(&draft->message, "; it was read");
        add_related(draft, "read", read);
    }
}

static void add_unwritten_memory(struct draft *draft, const struct suspicion *suspicion)
{
    struct text *text = &draft->message;
    struct finding_place read = place_of_site(draft->process, suspicion->other.site);

    // Once the function that read the stack has returned, other variables lie at that address.
    struct accessed_element element = {.address = suspicion->address,
                                       .size = suspicion->size,
                                       .read_at = {read.file, read.line},
                                       .load_instruction = suspicion->load_instruction};
    bool is_gone = in_window(suspicion->address, LOCAL_WINDOW) && read.function != draft->finding.place.function;
    if (!is_gone)
        element.object = object_near(draft, suspicion->address);
    bool has_object = element.object.kind != OBJECT_NONE;

    add_use(draft, suspicion->use);
    bool is_named = has_object && name_element(draft, element, text);
    if (!is_named)
        text_add(text, has_object ? "memory" : "local memory");
    if (!add_position_aside(draft, element, is_named))
        text_add(text, ",");
    text_add(text, " which was never written");

    if (element.object.kind == OBJECT_SHARED && draft->process->device->options.debugging)
        text_add(text, " (if another thread is yet to write it, a barrier is missing)");
    add_earlier_read(draft, read);
}

static void add_unwritten_tensor_memory(struct draft *draft, const struct suspicion *suspicion)
{
    struct tensor_place cell = tensor_place_of((uint32_t)suspicion->address);
    add_use(draft, suspicion->use);
    text_format(&draft->message, "lane %u, column %u of tensor memory, which was never written", cell.lane,
                cell.column);
    add_earlier_read(draft, place_of_site(draft->process, suspicion->other.site));
}

// Barriers and warp-wide calls

static void add_outside_mask(struct draft *draft, const struct suspicion *suspicion)
{
    text_format(&draft->message, "lane %u takes part in a warp-wide call whose mask, 0x%08lx, leaves it out",
                suspicion->thread.lane, suspicion->mask);
}

static void add_absent_lane(struct draft *draft, const struct suspicion *suspicion)
{
    if (suspicion->shuffle_lanes) {
        uint64_t pair = suspicion->shuffle_lanes - 1;
        text_format(&draft->message, "lane %lu's shuffle reads lane %lu", pair / WARP_SIZE, pair % WARP_SIZE);
    } else {
        text_add(&draft->message, "a shuffle reads a lane");
    }
    text_add(&draft->message, ", which takes no part in it, and the result is used");
}

static void add_skipped_barrier(struct draft *draft, const struct suspicion *suspicion, const char *instead)
{
    struct dim3 other = suspicion->other.thread;
    text_format(&draft->message, "thread (%u,%u,%u) skips this barrier and %s", other.x, other.y, other.z, instead);
    add_related(draft, "skipped-to", place_of_witness(draft, suspicion->other));
}

// Words the suspicion, and gives the kind of finding that it is.
static enum finding_kind add_suspicion(struct draft *draft, const struct suspicion *suspicion)
{
    switch (suspicion->symptom) {
    case SYMPTOM_BAD_ACCESS:
    case SYMPTOM_STACK_OVERRUN:
    case SYMPTOM_BAD_SPARE_ADDRESS:
        add_bad_access(draft, &(struct fault){.kind = suspicion->fault,
                                              .access = suspicion->access,
                                              .address = suspicion->address,
                                              .size = suspicion->size});
        if (suspicion->symptom == SYMPTOM_BAD_SPARE_ADDRESS)
            text_add(&draft->message,
                     "; on sm_75, ldmatrix needs a valid address even from the lanes that give it no row");
        return draft->finding.kind;
    case SYMPTOM_NO_ACCESS:
        add_missing_access(draft, suspicion);
        return FINDING_DEVICE_POINTER;
    case SYMPTOM_RACE:
        add_race(draft, suspicion);
        return FINDING_RACE;
    case SYMPTOM_TENSOR_RACE:
        add_tensor_race(draft, suspicion);
        return FINDING_RACE;
    case SYMPTOM_MBARRIER_UNSET:
    case SYMPTOM_MBARRIER_UNSEEN:
    case SYMPTOM_MBARRIER_ENDED:
    case SYMPTOM_MBARRIER_OVERWRITTEN:
        add_unfit_mbarrier(draft, suspicion);
        return FINDING_RACE;
    case SYMPTOM_BLOCK_UNSTARTED:
    case SYMPTOM_BLOCK_GONE:
    case SYMPTOM_STORE_OUTLIVES_BLOCK:
        add_absent_block(draft, suspicion);
        return FINDING_RACE;
    case SYMPTOM_REGISTER_IN_FLIGHT:
        add_register_in_flight(draft, suspicion);
        return FINDING_RACE;
    case SYMPTOM_UNFENCED_REGISTER:
        add_unfenced_register(draft, suspicion);
        return FINDING_RACE;
    case SYMPTOM_UNFENCED_PRODUCT:
        text_add(&draft->message,
                 "no wgmma.fence comes before the warp's first wgmma, which races with earlier uses of its registers");
        return FINDING_RACE;
    case SYMPTOM_UNWRITTEN_TENSOR_MEMORY:
        add_unwritten_tensor_memory(draft, suspicion);
        return FINDING_UNINITIALIZED;
    case SYMPTOM_UNWRITTEN_MEMORY:
        add_unwritten_memory(draft, suspicion);
        return FINDING_UNINITIALIZED;
    case SYMPTOM_UNASSIGNED_VARIABLE:
        add_unassigned_variable(draft, suspicion);
        return FINDING_UNINITIALIZED;
    case SYMPTOM_NAN:
    case SYMPTOM_INFINITY:
        add_float_operation(draft, suspicion);
        return FINDING_NAN;
    case SYMPTOM_OUTSIDE_MASK:
        add_outside_mask(draft, suspicion);
        return FINDING_BARRIER;
    case SYMPTOM_ABSENT_LANE:
        add_absent_lane(draft, suspicion);
        return FINDING_BARRIER;
    case SYMPTOM_SKIPPED_BARRIER:
        add_skipped_barrier(draft, suspicion, "runs the code after it");
        return FINDING_BARRIER;
    case SYMPTOM_SPLIT_BARRIER:
        add_skipped_barrier(draft, suspicion, "waits at another");
        return FINDING_BARRIER;
    }
    UNREACHABLE();
}

// Filing

// Some things come to light after the line that caused them. The finding moves to that line, and the place where the
// thread is now becomes a related one.
static void move_to_cause(struct draft *draft, site_id site)
{
    struct finding_place noticed = draft->finding.place;
    struct finding_place cause = place_of_site(draft->process, site);
    if (!cause.file)
        return;
    if (cause.line == noticed.line && noticed.file && string_equal(cause.file, noticed.file))
        return;

    noticed.role = "noticed";
    VEC_PUSH(draft->finding.related, noticed);

    cause.has_thread = true;
    cause.block = noticed.block;
    cause.thread = noticed.thread;
    draft->finding.place = cause;
}

// A read that comes before the write that it should have waited for is a race, though at first it looks like a read of
// what nothing wrote. So a launch remembers its findings that are about reads, and where a race and an unwritten value
// are about the same read, only the race is kept.
struct reported_read {
    uint64_t cause; // That of the read's place.
    uint64_t object_start;
    struct finding *finding;
};

static bool is_race_in_memory(const struct suspicion *suspicion)
{
    return suspicion->symptom == SYMPTOM_RACE || suspicion->symptom == SYMPTOM_TENSOR_RACE;
}

// Gives false if the suspicion is about no read.
static bool find_site_of_read(const struct suspicion *suspicion, site_id *site)
{
    bool is_race = is_race_in_memory(suspicion);
    if (is_race && suspicion->access == ACCESS_READ) {
        *site = suspicion->site;
        return true;
    }

    *site = suspicion->other.site;
    if (is_race)
        return suspicion->other.access == ACCESS_READ;
    return suspicion->symptom == SYMPTOM_UNWRITTEN_MEMORY || suspicion->symptom == SYMPTOM_UNWRITTEN_TENSOR_MEMORY;
}

static const struct reported_read *find_other_view_of(const struct work *work, struct reported_read read)
{
    VEC_EACH(other, work->reported_reads)
        if (other->cause == read.cause && other->object_start == read.object_start &&
            other->finding->kind != read.finding->kind)
            return other;
    return NULL;
}

// Gives false if the new finding has been withdrawn in favour of an earlier one.
static bool reconcile_reads(const struct draft *draft, const struct suspicion *suspicion, struct finding *finding)
{
    struct work *work = draft->work;
    site_id site;
    if (!find_site_of_read(suspicion, &site))
        return true;

    struct finding_place place = place_of_site(draft->process, site);
    struct reported_read read = {cause_of_place(&place), object_near(draft, suspicion->address).start, finding};

    const struct reported_read *other = find_other_view_of(work, read);
    if (!other) {
        VEC_PUSH(work->reported_reads, read);
        return true;
    }

    bool is_race = is_race_in_memory(suspicion);
    finding_log_withdraw(&work->process->device->findings, is_race ? other->finding : finding);
    return is_race;
}

// Gives the finding if it is news, or else null.
static struct finding *file_suspicion(struct work *work, const struct suspicion *suspicion)
{
    struct draft draft = draft_on_device(work, suspicion->thread, FINDING_BARRIER);
    move_to_cause(&draft, suspicion->site);
    draft.finding.kind = add_suspicion(&draft, suspicion);

    bool is_news;
    struct finding *finding = draft_file(&draft, &is_news);
    cause_count_in(suspicion->cause, &finding->count);
    if (!is_news || !reconcile_reads(&draft, suspicion, finding))
        return NULL;
    return finding;
}

const struct finding *report_suspicions(struct work *work, struct launch_stop *stop)
{
    const struct finding *first = NULL;
    struct suspicion suspicion;
    while (checker_take_suspicion(work->process->checker, &suspicion)) {
        struct finding *news = file_suspicion(work, &suspicion);
        if (!news)
            continue;

        if (first) {
            finding_log_announce(&work->process->device->findings, news);
        } else {
            first = news;
            stop->thread = suspicion.thread;
        }
    }
    return first;
}
