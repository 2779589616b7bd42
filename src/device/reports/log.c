#include "device/reports/log.h"

#include "base/text.h"
#include "symbols/host.h"

static uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

static uint64_t hash_place(const struct finding_place *place)
{
    const char *name = place->file ? place->file : place->function;
    return hash_text(name ? name : "") + place->line;
}

// A cause is a kind of finding at a line, with the exceptions below.
static uint64_t hash_cause(const struct finding *finding, const struct finding_filter *filter, bool is_suppressed)
{
    uint64_t place = hash_place(&finding->place);
    uint64_t detail = 0;
    bool is_in_users_code = finding->place.file && !is_system_source(finding->place.file);
    VEC_EACH(related, finding->related) {
        // The two sides of a race are one cause, whichever came first, so their hashes are added.
        if (finding->kind == FINDING_RACE && string_equal(related->role, "other-access"))
            place += hash_place(related);

        // In a library's code, each line that launches it is a cause of its own.
        if (!is_in_users_code && string_equal(related->role, "launched"))
            detail = hash_place(related);
    }

    // With no place at all, only the message tells causes apart.
    if (!finding->place.file && !finding->place.function)
        detail = hash_text(finding->message);

    uint64_t process = filter->separates_processes ? (uint64_t)finding->pid : 0;
    uint64_t identity[] = {finding->kind, place, detail, process, is_suppressed};
    return hash_bytes(identity, sizeof identity);
}

static void destroy_finding(struct finding *finding)
{
    VEC_FREE(finding->frames);
    VEC_FREE(finding->related);
    free(finding);
}

struct finding *finding_log_add(struct finding_log *log, const struct finding_filter *filter, struct finding candidate,
                                bool *is_news)
{
    struct finding *finding = NEW(struct finding);
    *finding = candidate;
    bool is_suppressed = filter->suppresses && filter->suppresses(filter->context, finding);
    uint64_t cause = hash_cause(finding, filter, is_suppressed);

    struct finding *earlier = number_map_get(&log->by_cause, cause);
    *is_news = !earlier && !is_suppressed;
    if (earlier) {
        destroy_finding(finding);
        return earlier;
    }

    number_map_put(&log->by_cause, cause, finding);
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

    VEC_FREE(log->shown);
    VEC_FREE(log->unreported);
    arena_release(&log->text);
}
