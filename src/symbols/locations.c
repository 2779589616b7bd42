// Says where a variable is at an instruction.
#include "symbols/locations.h"

#include "binary/cubin.h"
#include "symbols/debug_info.h"
#include "symbols/dwarf_types.h"

enum { ADDRESS_CLASS_PARAMETER = 7 }; // CUDA's value of DW_AT_address_class for the .param space.

struct location absent_location(const char *reason)
{
    return (struct location){.kind = LOCATION_ABSENT, .reason = reason};
}

static struct location register_location(uint32_t reg)
{
    return (struct location){.kind = LOCATION_REGISTER, .reg = reg};
}

uint32_t register_named_by(const struct ptx_function *function, struct dwarf_expression expression)
{
    if (expression.count != 1 || expression.operations->atom != DW_OP_regx || !expression.operations->number)
        return NO_REGISTER;

    // The operand is the register's name in ASCII, with the last letter in the lowest byte: 0x257231 is "%r1".
    char letters[sizeof(uint64_t) + 1] = {0};
    char *name = &letters[sizeof(uint64_t)];
    for (uint64_t rest = expression.operations->number; rest; rest >>= 8) {
        name--;
        *name = (char)rest;
    }

    uint32_t index;
    return ptx_find_register(function->body, name, &index) ? index : NO_REGISTER;
}

const struct ptx_variable *stack_frame_of(const struct ptx_function *function)
{
    for (size_t i = 0; i < function->body->variable_count; i++)
        if (starts_with(function->body->variables[i]->name, "__local_depot"))
            return function->body->variables[i];
    return NULL;
}

static bool is_in_parameter_space(Dwarf_Die *entry)
{
    uint64_t class = 0;
    return entry_number(entry, DW_AT_address_class, &class) && class == ADDRESS_CLASS_PARAMETER;
}

// A cubin gives a parameter or a shared variable a machine address, so its place in the PTX is found another way.
static const struct ptx_variable *variable_at_machine_address(struct scope scope, Dwarf_Die *entry, uint64_t address)
{
    if (!is_in_parameter_space(entry)) {
        const char *name = entry_symbol_name(entry);
        return name ? ptx_find_variable(scope.function, name) : NULL;
    }

    const struct bytes *info = number_map_get(&scope.symbols->cubin.kernel_infos, (uintptr_t)scope.function);
    if (!info)
        return NULL;
    size_t index = cubin_parameter_at(*info, address);
    return index < scope.function->parameter_count ? scope.function->parameters[index] : NULL;
}

// The place that DW_OP_addr names. Its variable is null if the PTX has none.
static struct location locate_address(struct scope scope, Dwarf_Die *entry, uint64_t address,
                                      const struct ptx_variable *parameter)
{
    const struct ptx_debug_data *data = &scope.symbols->data;
    uint64_t symbol = (address - PTX_SYMBOL_BASE) >> PTX_SYMBOL_SHIFT;
    struct location location = {.kind = LOCATION_MEMORY};

    // A parameter's position is believed before its address, since nvcc gives a pack's members the first one's address.
    if (parameter && is_in_parameter_space(entry)) {
        location.variable = parameter;
    } else if (symbol < data->symbols.count) {
        location.variable = ptx_find_variable(scope.function, data->symbols.items[symbol]);
        location.value = low_bits(address, PTX_SYMBOL_SHIFT);
    } else {
        location.variable = variable_at_machine_address(scope, entry, address);
    }
    return location;
}

// The expression is a base, followed by constants to add to it.
static struct location locate_in_memory(struct scope scope, Dwarf_Die *entry, struct dwarf_expression expression,
                                        const struct ptx_variable *parameter)
{
    const Dwarf_Op *operations = expression.operations;
    struct location location = {.kind = LOCATION_MEMORY};
    if (operations[0].atom == DW_OP_fbreg)
        location.variable = stack_frame_of(scope.function);
    else if (operations[0].atom == DW_OP_addr)
        location = locate_address(scope, entry, operations[0].number, parameter);

    for (size_t i = 1; i < expression.count; i++) {
        if (operations[i].atom == DW_OP_plus_uconst)
            location.value += operations[i].number;
        else if (operations[i].atom != DW_OP_nop)
            return absent_location("its location has a form that is not supported");
    }
    return location.variable ? location : absent_location("optimized out");
}

static bool is_in_space(struct location location, enum ptx_space space)
{
    return location.kind == LOCATION_MEMORY && location.variable->space == space;
}

bool locate_on_stack(struct scope scope, Dwarf_Die *entry, struct location *location)
{
    Dwarf_Attribute attribute;
    struct dwarf_expression expression;
    if (!dwarf_attr(entry, DW_AT_location, &attribute) || !read_single_location(&attribute, &expression) ||
        !expression.count)
        return false;

    *location = locate_in_memory(scope, entry, expression, NULL);
    return is_in_space(*location, PTX_LOCAL);
}

// For a variable that moves between registers. See liveness.c.
static struct location locate_by_list(struct scope scope, Dwarf_Attribute *attribute)
{
    VEC(struct register_range) ranges = {0};
    struct location_walk list = {attribute};
    while (location_walk_next(&list))
        VEC_PUSH(ranges, {.begin = code_address(scope.symbols, list.low),
                          .end = code_address(scope.symbols, list.high),
                          .reg = register_named_by(scope.function, list.expression)});

    uint32_t reg = register_holding(scope.function->body, ranges.items, ranges.count, scope.instruction);
    VEC_FREE(ranges);
    return reg == NO_REGISTER ? absent_location("no value here") : register_location(reg);
}

static bool is_from_numba(Dwarf_Die *entry)
{
    Dwarf_Die unit;
    if (!dwarf_diecu(entry, &unit, NULL, NULL))
        return false;

    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
    return producer && strstr(producer, "Numba");
}

// For an entry with no location.
static struct location locate_constant(Dwarf_Die *entry)
{
    // Numba clears every variable first, and that zero can be recorded as its only value.
    Dwarf_Attribute attribute;
    if (!dwarf_attr_integrate(entry, DW_AT_const_value, &attribute) || is_from_numba(entry))
        return absent_location("optimized out");

    struct location location = {.kind = LOCATION_CONSTANT};
    if (dwarf_formudata(&attribute, &location.constant) == 0)
        return location;

    Dwarf_Block block;
    if (dwarf_formblock(&attribute, &block) != 0 || block.length > sizeof location.constant)
        return absent_location("its value has a form that is not supported");
    memcpy(&location.constant, block.data, block.length);
    return location;
}

// Whether the instruction is `ld.param REGISTER, [parameter]`.
static bool loads_parameter(const struct ptx_instruction *instruction, const struct ptx_variable *parameter)
{
    const struct ptx_opcode *opcode = instruction->parsed;
    if (opcode->mnemonic != PTX_LD || opcode->space != PTX_PARAM || instruction->operand_count != 2)
        return false;

    const struct ptx_operand *result = &instruction->operands[0];
    const struct ptx_operand *address = &instruction->operands[1];
    if (result->kind != PTX_OPERAND_REGISTER || address->kind != PTX_OPERAND_ADDRESS || address->part_count != 1)
        return false;
    return address->parts->kind == PTX_OPERAND_VARIABLE && address->parts->variable == parameter;
}

uint32_t argument_register(const struct ptx_function *function, const struct ptx_variable *parameter)
{
    if (parameter->is_array)
        return NO_REGISTER;

    const struct ptx_instruction *instructions = function->body->instructions;
    uint32_t body_start = function_body_start(function);
    for (uint32_t i = 0; i < body_start; i++)
        if (loads_parameter(&instructions[i], parameter))
            return instructions[i].operands[0].index;
    return NO_REGISTER;
}

// The DWARF gives one place in memory for the whole function, but the prologue moves values about.
static struct location allow_for_prologue(struct scope scope, struct location location)
{
    if (!is_in_space(location, PTX_LOCAL) && !is_in_space(location, PTX_PARAM))
        return location;

    bool is_in_prologue = scope.instruction < function_body_start(scope.function);
    if (is_in_prologue && is_in_space(location, PTX_LOCAL))
        return absent_location("not assigned yet");

    // The code reads an argument once, in its prologue, so after that the register is what the user must change.
    if (!is_in_prologue && is_in_space(location, PTX_PARAM) && location.value == 0) {
        uint32_t reg = argument_register(scope.function, location.variable);
        if (reg != NO_REGISTER)
            return register_location(reg);
    }
    return location;
}

static struct location locate(struct scope scope, Dwarf_Die *entry, const struct ptx_variable *parameter)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(entry, DW_AT_location, &attribute))
        return locate_constant(entry);

    struct dwarf_expression expression;
    if (!read_single_location(&attribute, &expression))
        return locate_by_list(scope, &attribute);
    if (!expression.count)
        return absent_location("optimized out");

    uint32_t reg = register_named_by(scope.function, expression);
    if (reg != NO_REGISTER)
        return register_location(reg);
    return allow_for_prologue(scope, locate_in_memory(scope, entry, expression, parameter));
}

struct variable read_variable(struct scope scope, Dwarf_Die *entry, const struct ptx_variable *parameter)
{
    return (struct variable){
        .name = entry_name(scope.symbols, entry),
        .type = type_of_entry(scope.symbols, entry),
        .location = locate(scope, entry, parameter),
        .is_parameter = dwarf_tag(entry) == DW_TAG_formal_parameter,
    };
}
