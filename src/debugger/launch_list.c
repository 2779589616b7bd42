// Folds the entries that were asked for, chooses the rows to show, and fills in only those.
#include "debugger/launch_list.h"

#include "base/assert.h"
#include "debugger/launches/folding.h"
#include "debugger/launches/rows.h"
#include "debugger/motion/travel.h"
#include "debugger/state.h"
#include "symbols/names.h"

// A list that is longer than this is folded further, if rounds that are only similar allow that.
enum { COMFORTABLE_ROWS = 40 };

// A row that could be shown. A loop's is followed by those of its first round.
struct candidate_row {
    const struct folded_part *part;
    unsigned depth;
    size_t end;             // The index that follows it and its body.
    bool is_wanted;         // It passes the filter, or a row of its body does.
    struct launch_row *row; // Null unless it is shown.
};

struct list_maker {
    struct debugger *debugger;
    struct launch_query query;
    unsigned interruptions;
    struct entry_survey survey;

    size_t first, end;        // The entries that are listed. The folding counts from the first.
    uint64_t *classes;        // Of those entries.
    size_t *launches_before;  // For each of them, and for their end, how many of them have started a launch.
    struct name_map verdicts; // For each kernel, whether it passes the filter.

    struct folding folding;
    VEC(struct candidate_row) candidates;
    size_t wanted_count;
};

static void release_maker(struct list_maker *maker)
{
    entry_survey_release(&maker->survey);
    free(maker->classes);
    free(maker->launches_before);
    name_map_release(&maker->verdicts);
    folding_release(&maker->folding);
    VEC_FREE(maker->candidates);
}

// Which entries are listed

static size_t find_launch_from(const struct entry_survey *survey, uint64_t launch_number)
{
    for (size_t number = survey->status.first; number < survey->status.end; number++) {
        const struct timeline_entry *entry = timeline_entry(survey->device, number);
        if (entry_starts_launch(entry) && entry->launch_number >= launch_number)
            return number;
    }
    return survey->status.end;
}

static struct error *choose_entries(struct list_maker *maker)
{
    const struct launch_query *query = &maker->query;
    const struct entry_survey *survey = &maker->survey;
    maker->first = survey->status.first;
    maker->end = survey->status.end;

    if (query->end_entry) {
        maker->first = MAX(maker->first, query->first_entry);
        maker->end = MAX(maker->first, MIN(maker->end, query->end_entry));
        return NULL;
    }
    if (!query->first_launch)
        return NULL;

    if (!survey->last_launch)
        return error_new("The history of this run has no launch.");
    if (query->first_launch > survey->last_launch)
        return error_new("There is no launch %lu: the latest is %lu.", query->first_launch, survey->last_launch);
    if (query->last_launch < survey->first_launch)
        return error_new("The launches before %lu have been forgotten. `set history-budget` keeps more.",
                         survey->first_launch);

    maker->first = find_launch_from(survey, query->first_launch);
    if (query->last_launch < survey->last_launch)
        maker->end = find_launch_from(survey, query->last_launch + 1);
    return NULL;
}

static void count_launches(struct list_maker *maker)
{
    size_t count = maker->end - maker->first;
    maker->launches_before = NEW_ARRAY(size_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        const struct timeline_entry *entry = timeline_entry(maker->survey.device, maker->first + i);
        maker->launches_before[i + 1] = maker->launches_before[i] + entry_starts_launch(entry);
    }
}

// Folding

static bool passes_filter(struct list_maker *maker, const struct folded_part *run)
{
    if (!maker->query.kernel)
        return true;

    const struct timeline_entry *entry = timeline_entry(maker->survey.device, maker->first + run->first);
    if (!entry_is_launch(entry) || !entry->name)
        return false;

    // Matching demangles the name, which is too slow to do for each launch.
    bool *passes = name_map_find(&maker->verdicts, entry->name);
    if (!passes) {
        passes = ARENA_NEW(maker->survey.arena, bool);
        *passes = name_matches(maker->query.kernel, entry->name);
        name_map_put(&maker->verdicts, entry->name, strlen(entry->name), passes);
    }
    return *passes;
}

// Gives whether the part is wanted. A loop has at least two rounds, so the nesting is at most the logarithm of the
// number of entries.
static bool add_candidates(struct list_maker *maker, const struct folded_part *part, unsigned depth)
{
    size_t index = maker->candidates.count;
    VEC_PUSH(maker->candidates, {.part = part, .depth = depth});

    bool is_wanted = !part->body_size && passes_filter(maker, part);
    for (size_t i = 0; i < part->body_size; i++)
        is_wanted |= add_candidates(maker, &maker->folding.inner.items[part->body + i], depth + 1);

    maker->candidates.items[index].end = maker->candidates.count;
    maker->candidates.items[index].is_wanted = is_wanted;
    maker->wanted_count += is_wanted;
    return is_wanted;
}

static struct error *fold_by(struct list_maker *maker, enum folding_rule rule)
{
    folding_release(&maker->folding);
    maker->folding = folding_begin(maker->classes, maker->end - maker->first, rule);
    while (folding_advance(&maker->folding))
        if (debugger_interruptions(maker->debugger) != maker->interruptions)
            return error_new("Interrupted.");

    maker->candidates.count = 0;
    maker->wanted_count = 0;
    VEC_EACH(part, maker->folding.outer)
        add_candidates(maker, part, 0);
    return NULL;
}

// Each rule hides more than the one before, so it is used only if the list would otherwise be too long.
static struct error *fold(struct list_maker *maker)
{
    const struct launch_query *query = &maker->query;
    if (query->first_launch || query->end_entry) {
        TRY(fold_by(maker, FOLD_NOTHING));
        if (maker->wanted_count <= query->most_rows)
            return NULL;
    }

    TRY(fold_by(maker, FOLD_EQUAL_ROUNDS));
    if (maker->wanted_count <= MIN(COMFORTABLE_ROWS, query->most_rows))
        return NULL;
    return fold_by(maker, FOLD_SIMILAR_ROUNDS);
}

// Choosing the rows

static bool covers(const struct list_maker *maker, const struct folded_part *part, size_t entry)
{
    return maker->first + part->first <= entry && entry < maker->first + part->end;
}

// Of a list that is too long, this shows the start, the end, the session's launch, and the loops that hold those rows.
static void choose_rows(struct list_maker *maker)
{
    size_t half = maker->query.most_rows / 2;
    size_t rank = maker->wanted_count;
    size_t next_shown = maker->candidates.count;

    for (size_t i = maker->candidates.count; i-- > 0;) {
        struct candidate_row *candidate = &maker->candidates.items[i];
        if (!candidate->is_wanted)
            continue;

        rank--;
        bool is_near_end = rank < half || maker->wanted_count - rank <= maker->query.most_rows - half;
        bool holds_shown_row = next_shown < candidate->end;
        if (is_near_end || holds_shown_row || covers(maker, candidate->part, maker->survey.current)) {
            candidate->row = ARENA_NEW(maker->survey.arena, struct launch_row);
            next_shown = i;
        }
    }
}

// Filling them in

// Adds one occurrence of a candidate to its row. A part that is folded together with it has the same structure.
static void add_occurrence(struct list_maker *maker, size_t index, const struct folded_part *part)
{
    struct launch_row *row = maker->candidates.items[index].row;
    if (!row)
        return;

    bool is_first = !row->times.most;
    count_range_add(&row->times, part->times, is_first);
    if (!part->body_size) {
        for (size_t i = part->first; i < part->end; i++)
            row_add_entry(&maker->survey, row, maker->first + i);
        return;
    }

    for (size_t round = 0; round < part->times; round++) {
        const struct folded_part *body = &maker->folding.inner.items[part->body + round * part->body_size];
        size_t launches = maker->launches_before[body[part->body_size - 1].end] - maker->launches_before[body->first];
        count_range_add(&row->launches_per_round, launches, is_first && round == 0);

        size_t inner = index + 1;
        for (size_t i = 0; i < part->body_size; i++) {
            add_occurrence(maker, inner, &body[i]);
            inner = maker->candidates.items[inner].end;
        }
    }
}

// The part holds the session's launch, and is an occurrence of the candidate.
static void mark_current(struct list_maker *maker, size_t index, const struct folded_part *part)
{
    const struct candidate_row *candidates = maker->candidates.items;
    size_t inner = index + 1;
    for (size_t i = 0; i < part->times * part->body_size; i++) {
        const struct folded_part *inner_part = &maker->folding.inner.items[part->body + i];
        inner = i % part->body_size ? candidates[inner].end : index + 1;
        if (candidates[inner].row && covers(maker, inner_part, maker->survey.current)) {
            mark_current(maker, inner, inner_part);
            return;
        }
    }

    candidates[index].row->is_current = true;
    candidates[index].row->current_launch = timeline_entry(maker->survey.device, maker->survey.current)->launch_number;
}

static void fill_rows(struct list_maker *maker)
{
    for (size_t i = 0; i < maker->candidates.count; i = maker->candidates.items[i].end) {
        const struct candidate_row *candidate = &maker->candidates.items[i];
        add_occurrence(maker, i, candidate->part);
        if (candidate->row && covers(maker, candidate->part, maker->survey.current))
            mark_current(maker, i, candidate->part);
    }
}

static void gather_rows(const struct list_maker *maker, struct launch_list *list)
{
    VEC(struct launch_row) rows = {0};
    VEC_EACH(candidate, maker->candidates) {
        if (!candidate->is_wanted)
            continue;

        size_t first = maker->first + candidate->part->first;
        size_t end = maker->first + candidate->part->end;
        if (candidate->row) {
            VEC_PUSH(rows, *candidate->row);
            VEC_LAST(rows).kind = candidate->part->body_size ? LAUNCH_ROW_LOOP : LAUNCH_ROW_ENTRIES;
        } else if (rows.count && VEC_LAST(rows).kind == LAUNCH_ROW_GAP) {
            struct launch_row *gap = &VEC_LAST(rows);
            gap->times.least = ++gap->times.most;
            gap->end_entry = MAX(gap->end_entry, end);
            continue;
        } else {
            VEC_PUSH(rows, {.kind = LAUNCH_ROW_GAP, .times = {1, 1}});
        }

        VEC_LAST(rows).depth = candidate->depth;
        VEC_LAST(rows).first_entry = first;
        VEC_LAST(rows).end_entry = end;
    }

    VEC_EACH(row, rows)
        row_set_extent(&maker->survey, row, row->first_entry, row->end_entry);
    list->rows = arena_copy(maker->survey.arena, rows.items, VEC_BYTES(rows));
    list->count = rows.count;
    VEC_FREE(rows);
}

static struct error *make_list(struct list_maker *maker, struct launch_list *list)
{
    TRY(choose_entries(maker));
    maker->classes = classify_entries(&maker->survey, maker->first, maker->end);
    count_launches(maker);
    TRY(fold(maker));

    const struct entry_survey *survey = &maker->survey;
    *list = (struct launch_list){.is_folded = maker->folding.rule != FOLD_NOTHING,
                                 .first_launch = survey->first_launch,
                                 .last_launch = survey->last_launch,
                                 .has_forgotten = survey->status.first > 0,
                                 .has_several_streams = survey->has_several_streams,
                                 .has_several_gpus = survey->has_several_gpus,
                                 .is_present_in_launch = survey->status.present < survey->status.end};
    choose_rows(maker);
    fill_rows(maker);
    gather_rows(maker, list);
    return NULL;
}

// Takes over the error that says why there is no timeline, and puts what is known all the same before it.
static struct error *tell_what_is_known(const struct debugger *debugger, struct error *error)
{
    AUTO_TEXT struct text known = {0};
    if (has_kernel(debugger)) {
        AUTO_FREE char *kernel = demangle_shortly(current_kernel(debugger)->name);
        AUTO_FREE char *site = debugger_launch_site(debugger);
        text_format(&known, "This is launch %lu, of %s", launch_number(debugger->launch), kernel);
        if (site)
            text_format(&known, ", at %s", site);
        text_add(&known, ".\n");
    }

    struct error *longer = error_new("%s%s", text_string(&known), error->message);
    error_free(error);
    return longer;
}

struct error *debugger_list_launches(struct debugger *debugger, struct launch_query query, struct arena *arena,
                                     struct launch_list *list)
{
    ASSERT(query.most_rows >= LEAST_LAUNCH_ROWS);
    struct error *no_timeline = need_timeline(debugger);
    if (no_timeline)
        return tell_what_is_known(debugger, no_timeline);

    struct list_maker maker = {.debugger = debugger,
                               .query = query,
                               .interruptions = debugger_interruptions(debugger),
                               .survey = entry_survey_make(debugger, arena)};
    struct error *error = make_list(&maker, list);
    release_maker(&maker);
    return error;
}
