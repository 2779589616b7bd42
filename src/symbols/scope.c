// Works out which routine each instruction of a function belongs to.
//
// With -G, the DWARF has an entry for each inlined call, with the ranges of its code. With -lineinfo there are no such
// entries, but each .loc directive names the inlined function and the place that called it.
#include "symbols/scope.h"

#include "base/text.h"
#include "ptx/flow.h"
#include "symbols/debug_info.h"
#include "symbols/names.h"
#include "symbols/outlines.h"
#include "symbols/triton/statements.h"

struct routine_finder {
    struct symbols *symbols;
    const struct ptx_body *body;
    const struct routine **routines; // The innermost, by instruction.
    const struct routine *root;
    struct number_map by_call; // Routines from .loc directives, by a hash of the caller and the place of the call.
};

// A library's templates can have names thousands of characters long, and the longest defeat the demangler. Either of
// `mangled` and `entry` may be null.
static const char *routine_name(struct symbols *symbols, const char *mangled, Dwarf_Die *entry)
{
    AUTO_FREE char *brief = demangle_briefly(mangled ? mangled : "??");
    bool is_demangled = mangled && !starts_with(brief, "_Z");
    const char *name = brief;
    if (!is_demangled && entry && dwarf_diename(entry))
        name = dwarf_diename(entry);

    AUTO_FREE char *shortened = shorten_name(name);
    return arena_format(&symbols->arena, "%s", shortened);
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
    if (!location)
        return (struct source_position){0};
    return (struct source_position){ptx_file_name(module, location->file), location->line};
}

// Makes the routine of an inlined call's entry, and gives it the instructions in the entry's ranges.
static const struct routine *add_inlined_entry(struct routine_finder *finder, Dwarf_Die *entry,
                                               const struct routine *caller)
{
    struct symbols *symbols = finder->symbols;
    struct routine *routine = ARENA_NEW(&symbols->arena, struct routine);
    *routine = (struct routine){
        .caller = caller,
        .name = routine_name(symbols, entry_linkage_name(entry), entry),
        .symbol = entry_linkage_name(entry),
        .called_at = entry_position(symbols, entry, DW_AT_call_file, DW_AT_call_line),
        .declared_at = entry_position(symbols, entry, DW_AT_decl_file, DW_AT_decl_line),
        .depth = caller->depth + 1,
        .entry = dwarf_dieoffset(entry),
    };

    struct range_walk ranges = {entry};
    while (range_walk_next(&ranges)) {
        size_t first = first_instruction_from(finder->body, code_address(symbols, ranges.low));
        size_t end = first_instruction_from(finder->body, code_address(symbols, ranges.high));
        for (size_t i = first; i < end; i++)
            finder->routines[i] = routine;
    }
    return routine;
}

// Callers come before their callees, so each instruction is left with its innermost routine.
static void add_inlined_entries(struct routine_finder *finder, Dwarf_Die *parent, const struct routine *caller,
                                unsigned depth)
{
    if (depth >= DEEPEST_ENTRY)
        return;

    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        if (dwarf_tag(&child) == DW_TAG_lexical_block) {
            add_inlined_entries(finder, &child, caller, depth + 1);
        } else if (dwarf_tag(&child) == DW_TAG_inlined_subroutine) {
            const struct routine *callee = add_inlined_entry(finder, &child, caller);
            add_inlined_entries(finder, &child, callee, depth + 1);
        }
    }
}

static bool is_at(const struct symbols *symbols, const struct ptx_location *location, struct source_position position)
{
    struct source_position own = location_position(symbols->module, location);
    return own.file == position.file && own.line == position.line;
}

// A cubin has no line 0, so the compiler's own code after an inlined call keeps the call's last line. That code is
// given to the call. Were it the caller's, it would seem to begin that line again.
static void extend_inlined_calls(struct routine_finder *finder)
{
    const struct ptx_instruction *instructions = finder->body->instructions;
    for (size_t i = 1; i < finder->body->instruction_count; i++) {
        const struct routine *previous = finder->routines[i - 1];
        bool keeps_line = instructions[i].location == instructions[i - 1].location;
        if (keeps_line && routine_is_within(previous, finder->routines[i]) &&
            !is_at(finder->symbols, instructions[i].location, previous->called_at))
            finder->routines[i] = previous;
    }
}

// An inlined call that begins by making another has that line's first code just before its own range. The code is
// given to the call, whose line it is. Otherwise it would seem to be the outer caller's.
static void advance_inlined_calls(struct routine_finder *finder)
{
    for (size_t i = finder->body->instruction_count - 1; i > 0; i--) {
        const struct routine *outer = finder->routines[i - 1];
        if (!routine_is_within(finder->routines[i], outer))
            continue;

        for (const struct routine *callee = finder->routines[i]; callee != outer; callee = callee->caller)
            if (is_at(finder->symbols, finder->body->instructions[i - 1].location, callee->called_at))
                finder->routines[i - 1] = callee->caller;
    }
}

// The first location from this instruction on that has a line, within the same routine. It may be null.
static const struct ptx_location *next_location(const struct routine_finder *finder, size_t first)
{
    for (size_t i = first; i < finder->body->instruction_count && finder->routines[i] == finder->routines[first]; i++) {
        const struct ptx_location *location = finder->body->instructions[i].location;
        if (!location || location->line)
            return location;
    }
    return NULL;
}

// In a cubin, an inlined call's range begins with the copying of its arguments, which is still on the caller's line.
static void return_arguments_to_callers(struct routine_finder *finder)
{
    for (size_t i = 1; i < finder->body->instruction_count; i++) {
        const struct routine *callee = finder->routines[i];
        bool enters_call = callee->caller == finder->routines[i - 1];
        bool is_one_line =
            callee->called_at.file == callee->declared_at.file && callee->called_at.line == callee->declared_at.line;
        if (enters_call && !is_one_line && is_at(finder->symbols, next_location(finder, i), callee->called_at))
            finder->routines[i] = callee->caller;
    }
}

static void find_routines_in_dwarf(struct routine_finder *finder, Dwarf_Die *subprogram)
{
    for (size_t i = 0; i < finder->body->instruction_count; i++)
        finder->routines[i] = finder->root;
    add_inlined_entries(finder, subprogram, finder->root, 0);
    advance_inlined_calls(finder);
    if (is_recovered(finder->symbols)) {
        return_arguments_to_callers(finder);
        extend_inlined_calls(finder);
    }
}

// Tells one inlined call from all others.
static uint64_t hash_call(const struct routine *caller, const struct ptx_location *location)
{
    const struct ptx_location *call = location->inlined_at;
    uint64_t name_hash = hash_bytes(location->name_label, strlen(location->name_label));
    const uint64_t identity[] = {(uintptr_t)caller,     call->file, call->line, call->column,
                                 location->name_offset, name_hash};
    return hash_bytes(identity, sizeof identity);
}

static const struct routine *routine_of_location(struct routine_finder *finder, const struct ptx_location *location,
                                                 unsigned depth)
{
    if (!location || !location->inlined_at || depth == DEEPEST_ENTRY)
        return finder->root;

    const struct routine *caller = routine_of_location(finder, location->inlined_at, depth + 1);
    uint64_t key = hash_call(caller, location);
    struct routine *routine = number_map_get(&finder->by_call, key);
    if (routine)
        return routine;

    struct symbols *symbols = finder->symbols;
    const char *mangled = ptx_debug_string(&symbols->data, location->name_label, location->name_offset);
    routine = ARENA_NEW(&symbols->arena, struct routine);
    *routine = (struct routine){
        .caller = caller,
        .name = routine_name(symbols, mangled, NULL),
        .symbol = mangled,
        .called_at = location_position(symbols->module, location->inlined_at),
        .declared_at = location_position(symbols->module, location),
        .depth = caller->depth + 1,
    };
    number_map_put(&finder->by_call, key, routine);
    return routine;
}

static void find_routines_in_locations(struct routine_finder *finder)
{
    for (size_t i = 0; i < finder->body->instruction_count; i++)
        finder->routines[i] = routine_of_location(finder, finder->body->instructions[i].location, 0);
    number_map_release(&finder->by_call);
}

// `subprogram` is null if the function has no DWARF entry.
static const struct routine *make_root(struct symbols *symbols, const struct ptx_function *function,
                                       Dwarf_Die *subprogram)
{
    struct routine *root = ARENA_NEW(&symbols->arena, struct routine);
    root->name = routine_name(symbols, function->name, subprogram);
    root->symbol = function->name;
    if (subprogram)
        root->entry = dwarf_dieoffset(subprogram);

    if (function->line_count) {
        struct ptx_line first = symbols->module->lines.items[function->first_line];
        root->declared_at = (struct source_position){ptx_file_name(symbols->module, first.file), first.line};
    }
    return root;
}

static const struct routine **find_routines(struct symbols *symbols, const struct ptx_function *function)
{
    Dwarf_Die subprogram;
    bool is_described = find_subprogram(symbols, function, &subprogram);
    struct routine_finder finder = {
        .symbols = symbols,
        .body = function->body,
        .routines = ARENA_ARRAY(&symbols->arena, const struct routine *, function->body->instruction_count),
        .root = make_root(symbols, function, is_described ? &subprogram : NULL),
    };

    if (is_described)
        find_routines_in_dwarf(&finder, &subprogram);
    else
        find_routines_in_locations(&finder);

    if (symbols_are_tritons(symbols))
        triton_choose_routines(symbols, function, finder.routines);
    return finder.routines;
}

struct scope symbols_scope(struct symbols *symbols, const struct ptx_function *function, uint32_t instruction)
{
    const struct routine **routines = number_map_get(&symbols->routines, (uintptr_t)function);
    if (!routines) {
        routines = find_routines(symbols, function);
        number_map_put(&symbols->routines, (uintptr_t)function, routines);
    }
    return (struct scope){symbols, function, instruction, routines[instruction]};
}

struct scope scope_outermost(struct scope scope)
{
    while (scope.routine->caller)
        scope.routine = scope.routine->caller;
    return scope;
}

// The line of the call by which `outer` comes to be in `inner`.
static struct source_position position_of_call(const struct routine *outer, const struct routine *inner)
{
    while (inner->caller && inner->caller != outer)
        inner = inner->caller;
    return inner->called_at;
}

// The code that captures a variable for a lambda has the line of its first use in the lambda, but runs at the header.
static struct source_position position_in_routine(struct scope scope, struct source_position position)
{
    if (position.file != scope.routine->declared_at.file)
        return position;

    const struct outline_function *function = outline_of_routine(scope.symbols, scope.routine);
    for (const struct outline_function *inner = function ? function->first_nested : NULL; inner;
         inner = inner->next_nested)
        if (span_has(inner->own_lines, position.line))
            position.line = inner->header.first;
    return position;
}

struct source_position scope_position(struct scope scope)
{
    const struct routine *inner = symbols_scope(scope.symbols, scope.function, scope.instruction).routine;
    if (inner != scope.routine)
        return position_in_routine(scope, position_of_call(scope.routine, inner));

    const struct triton_place *place = scope_triton_place(scope);
    if (place)
        return place->statement ? place->statement->position : inner->declared_at;

    // Line 0 is the compiler's own code, which counts as part of the routine's next line.
    const struct ptx_body *body = scope.function->body;
    uint32_t i = scope.instruction;
    for (size_t steps = 0; steps < body->instruction_count && body->instructions[i].location; steps++) {
        const struct ptx_location *location = body->instructions[i].location;
        const struct routine *next = symbols_scope(scope.symbols, scope.function, i).routine;
        if (location->line && next == inner)
            return position_in_routine(scope, location_position(scope.function->module, location));
        if (location->line && routine_is_within(next, inner))
            return position_in_routine(scope, position_of_call(inner, next));
        i = ptx_next_instruction(body, i);
    }
    return inner->declared_at;
}

// Numba gives each function two ABI tags, of which the first is a version, as in "B2v1B92cw51cX...".
static bool has_numba_name(const struct ptx_function *function)
{
    for (const char *tag = strchr(function->name, 'B'); tag; tag = strchr(tag + 1, 'B')) {
        int length = 0;
        sscanf(tag, "B%*[0-9]v%*[0-9]B%*[0-9]c%n", &length);
        if (length)
            return true;
    }
    return false;
}

uint32_t function_body_start(const struct ptx_function *function)
{
    // nvcc marks a prologue with column 0.
    const struct ptx_instruction *instructions = function->body->instructions;
    const struct ptx_location *prologue = instructions[0].location;
    if (!prologue || prologue->column)
        return 0;

    // Numba's prologue has branches of its own, to unpack a bool.
    bool ends_at_branch = !has_numba_name(function);
    for (uint32_t i = 0; i < function->body->instruction_count; i++) {
        bool is_on_new_line = instructions[i].location != prologue && instructions[i].location->line;
        enum ptx_mnemonic mnemonic = instructions[i].parsed->mnemonic;
        if (is_on_new_line || (mnemonic == PTX_BRA && ends_at_branch) || mnemonic == PTX_RET)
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
