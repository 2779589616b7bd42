// Tells the findings apart in as few words as will do.
#include "cli/finding_list.h"

#include "commands/wording/plural.h"

enum { MOST_PROCESSES_NAMED = 8 };

static bool shares_its_line(const struct check_report *report, const struct finding *finding)
{
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct finding *other = report->findings[i];
        bool is_alike = other != finding && other->kind == finding->kind && other->place.line == finding->place.line;
        if (is_alike && other->place.file && string_equal(other->place.file, finding->place.file))
            return true;
    }
    return false;
}

static void print_own_caller(const struct sink *log, const struct finding_place *place)
{
    bool is_past_place = false;
    for (size_t i = 0; i < place->frame_count; i++) {
        const struct finding_place *frame = &place->frames[i];
        if (frame->is_own && is_past_place) {
            sink_print(log, " from %s:%u", base_name(frame->file), frame->line);
            return;
        }
        is_past_place |= frame->is_own;
    }
}

static void print_process(const struct sink *log, pid_t pid, int rank)
{
    if (rank >= 0)
        sink_print(log, "rank %d", rank);
    else
        sink_print(log, "process %d", pid);
}

// The finding's message names only the first process, since the others came to it later.
static void print_processes(const struct sink *log, const struct finding *finding)
{
    size_t count = 1 + finding->other_processes.count;
    if (count == 1)
        return;

    sink_print(log, ", in ");
    print_process(log, finding->pid, finding->whereabouts.rank);
    for (size_t i = 1; i < count && i < MOST_PROCESSES_NAMED; i++) {
        const struct other_process *other = &finding->other_processes.items[i - 1];
        sink_print(log, ", ");
        print_process(log, other->pid, other->rank);
    }
    if (count > MOST_PROCESSES_NAMED)
        sink_print(log, " and %zu more", count - MOST_PROCESSES_NAMED);
}

static void print_finding_briefly(const struct sink *log, const struct check_report *report,
                                  const struct finding *finding)
{
    const struct finding_place *place = &finding->place;
    sink_print(log, "  %-14s ", finding_kind_names[finding->kind]);
    if (place->file)
        sink_print_styled(log, STYLE_FILE, "%s:%u", base_name(place->file), place->line);
    else
        sink_print_styled(log, STYLE_FUNCTION, "%.60s", place->function ? place->function : "(no line information)");

    if (place->file && shares_its_line(report, finding))
        print_own_caller(log, place);
    sink_print(log, ", %lu time%s", finding->count, plural(finding->count, "s"));
    print_processes(log, finding);
    sink_print(log, "\n");
}

void print_finding_list(const struct sink *log, const struct check_report *report)
{
    for (size_t i = 0; i < report->finding_count; i++)
        print_finding_briefly(log, report, report->findings[i]);
}
