// Walks a routine's DWARF entries for its variables. locations.c says where each one is.
#include "symbols/variables.h"

#include "symbols/bare_parameters.h"
#include "symbols/debug_info.h"
#include "symbols/dwarf_types.h"
#include "symbols/locations.h"

static bool is_parameter(Dwarf_Die *entry)
{
    return dwarf_tag(entry) == DW_TAG_formal_parameter;
}

static size_t count_parameters(Dwarf_Die *parent)
{
    size_t count = 0;
    Dwarf_Die child;
    EACH_CHILD(child, parent)
        if (is_parameter(&child))
            count++;
    return count;
}

// The members of a parameter pack all have its name. They become rest#0, rest#1 and so on, as in gdb.
static void number_packs(struct arena *arena, struct variable *parameters, size_t count)
{
    size_t first = 0;
    while (first < count) {
        size_t end = first + 1;
        while (end < count && string_equal(parameters[end].name, parameters[first].name))
            end++;

        if (end - first > 1)
            for (size_t i = first; i < end; i++)
                parameters[i].name = arena_format(arena, "%s#%zu", parameters[i].name, i - first);
        first = end;
    }
}

static void collect_parameters(struct scope scope, Dwarf_Die *parent, variable_list *variables)
{
    // The source's parameters need not be the PTX function's. Numba, for one, passes an array as several.
    bool match_ptx = !scope.routine->caller && count_parameters(parent) == scope.function->parameter_count;
    size_t first = variables->count;

    size_t index = 0;
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        if (!is_parameter(&child))
            continue;
        const struct ptx_variable *parameter = match_ptx ? scope.function->parameters[index] : NULL;
        if (dwarf_diename(&child))
            VEC_PUSH(*variables, read_variable(scope, &child, parameter));
        index++;
    }

    if (variables->count > first)
        number_packs(&scope.symbols->arena, variables->items + first, variables->count - first);
}

// A block that names no code is taken to cover all of its parent's.
static bool block_is_in_scope(struct scope scope, Dwarf_Die *block)
{
    if (!dwarf_hasattr(block, DW_AT_low_pc) && !dwarf_hasattr(block, DW_AT_ranges))
        return true;
    return entry_covers(scope.symbols, block, scope.function->body->instructions[scope.instruction].address);
}

static void collect_in_scope(struct scope scope, Dwarf_Die *parent, variable_list *variables, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent)
        if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < DEEPEST_ENTRY && block_is_in_scope(scope, &child))
            collect_in_scope(scope, &child, variables, depth + 1);

    EACH_CHILD(child, parent)
        if (dwarf_tag(&child) == DW_TAG_variable && dwarf_diename(&child))
            VEC_PUSH(*variables, read_variable(scope, &child, NULL));

    collect_parameters(scope, parent, variables);
}

void scope_variables(struct scope scope, variable_list *variables)
{
    Dwarf_Die entry;
    if (find_entry(scope.symbols, scope.routine->entry, &entry))
        collect_in_scope(scope, &entry, variables, 0);
    else if (scope.function->is_kernel && !scope.routine->caller)
        collect_bare_parameters(&scope.symbols->arena, scope.function, variables);
}

static bool is_this(Dwarf_Die *parameter, const struct type *type)
{
    const char *name = dwarf_diename(parameter);
    return type->kind == TYPE_POINTER && name && string_equal(name, "this");
}

size_t scope_parameter_types(struct scope scope, const struct type **types, size_t room, bool *first_is_this)
{
    *first_is_this = false;
    Dwarf_Die entry;
    if (!find_entry(scope.symbols, scope.routine->entry, &entry))
        return 0;

    size_t count = 0;
    Dwarf_Die child;
    EACH_CHILD(child, &entry) {
        if (!is_parameter(&child))
            continue;
        if (count < room) {
            types[count] = type_of_entry(scope.symbols, &child);
            if (count == 0)
                *first_is_this = is_this(&child, types[0]);
        }
        count++;
    }
    return count;
}

const struct type *scope_result_type(struct scope scope)
{
    Dwarf_Die entry;
    if (!find_entry(scope.symbols, scope.routine->entry, &entry))
        return NULL;
    return type_of_entry(scope.symbols, &entry);
}

static void collect_on_stack(struct scope scope, Dwarf_Die *parent, variable_list *variables, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        struct location location;
        if (locate_on_stack(scope, &child, &location))
            VEC_PUSH(*variables, {entry_name(scope.symbols, &child), type_of_entry(scope.symbols, &child), location});
        if (depth < DEEPEST_ENTRY)
            collect_on_stack(scope, &child, variables, depth + 1);
    }
}

void symbols_stack_variables(struct symbols *symbols, const struct ptx_function *function, variable_list *variables)
{
    Dwarf_Die entry;
    if (stack_frame_of(function) && find_subprogram(symbols, function, &entry))
        collect_on_stack((struct scope){symbols, function}, &entry, variables, 0);
}

static void mark_register(bool *registers, uint32_t reg)
{
    if (reg != NO_REGISTER)
        registers[reg] = true;
}

static void mark_named_registers(const struct ptx_function *function, Dwarf_Die *parent, bool *registers,
                                 unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        Dwarf_Attribute attribute;
        if (dwarf_attr(&child, DW_AT_location, &attribute)) {
            struct location_walk locations = {&attribute};
            while (location_walk_next(&locations))
                mark_register(registers, register_named_by(function, locations.expression));
        }

        if (depth < DEEPEST_ENTRY)
            mark_named_registers(function, &child, registers, depth + 1);
    }
}

void symbols_mark_registers(struct symbols *symbols, const struct ptx_function *function, bool *registers)
{
    Dwarf_Die entry;
    if (!find_subprogram(symbols, function, &entry)) {
        // Without -G, registers are all that the user can look at.
        if (!symbols->module->debug)
            memset(registers, true, function->body->register_count);
        return;
    }

    for (size_t i = 0; i < function->parameter_count; i++)
        mark_register(registers, argument_register(function, function->parameters[i]));
    mark_named_registers(function, &entry, registers, 0);
}
