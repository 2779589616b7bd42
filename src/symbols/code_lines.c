// With -lineinfo each inlined call has a .loc directive. With -G it may have only its entry in the DWARF.
#include "symbols/code_lines.h"

#include "symbols/debug_info.h"

static void add_call_lines(Dwarf_Die *parent, unsigned depth, code_line_list *lines)
{
    if (depth >= DEEPEST_ENTRY)
        return;

    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        int tag = dwarf_tag(&child);
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block)
            continue;

        uint64_t file, line;
        if (entry_number(&child, DW_AT_call_file, &file) && entry_number(&child, DW_AT_call_line, &line))
            VEC_PUSH(*lines, {(uint32_t)file, (uint32_t)line});
        add_call_lines(&child, depth + 1, lines);
    }
}

void list_code_lines(struct symbols *symbols, const struct ptx_function *function, code_line_list *lines)
{
    lines->count = 0;
    for (uint32_t i = 0; i < function->line_count; i++)
        VEC_PUSH(*lines, symbols->module->lines.items[function->first_line + i]);

    Dwarf_Die subprogram;
    if (symbols->module->debug && find_subprogram(symbols, function, &subprogram))
        add_call_lines(&subprogram, 0, lines);
}
