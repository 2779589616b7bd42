// Reads a few lines of the source, when a breakpoint is set.
#include "symbols/triton/source.h"

#include "binary/sources.h"
#include "symbols/debug_info.h"

static bool is_blank(FILE *file, unsigned line)
{
    AUTO_TEXT struct text text = {0};
    if (fseek(file, 0, SEEK_SET) != 0 || !read_source_line(file, line, &text))
        return false;

    char first = *skip_spaces(text_string(&text));
    return !first || first == '#';
}

bool python_lines_are_blank(struct symbols *symbols, const char *path, unsigned first, unsigned end)
{
    FILE *file = symbols->executable ? open_source(symbols->executable, path) : NULL;
    if (!file)
        return false;

    unsigned line = first;
    while (line < end && is_blank(file, line))
        line++;
    fclose(file);
    return line == end;
}
