// Prints source lines from the interpreter's cache.
#include "commands/wording/source.h"

#include "commands/state.h"

void print_position(const struct sink *out, struct source_position position)
{
    sink_print_styled(out, STYLE_FILE, "%s", base_name(position.file));
    sink_print(out, ":%u", position.line);
}

unsigned print_source_lines(struct interpreter *interpreter, const char *path, unsigned first, unsigned last)
{
    const struct source_file *source =
        source_cache_load(&interpreter->sources, interpreter->debugger, path, interpreter->errors);

    unsigned count = 0;
    for (unsigned line = MAX(first, 1); line <= MIN(last, source->line_count); line++) {
        sink_print_styled(interpreter->out, STYLE_QUIET, "%u", line);
        sink_print(interpreter->out, "\t%s\n", source->lines[line - 1]);
        count++;
    }
    return count;
}

bool print_source_line(struct interpreter *interpreter, struct source_position position)
{
    return print_source_lines(interpreter, position.file, position.line, position.line) > 0;
}
