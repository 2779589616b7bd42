#include "device/reports/log.h"

#include "device/reports/causes.h"

enum { MOST_FINDINGS_AT_LINE = 16 };

// The findings that agree in one part of their causes.
struct finding_group {
    struct finding *latest;
    size_t count;
    uint64_t instance; // That of the first.

    // When one of them was last met, and which that was.
    uint64_t occasion;
    struct finding *met;
};

static void destroy_finding(struct finding *finding)
{
    VEC_FREE(finding->related);
    VEC_FREE(finding->other_processes);
    free(finding);
}

// `section` keeps apart the findings that must never be merged.
static uint64_t make_key(uint64_t section, uint64_t hash, uint64_t detail)
{
    const uint64_t identity[] = {section, hash, detail};
    return hash_bytes(identity, sizeof identity);
}

static struct finding_group *group_for(struct finding_log *log, struct number_map *groups, uint64_t key)
{
    struct finding_group *group = number_map_get(groups, key);
    if (!group) {
        group = ARENA_NEW(&log->text, struct finding_group);
        number_map_put(groups, key, group);
    }
    return group;
}

static void join_group(struct finding_group *group, struct finding *finding, uint64_t instance)
{
    if (!group->count)
        group->instance = instance;
    group->latest = finding;
    group->count++;
}

static struct finding *find_by_cure(const struct finding_log *log, uint64_t section, const struct finding_cause *cause)
{
    for (size_t i = 0; i < COUNT_OF(cause->cures) && cause->cures[i]; i++) {
        struct finding *same = number_map_get(&log->by_cure, make_key(section, cause->cures[i], 0));
        if (same)
            return same;
    }
    return NULL;
}

// Gives the finding that stands for the cause. It is `finding` itself if the cause is new.
static struct finding *find_or_enter(struct finding_log *log, uint64_t section, const struct finding_cause *cause,
                                     struct finding_group *same_calls, struct finding *finding)
{
    uint64_t key = make_key(section, cause->calls, cause->data);
    struct finding *same = number_map_get(&log->by_cause, key);
    if (!same)
        same = find_by_cure(log, section, cause);
    if (same)
        return same;

    if (cause->occasion && cause->occasion == same_calls->occasion)
        return same_calls->met;
    if (same_calls->count && same_calls->instance != cause->instance)
        return same_calls->latest;

    struct finding_group *same_lines = group_for(log, &log->by_lines, make_key(section, cause->lines, 0));
    if (same_lines->count == MOST_FINDINGS_AT_LINE)
        return same_lines->latest;

    join_group(same_calls, finding, cause->instance);
    join_group(same_lines, finding, cause->instance);
    number_map_put(&log->by_cause, key, finding);
    for (size_t i = 0; i < COUNT_OF(cause->cures) && cause->cures[i]; i++)
        number_map_put(&log->by_cure, make_key(section, cause->cures[i], 0), finding);
    return finding;
}

static struct finding *enter_cause(struct finding_log *log, uint64_t section, const struct finding_cause *cause,
                                   struct finding *finding)
{
    struct finding_group *same_calls = group_for(log, &log->by_calls, make_key(section, cause->calls, 0));
    same_calls->met = find_or_enter(log, section, cause, same_calls, finding);
    same_calls->occasion = cause->occasion;
    return same_calls->met;
}

static void note_process(struct finding *earlier, const struct finding *repeat)
{
    if (repeat->pid == earlier->pid)
        return;
    VEC_EACH(other, earlier->other_processes)
        if (other->pid == repeat->pid)
            return;
    VEC_PUSH(earlier->other_processes, {repeat->pid, repeat->whereabouts.rank});
}

struct finding *finding_log_add(struct finding_log *log, const struct finding_filter *filter, struct finding candidate,
                                const struct finding_cause *cause, bool *is_news)
{
    struct finding *finding = NEW(struct finding);
    *finding = candidate;
    bool is_suppressed = filter->suppresses && filter->suppresses(filter->context, finding);
    uint64_t process = filter->separates_processes ? (uint64_t)finding->pid : 0;

    struct finding *entered = enter_cause(log, make_key(process, is_suppressed, 0), cause, finding);
    *is_news = entered == finding && !is_suppressed;
    if (entered != finding) {
        note_process(entered, finding);
        destroy_finding(finding);
        return entered;
    }

    if (is_suppressed)
        log->suppressed_count++;
    else
        VEC_PUSH(log->shown, finding);
    return finding;
}

void finding_log_withdraw(struct finding_log *log, const struct finding *finding)
{
    for (size_t i = 0; i < log->shown.count; i++) {
        if (log->shown.items[i] == finding) {
            VEC_REMOVE(log->shown, i);
            return;
        }
    }
}

void finding_log_announce(struct finding_log *log, struct finding *finding)
{
    VEC_PUSH(log->unreported, finding);
}

const struct finding *finding_log_take_unreported(struct finding_log *log)
{
    if (!log->unreported.count)
        return NULL;

    const struct finding *oldest = log->unreported.items[0];
    VEC_REMOVE(log->unreported, 0);
    return oldest;
}

void finding_log_release(struct finding_log *log)
{
    for (size_t i = 0; i < log->by_cause.capacity; i++)
        if (log->by_cause.entries[i].value)
            destroy_finding(log->by_cause.entries[i].value);
    number_map_release(&log->by_cause);
    number_map_release(&log->by_calls);
    number_map_release(&log->by_lines);
    number_map_release(&log->by_cure);
    number_map_release(&log->host_places);
    ownership_release(&log->ownership);

    VEC_FREE(log->shown);
    VEC_FREE(log->unreported);
    arena_release(&log->text);
}
