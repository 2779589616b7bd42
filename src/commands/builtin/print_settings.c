// Changes a setting for device values and for gdb's alike.
#include "commands/builtin/print_settings.h"

#include <limits.h>

#include "commands/arguments.h"
#include "commands/gdb.h"
#include "commands/state.h"
#include "debugger/convenience.h"
#include "debugger/settings.h"

// These are gdb's.
enum { DEFAULT_ELEMENTS = 200, DEFAULT_REPEATS = 10 };

static struct print_settings *settings_of(struct interpreter *interpreter)
{
    return debugger_print_settings(interpreter->debugger);
}

struct error *set_pretty(struct interpreter *interpreter, const char *text)
{
    bool is_on = false;
    TRY(parse_switch_argument(text, &is_on));
    settings_of(interpreter)->is_pretty = is_on;
    return debugger_keep_for_gdb(interpreter->debugger, "set print pretty", is_on ? "on" : "off");
}

void read_pretty(struct interpreter *interpreter, struct text *value)
{
    text_add(value, settings_of(interpreter)->is_pretty ? "on" : "off");
}

struct error *set_accesses(struct interpreter *interpreter, const char *text)
{
    bool is_on = false;
    TRY(parse_switch_argument(text, &is_on));
    interpreter->hides_accesses = !is_on;
    return NULL;
}

void read_accesses(struct interpreter *interpreter, struct text *value)
{
    text_add(value, interpreter->hides_accesses ? "off" : "on");
}

// Limits

static void add_limit(unsigned limit, unsigned fallback, struct text *text)
{
    if (limit == UINT_MAX)
        text_add(text, "unlimited");
    else
        text_format(text, "%u", limit ? limit : fallback);
}

// As in gdb, zero means no limit.
static struct error *set_limit(struct interpreter *interpreter, const char *subject, const char *text, unsigned *limit)
{
    int64_t number = 0;
    if (!*text)
        return error_new("Give a number, or \"unlimited\".");
    if (!starts_with("unlimited", text))
        TRY(debugger_integer(interpreter->debugger, text, &number));
    if (number < 0 || number > INT_MAX)
        return error_new("Give a number from 0 to %d, or \"unlimited\".", INT_MAX);

    AUTO_TEXT struct text value = {0};
    *limit = number ? (unsigned)number : UINT_MAX;
    add_limit(*limit, 0, &value);
    return debugger_keep_for_gdb(interpreter->debugger, subject, text_string(&value));
}

struct error *set_elements(struct interpreter *interpreter, const char *text)
{
    return set_limit(interpreter, "set print elements", text, &settings_of(interpreter)->most_elements);
}

void read_elements(struct interpreter *interpreter, struct text *value)
{
    add_limit(settings_of(interpreter)->most_elements, DEFAULT_ELEMENTS, value);
}

struct error *set_repeats(struct interpreter *interpreter, const char *text)
{
    return set_limit(interpreter, "set print repeats", text, &settings_of(interpreter)->repeat_threshold);
}

void read_repeats(struct interpreter *interpreter, struct text *value)
{
    add_limit(settings_of(interpreter)->repeat_threshold, DEFAULT_REPEATS, value);
}

// Showing

static struct error *show(struct interpreter *interpreter, const char *subject,
                          void (*read)(struct interpreter *, struct text *))
{
    AUTO_TEXT struct text value = {0};
    read(interpreter, &value);
    sink_print(interpreter->out, "%s is %s.\n", subject, text_string(&value));
    return NULL;
}

struct error *show_pretty(struct interpreter *interpreter, const char *text)
{
    return show(interpreter, "Pretty formatting of structures", read_pretty);
}

struct error *show_accesses(struct interpreter *interpreter, const char *text)
{
    return show(interpreter, "Listing of loads and stores at stops in optimised code", read_accesses);
}

struct error *show_elements(struct interpreter *interpreter, const char *text)
{
    return show(interpreter, "Limit on string chars or array elements to print", read_elements);
}

struct error *show_repeats(struct interpreter *interpreter, const char *text)
{
    return show(interpreter, "Threshold for repeated print elements", read_repeats);
}

// gdb's own settings

// Device values have nothing that these could change.
static const char host_print_settings[] = "object|static-members|vtbl|demangle|asm-demangle|sevenbit-strings|symbol|"
                                          "symbol-filename|max-symbolic-offset|entry-values|pascal_static-members";
static const char host_settings[] = "disassembly-flavor|max-value-size|demangle-style|overload-resolution|"
                                    "debug-file-directory|solib-search-path";
// The user may expect these to change device values too.
static const char partial_print_settings[] =
    "address|array|array-indexes|null-stop|union|max-depth|characters|nibbles|frame-arguments|raw-values";

static bool starts_with_one_of(const char *text, const char *words)
{
    return take_word(&text, words);
}

bool is_gdbs_setting(const char *text)
{
    if (!take_abbreviation(&text, "print"))
        return starts_with_one_of(text, host_settings);
    return starts_with_one_of(text, host_print_settings) || starts_with_one_of(text, partial_print_settings);
}

struct error *set_for_gdb(struct interpreter *interpreter, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    const char *group = take_abbreviation(&text, "print") ? "print " : "";
    int length = (int)command_word_length(text);
    const char *subject = arena_format(&arena, "set %s%.*s", group, length, text);
    TRY(debugger_keep_for_gdb(interpreter->debugger, subject, skip_spaces(text + length)));

    if (starts_with_one_of(text, partial_print_settings) && !gdb_takes_commands(interpreter))
        sink_print(interpreter->errors, "`%s` is not supported for device values, so it changes only the host's.\n",
                   subject);
    return NULL;
}
