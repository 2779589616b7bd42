// Words a finding: where it is, what it is, how the thread got there, and the other places that are involved.
#include "commands/wording/findings.h"

#include "base/encoding.h"
#include "binary/executable.h"
#include "binary/sources.h"
#include "commands/wording/threads.h"
#include "device/findings.h"
#include "symbols/host.h"

enum { MOST_CALLERS = 8, LONGEST_NAME = 100 };

// A related place that has any other role gets no note.
static const struct {
    const char *role;
    const char *note;
} role_notes[] = {
    {"other-access", "the other access is here"},
    {"skipped-to", "that thread is here"},
    {"waiting", "threads wait here"},
    {"noticed", "it came to light here"},
};

// Adds a line of a file to `text`, counting from one. Gives false if the file has no such line.
static bool read_line_number(FILE *file, unsigned wanted, struct text *text)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    for (unsigned number = 1; number <= wanted; number++) {
        if (getline(&line, &capacity, file) < 0)
            return false;
    }
    if (!line)
        return false;

    line[strcspn(line, "\r\n")] = 0;
    text_add_as_utf8(text, line);
    return true;
}

static void print_excerpt(const struct sink *out, const struct executable *executable,
                          const struct finding_place *place)
{
    FILE *file = place->file ? open_source(executable, place->file) : NULL;
    if (!file)
        return;

    AUTO_TEXT struct text line = {0};
    if (read_line_number(file, place->line, &line)) {
        sink_print_styled(out, STYLE_QUIET, "%5u | ", place->line);
        sink_print(out, "%s\n", text_string(&line));
    }
    fclose(file);
}

static void print_place(const struct sink *out, const struct finding_place *place)
{
    if (place->file)
        sink_print_styled(out, STYLE_FILE, "%s:%u", base_name(place->file), place->line);
    else
        sink_print(out, "warpstep");
}

static void print_function(const struct sink *out, const char *lead, const char *name)
{
    sink_print(out, "      %s ", lead);
    sink_print_styled(out, STYLE_FUNCTION, "%.*s%s", LONGEST_NAME, name, strlen(name) > LONGEST_NAME ? "..." : "");
}

// Gives the index of the frame that the finding is reported at, or the number of frames if it is at none.
static size_t find_reported_frame(const struct finding *finding)
{
    const struct finding_place *place = &finding->place;
    for (size_t i = 0; i < finding->frames.count; i++) {
        const struct finding_place *frame = &finding->frames.items[i];
        if (frame->function == place->function && frame->file == place->file && frame->line == place->line)
            return i;
    }
    return finding->frames.count;
}

// A finding is reported in the user's own code. If it is deeper, in a library, only the way in is named.
static void print_reported_frame(const struct sink *out, const struct finding *finding, size_t reported)
{
    const struct finding_place *place = &finding->place;
    if (!place->function)
        return;

    print_function(out, "in", place->function);
    if (reported > 0 && reported < finding->frames.count)
        sink_print(out, ", inside %.*s", LONGEST_NAME, finding->frames.items[reported - 1].function);
    if (place->has_thread) {
        sink_print(out, ", ");
        print_coordinates(out, place->block, place->thread);
    }
    sink_print(out, "\n");
}

// Shows the user's own callers, and the outermost frame whoever's it is.
static void print_callers(const struct sink *out, const struct finding *finding, size_t reported)
{
    size_t shown = 0;
    for (size_t i = reported + 1; i < finding->frames.count && shown < MOST_CALLERS; i++) {
        const struct finding_place *frame = &finding->frames.items[i];
        bool is_outermost = i + 1 == finding->frames.count;
        bool is_users = frame->file && !is_system_source(frame->file);
        if (!frame->function || !(is_users || is_outermost))
            continue;

        print_function(out, "called from", frame->function);
        if (frame->file) {
            sink_print(out, " at ");
            print_place(out, frame);
        }
        sink_print(out, "\n");
        shown++;
    }
}

static const char *find_note(const char *role)
{
    for (size_t i = 0; i < COUNT_OF(role_notes); i++)
        if (string_equal(role_notes[i].role, role))
            return role_notes[i].note;
    return NULL;
}

static void print_notes(const struct sink *out, const struct executable *executable, const struct finding *finding)
{
    VEC_EACH(related, finding->related) {
        const char *note = find_note(related->role);
        if (!note || !related->file || related->line == finding->place.line)
            continue;

        print_place(out, related);
        sink_print(out, ": note: %s\n", note);
        print_excerpt(out, executable, related);
    }
}

void print_finding(const struct sink *out, const struct executable *executable, const struct finding *finding)
{
    print_place(out, &finding->place);
    sink_print_styled(out, STYLE_ALARM, ": error: ");
    sink_print(out, "%s [%s]\n", finding->message, finding_kind_names[finding->kind]);
    print_excerpt(out, executable, &finding->place);

    size_t reported = find_reported_frame(finding);
    print_reported_frame(out, finding, reported);
    print_callers(out, finding, reported);

    print_notes(out, executable, finding);
    sink_flush(out);
}

void print_finding_kinds(const struct sink *out, uint32_t kinds)
{
    const char *separator = "";
    for (unsigned kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        if (kinds & CHECK_OF(kind)) {
            sink_print(out, "%s%s", separator, finding_kind_names[kind]);
            separator = ", ";
        }
    }
}
