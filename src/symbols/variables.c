// Variables, and where each is at an instruction.

#include "binary/cubin.h"
#include "symbols/internal.h"

enum { DEEPEST_BLOCK = 256, ADDRESS_CLASS_PARAMETER = 7 };

static struct location absent(const char *reason)
{
    return (struct location){.kind = LOCATION_ABSENT, .reason = reason};
}

// The operand of DW_OP_regx is the register's name in ASCII.
static uint32_t register_named_by(const struct ptx_function *function, const Dwarf_Op *operations, size_t count)
{
    char name[sizeof operations->number + 1] = {0};
    uint32_t index;
    if (count != 1 || operations->atom != DW_OP_regx || !operations->number)
        return NO_REGISTER;
    uint64_t letters = __builtin_bswap64(operations->number << (__builtin_clzll(operations->number) & ~7));
    memcpy(name, &letters, sizeof letters);
    return ptx_find_register(function->body, name, &index) ? index : NO_REGISTER;
}

static const struct ptx_variable *stack_frame_of(const struct ptx_function *function)
{
    for (size_t i = 0; i < function->body->variable_count; i++)
        if (starts_with(function->body->variables[i]->name, "__local_depot"))
            return function->body->variables[i];
    return NULL;
}

static bool is_among_parameters(Dwarf_Die *entry)
{
    uint64_t class = 0;
    return entry_number(entry, DW_AT_address_class, &class) && class == ADDRESS_CLASS_PARAMETER;
}

// A cubin gives a parameter or a shared variable a machine address, so its place in the PTX is found another way.
static const struct ptx_variable *variable_at_machine_address(struct scope scope, Dwarf_Die *entry, uint64_t address)
{
    if (is_among_parameters(entry)) {
        const struct bytes *info = number_map_get(&scope.symbols->kernel_infos, (uintptr_t)scope.function);
        size_t index = info ? cubin_parameter_at(*info, address) : SIZE_MAX;
        return index < scope.function->parameter_count ? scope.function->parameters[index] : NULL;
    }
    const char *name = entry_linkage_name(entry) ? entry_linkage_name(entry) : dwarf_diename(entry);
    return name ? ptx_find_variable(scope.function, name) : NULL;
}

// `parameter` is the PTX parameter in the entry's position, or null. It is believed before the entry's address, since
// nvcc gives members of a pack the address of the first.
static struct location locate_in_memory(struct scope scope, Dwarf_Die *entry, const Dwarf_Op *operations, size_t count,
                                        const struct ptx_variable *parameter)
{
    const struct ptx_debug_data *data = &scope.symbols->data;
    struct location location = {.kind = LOCATION_MEMORY};
    uint64_t symbol = (operations->number - PTX_SYMBOL_BASE) >> PTX_SYMBOL_SHIFT;
    if (operations->atom == DW_OP_fbreg) {
        location.variable = stack_frame_of(scope.function);
    } else if (operations->atom == DW_OP_addr && parameter && is_among_parameters(entry)) {
        location.variable = parameter;
    } else if (operations->atom == DW_OP_addr && symbol < data->symbols.count) {
        location.variable = ptx_find_variable(scope.function, data->symbols.items[symbol]);
        location.value = low_bits(operations->number, PTX_SYMBOL_SHIFT);
    } else if (operations->atom == DW_OP_addr) {
        location.variable = variable_at_machine_address(scope, entry, operations->number);
    }
    for (size_t i = 1; i < count; i++) {
        if (operations[i].atom == DW_OP_plus_uconst)
            location.value += operations[i].number;
        else if (operations[i].atom != DW_OP_nop)
            return absent("its location has a form that is not supported");
    }
    return location.variable ? location : absent("optimized out");
}

static struct location locate_moving(struct scope scope, Dwarf_Attribute *attribute)
{
    VEC(struct move) moves = {0};
    Dwarf_Addr base, low, high;
    Dwarf_Op *operations;
    size_t count;
    for (ptrdiff_t next = 0; (next = dwarf_getlocations(attribute, next, &base, &low, &high, &operations, &count)) > 0;)
        VEC_PUSH(moves, {code_address(scope.symbols, low), code_address(scope.symbols, high),
                         register_named_by(scope.function, operations, count)});
    uint32_t reg = register_holding(scope.function->body, moves.items, moves.count, scope.instruction);
    VEC_FREE(moves);
    return reg == NO_REGISTER ? absent("no value here") : (struct location){.kind = LOCATION_REGISTER, .reg = reg};
}

static bool is_from_numba(Dwarf_Die *entry)
{
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    const char *producer =
        dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute)) : NULL;
    return producer && strstr(producer, "Numba");
}

static struct location locate_constant(Dwarf_Die *entry, Dwarf_Attribute *attribute)
{
    struct location location = {.kind = LOCATION_CONSTANT};
    Dwarf_Block block;
    if (is_from_numba(entry)) // It clears every variable first, and that zero can be recorded as its only value.
        return absent("optimized out");
    if (dwarf_formudata(attribute, &location.value) == 0)
        return location;
    if (dwarf_formblock(attribute, &block) != 0 || block.length > sizeof location.value)
        return absent("its value has a form that is not supported");
    memcpy(&location.value, block.data, block.length);
    return location;
}

// The code reads an argument once, at its start, so that register is what the user must change.
static uint32_t argument_register(const struct ptx_function *function, const struct ptx_variable *parameter)
{
    const struct ptx_instruction *instructions = function->body->instructions;
    for (uint32_t i = 0, end = parameter->is_array ? 0 : function_body_start(function); i < end; i++) {
        const struct ptx_operand *operands = instructions[i].operands;
        if (starts_with(instructions[i].opcode, "ld.param") && instructions[i].operand_count == 2 &&
            operands[0].kind == PTX_OPERAND_REGISTER && operands[1].kind == PTX_OPERAND_ADDRESS &&
            operands[1].part_count == 1 && operands[1].parts->kind == PTX_OPERAND_VARIABLE &&
            operands[1].parts->variable == parameter)
            return operands[0].index;
    }
    return NO_REGISTER;
}

static struct location locate(struct scope scope, Dwarf_Die *entry, const struct ptx_variable *parameter)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(entry, DW_AT_location, &attribute))
        return dwarf_attr_integrate(entry, DW_AT_const_value, &attribute) ? locate_constant(entry, &attribute)
                                                                          : absent("optimized out");
    if (dwarf_getlocation(&attribute, &operations, &count) != 0)
        return locate_moving(scope, &attribute);
    if (!count)
        return absent("optimized out");
    uint32_t reg = register_named_by(scope.function, operations, count);
    if (reg != NO_REGISTER)
        return (struct location){.kind = LOCATION_REGISTER, .reg = reg};
    struct location location = locate_in_memory(scope, entry, operations, count, parameter);
    if (location.variable && location.variable->space == PTX_LOCAL &&
        scope.instruction < function_body_start(scope.function))
        return absent("not assigned yet");
    if (location.variable && location.variable->space == PTX_PARAM && !location.value &&
        scope.instruction >= function_body_start(scope.function) &&
        (reg = argument_register(scope.function, location.variable)) != NO_REGISTER)
        return (struct location){.kind = LOCATION_REGISTER, .reg = reg};
    return location;
}

static struct variable read_variable(struct scope scope, Dwarf_Die *entry, const struct ptx_variable *parameter)
{
    return (struct variable){entry_name(scope.symbols, entry), type_of(scope.symbols, entry),
                             locate(scope, entry, parameter), dwarf_tag(entry) == DW_TAG_formal_parameter};
}

// The members of a pack all have its name. They become rest#0, rest#1 and so on, as in gdb.
static void number_packs(struct arena *arena, struct variable *first, const struct variable *end)
{
    for (size_t length = 1; first < end; first += length) {
        for (length = 1; first + length < end && string_equal(first[length].name, first->name);)
            length++;
        for (size_t i = 0; length > 1 && i < length; i++)
            first[i].name = arena_format(arena, "%s#%zu", first[i].name, i);
    }
}

static void collect_parameters(struct scope scope, Dwarf_Die *parent, variable_list *variables)
{
    Dwarf_Die child;
    size_t count = 0, index = 0, first = variables->count;
    EACH_CHILD(child, parent)
        count += dwarf_tag(&child) == DW_TAG_formal_parameter;
    // Numba passes an array as several parameters.
    bool in_step = !scope.routine->caller && count == scope.function->parameter_count;
    EACH_CHILD(child, parent)
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && (index++, dwarf_diename(&child)))
            VEC_PUSH(*variables, read_variable(scope, &child, in_step ? scope.function->parameters[index - 1] : NULL));
    if (variables->count > first)
        number_packs(&scope.symbols->arena, variables->items + first, variables->items + variables->count);
}

static void collect(struct scope scope, Dwarf_Die *parent, variable_list *variables, unsigned depth)
{
    Dwarf_Die child;
    uint32_t address = scope.function->body->instructions[scope.instruction].address;
    EACH_CHILD(child, parent) {
        if (dwarf_tag(&child) != DW_TAG_lexical_block || depth == DEEPEST_BLOCK)
            continue;
        if (entry_covers(scope.symbols, &child, address) ||
            (!dwarf_hasattr(&child, DW_AT_low_pc) && !dwarf_hasattr(&child, DW_AT_ranges)))
            collect(scope, &child, variables, depth + 1);
    }
    EACH_CHILD(child, parent)
        if (dwarf_tag(&child) == DW_TAG_variable && dwarf_diename(&child))
            VEC_PUSH(*variables, read_variable(scope, &child, NULL));
    collect_parameters(scope, parent, variables);
}

// One parameter as the demangler spells it, such as "float const*". Null unless it is built from C++'s own types.
static const struct type *type_spelt(struct symbols *symbols, const char *text, size_t length)
{
    while (length && text[length - 1] == ' ')
        length--;
    if (length && text[length - 1] == '*') {
        const struct type *target = type_spelt(symbols, text, length - 1);
        return type_derive(&symbols->arena, TYPE_POINTER, target ? target : type_builtin("void"), 0);
    }
    const char *name = arena_string(&symbols->arena, text, length);
    return ends_with(name, " const") ? type_spelt(symbols, text, length - strlen("const"))
                                     : type_builtin(skip_spaces(name));
}

static const struct type *type_of_storage(struct symbols *symbols, const struct ptx_variable *variable)
{
    static const char *const names[] = {"unsigned char", "unsigned short", "unsigned int", "unsigned long"};
    if (variable->type == PTX_F32 || variable->type == PTX_F64)
        return type_builtin(variable->type == PTX_F32 ? "float" : "double");
    if (!variable->is_array && variable->size <= 8)
        return type_builtin(names[(variable->size > 1) + (variable->size > 2) + (variable->size > 4)]);
    bool words = variable->size % 4 == 0;
    return type_derive(&symbols->arena, TYPE_ARRAY, type_builtin(names[words ? 2 : 0]),
                       variable->size / (words ? 4 : 1));
}

// Gives how many parameters the mangled name has, and the types of those that there is room for.
static size_t read_signature(struct scope scope, const struct type **types, size_t room)
{
    AUTO_FREE char *signature = demangle(scope.function->name);
    AUTO_FREE char *brief = demangle_briefly(scope.function->name);
    const char *next = strstr(signature, brief);
    size_t count = 0;
    for (next = next ? next + strlen(brief) : ""; *next == '(' || *next == ','; count++) {
        const char *start = ++next;
        for (int depth = 0; *next && (depth || !strchr(",)", *next)); next++)
            depth += (strchr("<(", *next) != NULL) - (strchr(">)", *next) != NULL);
        if (count < room)
            types[count] = type_spelt(scope.symbols, start, (size_t)(next - start));
    }
    return count;
}

// Without -G, a kernel's parameters have no names, but its mangled name still has their types, if it lists them all.
static void collect_bare_parameters(struct scope scope, variable_list *variables)
{
    size_t count = scope.function->parameter_count;
    AUTO_FREE const struct type **types = NEW_ARRAY(const struct type *, count);
    bool in_step = read_signature(scope, types, count) == count;
    for (size_t i = 0; i < count; i++) {
        const struct ptx_variable *parameter = scope.function->parameters[i];
        bool is_typed = in_step && types[i] && types[i]->size == parameter->size;
        VEC_PUSH(*variables, {arena_format(&scope.symbols->arena, "param_%zu", i),
                              is_typed ? types[i] : type_of_storage(scope.symbols, parameter),
                              {.kind = LOCATION_MEMORY, .variable = parameter},
                              true});
    }
}

void scope_variables(struct scope scope, variable_list *variables)
{
    Dwarf_Die entry;
    if (scope.routine->entry && dwarf_offdie(scope.symbols->dwarf, scope.routine->entry, &entry))
        collect(scope, &entry, variables, 0);
    else if (scope.function->is_kernel && !scope.routine->caller)
        collect_bare_parameters(scope, variables);
}

size_t scope_parameter_types(struct scope scope, const struct type **types, size_t room, bool *first_is_this)
{
    Dwarf_Die entry, child;
    size_t count = 0;
    *first_is_this = false;
    if (!scope.routine->entry || !dwarf_offdie(scope.symbols->dwarf, scope.routine->entry, &entry))
        return 0;
    EACH_CHILD(child, &entry) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter || count++ >= room)
            continue;
        types[count - 1] = type_of(scope.symbols, &child);
        *first_is_this |= count == 1 && types[0]->kind == TYPE_POINTER && dwarf_diename(&child) &&
                          string_equal(dwarf_diename(&child), "this");
    }
    return count;
}

static bool open_global(struct symbols *symbols, struct named_entry *global, Dwarf_Die *entry)
{
    if (!dwarf_offdie(symbols->dwarf, global->entry, entry))
        return false;
    global->name = global->name ? global->name : entry_name(symbols, entry);
    return true;
}

void scope_globals(struct scope scope, variable_list *variables)
{
    Dwarf_Die entry;
    VEC_EACH(global, scope.symbols->globals)
        if (open_global(scope.symbols, global, &entry))
            VEC_PUSH(*variables, read_variable(scope, &entry, NULL));
}

// How well a global's qualifiers fit the routine that names it: its own namespaces first, then the global one.
static size_t nearness(const char *full, const char *name, const struct routine *routine)
{
    size_t qualifiers = strlen(full) - MIN(strlen(name), strlen(full));
    return strncmp(full, routine->name, qualifiers) == 0 ? qualifiers + 2 : 1;
}

void make_ambiguous(struct symbols *symbols, const char *name, const char *other, struct variable *variable)
{
    variable->location = absent(arena_format(&symbols->arena, "ambiguous; say %s or %s", variable->name, other));
    variable->name = arena_format(&symbols->arena, "%s", name);
}

bool scope_find_global(struct scope scope, const char *name, struct variable *variable)
{
    size_t best = 0;
    const char *rival = NULL;
    Dwarf_Die entry;
    VEC_EACH(global, scope.symbols->globals) {
        if (!open_global(scope.symbols, global, &entry) || !is_qualified_as(global->name, name))
            continue;
        size_t fit = nearness(global->name, name, scope.routine);
        if (fit > best) {
            *variable = read_variable(scope, &entry, NULL);
            rival = NULL;
        } else if (fit == best && !string_equal(global->name, variable->name)) {
            rival = global->name;
        }
        best = MAX(best, fit);
    }
    if (rival)
        make_ambiguous(scope.symbols, name, rival, variable);
    return best > 0;
}

static void mark_registers(const struct ptx_function *function, Dwarf_Die *parent, bool *registers, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        Dwarf_Attribute attribute;
        Dwarf_Addr base, low, high;
        Dwarf_Op *operations;
        size_t count;
        bool has_location = dwarf_attr(&child, DW_AT_location, &attribute);
        for (ptrdiff_t next = 0; has_location && (next = dwarf_getlocations(&attribute, next, &base, &low, &high,
                                                                            &operations, &count)) > 0;) {
            uint32_t reg = register_named_by(function, operations, count);
            if (reg != NO_REGISTER)
                registers[reg] = true;
        }
        if (depth < DEEPEST_BLOCK)
            mark_registers(function, &child, registers, depth + 1);
    }
}

void symbols_mark_registers(struct symbols *symbols, const struct ptx_function *function, bool *registers)
{
    Dwarf_Die entry;
    Dwarf_Off offset =
        symbols_open(symbols) ? (uintptr_t)number_map_get(&symbols->subprograms, (uintptr_t)function) : 0;
    for (size_t i = 0; offset && i < function->parameter_count; i++) {
        uint32_t reg = argument_register(function, function->parameters[i]);
        if (reg != NO_REGISTER)
            registers[reg] = true;
    }
    if (offset && dwarf_offdie(symbols->dwarf, offset, &entry))
        mark_registers(function, &entry, registers, 0);
    else if (!symbols->module->debug)
        memset(registers, true, function->body->register_count);
}

static void collect_on_stack(struct scope scope, Dwarf_Die *parent, variable_list *variables, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        Dwarf_Attribute attribute;
        Dwarf_Op *operations;
        size_t count;
        if (dwarf_attr(&child, DW_AT_location, &attribute) && dwarf_getlocation(&attribute, &operations, &count) == 0 &&
            count) {
            struct location location = locate_in_memory(scope, &child, operations, count, NULL);
            if (location.variable && location.variable->space == PTX_LOCAL)
                VEC_PUSH(*variables, {entry_name(scope.symbols, &child), type_of(scope.symbols, &child), location});
        }
        if (depth < DEEPEST_BLOCK)
            collect_on_stack(scope, &child, variables, depth + 1);
    }
}

void symbols_stack_variables(struct symbols *symbols, const struct ptx_function *function, variable_list *variables)
{
    Dwarf_Die entry;
    Dwarf_Off offset = stack_frame_of(function) && symbols_open(symbols)
                           ? (uintptr_t)number_map_get(&symbols->subprograms, (uintptr_t)function)
                           : 0;
    if (offset && dwarf_offdie(symbols->dwarf, offset, &entry))
        collect_on_stack((struct scope){symbols, function}, &entry, variables, 0);
}
