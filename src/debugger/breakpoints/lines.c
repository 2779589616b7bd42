// Merges the lines of the device's code with those of the host's.
#include "debugger/breakpoints/lines.h"

#include "debugger/state.h"
#include "doctor/host_search.h"
#include "doctor/search.h"
#include "symbols/code_lines.h"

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

static void add_device_lines(struct symbols *unit, const char *file, unsigned first, unsigned last, line_list *lines)
{
    const struct ptx_module *module = symbols_module(unit);
    code_line_list code_lines = {0};
    for (uint32_t number = 0; number < module->files.count; number++) {
        if (!file_matches(file, module->files.items[number]))
            continue;

        VEC_EACH(function, module->functions) {
            list_code_lines(unit, *function, &code_lines);
            VEC_EACH(entry, code_lines)
                if (entry->file == number && entry->line >= first && entry->line <= last)
                    add_line(lines, entry->line);
        }
    }
    VEC_FREE(code_lines);
}

void debugger_lines_with_code(struct debugger *debugger, const char *file, unsigned first, unsigned last,
                              line_list *lines)
{
    first = MAX(first, 1); // Line zero marks code that has no line.
    load_own_code(debugger);
    VEC_EACH(unit, debugger->library.units)
        add_device_lines(*unit, file, first, last, lines);

    struct host_answer answer = {.visit = add_line, .context = lines, .last = last};
    host_lines_search(&debugger->executable, file, first, &answer);
}
