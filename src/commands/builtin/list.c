// `list`, which shows source lines and remembers where it left off.
#include "binary/sources.h"
#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/wording/source.h"
#include "debugger/breakpoints/places.h"
#include "debugger/frame.h"
#include "debugger/host/queries.h"
#include "debugger/session.h"

unsigned list_size(const struct interpreter *interpreter)
{
    enum { USUAL_SIZE = 10 };
    return interpreter->list_size ? interpreter->list_size : USUAL_SIZE;
}

struct line_range {
    struct source_position first;
    unsigned long last; // Zero for the usual number of lines.
};

// gdb's answer begins as in `Line 7 of "a.cpp"`, whether or not the line has code.
static bool locate_on_host(struct interpreter *interpreter, const char *place, struct source_position *position)
{
    if (!host_has_symbols(interpreter->debugger))
        return false;

    AUTO_TEXT struct text command = {0};
    AUTO_TEXT struct text answer = {0};
    text_format(&command, "info line %s", place);
    error_free(host_query(interpreter->debugger, command.bytes, &answer));
    const char *quote = strchr(text_string(&answer), '"');
    if (!starts_with(text_string(&answer), "Line ") || !quote)
        return false;

    position->line = (unsigned)strtoul(answer.bytes + strcspn(answer.bytes, "0123456789"), NULL, 10);
    position->file = arena_string(&interpreter->arena, quote + 1, strcspn(quote + 1, "\""));
    AUTO_ARENA struct arena arena = {0};
    return locate_source(debugger_executable(interpreter->debugger), position->file, &arena) != NULL;
}

// A bare number is a line of the file that was last listed. No place at all is the selected frame's, or else the
// start of the program's source.
static struct error *locate(struct interpreter *interpreter, const char *place, struct source_position *position)
{
    const char *listed_file = interpreter->list.next.file;
    if (listed_file && is_all_digits(place)) {
        unsigned long line = strtoul(place, NULL, 10);
        *position = (struct source_position){.file = listed_file, .line = (unsigned)MIN(line, INT32_MAX)};
        return NULL;
    }

    if (!*place && frame_selected(interpreter->debugger).side == FRAME_ABSENT)
        place = "1";
    struct error *error = debugger_locate(interpreter->debugger, place, position);
    if (!error || !*place || !locate_on_host(interpreter, place, position))
        return error;

    error_free(error);
    return NULL;
}

// Reads "FIRST,LAST", or "PLACE", which stands for the lines around it.
static struct error *parse_range(struct interpreter *interpreter, const char *argument, struct line_range *range)
{
    bool has_template_arguments = strchr(argument, '<') != NULL; // They may have commas of their own.
    const char *comma = has_template_arguments ? NULL : strchr(argument, ',');
    AUTO_FREE char *place = strndup(argument, comma ? (size_t)(comma - argument) : strlen(argument));
    TRY(as_unknown_argument(locate(interpreter, place, &range->first)));

    // The name is kept for the next `list`, and a host frame's does not last that long.
    range->first.file = arena_format(&interpreter->arena, "%s", range->first.file);
    if (comma)
        return parse_count_argument(skip_spaces(comma + 1), 0, &range->last);

    unsigned centre = range->first.line;
    unsigned before = list_size(interpreter) / 2;
    range->first.line = centre > before ? centre - before : 1;
    return NULL;
}

static struct error *find_range_before(const struct list_state *listed, unsigned size, struct line_range *range)
{
    if (listed->first_line <= 1)
        return error_new("Already at the start of %s.", base_name(listed->next.file));

    unsigned last = listed->first_line - 1;
    range->first.file = listed->next.file;
    range->first.line = last > size ? last - size + 1 : 1;
    range->last = last;
    return NULL;
}

static struct error *print_range(struct interpreter *interpreter, struct line_range range)
{
    struct source_position first = range.first;
    const struct source_file *source =
        source_cache_load(&interpreter->sources, interpreter->debugger, first.file, interpreter->errors);
    if (source->problem)
        return error_new("Cannot read %s: %s.", first.file, source->problem);
    if (first.line > source->line_count)
        return error_new("Line %u is out of range; %s has %u lines.", first.line, base_name(first.file),
                         source->line_count);

    unsigned last = range.last ? (unsigned)MIN(range.last, UINT32_MAX) : first.line + list_size(interpreter) - 1;
    unsigned count = print_source_lines(interpreter, first.file, first.line, last);
    interpreter->list = (struct list_state){.first_line = first.line, .next = {first.file, first.line + count}};
    return NULL;
}

static struct error *list_source(struct interpreter *interpreter, const char *argument, int variant)
{
    bool has_listed = interpreter->list.next.file != NULL;
    bool goes_back = string_equal(argument, "-");

    struct line_range range = {0};
    if (has_listed && goes_back)
        TRY(find_range_before(&interpreter->list, list_size(interpreter), &range));
    else if (has_listed && !*argument)
        range.first = interpreter->list.next;
    else
        TRY(parse_range(interpreter, argument, &range));

    TRY(print_range(interpreter, range));
    set_repeat_line(interpreter, "%s", goes_back ? "list -" : "list");
    return NULL;
}

const struct command list_commands[] = {
    {"list", "l", .run = list_source, .completion = COMPLETE_PLACE, .syntax = "[PLACE | FIRST,LAST | -]",
     .help = "Show source lines."},
    {0},
};
