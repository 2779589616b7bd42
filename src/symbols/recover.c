// Rebuilds a debuggable module from a cubin.
//
// A cubin made with -G or -lineinfo keeps its PTX text, but with the .loc lines blanked and the DWARF in machine terms.
// It has two line tables, from machine code to the source and from machine code to the PTX. Joining them on the machine
// address gives each PTX line its source line, which restores the .loc directives. The second table also translates the
// DWARF's addresses.
#include "symbols/recover.h"

#include "base/text.h"
#include "binary/cubin.h"
#include "symbols/cubin_tables.h"
#include "symbols/debug_info.h"

struct recovered_line {
    const char *text;
    const struct line_row *source;    // Where its machine code came from. Null if it has none.
    const struct line_row *directive; // What the .loc before it is to say. Null if it needs none.
    bool opens_function;              // That .loc is a function's first.
    bool has_no_line;                 // The .loc before it is to say line 0.
    uint32_t address;                 // Where it lies in the rebuilt text.
};

struct recovery {
    struct cubin_tables tables;
    VEC(struct recovered_line) lines; // By line number, so the first is unused.
};

// The cubin ends each line with a zero byte.
static void split_lines(struct recovery *recovery, struct bytes ptx)
{
    VEC_PUSH(recovery->lines, {.text = ""});
    struct cursor cursor = {.bytes = ptx};
    while (cursor_left(&cursor))
        VEC_PUSH(recovery->lines, {.text = cursor_string(&cursor)});
}

// Gives each PTX line the source line of its first machine code.
static void join_tables(struct recovery *recovery)
{
    const struct line_table *source = &recovery->tables.source;
    if (!source->rows.count)
        return;

    const struct line_row *match = source->rows.items;
    VEC_EACH(row, recovery->tables.ptx.rows) {
        while (match < &VEC_LAST(source->rows) && match[1].machine_address <= row->machine_address)
            match++;
        if (row->ends_sequence || match->ends_sequence || row->line >= recovery->lines.count)
            continue;

        struct recovered_line *line = &recovery->lines.items[row->line];
        if (!line->source && match->file)
            line->source = match;
    }
}

static bool is_instruction(const char *line)
{
    char first = *skip_spaces(line);
    bool is_more_than_brace = first == '{' && strlen(line) > 2;
    return (first >= 'a' && first <= 'z') || first == '@' || is_more_than_brace;
}

// Whether two rows have the same line, in the same chain of inlined calls. `b` may be null.
static bool is_same_place(const struct line_row *a, const struct line_row *b)
{
    if (!b || a->file != b->file || a->line != b->line)
        return false;
    if (!a->caller || !b->caller)
        return a->caller == b->caller;
    return a - a->caller == b - b->caller;
}

// Moves each change of source line up to the blank line where its .loc was, past instructions with no machine code.
static void place_directives(struct recovery *recovery)
{
    const struct line_row *current = NULL;
    struct recovered_line *blank = NULL; // The last blank line that the next .loc can move up to.
    bool in_prologue = false;

    for (size_t i = 1; i < recovery->lines.count; i++) {
        struct recovered_line *line = &recovery->lines.items[i];
        if (strstr(line->text, ".entry ") || strstr(line->text, ".func ")) {
            in_prologue = true;
            current = NULL;
        }

        // A .loc does not move past a brace, or above the declarations that open a function.
        if (!*line->text)
            blank = line;
        else if (strpbrk(line->text, "{}") || (in_prologue && *line->text == '.'))
            blank = NULL;
        if (!line->source || !is_instruction(line->text))
            continue;

        if (!is_same_place(line->source, current)) {
            current = line->source;
            struct recovered_line *home = blank ? blank : line;
            home->directive = current;
            home->opens_function = in_prologue;
        }
        in_prologue = false;
        blank = NULL;
    }
}

// The first blank line from this one on that is in the same basic block, or zero.
static size_t find_blank_in_block(const struct recovery *recovery, size_t from)
{
    for (size_t i = from; i < recovery->lines.count; i++) {
        const char *text = recovery->lines.items[i].text;
        if (!*text)
            return i;
        if (starts_with(text, "bra") || starts_with(text, "@") || starts_with(text, "ret"))
            return 0;
    }
    return 0;
}

static bool takes_stack_address(const char *line)
{
    return starts_with(line, "add.u64") && strstr(line, "%SP,");
}

// A cubin has no line 0, and gives such code the line before it. At the head of a block that is the line of some other
// path. There a .loc that changes nothing, and is soon followed by another, was one for line 0. So was one
// before the taking of a local's address.
static void restore_line_zero(struct recovery *recovery)
{
    struct recovered_line *lines = recovery->lines.items;
    const struct line_row *current = NULL;
    bool is_at_head = false;

    for (size_t i = 1; i + 1 < recovery->lines.count; i++) {
        if (lines[i].directive)
            current = lines[i].directive;

        bool may_have_no_line = is_at_head || takes_stack_address(lines[i + 1].text);
        bool is_idle = may_have_no_line && current && !*lines[i].text && !lines[i].directive;
        size_t next = is_idle ? find_blank_in_block(recovery, i + 1) : 0;
        if (next > i + 1) {
            lines[i].has_no_line = true;
            if (!lines[next].directive)
                lines[next].directive = current;
        }
        is_at_head = starts_with(lines[i].text, "$L__BB") || (is_at_head && lines[i].text[0] == '$');
    }
}

static void add_file_directive(struct text *text, size_t number, const char *path)
{
    text_format(text, ".file %zu \"", number);
    for (; *path; path++) {
        unsigned char c = (unsigned char)*path;
        if (c == '"' || c == '\\' || c < ' ')
            text_format(text, "\\%03o", c);
        else
            text_append(text, path, 1);
    }
    text_add(text, "\"\n");
}

// Writes the row's .loc, after one for each call that it is inlined in, as nvcc does for a call's first instruction.
static void add_location_directives(struct text *text, const struct line_row *row, int column, unsigned depth)
{
    if (!row->caller || depth == DEEPEST_ENTRY) {
        text_format(text, ".loc %u %u %d ", row->file, row->line, column);
        return;
    }

    const struct line_row *call = row - row->caller;
    add_location_directives(text, call, column, depth + 1);
    text_format(text, "\n.loc %u %u %d, function_name $L__names+%u, inlined_at %u %u %d ", row->file, row->line, column,
                row->name_offset, call->file, call->line, column);
}

static void rebuild_text(struct recovery *recovery, struct text *text)
{
    for (size_t i = 1; i < recovery->lines.count; i++) {
        struct recovered_line *line = &recovery->lines.items[i];
        if (line->directive) {
            int column = line->opens_function ? 0 : 1; // Column 0 marks a prologue, as in nvcc's own output.
            add_location_directives(text, line->directive, column, 0);

            // The scout takes the rest of an inlined call's line to be part of the directive.
            if (line->directive->caller)
                text_add(text, "\n");
        }

        if (line->has_no_line)
            text_add(text, ".loc 1 0 1 ");

        line->address = (uint32_t)text->length;
        text_add(text, line->text);
        text_add(text, "\n");
    }

    const struct line_table *source = &recovery->tables.source;
    for (size_t i = 1; i < source->files.count; i++)
        add_file_directive(text, i, source->files.items[i]);
}

// Makes the table by which code_address translates. Within a function, its PTX addresses never go back.
static void keep_machine_rows(const struct recovery *recovery, struct symbols *symbols)
{
    const char *text = symbols->module->text;
    uint32_t furthest = 0;
    VEC_EACH(row, recovery->tables.ptx.rows) {
        if (row->line < recovery->lines.count)
            furthest = MAX(furthest, recovery->lines.items[row->line].address);
        struct machine_row kept = {row->machine_address, furthest};

        // A function ends with machine code that belongs to no PTX line, so its last row stands for its closing brace.
        if (row->ends_sequence) {
            const char *brace = strstr(text + furthest, "\n}");
            if (brace)
                kept.ptx_address = (uint32_t)(brace - text);
            furthest = 0;
        }
        VEC_PUSH(symbols->cubin.rows, kept);
    }
}

// A kernel's info section says where its parameters lie, which is how the DWARF names them.
static void keep_kernel_infos(Elf *cubin, struct symbols *symbols)
{
    for (Elf_Scn *section = elf_nextscn(cubin, NULL); section; section = elf_nextscn(cubin, section)) {
        const char *name = elf_section_name(cubin, section);
        if (!starts_with(name, KERNEL_INFO_PREFIX))
            continue;
        const struct ptx_function *function =
            name_map_find(&symbols->module->function_names, name + strlen(KERNEL_INFO_PREFIX));
        if (!function || !function->is_kernel)
            continue;
        struct bytes info = elf_section_bytes(section);
        if (!info.size)
            continue;

        struct bytes *kept = ARENA_NEW(&symbols->arena, struct bytes);
        *kept = (struct bytes){arena_copy(&symbols->arena, info.data, info.size), info.size};
        number_map_put(&symbols->cubin.kernel_infos, (uintptr_t)function, kept);
    }
}

static void attach_debug_info(struct recovery *recovery, struct symbols *symbols)
{
    static const char *const sections[] = {".debug_info", ".debug_abbrev", ".debug_loc", ".debug_ranges", ".debug_str"};
    struct cubin_tables *tables = &recovery->tables;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        cubin_tables_add_section(tables, sections[i]);

    // The symbols take the sections over.
    symbols->data = tables->data;
    tables->data = (struct ptx_debug_data){0};

    symbols->cubin.is_part = tables->part != NULL;
    symbols->cubin.line_table = tables->source.offset;
    keep_machine_rows(recovery, symbols);
    keep_kernel_infos(tables->cubin, symbols);
    debug_info_open_sections(symbols);
}

static struct error *recover(struct recovery *recovery, struct bytes ptx, struct symbols **result)
{
    split_lines(recovery, ptx);
    cubin_tables_read_lines(&recovery->tables);
    join_tables(recovery);
    place_directives(recovery);
    restore_line_zero(recovery);

    struct text text = {0};
    rebuild_text(recovery, &text);
    size_t size = text.length;
    struct ptx_module *module;
    TRY(error_context(ptx_parse(text_take(&text), size, &module), "in the PTX that its machine code keeps"));

    *result = symbols_create(module);
    attach_debug_info(recovery, *result);
    return NULL;
}

// The section with a part's PTX text, or null. It also counts the parts.
static Elf_Scn *find_part(Elf *cubin, size_t part, size_t *count)
{
    Elf_Scn *found = NULL;
    *count = 0;
    for (Elf_Scn *section = elf_nextscn(cubin, NULL); section; section = elf_nextscn(cubin, section)) {
        if (!starts_with(elf_section_name(cubin, section), ".nv_debug_ptx_txt"))
            continue;
        if (*count == part)
            found = section;
        (*count)++;
    }
    return found;
}

struct error *symbols_recover(Elf *cubin, size_t part, struct symbols **result)
{
    *result = NULL;
    size_t part_count;
    Elf_Scn *section = find_part(cubin, part, &part_count);
    if (!section)
        return NULL;

    struct recovery recovery = {.tables = {.cubin = cubin}};
    if (part_count > 1)
        recovery.tables.part = elf_section_name(cubin, section);
    struct error *error = recover(&recovery, elf_section_bytes(section), result);

    cubin_tables_release(&recovery.tables);
    VEC_FREE(recovery.lines);
    return error;
}
