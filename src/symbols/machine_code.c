#include "symbols/machine_code.h"

#include "base/assert.h"
#include "symbols/machine_state.h"
#include "symbols/names.h"

enum { SYMBOL_IS_KERNEL = 0x10 }; // A bit of st_other.

struct machine_code *machine_code_open(struct bytes cubin)
{
    Elf *elf = elf_open_bytes((void *)cubin.data, cubin.size);
    if (!elf)
        return NULL;

    struct machine_code *code = NEW(struct machine_code);
    code->cubin = elf;

    struct symbol_walk walk = elf_walk_symbols(elf, ".symtab");
    Elf64_Sym symbol;
    for (const char *name; (name = elf_next_symbol(&walk, &symbol));) {
        // A private function of a kernel that was never loaded has its offset in that kernel for an address.
        GElf_Shdr section;
        bool is_function = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
        if (is_function && gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section) && section.sh_addr)
            VEC_PUSH(code->functions, {name, symbol.st_value, symbol.st_size, symbol.st_other & SYMBOL_IS_KERNEL});
    }
    return code;
}

void machine_code_close(struct machine_code *code)
{
    if (code->symbols)
        symbols_destroy(code->symbols);
    line_tables_release(&code->line_tables);
    number_map_release(&code->arguments);
    VEC_FREE(code->functions);
    elf_end(code->cubin);
    free(code);
}

struct symbols *machine_code_symbols(struct machine_code *code)
{
    if (code->symbols)
        return code->symbols;

    static const char *const names[] = {".debug_info", ".debug_abbrev", ".debug_str", ".debug_ranges", ".debug_line"};
    struct cubin_tables tables = {.cubin = code->cubin, .is_loaded = true};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        cubin_tables_add_section(&tables, names[i]);

    code->symbols = symbols_create(NEW(struct ptx_module));
    code->symbols->data = tables.data;
    debug_info_open_sections(code->symbols);
    cubin_read_loaded_lines(code->cubin, &code->symbols->arena, &code->line_tables);
    return code->symbols;
}

// Functions

static const struct machine_function *find_function(const struct machine_code *code, uint64_t address, bool is_kernel)
{
    const struct machine_function *smallest = NULL;
    VEC_EACH(function, code->functions) {
        bool fits = address - function->start < function->size && (function->is_kernel || !is_kernel);
        if (fits && (!smallest || function->size < smallest->size))
            smallest = function;
    }
    return smallest;
}

bool machine_code_holds(const struct machine_code *code, uint64_t address)
{
    return find_function(code, address, false) != NULL;
}

// A kernel's private copy of a function is called $KERNEL$FUNCTION.
struct machine_frame machine_frame_of_symbol(struct arena *arena, const char *symbol, bool is_kernel)
{
    const char *dollar = *symbol == '$' ? strchr(symbol + 1, '$') : NULL;
    if (dollar)
        symbol = dollar + 1;

    AUTO_FREE char *name = demangle_briefly(symbol);
    AUTO_FREE char *shortened = shorten_name(name);
    return (struct machine_frame){arena_format(arena, "%s", shortened), symbol, .is_kernel = is_kernel};
}

// Lines

struct found_row {
    const struct line_table *table;
    const struct line_row *row; // Null if the address has no line.
};

static struct found_row find_row(const struct machine_code *code, uint64_t address)
{
    VEC_EACH(table, code->line_tables) {
        size_t count = COUNT_BEFORE(i, table->rows.count, table->rows.items[i].machine_address <= address);
        if (count && !table->rows.items[count - 1].ends_sequence)
            return (struct found_row){table, &table->rows.items[count - 1]};
    }
    return (struct found_row){0};
}

static struct source_position position_in(const struct line_table *table, uint64_t file, uint64_t line)
{
    if (!table || !line || !file || file >= table->files.count)
        return (struct source_position){0};
    return (struct source_position){table->files.items[file], (unsigned)line};
}

// With -lineinfo, the row of an inlined instruction leads to the row of its call. Gives the real function's position.
static struct source_position add_calls_from_rows(struct machine_code *code, struct found_row found,
                                                  machine_frame_list *frames)
{
    struct bytes names = elf_section_bytes(elf_find_section(code->cubin, ".debug_str"));
    const struct line_row *row = found.row;
    for (; row->caller && frames->count < DEEPEST_ENTRY; row -= row->caller) {
        VEC_PUSH(*frames, machine_frame_of_symbol(&code->symbols->arena, elf_string(names, row->name_offset), false));
        VEC_LAST(*frames).position = position_in(found.table, row->file, row->line);
    }
    return position_in(found.table, row->file, row->line);
}

// Inlined calls in DWARF

static bool find_child_at(Dwarf_Die *parent, uint64_t address, unsigned depth, Dwarf_Die *found)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_function && dwarf_haspc(&child, address) > 0) {
            *found = child;
            return true;
        }
        if (tag != DW_TAG_inlined_subroutine && depth < DEEPEST_ENTRY &&
            find_child_at(&child, address, depth + 1, found))
            return true;
    }
    return false;
}

bool machine_code_subprogram(struct machine_code *code, uint64_t address, Dwarf_Die *entry)
{
    Dwarf *dwarf = machine_code_symbols(code)->dwarf;
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL) == 0;)
        if (find_child_at(&unit, address, 0, entry))
            return true;
    return false;
}

// With -G, the DWARF nests the inlined calls. Gives the position in the function that `outer` describes.
static struct source_position add_calls_from_dwarf(struct machine_code *code, struct found_row found, Dwarf_Die *outer,
                                                   uint64_t address, unsigned depth, machine_frame_list *frames)
{
    Dwarf_Die call;
    if (depth == DEEPEST_ENTRY || !find_child_at(outer, address, 0, &call))
        return position_in(found.table, found.row->file, found.row->line);

    struct source_position inside = add_calls_from_dwarf(code, found, &call, address, depth + 1, frames);
    const char *symbol = entry_symbol_name(&call);
    VEC_PUSH(*frames, machine_frame_of_symbol(&code->symbols->arena, symbol ? symbol : "??", false));
    VEC_LAST(*frames).position = inside;

    uint64_t file = 0;
    uint64_t line = 0;
    entry_number(&call, DW_AT_call_file, &file);
    entry_number(&call, DW_AT_call_line, &line);
    return position_in(found.table, file, line);
}

struct machine_place machine_code_place(struct machine_code *code, uint64_t address)
{
    struct arena *arena = &machine_code_symbols(code)->arena;
    const struct machine_function *function = find_function(code, address, false);
    ASSERT(function);

    machine_frame_list frames = {0};
    struct machine_frame real = machine_frame_of_symbol(arena, function->symbol, function->is_kernel);
    struct found_row found = find_row(code, address);
    Dwarf_Die entry;
    if (found.row && !found.row->caller && machine_code_subprogram(code, address, &entry))
        real.position = add_calls_from_dwarf(code, found, &entry, address, 0, &frames);
    else if (found.row)
        real.position = add_calls_from_rows(code, found, &frames);
    VEC_PUSH(frames, real);

    const struct machine_function *kernel = find_function(code, address, true);
    struct machine_place place = {VEC_TO_ARENA(arena, frames), frames.count, function->start,
                                  kernel ? kernel->symbol : NULL};
    VEC_FREE(frames);
    return place;
}
