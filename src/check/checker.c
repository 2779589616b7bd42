// Counts what the checks find by its cause.
#include "check/checker.h"

#include "check/state.h"
#include "engine/blocks.h"

enum { ADDRESS_KIND_SHIFT = 44 }; // Null, host and device addresses differ above this bit.

struct cause {
    uint64_t own_total;
    uint64_t *total; // Where occurrences are counted. It is `own_total` until cause_count_in.

    // The op of an occurrence is seen again after a stop, so the last one is kept in order not to count it twice.
    uint64_t last_launch, last_time;
    uint32_t counted_lanes;
};

struct checker *checker_create(struct check_host host)
{
    struct checker *checker = NEW(struct checker);
    checker->host = host;
    checker->sites = sites_create();
    return checker;
}

void checker_forget_causes(struct checker *checker)
{
    for (size_t i = 0; i < checker->causes.capacity; i++)
        free(checker->causes.entries[i].value);
    number_map_release(&checker->causes);
    checker->causes = (struct number_map){0};
}

void checker_destroy(struct checker *checker)
{
    if (!checker)
        return;

    checker_forget_causes(checker);
    sites_destroy(checker->sites);
    VEC_FREE(checker->unreported);
    free(checker);
}

void cause_count_in(struct cause *cause, uint64_t *total)
{
    *total += cause->own_total;
    cause->total = total;
}

void check_set_origin(struct launch *launch, uint64_t origin)
{
    launch->checks->origin = origin;
}

bool checker_take_suspicion(struct checker *checker, struct suspicion *suspicion)
{
    if (!checker->unreported.count)
        return false;

    *suspicion = checker->unreported.items[0];
    VEC_REMOVE(checker->unreported, 0);
    return true;
}

// Allocations that one call made are alike. Gives zero if the address is not known to be near anything.
static uint64_t identify_object(const struct launch *launch, uint64_t address)
{
    struct shared_object shared;
    if (in_window(address, SHARED_WINDOW))
        return launch_shared_object(launch, address, &shared) ? (uintptr_t)shared.variable : 0;
    if (address < NULL_REACH || in_window(address, LOCAL_WINDOW))
        return 0;

    const struct annotated_range *range = annotations_nearest(&launch->gpu->memory.annotations, address);
    if (range)
        return (uintptr_t)range->origin + (uintptr_t)range->name;

    const struct region *region = memory_map_nearest(&launch->gpu->memory, address);
    if (!region)
        return 0;
    return region->name ? (uintptr_t)region->name : (uintptr_t)region->origin;
}

// Two occurrences have one cause if they agree in all of this. Many that do not are still one finding, which the device
// decides (device/reports/causes.h).
static uint64_t cause_key(const struct launch *launch, const struct suspicion *suspicion)
{
    bool is_bad_access = suspicion->symptom == SYMPTOM_BAD_ACCESS;
    bool is_about_object =
        is_bad_access || suspicion->symptom == SYMPTOM_NO_ACCESS || suspicion->symptom == SYMPTOM_UNWRITTEN_MEMORY;

    const uint64_t identity[] = {
        (uintptr_t)launch->config.kernel->info.function,
        launch->checks->origin,
        suspicion->symptom,
        suspicion->site,
        suspicion->other.site,
        suspicion->fault,
        is_bad_access ? suspicion->address >> ADDRESS_KIND_SHIFT : 0,
        is_about_object ? identify_object(launch, suspicion->address) : suspicion->base,
    };
    return hash_bytes(identity, sizeof identity);
}

static struct cause *add_cause(struct checker *checker, uint64_t key, struct suspicion first)
{
    struct cause *cause = NEW(struct cause);
    cause->total = &cause->own_total;
    number_map_put(&checker->causes, key, cause);

    first.cause = cause;
    VEC_PUSH(checker->unreported, first);
    return cause;
}

static void count_occurrences(struct cause *cause, uint64_t launch, uint64_t time, uint32_t lanes)
{
    if (cause->last_launch != launch || cause->last_time != time) {
        cause->last_launch = launch;
        cause->last_time = time;
        cause->counted_lanes = 0;
    }

    *cause->total += (uint64_t)__builtin_popcount(lanes & ~cause->counted_lanes);
    cause->counted_lanes |= lanes;
}

static bool is_excused_by_habit(const struct warp *warp, const struct suspicion *suspicion)
{
    bool may_be_harmless = suspicion->symptom == SYMPTOM_RACE || suspicion->symptom == SYMPTOM_UNWRITTEN_MEMORY;
    return may_be_harmless && in_window(suspicion->address, SHARED_WINDOW) &&
           has_habit(warp, HABIT_LOOSE_SHARED_MEMORY);
}

void suspect(struct warp *warp, uint32_t lanes, struct suspicion suspicion)
{
    if (is_excused_by_habit(warp, &suspicion))
        return;
    if (!suspicion.thread.warp)
        suspicion.thread = (struct thread){warp, first_lane(lanes)};

    // The alarm makes a warp that runs ahead run again in its turn, and it is counted then.
    if (warp->runner->speculation) {
        warp_alarm(warp, suspicion.thread);
        return;
    }

    const struct launch *launch = warp->runner->launch;
    uint64_t time = warp_time(warp);
    if (is_replay(launch, time))
        return;

    struct checker *checker = launch->checks->checker;
    uint64_t key = cause_key(launch, &suspicion);
    struct cause *cause = number_map_get(&checker->causes, key);
    if (!cause) {
        cause = add_cause(checker, key, suspicion);
        warp_alarm(warp, suspicion.thread);
    }
    count_occurrences(cause, launch->checks->serial, time, lanes);
}
