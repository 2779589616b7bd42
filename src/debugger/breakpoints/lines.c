// Merges the lines of the device's code with those of the host's.
#include "debugger/breakpoints/lines.h"

#include "debugger/state.h"
#include "doctor/host_search.h"
#include "doctor/search.h"

// Keeps the list in order, with no line twice.
static void add_line(void *context, unsigned line)
{
    line_list *lines = context;
    size_t at = lines->count;
    while (at && lines->items[at - 1] > line)
        at--;
    if (!at || lines->items[at - 1] != line)
        VEC_INSERT(*lines, at, line);
}

static void add_device_lines(const struct ptx_module *module, const char *file, unsigned first, unsigned last,
                             line_list *lines)
{
    for (uint32_t number = 0; number < module->files.count; number++) {
        if (!file_matches(file, module->files.items[number]))
            continue;
        VEC_EACH(entry, module->lines)
            if (entry->file == number && entry->line >= first && entry->line <= last)
                add_line(lines, entry->line);
    }
}

void debugger_lines_with_code(struct debugger *debugger, const char *file, unsigned first, unsigned last,
                              line_list *lines)
{
    first = MAX(first, 1); // Line zero marks code that has no line.
    load_own_code(debugger);
    VEC_EACH(unit, debugger->library.units)
        add_device_lines(symbols_module(*unit), file, first, last, lines);

    struct host_answer answer = {.visit = add_line, .context = lines, .last = last};
    host_lines_search(&debugger->executable, file, first, &answer);
}
