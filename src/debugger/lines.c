#include "debugger/lines.h"

#include "debugger/session.h"
#include "doctor/host_lines.h"
#include "doctor/search.h"

static void add_line(void *context, unsigned line)
{
    line_list *lines = context;
    size_t at = lines->count;
    while (at && lines->items[at - 1] > line)
        at--;
    if (!at || lines->items[at - 1] != line)
        VEC_INSERT(*lines, at, line);
}

void debugger_lines_with_code(struct debugger *debugger, const char *file, unsigned first, unsigned last,
                              line_list *lines)
{
    load_preview(debugger);
    VEC_EACH(unit, debugger->library.units) {
        const struct ptx_module *module = symbols_module(*unit);
        for (uint32_t number = 0; number < module->files.count; number++) {
            if (!file_matches(file, module->files.items[number]))
                continue;
            VEC_EACH(entry, module->lines)
                if (entry->file == number && entry->line && entry->line >= first && entry->line <= last)
                    add_line(lines, entry->line);
        }
    }
    host_lines_search(&debugger->executable, file, MAX(first, 1),
                      &(struct host_answer){.visit = add_line, .context = lines, .last = last});
}
