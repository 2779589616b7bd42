// A finding, as a compiler would print an error.
#include <sys/stat.h>

#include "base/encoding.h"
#include "cli/cli.h"
#include "symbols/host.h"

enum { MOST_CALLERS = 8, LONGEST_NAME = 100 };

static void print_source_line(FILE *stream, const struct executable *executable, const struct finding_place *place)
{
    FILE *file = place->file ? open_source(executable, place->file, &(struct stat){0}) : NULL;
    AUTO_FREE char *line = NULL;
    unsigned number = 0;
    for (size_t capacity = 0; file && number < place->line && getline(&line, &capacity, file) >= 0;)
        number++;
    if (file)
        fclose(file);
    if (!number || number != place->line)
        return;
    AUTO_TEXT struct text text = {0};
    line[strcspn(line, "\r\n")] = 0;
    text_add_as_utf8(&text, line);
    say(stream, STYLE_QUIET, "%5u | ", number);
    say(stream, STYLE_PLAIN, "%s\n", text_string(&text));
}

static void print_finding_position(FILE *stream, const struct finding_place *place)
{
    if (place->file)
        say(stream, STYLE_FILE, "%s:%u", base_name(place->file), place->line);
    else
        fputs("warpstep", stream);
}

static void print_function(FILE *stream, const char *lead, const char *name)
{
    fprintf(stream, "      %s ", lead);
    say(stream, STYLE_FUNCTION, "%.*s%s", LONGEST_NAME, name, strlen(name) > LONGEST_NAME ? "..." : "");
}

static bool is_place(const struct finding_place *frame, const struct finding_place *place)
{
    return frame->function == place->function && frame->file == place->file && frame->line == place->line;
}

// The user's own frames are what matters. A library's are shown only where it was entered.
static void print_frames(FILE *stream, const struct finding *finding)
{
    const struct finding_place *frames = finding->frames.items, *place = &finding->place;
    size_t own = 0, count = finding->frames.count, shown = 0;
    while (own < count && !is_place(&frames[own], place))
        own++;
    if (place->function) {
        print_function(stream, "in", place->function);
        if (own && own < count)
            say(stream, STYLE_PLAIN, ", inside %.*s", LONGEST_NAME, frames[own - 1].function);
        fputs(place->has_thread ? ", " : "", stream);
        if (place->has_thread)
            print_coordinates(stream, place->block, place->thread);
        fputs("\n", stream);
    }
    for (size_t i = own + 1; i < count && shown < MOST_CALLERS; i++) {
        if (!frames[i].function || (i + 1 < count && (!frames[i].file || is_system_source(frames[i].file))))
            continue;
        shown++;
        print_function(stream, "called from", frames[i].function);
        fputs(frames[i].file ? " at " : "", stream);
        if (frames[i].file)
            print_finding_position(stream, &frames[i]);
        fputs("\n", stream);
    }
}

static const char *note_for(const char *role)
{
    static const char *const notes[] = {"the other access is here", "that thread is here", "threads wait here",
                                        "it came to light here"};
    int index = word_index("other-access|skipped-to|waiting|noticed", role, strlen(role));
    return index < 0 ? NULL : notes[index];
}

void print_finding(FILE *stream, const struct executable *executable, const struct finding *finding)
{
    fflush(stdout);
    print_finding_position(stream, &finding->place);
    say(stream, STYLE_ALARM, ": error: ");
    say(stream, STYLE_PLAIN, "%s [%s]\n", finding->message, finding_kind_names[finding->kind]);
    print_source_line(stream, executable, &finding->place);
    print_frames(stream, finding);
    VEC_EACH(related, finding->related) {
        const char *note = note_for(related->role);
        if (!note || !related->file || related->line == finding->place.line)
            continue;
        print_finding_position(stream, related);
        fprintf(stream, ": note: %s\n", note);
        print_source_line(stream, executable, related);
    }
    fflush(stream);
}
