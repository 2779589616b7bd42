// Opens the log, and writes to it.
#include "commands/logging.h"

#include "commands/arguments.h"
#include "commands/files.h"
#include "commands/state.h"

static const char *path_of(const struct logging *logging)
{
    return logging->path ? logging->path : "gdb.txt";
}

// The sink

// A sequence that chooses a colour runs from an escape character to an 'm'.
static void write_without_colour(FILE *file, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        const char *end = bytes[i] == '\033' ? memchr(bytes + i, 'm', length - i) : NULL;
        if (end)
            i = (size_t)(end - bytes);
        else
            fputc(bytes[i], file);
    }
}

static void write_logged(void *context, const char *bytes, size_t length)
{
    const struct logged_sink *logged = context;
    FILE *file = logged->logging->file;
    if (file && logged->inner->takes_colour)
        write_without_colour(file, bytes, length);
    else if (file)
        fwrite(bytes, 1, length, file);

    if (!file || !logged->logging->redirects || logged->is_for_errors)
        sink_write_bytes(logged->inner, bytes, length);
}

static void flush_logged(void *context)
{
    const struct logged_sink *logged = context;
    if (logged->logging->file)
        fflush(logged->logging->file);
    sink_flush(logged->inner);
}

static unsigned columns_of_logged(void *context)
{
    const struct logged_sink *logged = context;
    return sink_columns(logged->inner);
}

const struct sink *logged_sink_open(struct logged_sink *logged)
{
    logged->sink = (struct sink){.context = logged,
                                 .write = write_logged,
                                 .flush = flush_logged,
                                 .columns = columns_of_logged,
                                 .takes_colour = logged->inner->takes_colour};
    return &logged->sink;
}

void logging_release(struct logging *logging)
{
    if (logging->file)
        fclose(logging->file);
    free(logging->path);
}

// The settings. Turning the log on and off prints nothing, as in a script of gdb's.

static struct error *switch_logging(struct logging *logging, bool is_on)
{
    FILE *file = logging->file;
    if (is_on && !file)
        return file_open(path_of(logging), logging->overwrites ? "we" : "ae", &logging->file);
    if (is_on || !file)
        return NULL;

    logging->file = NULL;
    return file_finish(file, "the log");
}

static struct error *set_path(struct interpreter *interpreter, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    const char *path;
    TRY(take_last_path(text, &arena, &path));

    struct logging *logging = &interpreter->logging;
    free(logging->path);
    logging->path = copy_string(path);
    if (logging->file)
        sink_print(interpreter->errors, "The log is on. Turn it off and on again to use the new file.\n");
    return NULL;
}

struct error *set_logging(struct interpreter *interpreter, const char *text)
{
    struct logging *logging = &interpreter->logging;
    bool is_on = false;
    if (take_word(&text, "off"))
        return switch_logging(logging, false);
    if (take_word(&text, "on")) {
        if (*text)
            TRY(set_path(interpreter, text));
        return switch_logging(logging, true);
    }
    if (take_abbreviation(&text, "enabled")) {
        TRY(parse_switch_argument(text, &is_on));
        return switch_logging(logging, is_on);
    }

    if (take_abbreviation(&text, "file"))
        return set_path(interpreter, text);
    if (take_abbreviation(&text, "overwrite"))
        return parse_switch_argument(text, &logging->overwrites);
    if (take_abbreviation(&text, "redirect"))
        return parse_switch_argument(text, &logging->redirects);

    // warpstep has no debugging output of its own to redirect.
    if (take_abbreviation(&text, "debugredirect"))
        return parse_switch_argument(text, &is_on);
    return error_new("The settings of the log are enabled, file, overwrite and redirect.");
}

struct error *show_logging(struct interpreter *interpreter, const char *text)
{
    const struct logging *logging = &interpreter->logging;
    const struct sink *out = interpreter->out;
    if (starts_with("enabled", text))
        sink_print(out, "Logging is %s.\n", logging->file ? "enabled" : "disabled");
    if (starts_with("file", text))
        sink_print(out, "The current logfile is \"%s\".\n", path_of(logging));
    if (starts_with("overwrite", text))
        sink_print(out, "Logging %s the log file.\n", logging->overwrites ? "overwrites" : "appends to");
    if (starts_with("redirect", text))
        sink_print(out, "Output will go %s.\n",
                   logging->redirects ? "only to the log file" : "to both the screen and the log file");
    return NULL;
}
