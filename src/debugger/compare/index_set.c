// Tries ranges and periods on some marked indices, and keeps the set that makes the fewest mistakes.
#include "debugger/compare/index_set.h"

enum { LONGEST_PERIOD_TRIED = 1024 };

bool index_set_has(const struct index_set *set, uint64_t index)
{
    for (unsigned i = 0; i < set->range_count; i++)
        if (index >= set->ranges[i].first && index <= set->ranges[i].last)
            return !set->period || (index - set->ranges[i].first) % set->period < set->run;
    return false;
}

uint64_t index_set_count(const struct index_set *set)
{
    uint64_t count = 0;
    for (unsigned i = 0; i < set->range_count; i++)
        count += set->ranges[i].last - set->ranges[i].first + 1;

    if (!set->period)
        return count;
    return count / set->period * set->run + MIN(count % set->period, set->run);
}

// The marked indices as ranges, so that the work goes by their number and not by the length of the axis.
typedef VEC(struct index_span) index_span_list;

struct set_search {
    index_span_list runs;
    uint64_t limit, marked;
    bool must_cover;

    struct index_set best;
    uint64_t mistakes; // The indices that are marked or in the best set, but not both.
};

static void list_runs(const bool *marks, struct set_search *search)
{
    for (uint64_t i = 0; i < search->limit; i++) {
        if (!marks[i])
            continue;

        search->marked++;
        if (i && marks[i - 1])
            VEC_LAST(search->runs).last = i;
        else
            VEC_PUSH(search->runs, (struct index_span){i, i});
    }
}

// Of two sets that are as good, the one that was tried first stays.
static void consider_set(struct set_search *search, struct index_set set)
{
    uint64_t held = 0;
    VEC_EACH(run, search->runs)
        for (uint64_t i = run->first; i <= run->last; i++)
            held += index_set_has(&set, i);

    uint64_t mistakes = (search->marked - held) + (index_set_count(&set) - held);
    if (mistakes < search->mistakes && (held == search->marked || !search->must_cover)) {
        search->best = set;
        search->mistakes = mistakes;
    }
}

// The range in which the marked indices most outnumber the others.
static struct index_set densest_range(const struct set_search *search)
{
    struct index_span best = search->runs.items[0];
    int64_t best_lead = 0, lead = 0;
    uint64_t first = 0, end = 0;
    VEC_EACH(run, search->runs) {
        lead -= (int64_t)(run->first - end);
        if (lead <= 0) {
            lead = 0;
            first = run->first;
        }

        end = run->last + 1;
        lead += (int64_t)(end - run->first);
        if (lead > best_lead) {
            best_lead = lead;
            best = (struct index_span){first, run->last};
        }
    }
    return index_set_of_range(best.first, best.last, search->limit);
}

// The distance from the start of one run to that of the next, if most of them have the same. It is Boyer and Moore's
// majority vote.
static uint64_t usual_distance(const index_span_list *runs)
{
    uint64_t leader = 0, lead = 0;
    for (size_t i = 1; i < runs->count; i++) {
        uint64_t distance = runs->items[i].first - runs->items[i - 1].first;
        if (!lead)
            leader = distance;
        lead = distance == leader ? lead + 1 : lead - 1;
    }
    return leader;
}

// Finds the remainders by the period that are common among the marked indices. Gives false unless they make one run.
static bool fold(const struct set_search *search, uint64_t period, uint64_t *phase, uint64_t *length)
{
    AUTO_FREE uint32_t *counts = NEW_ARRAY(uint32_t, period);
    uint32_t most = 0;
    VEC_EACH(run, search->runs) {
        for (uint64_t i = run->first; i <= run->last; i++) {
            counts[i % period]++;
            most = MAX(most, counts[i % period]);
        }
    }

    uint32_t least = search->must_cover ? 1 : most / 2 + 1;
    unsigned starts = 0;
    *length = 0;
    for (uint64_t i = 0; i < period; i++) {
        *length += counts[i] >= least;
        if (counts[i] >= least && counts[(i + period - 1) % period] < least) {
            starts++;
            *phase = i;
        }
    }
    return starts == 1;
}

static void consider_period(struct set_search *search, uint64_t period)
{
    uint64_t phase = 0, length;
    if (period < 2 || period > search->limit / 2 || !search->mistakes || !fold(search, period, &phase, &length))
        return;

    // The set starts with the run that holds or follows the first marked index.
    uint64_t lowest = search->runs.items[0].first;
    uint64_t into_period = (lowest + period - phase) % period;
    uint64_t first = lowest + period - into_period;
    if (into_period < length && into_period <= lowest)
        first = lowest - into_period;

    // Any two runs have a distance, so two are a pattern only if there is no room for a third.
    uint64_t last = VEC_LAST(search->runs).last;
    bool fills_axis = first < period && first + 2 * period >= search->limit;
    bool repeats = search->runs.count > 2 ? last >= first + 2 * period : fills_axis;
    if (!repeats || last < first + period)
        return;

    struct index_set set = index_set_of_range(first, last, search->limit);
    set.period = period;
    set.run = length;
    consider_set(search, set);
}

static struct index_set find_set(const bool *marks, uint64_t limit, bool must_cover)
{
    struct set_search search = {.limit = limit, .must_cover = must_cover, .mistakes = UINT64_MAX};
    list_runs(marks, &search);
    if (!search.runs.count)
        return (struct index_set){.limit = limit};

    consider_set(&search, index_set_of_range(search.runs.items[0].first, VEC_LAST(search.runs).last, limit));
    consider_set(&search, densest_range(&search));

    consider_period(&search, usual_distance(&search.runs));
    for (uint64_t period = 2; period <= LONGEST_PERIOD_TRIED; period *= 2)
        consider_period(&search, period);

    if (search.runs.count <= MOST_INDEX_RANGES) {
        struct index_set listed = {.limit = limit, .range_count = (unsigned)search.runs.count};
        memcpy(listed.ranges, search.runs.items, VEC_BYTES(search.runs));
        consider_set(&search, listed);
    }

    VEC_FREE(search.runs);
    return search.best;
}

struct index_set index_set_fit(const bool *marks, uint64_t limit)
{
    return find_set(marks, limit, false);
}

struct index_set index_set_cover(const bool *marks, uint64_t limit)
{
    return find_set(marks, limit, true);
}
