// Words a finding: where it is, what it is, how the thread got there, and the other places that are involved.
#include "commands/wording/findings.h"

#include "base/text.h"
#include "binary/executable.h"
#include "binary/sources.h"
#include "commands/wording/threads.h"
#include "device/findings.h"
#include "symbols/host.h"

enum {
    LONGEST_NAME = 100,
    MOST_REPEATS = 3,     // A recursion's line is shown this often, and no more.
    MOST_HOST_FRAMES = 8, // These share one line.
};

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

static void print_excerpt(const struct sink *out, const struct executable *executable,
                          const struct finding_place *place)
{
    FILE *file = place->file ? open_source(executable, place->file) : NULL;
    if (!file)
        return;

    AUTO_TEXT struct text line = {0};
    if (read_source_line(file, place->line, &line)) {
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

// Stacks

static void print_function(const struct sink *out, const char *lead, const char *name)
{
    sink_print(out, "      %s ", lead);
    sink_print_styled(out, STYLE_FUNCTION, "%.*s%s", LONGEST_NAME, name, strlen(name) > LONGEST_NAME ? "..." : "");
}

static void print_frame(const struct sink *out, const char *lead, const struct finding_place *frame)
{
    print_function(out, lead, frame->function ? frame->function : "??");
    if (frame->file) {
        sink_print(out, " at ");
        print_place(out, frame);
    }
}

static void end_with_thread(const struct sink *out, const struct finding_place *place)
{
    if (place->has_thread) {
        sink_print(out, ", ");
        print_coordinates(out, place->block, place->thread);
    } else if (place->has_warp) {
        sink_print(out, ", ");
        print_warp(out, place->block, place->warp);
    }
    sink_print(out, "\n");
}

static bool is_same_frame(const struct finding_place *a, const struct finding_place *b)
{
    return a->function == b->function && a->file == b->file && a->line == b->line;
}

// Gives the index of the place's own frame, or the number of frames if it has none.
static size_t find_own_frame(const struct finding_place *place)
{
    size_t index = 0;
    while (index < place->frame_count && !is_same_frame(&place->frames[index], place))
        index++;
    return index;
}

static size_t count_repeats(const struct finding_place *place, size_t index)
{
    size_t count = 0;
    for (size_t i = 0; i < index; i++)
        count += is_same_frame(&place->frames[i], &place->frames[index]);
    return count;
}

// The frames in CUDA's own headers are many and say little, so only a `whole` stack has them.
static bool is_shown(const struct finding_place *frame, bool whole)
{
    return whole || (frame->file && !is_system_source(frame->file));
}

static void print_callers(const struct sink *out, const struct finding_place *place, size_t callee, bool whole)
{
    bool is_in_gap = false;
    for (size_t i = callee + 1; i < place->frame_count; i++) {
        bool is_outermost = i + 1 == place->frame_count;
        if (!is_outermost && !is_shown(&place->frames[i], whole))
            continue;

        // A test runner or a model has dozens of frames of its own around each of the user's.
        if (place->frames[i].is_python && !place->frames[i].is_own && place->is_own)
            continue;

        bool is_repeat = count_repeats(place, i) >= MOST_REPEATS;
        if (!is_repeat) {
            print_frame(out, "called from", &place->frames[i]);
            sink_print(out, "\n");
        } else if (!is_in_gap) {
            sink_print(out, "      ...\n");
        }
        is_in_gap = is_repeat;
    }
}

static void print_stack(const struct sink *out, const struct finding_place *place, bool whole)
{
    if (!place->function)
        return;

    // The place of a kernel that is wholly a library's is its launch, which is not among its frames.
    size_t own = find_own_frame(place);
    if (place->frame_count && own == place->frame_count) {
        print_frame(out, "in", &place->frames[0]);
        end_with_thread(out, place);
        print_callers(out, place, 0, true);
        return;
    }

    for (size_t i = 0; i < own; i++) {
        if (is_shown(&place->frames[i], whole)) {
            print_frame(out, "inside", &place->frames[i]);
            sink_print(out, "\n");
        }
    }

    print_function(out, "in", place->function);
    const struct finding_place *entered = own > 0 ? &place->frames[own - 1] : NULL;
    if (entered && entered->function && !is_shown(entered, whole))
        sink_print(out, ", inside %.*s", LONGEST_NAME, entered->function);
    end_with_thread(out, place);
    print_callers(out, place, own, whole);
}

// Related places

static size_t count_own_frames(const struct finding_place *place)
{
    size_t count = 0;
    for (size_t i = 0; i < place->frame_count; i++)
        count += place->frames[i].is_own;
    return count;
}

// The message has the line of a launch or an allocation. If that is in a wrapper, its callers tell which one it was.
static void print_host_callers(const struct sink *out, const struct finding_place *place)
{
    if (count_own_frames(place) < 2)
        return;

    bool is_of_other = string_equal(place->role, "other-launched");
    sink_print(out, "      %s at ", is_of_other ? "the other was launched" : place->role);

    size_t shown = 0;
    for (size_t i = 0; i < place->frame_count && shown < MOST_HOST_FRAMES; i++) {
        if (place->frames[i].is_own) {
            sink_print(out, "%s", shown ? ", from " : "");
            print_place(out, &place->frames[i]);
            shown++;
        }
    }
    sink_print(out, "\n");
}

static bool is_host_call(const char *role)
{
    return word_index("launched|other-launched|allocated|freed", role, strlen(role)) >= 0;
}

static const char *find_note(const char *role)
{
    for (size_t i = 0; i < COUNT_OF(role_notes); i++)
        if (string_equal(role_notes[i].role, role))
            return role_notes[i].note;
    return NULL;
}

// A note at the finding's own line adds nothing, unless the way there is another.
static bool repeats_finding(const struct finding_place *related, const struct finding_place *place)
{
    if (related->line != place->line || !place->file || !string_equal(related->file, place->file))
        return false;
    if (!related->frame_count)
        return true;
    if (related->frame_count != place->frame_count)
        return false;

    for (size_t i = 0; i < related->frame_count; i++)
        if (related->frames[i].line != place->frames[i].line)
            return false;
    return true;
}

static void print_notes(const struct sink *out, const struct executable *executable, const struct finding *finding)
{
    VEC_EACH(related, finding->related) {
        const char *note = find_note(related->role);
        if (!note || !related->file)
            continue;

        // Both accesses of a race have their stacks, if there is more to them than one line.
        bool is_other_access = string_equal(related->role, "other-access");
        if (repeats_finding(related, &finding->place) && !(is_other_access && related->frame_count > 1))
            continue;

        print_place(out, related);
        sink_print(out, ": note: %s\n", note);
        print_excerpt(out, executable, related);
        if (is_other_access || related->frame_count > 1)
            print_stack(out, related, is_other_access);
    }
}

void print_finding(const struct sink *out, const struct executable *executable, const struct finding *finding)
{
    print_place(out, &finding->place);
    sink_print_styled(out, STYLE_ALARM, ": error: ");
    sink_print(out, "%s [%s]\n", finding->message, finding_kind_names[finding->kind]);
    print_excerpt(out, executable, &finding->place);
    print_stack(out, &finding->place, finding->kind == FINDING_RACE);

    VEC_EACH(related, finding->related)
        if (is_host_call(related->role))
            print_host_callers(out, related);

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
