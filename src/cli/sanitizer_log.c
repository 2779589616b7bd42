// Writes the lines of a log that CTest can read. Its patterns are in CMake's cmCTestMemCheckHandler.cxx.
#include "cli/sanitizer_log.h"

#include <ctype.h>

#include "commands/wording/plural.h"

// CTest looks for its patterns anywhere in a line that has the prefix, and a line of source may happen to fit one.
static bool could_count_as_defect(const char *line)
{
    for (const char *at = strstr(line, "== "); at; at = strstr(at + 1, "== "))
        if (isupper((unsigned char)at[strlen("== ")]))
            return true;
    return strstr(line, "Race reported") || strstr(line, "hazard detected");
}

static void write_detail(const struct sanitizer_log *log, const char *line)
{
    const char *prefix = could_count_as_defect(line) ? "" : log->prefix;
    sink_print(&log->file, "%-*s     %s", (int)strlen(log->prefix), prefix, line);
}

static void write_details(void *context, const char *bytes, size_t length)
{
    struct sanitizer_log *log = context;
    for (size_t i = 0; i < length; i++) {
        text_append(&log->line, &bytes[i], 1);
        if (bytes[i] == '\n') {
            AUTO_FREE char *line = text_take(&log->line);
            write_detail(log, line);
        }
    }
}

static void flush_details(void *context)
{
    const struct sanitizer_log *log = context;
    sink_flush(&log->file);
}

struct sink sanitizer_log_details(struct sanitizer_log *log)
{
    return (struct sink){.context = log, .write = write_details, .flush = flush_details};
}

void sanitizer_log_banner(const struct sanitizer_log *log)
{
    sink_print(&log->file, "%s WARPSTEP\n", log->prefix);
    sink_flush(&log->file);
}

void sanitizer_log_defect(const struct sanitizer_log *log, const char *name)
{
    sink_print(&log->file, "%s %c%s\n", log->prefix, toupper((unsigned char)name[0]), name + 1);
}

void sanitizer_log_total(const struct sanitizer_log *log, size_t defects)
{
    sink_print(&log->file, "%s ERROR SUMMARY: %zu error%s\n", log->prefix, defects, plural(defects, "s"));
}

void sanitizer_log_release(struct sanitizer_log *log)
{
    text_release(&log->line);
}
