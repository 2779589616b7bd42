// Connects sinks to stdio, and finds out what a terminal can do.
#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

static void write_to_file(void *file, const char *bytes, size_t length)
{
    if (file == stderr)
        fflush(stdout);
    fwrite(bytes, 1, length, file);
}

static void flush_file(void *file)
{
    fflush(file);
}

static unsigned terminal_columns(void *file)
{
    struct winsize window;
    if (ioctl(fileno(file), TIOCGWINSZ, &window) != 0)
        return 0;
    return window.ws_col;
}

static bool takes_colour(FILE *file)
{
    const char *terminal = getenv("TERM");
    const char *no_colour = getenv("NO_COLOR");
    bool is_capable = terminal && !string_equal(terminal, "dumb");
    bool is_refused = no_colour && *no_colour;
    return isatty(fileno(file)) && is_capable && !is_refused;
}

struct sink sink_to_file(FILE *file)
{
    return (struct sink){
        .context = file,
        .write = write_to_file,
        .flush = flush_file,
        .columns = terminal_columns,
        .takes_colour = takes_colour(file),
    };
}

const struct sink *standard_output(void)
{
    static struct sink sink;
    if (!sink.write)
        sink = sink_to_file(stdout);
    return &sink;
}

const struct sink *standard_error(void)
{
    static struct sink sink;
    if (!sink.write)
        sink = sink_to_file(stderr);
    return &sink;
}

bool complain(struct error *error)
{
    if (!error)
        return false;

    sink_print(standard_error(), "warpstep: %s\n", error->message);
    error_free(error);
    return true;
}
