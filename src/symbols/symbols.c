// Opens a module's DWARF, indexes it, and works out which routine each instruction belongs to.
#include "binary/elf_file.h"
#include "symbols/internal.h"

enum { DEEPEST_ENTRY = 256 };

struct symbols *symbols_create(struct ptx_module *module)
{
    struct symbols *symbols = NEW(struct symbols);
    symbols->module = module;
    return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
    dwarf_end(symbols->dwarf);
    elf_end(symbols->elf);
    free(symbols->image);
    ptx_debug_data_release(&symbols->data);
    VEC_FREE(symbols->rows);
    VEC_FREE(symbols->globals);
    VEC_FREE(symbols->named_types);
    VEC_FREE(symbols->enumerations);
    number_map_release(&symbols->kernel_infos);
    number_map_release(&symbols->subprograms);
    number_map_release(&symbols->routines);
    number_map_release(&symbols->types);
    arena_release(&symbols->arena);
    ptx_module_destroy(symbols->module);
    free(symbols);
}

struct ptx_module *symbols_module(const struct symbols *symbols)
{
    return symbols->module;
}

bool entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t *value)
{
    Dwarf_Attribute found;
    return dwarf_attr_integrate(entry, attribute, &found) && dwarf_formudata(&found, value) == 0;
}

const char *entry_linkage_name(Dwarf_Die *entry)
{
    Dwarf_Attribute found;
    bool has_one = dwarf_attr_integrate(entry, DW_AT_MIPS_linkage_name, &found) ||
                   dwarf_attr_integrate(entry, DW_AT_linkage_name, &found);
    return has_one ? dwarf_formstring(&found) : NULL;
}

static const char *keep(struct symbols *symbols, char *name)
{
    const char *kept = arena_format(&symbols->arena, "%s", name);
    free(name);
    return kept;
}

// A library's templates can have names thousands of characters long, and the longest defeat the demangler.
static const char *routine_name(struct symbols *symbols, const char *mangled, Dwarf_Die *entry)
{
    enum { LONGEST_NAME = 100 };
    AUTO_FREE char *brief = demangle_briefly(mangled ? mangled : "??");
    const char *name =
        (!mangled || starts_with(brief, "_Z")) && entry && dwarf_diename(entry) ? dwarf_diename(entry) : brief;
    bool shortens = strlen(name) > LONGEST_NAME && !strstr(name, "operator<") && !strstr(name, "operator>");
    struct text kept = {0};
    for (size_t depth = 0; *name; name++) {
        depth -= shortens && *name == '>' && depth;
        if (!depth)
            text_append(&kept, name, 1);
        if (shortens && *name == '<' && !depth++)
            text_add(&kept, "...");
    }
    return keep(symbols, text_take(&kept));
}

const char *entry_name(struct symbols *symbols, Dwarf_Die *entry)
{
    const char *name = dwarf_diename(entry);
    return name && starts_with(name, "_Z") ? keep(symbols, demangle(name)) : name;
}

// Every address that the DWARF uses was a label, so the nearest label before a row's instruction is the exact place.
static uint32_t snap_to_label(const struct ptx_module *module, uint32_t after, uint32_t address)
{
    size_t low = 0, high = module->labels.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (module->labels.items[middle].begin < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && module->labels.items[low - 1].begin > after ? module->labels.items[low - 1].begin : address;
}

uint32_t code_address(const struct symbols *symbols, Dwarf_Addr address)
{
    if (!symbols->rows.count)
        return (uint32_t)address;
    size_t low = 0, high = symbols->rows.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (symbols->rows.items[middle].machine < address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct machine_row *row = &symbols->rows.items[low];
    return low && row[-1].machine >> 32 == row->machine >> 32
               ? snap_to_label(symbols->module, row[-1].address, row->address)
               : row->address;
}

bool entry_covers(const struct symbols *symbols, Dwarf_Die *entry, uint32_t address)
{
    Dwarf_Addr base, low, high;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &low, &high)) > 0;)
        if (code_address(symbols, low) <= address && address < code_address(symbols, high))
            return true;
    return false;
}

static const struct ptx_function *function_of(const struct symbols *symbols, Dwarf_Die *entry)
{
    Dwarf_Addr low;
    if (dwarf_lowpc(entry, &low) != 0)
        return NULL;
    const char *name = entry_linkage_name(entry) ? entry_linkage_name(entry) : dwarf_diename(entry);
    const struct ptx_function *named = name ? name_map_find(&symbols->module->function_names, name) : NULL;
    if (named || symbols->rows.count)
        return named;
    VEC_EACH(function, symbols->module->functions)
        if ((*function)->begin <= low && low <= (*function)->end)
            return *function;
    return NULL;
}

static void index_entries(struct symbols *symbols, Dwarf_Die *parent, bool in_function, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        int tag = dwarf_tag(&child);
        const struct ptx_function *function = tag == DW_TAG_subprogram ? function_of(symbols, &child) : NULL;
        bool is_type = tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
                       tag == DW_TAG_enumeration_type || tag == DW_TAG_typedef;
        if (function)
            number_map_put(&symbols->subprograms, (uintptr_t)function, (void *)(uintptr_t)dwarf_dieoffset(&child));
        else if (tag == DW_TAG_variable && !in_function && dwarf_diename(&child))
            VEC_PUSH(symbols->globals, {NULL, dwarf_dieoffset(&child)});
        else if (is_type && dwarf_diename(&child) && !dwarf_hasattr(&child, DW_AT_declaration))
            VEC_PUSH(symbols->named_types, {NULL, dwarf_dieoffset(&child)});
        if (tag == DW_TAG_enumeration_type)
            VEC_PUSH(symbols->enumerations, dwarf_dieoffset(&child));
        else if (depth < DEEPEST_ENTRY && tag != DW_TAG_inlined_subroutine)
            index_entries(symbols, &child, in_function || tag == DW_TAG_subprogram, depth + 1);
    }
}

void symbols_open_sections(struct symbols *symbols)
{
    size_t count = symbols->data.sections.count, size;
    AUTO_FREE struct named_bytes *sections = NEW_ARRAY(struct named_bytes, count);
    for (size_t i = 0; i < count; i++) {
        const struct ptx_data_section *section = &symbols->data.sections.items[i];
        sections[i] = (struct named_bytes){section->name, {section->bytes.items, section->bytes.count}};
    }
    symbols->opened = true;
    symbols->image = elf_build(sections, count, &size);
    symbols->elf = elf_open_bytes(symbols->image, size);
    if (symbols->elf && elf_section_bytes(elf_find_section(symbols->elf, ".debug_info")).size)
        symbols->dwarf = dwarf_begin_elf(symbols->elf, DWARF_C_READ, NULL);
    size_t header_size;
    for (Dwarf_Off at = 0, next;
         symbols->dwarf && dwarf_nextcu(symbols->dwarf, at, &next, &header_size, NULL, NULL, NULL) == 0; at = next) {
        Dwarf_Die unit;
        uint64_t table;
        if (dwarf_offdie(symbols->dwarf, at + header_size, &unit) &&
            (!symbols->is_part || (entry_number(&unit, DW_AT_stmt_list, &table) && table == symbols->line_table)))
            index_entries(symbols, &unit, false, 0);
    }
}

bool symbols_open(struct symbols *symbols)
{
    if (!symbols->opened) {
        struct error *error = ptx_assemble_sections(symbols->module, &symbols->data);
        if (!error)
            symbols_open_sections(symbols);
        symbols->opened = true;
        error_free(error); // Lines still work, and variables are reported as missing.
    }
    return symbols->dwarf != NULL;
}

static struct source_position entry_position(const struct symbols *symbols, Dwarf_Die *entry, unsigned file_attribute,
                                             unsigned line_attribute)
{
    uint64_t file = 0, line = 0;
    entry_number(entry, file_attribute, &file);
    entry_number(entry, line_attribute, &line);
    return (struct source_position){ptx_file_name(symbols->module, (uint32_t)file), (unsigned)line};
}

static struct source_position location_position(const struct ptx_module *module, const struct ptx_location *location)
{
    return location ? (struct source_position){ptx_file_name(module, location->file), location->line}
                    : (struct source_position){0};
}

struct routine_finder {
    struct symbols *symbols;
    const struct ptx_body *body;
    const struct routine **routines; // By instruction.
    const struct routine *root;
    struct number_map by_call; // For optimised code: by a hash of the caller and the place of the call.
};

static void assign_range(struct routine_finder *finder, uint32_t low, uint32_t high, const struct routine *routine)
{
    size_t first = 0, end = finder->body->instruction_count;
    while (first < end) {
        size_t middle = (first + end) / 2;
        if (finder->body->instructions[middle].address < low)
            first = middle + 1;
        else
            end = middle;
    }
    for (; first < finder->body->instruction_count && finder->body->instructions[first].address < high; first++)
        finder->routines[first] = routine;
}

static void find_inlined_entries(struct routine_finder *finder, Dwarf_Die *parent, const struct routine *caller,
                                 unsigned depth)
{
    struct symbols *symbols = finder->symbols;
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        if (depth < DEEPEST_ENTRY && dwarf_tag(&child) == DW_TAG_lexical_block)
            find_inlined_entries(finder, &child, caller, depth + 1);
        if (depth >= DEEPEST_ENTRY || dwarf_tag(&child) != DW_TAG_inlined_subroutine)
            continue;
        struct routine *routine = ARENA_NEW(&symbols->arena, struct routine);
        *routine = (struct routine){caller,
                                    routine_name(symbols, entry_linkage_name(&child), &child),
                                    entry_position(symbols, &child, DW_AT_call_file, DW_AT_call_line),
                                    entry_position(symbols, &child, DW_AT_decl_file, DW_AT_decl_line),
                                    caller->depth + 1,
                                    dwarf_dieoffset(&child)};
        Dwarf_Addr base, low, high;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&child, next, &base, &low, &high)) > 0;)
            assign_range(finder, code_address(symbols, low), code_address(symbols, high), routine);
        find_inlined_entries(finder, &child, routine, depth + 1);
    }
}

static const struct routine *routine_of_location(struct routine_finder *finder, const struct ptx_location *location,
                                                 unsigned depth)
{
    if (!location || !location->inlined_at || depth == DEEPEST_ENTRY)
        return finder->root;
    struct symbols *symbols = finder->symbols;
    const struct ptx_location *call = location->inlined_at;
    const struct routine *caller = routine_of_location(finder, call, depth + 1);
    const uint64_t identity[] = {(uintptr_t)caller,
                                 call->file,
                                 call->line,
                                 call->column,
                                 location->name_offset,
                                 hash_bytes(location->name_label, strlen(location->name_label))};
    uint64_t key = hash_bytes(identity, sizeof identity);
    struct routine *routine = number_map_get(&finder->by_call, key);
    if (!routine) {
        const char *name = ptx_debug_string(&symbols->data, location->name_label, location->name_offset);
        routine = ARENA_NEW(&symbols->arena, struct routine);
        *routine = (struct routine){caller,
                                    routine_name(symbols, name, NULL),
                                    location_position(symbols->module, call),
                                    location_position(symbols->module, location),
                                    caller->depth + 1,
                                    0};
        number_map_put(&finder->by_call, key, routine);
    }
    return routine;
}

static bool is_at(const struct symbols *symbols, const struct ptx_location *location, struct source_position position)
{
    struct source_position own = location_position(symbols->module, location);
    return own.file == position.file && own.line == position.line;
}

// A cubin has no line 0, so the compiler's own code after an inlined call keeps the call's last line. Were it the
// caller's, it would seem to begin that line again.
static void extend_inlined_calls(struct routine_finder *finder)
{
    const struct ptx_instruction *instructions = finder->body->instructions;
    for (size_t i = 1; i < finder->body->instruction_count; i++)
        if (instructions[i].location == instructions[i - 1].location &&
            routine_is_within(finder->routines[i - 1], finder->routines[i]) &&
            !is_at(finder->symbols, instructions[i].location, finder->routines[i - 1]->called_at))
            finder->routines[i] = finder->routines[i - 1];
}

static const struct routine **find_routines(struct symbols *symbols, const struct ptx_function *function)
{
    const struct ptx_body *body = function->body;
    struct routine *root = ARENA_NEW(&symbols->arena, struct routine);
    struct routine_finder finder = {
        symbols, body, ARENA_ARRAY(&symbols->arena, const struct routine *, body->instruction_count), root};
    symbols_open(symbols);
    root->entry = (uintptr_t)number_map_get(&symbols->subprograms, (uintptr_t)function);
    if (function->line_count) {
        struct ptx_line first = symbols->module->lines.items[function->first_line];
        root->declared_at = (struct source_position){ptx_file_name(symbols->module, first.file), first.line};
    }
    Dwarf_Die entry;
    bool described = root->entry && dwarf_offdie(symbols->dwarf, root->entry, &entry);
    root->name = routine_name(symbols, function->name, described ? &entry : NULL);
    for (size_t i = 0; i < body->instruction_count; i++)
        finder.routines[i] = described ? root : routine_of_location(&finder, body->instructions[i].location, 0);
    if (described)
        find_inlined_entries(&finder, &entry, root, 0);
    if (described && symbols->rows.count)
        extend_inlined_calls(&finder);
    number_map_release(&finder.by_call);
    number_map_put(&symbols->routines, (uintptr_t)function, finder.routines);
    return finder.routines;
}

struct scope symbols_scope(struct symbols *symbols, const struct ptx_function *function, uint32_t instruction)
{
    const struct routine **routines = number_map_get(&symbols->routines, (uintptr_t)function);
    return (struct scope){symbols, function, instruction,
                          (routines ? routines : find_routines(symbols, function))[instruction]};
}

struct source_position scope_position(struct scope scope)
{
    const struct routine *inner = symbols_scope(scope.symbols, scope.function, scope.instruction).routine;
    if (inner != scope.routine) {
        while (inner->caller && inner->caller != scope.routine)
            inner = inner->caller;
        return inner->called_at;
    }
    // Line 0 is the compiler's own code, which leads to the line that follows it.
    const struct ptx_body *body = scope.function->body;
    for (size_t i = scope.instruction; i < body->instruction_count && body->instructions[i].location; i++)
        if (body->instructions[i].location->line &&
            symbols_scope(scope.symbols, scope.function, (uint32_t)i).routine == inner)
            return location_position(scope.function->module, body->instructions[i].location);
    return inner->declared_at;
}

uint32_t function_body_start(const struct ptx_function *function)
{
    const struct ptx_instruction *instructions = function->body->instructions;
    const struct ptx_location *opening = instructions[0].location;
    for (uint32_t i = 0; opening && !opening->column && i < function->body->instruction_count; i++) {
        if (instructions[i].location != opening && instructions[i].location->line)
            return i;
        if (starts_with(instructions[i].opcode, "bra") || starts_with(instructions[i].opcode, "ret"))
            return i;
    }
    return 0;
}

bool routine_is_within(const struct routine *inner, const struct routine *outer)
{
    while (inner && inner != outer)
        inner = inner->caller;
    return inner != NULL;
}

const struct type *scope_result_type(struct scope scope)
{
    Dwarf_Die entry;
    return scope.routine->entry && dwarf_offdie(scope.symbols->dwarf, scope.routine->entry, &entry)
               ? type_of(scope.symbols, &entry)
               : NULL;
}

bool symbols_mentions(struct symbols *symbols, const char *text, size_t length)
{
    symbols_open(symbols);
    VEC_EACH(section, symbols->data.sections)
        if (section->bytes.count && memmem(section->bytes.items, section->bytes.count, text, length))
            return true;
    return false;
}
