// Walks a routine's DWARF entries for its variables. tracks.c says where each one is.
#include "symbols/variables.h"

#include "symbols/bare/captures.h"
#include "symbols/bare/parameters.h"
#include "symbols/by_value.h"
#include "symbols/debug_info.h"
#include "symbols/dwarf_types.h"
#include "symbols/locations.h"
#include "symbols/outlines.h"
#include "symbols/registers.h"
#include "symbols/template_names.h"
#include "symbols/tracks.h"
#include "symbols/triton/variables.h"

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

// The variables in scope

struct variable_collector {
    struct scope scope;
    const char *only_name; // Null for all.
    unsigned line;         // The scope's, or zero if it does not lie in the text of the routine.
    variable_list *variables;
    size_t first; // The list may have held others before.
};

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

static bool is_wanted(const struct variable_collector *collector, const char *name)
{
    const char *wanted = collector->only_name;
    if (wanted && string_equal(wanted, CLOSURE_NAME))
        wanted = "this";
    return name && (!wanted || (starts_with(wanted, name) && strlen(name) == strcspn(wanted, "#")));
}

// Instructions that only prepare a value do not count, since a stop at the start of a line may come after those.
static bool may_initialize(const struct ptx_instruction *instruction, struct location location)
{
    if (ptx_has_trait(instruction->parsed, PTX_WRITES_MEMORY | PTX_JUMPS))
        return true;

    const struct ptx_operand *result = instruction->operands;
    return location.kind == LOCATION_REGISTER && instruction->operand_count && result->kind == PTX_OPERAND_REGISTER &&
           result->index == location.reg;
}

// For a scope on the line of the variable's declaration.
static bool may_be_initialized(struct scope scope, const struct variable *variable)
{
    uint32_t body_start = function_body_start(scope.function);
    while (scope.instruction > body_start) {
        scope.instruction--;
        const struct ptx_instruction *instruction = &scope.function->body->instructions[scope.instruction];
        if (!instruction->location || !instruction->location->line || !may_initialize(instruction, variable->location))
            continue;

        const struct routine *own = symbols_scope(scope.symbols, scope.function, scope.instruction).routine;
        if (routine_is_within(own, scope.routine) && scope_position(scope).line == variable->line)
            return true;
    }
    return false;
}

#define LEFT_OUT "nvcc left it out of the debug information"

// DWARF puts a variable in scope for the whole of its block, but C++ does only from its declaration.
static void add_local(struct variable_collector *collector, size_t index, struct variable variable)
{
    bool is_on_later_line = collector->line && variable.line > collector->line;
    bool is_on_this_line = collector->line && variable.line == collector->line;
    variable.is_ahead = is_on_later_line || (is_on_this_line && !may_be_initialized(collector->scope, &variable));

    // Static and shared variables have their values all along.
    bool is_on_stack = is_in_space(variable.location, PTX_LOCAL);
    bool is_in_no_memory = variable.location.kind != LOCATION_MEMORY && !variable.is_left_out;
    if ((variable.is_ahead && is_on_stack) || (is_on_later_line && is_in_no_memory))
        variable.location = absent_location("not assigned yet");
    VEC_INSERT(*collector->variables, index, variable);
}

static bool is_closure_with_this(const struct type *type)
{
    size_t count = 0;
    bool is_closure = type->kind == TYPE_POINTER && type_is_closure(type->target);
    const struct member *captures = is_closure ? type_members(type->target, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        if (string_equal(captures[i].name, "this"))
            return true;
    return false;
}

static struct variable read_local(struct scope scope, Dwarf_Die *entry, const struct ptx_variable *parameter)
{
    uint64_t line = 0;
    entry_number(entry, DW_AT_decl_line, &line);

    const char *name = entry_name(scope.symbols, entry);
    const struct type *type = type_of_entry(scope.symbols, entry);
    if (string_equal(name, "this") && is_closure_with_this(type))
        name = CLOSURE_NAME;

    return (struct variable){
        .name = name,
        .type = type,
        .location = locate_entry(scope, entry, parameter),
        .is_parameter = is_parameter(entry),
        .line = (unsigned)line,
    };
}

static void collect_parameters(struct variable_collector *collector, Dwarf_Die *parent)
{
    // The source's parameters need not be the PTX function's. Numba, for one, passes an array as several.
    struct scope scope = collector->scope;
    variable_list *variables = collector->variables;
    size_t count = count_parameters(parent);
    bool match_ptx = !scope.routine->caller && count == scope.function->parameter_count;
    size_t first = variables->count;

    size_t index = 0;
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        if (!is_parameter(&child))
            continue;
        const struct ptx_variable *parameter = match_ptx ? scope.function->parameters[index] : NULL;
        index++;
        if (!is_wanted(collector, dwarf_diename(&child)))
            continue;

        struct variable variable = read_local(scope, &child, parameter);
        variable.type = declared_parameter_type(scope, variable.type, count - index);
        VEC_PUSH(*variables, variable);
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

// A block's range may miss a jump of its own. So a variable also counts if the source puts the line well inside its
// scope.
static bool is_in_scope_by_source(const struct variable_collector *collector, Dwarf_Die *entry)
{
    const struct outline_function *function = outline_of_routine(collector->scope.symbols, collector->scope.routine);
    uint64_t line;
    if (!function || !entry_number(entry, DW_AT_decl_line, &line) || line >= collector->line)
        return false;

    const char *name = entry_name(collector->scope.symbols, entry);
    const struct outline_variable *declaration = find_declaration(function, name, (unsigned)line);
    return declaration && collector->line < declaration->scope.last;
}

static void collect_described(struct variable_collector *collector, Dwarf_Die *parent, bool is_in_range, unsigned depth)
{
    struct scope scope = collector->scope;
    Dwarf_Die child;
    EACH_CHILD(child, parent)
        if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < DEEPEST_ENTRY)
            collect_described(collector, &child, is_in_range && block_is_in_scope(scope, &child), depth + 1);

    EACH_CHILD(child, parent) {
        if (dwarf_tag(&child) != DW_TAG_variable || !is_wanted(collector, entry_name(scope.symbols, &child)))
            continue;
        if (is_in_range || is_in_scope_by_source(collector, &child))
            add_local(collector, collector->variables->count, read_local(scope, &child, NULL));
    }

    if (is_in_range)
        collect_parameters(collector, parent);
}

// Before the parameters, and before any variable that it hides.
static size_t find_place_in_list(const struct variable_collector *collector, const struct outline_variable *declaration)
{
    const variable_list *variables = collector->variables;
    for (size_t i = collector->first; i < variables->count; i++) {
        const struct variable *other = &variables->items[i];
        if (other->is_parameter || (string_equal(other->name, declaration->name) && other->line < declaration->line))
            return i;
    }
    return variables->count;
}

static void collect_left_out(struct variable_collector *collector)
{
    static const struct type unknown_type = {TYPE_VOID, "<unknown type>"};
    struct scope scope = collector->scope;

    VEC_EACH(each, *undescribed_variables(scope.symbols, scope.routine)) {
        const struct outline_variable *declaration = *each;
        if (!span_has(declaration->scope, collector->line) || !is_wanted(collector, declaration->name))
            continue;

        struct variable variable = {declaration->name, &unknown_type, absent_location(LEFT_OUT),
                                    .line = declaration->line, .is_left_out = true};
        if (declaration->is_bool && !declaration->is_parameter) {
            variable.type = type_builtin("bool");
            variable.location = locate_undescribed_bool(scope, declaration);
            variable.is_left_out = false;
        }

        if (declaration->is_parameter) {
            variable.is_parameter = true;
            VEC_PUSH(*collector->variables, variable);
        } else {
            add_local(collector, find_place_in_list(collector, declaration), variable);
        }
    }
}

// A variable whose declaration is still ahead must not seem to hide another.
static void remove_early_namesakes(const struct variable_collector *collector)
{
    variable_list *variables = collector->variables;
    for (size_t i = variables->count; i-- > collector->first;) {
        bool has_namesake = false;
        for (size_t outer = i + 1; variables->items[i].is_ahead && outer < variables->count; outer++)
            has_namesake |= string_equal(variables->items[i].name, variables->items[outer].name);
        if (has_namesake)
            VEC_REMOVE(*variables, i);
    }
}

// Code may have the line of a default argument, or of a member's initializer. And Python has no declarations,
// though the agent describes each of Numba's variables as declared where it first appears.
static unsigned line_in_own_text(struct scope scope, Dwarf_Die *entry)
{
    struct source_position position = scope_position(scope);
    struct source_position first = scope.routine->declared_at;
    bool has_declarations = !is_from_numba(entry) || scope.symbols->producer == PRODUCER_NUMBA;
    if (position.file != first.file || position.line < first.line || !has_declarations)
        return 0;
    return position.line;
}

void scope_variables_named(struct scope scope, const char *name, variable_list *variables)
{
    // Without a description, a Triton kernel is like any other that has no variable information.
    const struct triton_kernel *triton = scope_triton_kernel(scope);
    if (triton && triton->name) {
        collect_triton_variables(scope, variables);
        return;
    }

    Dwarf_Die entry;
    if (!find_entry(scope.symbols, scope.routine->entry, &entry)) {
        if (scope.function->is_kernel && !scope.routine->caller)
            collect_bare_parameters(scope, variables);
        else
            collect_bare_captures(scope, variables);
        return;
    }

    struct variable_collector collector = {scope, name, line_in_own_text(scope, &entry), variables, variables->count};
    collect_described(&collector, &entry, true, 0);
    collect_left_out(&collector);
    remove_early_namesakes(&collector);
}

bool scope_could_capture(struct scope scope, const char *name)
{
    const struct outline_function *function = outline_of_routine(scope.symbols, scope.routine);
    for (const struct outline_function *outer = function ? function->parent : NULL; outer; outer = outer->parent)
        for (const struct outline_variable *each = outer->variables; each; each = each->next)
            if (span_has(each->scope, function->header.first) && string_equal(each->name, name))
                return true;
    return false;
}

void scope_variables(struct scope scope, variable_list *variables)
{
    scope_variables_named(scope, NULL, variables);
}

// The routine's type

static bool is_this(Dwarf_Die *parameter, const struct type *type)
{
    const char *name = dwarf_diename(parameter);
    return type->kind == TYPE_POINTER && name && string_equal(name, "this");
}

// The class that the routine returns by way of an address, or null.
static const struct type *find_result_by_address(struct scope scope, Dwarf_Die *entry)
{
    const struct type *first = NULL;
    size_t count = 0;
    Dwarf_Die child;
    EACH_CHILD(child, entry) {
        if (!is_parameter(&child))
            continue;
        if (!first && dwarf_diename(&child))
            return NULL;

        const struct type *type = type_of_entry(scope.symbols, &child);
        if (!first)
            first = type;
        if (!is_this(&child, type))
            count++;
    }

    bool may_be_result = first && first->kind == TYPE_POINTER && first->target->kind == TYPE_STRUCT;
    return may_be_result && has_undeclared_parameter(scope, count) ? first->target : NULL;
}

const struct type *scope_result_by_address(struct scope scope)
{
    Dwarf_Die entry;
    return find_entry(scope.symbols, scope.routine->entry, &entry) ? find_result_by_address(scope, &entry) : NULL;
}

size_t scope_parameter_types(struct scope scope, const struct type **types, size_t room, bool *first_is_this)
{
    *first_is_this = false;
    Dwarf_Die entry;
    if (!find_entry(scope.symbols, scope.routine->entry, &entry))
        return 0;

    bool is_result = find_result_by_address(scope, &entry);
    size_t count = 0;
    Dwarf_Die child;
    EACH_CHILD(child, &entry) {
        if (!is_parameter(&child))
            continue;
        if (is_result) {
            is_result = false;
            continue;
        }

        if (count < room) {
            types[count] = type_of_entry(scope.symbols, &child);
            if (count == 0)
                *first_is_this = is_this(&child, types[0]);
        }
        count++;
    }

    for (size_t i = 0; i < MIN(count, room); i++)
        types[i] = declared_parameter_type(scope, types[i], count - 1 - i);
    return count;
}

const struct type *scope_result_type(struct scope scope)
{
    Dwarf_Die entry;
    if (!find_entry(scope.symbols, scope.routine->entry, &entry))
        return NULL;
    return type_of_entry(scope.symbols, &entry);
}

// The whole function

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

void symbols_mark_registers(struct symbols *symbols, const struct ptx_function *function, bool *registers)
{
    // Nothing reads the registers of Triton's marks, and its DWARF does not name them.
    if (symbols_are_tritons(symbols)) {
        memset(registers, true, function->body->register_count);
        return;
    }

    Dwarf_Die entry;
    if (!find_subprogram(symbols, function, &entry)) {
        // Without -G, registers are all that the user can look at.
        if (!symbols->module->debug)
            memset(registers, true, function->body->register_count);
        return;
    }

    const struct register_facts *facts = function_registers(symbols, function);
    for (size_t i = 0; i < function->body->register_count; i++)
        registers[i] = facts[i].is_kept;
}
