// Rebuilds a debuggable module from a cubin. One made with -G or -lineinfo keeps its PTX text, but with the .loc
// lines blanked and the DWARF in machine terms. Its two line tables, from machine code to the source and to the PTX,
// are enough to put both back.
#include "binary/cubin.h"
#include "symbols/internal.h"

struct table_row {
    uint64_t machine;
    uint32_t file, line;
    bool ends;
};

struct line_table {
    VEC(struct table_row) rows;
    VEC(const char *) files;
    Dwarf_Off offset;
};

struct recovery {
    Elf *cubin;
    const char *part; // The section with its PTX, if the cubin was linked from several.
    struct ptx_debug_data data;
    struct line_table source, ptx;
    VEC(struct bytes) lines;
    struct ptx_line *positions; // By PTX line.
    uint32_t *addresses;        // By PTX line, in the rebuilt text.
};

static uint64_t symbol_value(struct recovery *recovery, size_t index)
{
    GElf_Sym symbol;
    const char *name = elf_symbol(recovery->cubin, index, &symbol);
    if (!name || GELF_ST_TYPE(symbol.st_info) == STT_SECTION)
        return 0;
    if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
        return (uint64_t)symbol.st_shndx << 32 | symbol.st_value;
    VEC_PUSH(recovery->data.symbols, arena_format(&recovery->data.arena, "%s", name));
    return PTX_SYMBOL_BASE + ((recovery->data.symbols.count - 1) << PTX_SYMBOL_SHIFT);
}

static void relocate(struct recovery *recovery, struct ptx_data_section *target, struct bytes table, bool has_addends)
{
    enum { RELOCATION_32 = 1, RELOCATION_GENERIC_32 = 3 };
    for (struct cursor cursor = {.bytes = table}; cursor_left(&cursor);) {
        uint64_t offset = cursor_number(&cursor, 8), type = cursor_number(&cursor, 4),
                 symbol = cursor_number(&cursor, 4);
        uint64_t value = has_addends ? cursor_number(&cursor, 8) : 0;
        size_t size = type == RELOCATION_32 || type == RELOCATION_GENERIC_32 ? 4 : 8;
        if (offset > target->bytes.count || size > target->bytes.count - offset || !type ||
            type > RELOCATION_GENERIC_32 + 1)
            continue;
        if (!has_addends)
            memcpy(&value, target->bytes.items + offset, size);
        value += symbol_value(recovery, symbol);
        memcpy(target->bytes.items + offset, &value, size);
    }
}

static struct bytes add_section(struct recovery *recovery, const char *name)
{
    struct bytes bytes = elf_section_bytes(elf_find_section(recovery->cubin, name));
    if (!bytes.size)
        return bytes;
    VEC_PUSH(recovery->data.sections, {.name = name});
    struct ptx_data_section *section = &VEC_LAST(recovery->data.sections);
    VEC_RESERVE(section->bytes, bytes.size);
    section->bytes.count = bytes.size;
    memcpy(section->bytes.items, bytes.data, bytes.size);
    for (int has_addends = 0; has_addends < 2; has_addends++) {
        const char *table = arena_format(&recovery->data.arena, ".rel%s%s", has_addends ? "a" : "", name);
        relocate(recovery, section, elf_section_bytes(elf_find_section(recovery->cubin, table)), has_addends);
    }
    return (struct bytes){section->bytes.items, bytes.size};
}

static void read_rows(struct line_table *table, Dwarf_Lines *lines, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        struct table_row row = {0};
        Dwarf_Files *files;
        size_t file = 0;
        int number = 0;
        dwarf_lineaddr(line, &row.machine);
        dwarf_lineno(line, &number);
        dwarf_line_file(line, &files, &file);
        dwarf_lineendsequence(line, &row.ends);
        row.file = (uint32_t)file;
        row.line = (uint32_t)number;
        VEC_PUSH(table->rows, row);
    }
}

// Parts share their inline functions, so one function in common proves nothing.
static bool has_only_functions_of(const struct line_table *table, const struct line_table *other)
{
    size_t at = 0;
    VEC_EACH(row, table->rows) {
        while (at < other->rows.count && other->rows.items[at].machine >> 32 < row->machine >> 32)
            at++;
        if (at == other->rows.count || other->rows.items[at].machine >> 32 != row->machine >> 32)
            return false;
    }
    return true;
}

// A part's table of PTX lines names its section, and its table of source lines has the same machine code.
static bool is_of_part(const struct recovery *recovery, const struct line_table *table)
{
    VEC_EACH(file, table->files)
        if (ends_with(*file, recovery->part))
            return true;
    VEC_EACH(row, table->rows)
        if (table != &recovery->ptx && recovery->ptx.rows.count && row->machine == VEC_LAST(recovery->ptx.rows).machine)
            return has_only_functions_of(table, &recovery->ptx);
    return false;
}

// libdw gives the rows in order of address.
static void read_table(struct recovery *recovery, const char *name, struct line_table *table)
{
    size_t size, file_count, line_count;
    AUTO_FREE void *image = elf_build(&(struct named_bytes){".debug_line", add_section(recovery, name)}, 1, &size);
    Elf *elf = elf_open_bytes(image, size);
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_Files *files;
    Dwarf_Lines *lines;
    for (Dwarf_Off next = 0; dwarf && dwarf_next_lines(dwarf, next, &next, &(Dwarf_CU *){NULL}, &files, &file_count,
                                                       &lines, &line_count) == 0;
         table->offset = next) {
        for (size_t i = 0; i < file_count; i++)
            VEC_PUSH(table->files, arena_format(&recovery->data.arena, "%s", dwarf_filesrc(files, i, NULL, NULL)));
        read_rows(table, lines, line_count);
        if (!recovery->part || is_of_part(recovery, table))
            break;
        table->files.count = table->rows.count = 0;
    }
    dwarf_end(dwarf);
    elf_end(elf);
}

static bool is_instruction(struct bytes line)
{
    const char *text = skip_spaces((const char *)line.data);
    return (*text >= 'a' && *text <= 'z') || *text == '@' || (*text == '{' && line.size > 2);
}

static void match_tables(struct recovery *recovery)
{
    size_t at = 0;
    VEC_EACH(row, recovery->ptx.rows) {
        const struct table_row *source = recovery->source.rows.items;
        while (at + 1 < recovery->source.rows.count && source[at + 1].machine <= row->machine)
            at++;
        if (!row->ends && row->line < recovery->lines.count && !recovery->positions[row->line].file && source &&
            !source[at].ends)
            recovery->positions[row->line] = (struct ptx_line){source[at].file, source[at].line};
    }
}

// Moves each change of source line up to the blank line where its .loc was, past instructions with no machine code.
static void place_locations(struct recovery *recovery, struct ptx_line *locations, bool *opens_function)
{
    struct ptx_line current = {0};
    size_t blank = 0;
    bool in_prologue = false;
    for (size_t i = 1; i < recovery->lines.count; i++) {
        struct bytes line = recovery->lines.items[i];
        struct ptx_line position = recovery->positions[i];
        const char *text = (const char *)line.data;
        if (strstr(text, ".entry ") || strstr(text, ".func ")) {
            in_prologue = true;
            current = (struct ptx_line){0};
        }
        blank = !line.size ? i : strchr(text, '{') || strchr(text, '}') || (in_prologue && *text == '.') ? 0 : blank;
        if (!position.file || !is_instruction(line))
            continue;
        if (position.file != current.file || position.line != current.line) {
            locations[blank ? blank : i] = current = position;
            opens_function[blank ? blank : i] = in_prologue;
        }
        in_prologue = false;
        blank = 0;
    }
}

static void add_quoted(struct text *text, const char *path)
{
    for (text_add(text, "\""); *path; path++)
        text_format(text, *path == '"' || *path == '\\' || (unsigned char)*path < ' ' ? "\\%03o" : "%c",
                    (unsigned char)*path);
    text_add(text, "\"\n");
}

static void rebuild_text(struct recovery *recovery, struct text *text)
{
    AUTO_FREE struct ptx_line *locations = NEW_ARRAY(struct ptx_line, recovery->lines.count);
    AUTO_FREE bool *opens_function = NEW_ARRAY(bool, recovery->lines.count);
    place_locations(recovery, locations, opens_function);
    for (size_t i = 1; i < recovery->lines.count; i++) {
        if (locations[i].file) // Column 0 marks a prologue, as in nvcc's own output.
            text_format(text, ".loc %u %u %d ", locations[i].file, locations[i].line, !opens_function[i]);
        recovery->addresses[i] = (uint32_t)text->length;
        text_append(text, (const char *)recovery->lines.items[i].data, recovery->lines.items[i].size);
        text_add(text, "\n");
    }
    for (size_t i = 1; i < recovery->source.files.count; i++) {
        text_format(text, ".file %zu ", i);
        add_quoted(text, recovery->source.files.items[i]);
    }
}

// A function's machine code ends with code that belongs to no PTX line, so its last row stands for its closing brace.
static void add_rows(const struct recovery *recovery, struct symbols *symbols)
{
    uint32_t furthest = 0;
    VEC_EACH(row, recovery->ptx.rows) {
        uint32_t address = row->line < recovery->lines.count ? recovery->addresses[row->line] : 0;
        furthest = MAX(furthest, address);
        const char *close = row->ends ? strstr(symbols->module->text + furthest, "\n}") : NULL;
        VEC_PUSH(symbols->rows, {row->machine, close ? (uint32_t)(close - symbols->module->text) : furthest});
        furthest = row->ends ? 0 : furthest;
    }
}

static void keep_kernel_infos(Elf *cubin, struct symbols *symbols)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin, section));) {
        const char *name = elf_section_name(cubin, section);
        const struct ptx_function *function =
            starts_with(name, KERNEL_INFO_PREFIX)
                ? name_map_find(&symbols->module->function_names, name + strlen(KERNEL_INFO_PREFIX))
                : NULL;
        struct bytes info = function && function->is_kernel ? elf_section_bytes(section) : (struct bytes){0};
        if (!info.size)
            continue;
        info.data = arena_copy(&symbols->arena, info.data, info.size);
        number_map_put(&symbols->kernel_infos, (uintptr_t)function, arena_copy(&symbols->arena, &info, sizeof info));
    }
}

static struct error *recover(struct recovery *recovery, struct bytes ptx, struct symbols **result)
{
    VEC_PUSH(recovery->lines, {(const uint8_t *)"", 0});
    for (struct cursor cursor = {.bytes = ptx}; cursor_left(&cursor);) {
        const char *line = cursor_string(&cursor);
        VEC_PUSH(recovery->lines, {(const uint8_t *)line, strlen(line)});
    }
    recovery->positions = ARENA_ARRAY(&recovery->data.arena, struct ptx_line, recovery->lines.count);
    recovery->addresses = ARENA_ARRAY(&recovery->data.arena, uint32_t, recovery->lines.count);
    read_table(recovery, ".nv_debug_line_sass", &recovery->ptx);
    read_table(recovery, ".debug_line", &recovery->source);
    match_tables(recovery);
    struct text text = {0};
    struct ptx_module *module;
    rebuild_text(recovery, &text);
    size_t size = text.length;
    TRY(error_context(ptx_parse(text_take(&text), size, &module), "in the PTX that its machine code keeps"));
    const char *const sections[] = {".debug_info", ".debug_abbrev", ".debug_loc", ".debug_ranges", ".debug_str"};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        add_section(recovery, sections[i]);
    *result = symbols_create(module);
    (*result)->is_part = recovery->part != NULL;
    (*result)->line_table = recovery->source.offset;
    (*result)->data = recovery->data;
    recovery->data = (struct ptx_debug_data){0};
    add_rows(recovery, *result);
    keep_kernel_infos(recovery->cubin, *result);
    symbols_open_sections(*result);
    return NULL;
}

struct error *symbols_recover(Elf *cubin, size_t part, struct symbols **result)
{
    *result = NULL;
    Elf_Scn *section = NULL;
    size_t count = 0;
    for (Elf_Scn *each = NULL; (each = elf_nextscn(cubin, each));)
        if (starts_with(elf_section_name(cubin, each), ".nv_debug_ptx_txt") && count++ == part)
            section = each;
    if (!section)
        return NULL;
    struct recovery recovery = {.cubin = cubin, .part = count > 1 ? elf_section_name(cubin, section) : NULL};
    struct error *error = recover(&recovery, elf_section_bytes(section), result);
    ptx_debug_data_release(&recovery.data);
    VEC_FREE(recovery.source.rows);
    VEC_FREE(recovery.source.files);
    VEC_FREE(recovery.ptx.rows);
    VEC_FREE(recovery.ptx.files);
    VEC_FREE(recovery.lines);
    return error;
}
