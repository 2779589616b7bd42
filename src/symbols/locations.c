// Reads the places that a variable's entry gives for it.
#include "symbols/locations.h"

#include "binary/cubin.h"
#include "ptx/flow.h"
#include "symbols/debug_info.h"
#include "symbols/registers.h"

enum { ADDRESS_CLASS_PARAMETER = 7 }; // CUDA's value of DW_AT_address_class for the .param space.

struct location absent_location(const char *reason)
{
    return (struct location){.kind = LOCATION_ABSENT, .reason = reason};
}

struct location register_location(uint32_t reg)
{
    return (struct location){.kind = LOCATION_REGISTER, .reg = reg};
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

bool is_in_space(struct location location, enum ptx_space space)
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

bool is_from_numba(Dwarf_Die *entry)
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

// A constant in a location list is pushed, and then called the value.
static struct location locate_pushed_constant(struct dwarf_expression expression)
{
    const Dwarf_Op *push = expression.operations;
    bool is_literal = push->atom >= DW_OP_lit0 && push->atom <= DW_OP_lit31;
    bool is_number = push->atom >= DW_OP_const1u && push->atom <= DW_OP_consts;
    struct location location = {.kind = LOCATION_CONSTANT,
                                .constant = is_literal ? (uint64_t)push->atom - DW_OP_lit0 : push->number};

    // All ones is written as the complement of zero.
    bool is_complemented = expression.count == 3 && push[1].atom == DW_OP_not;
    if (is_complemented)
        location.constant = ~location.constant;

    if ((!is_literal && !is_number) || (expression.count > 2 && !is_complemented))
        return absent_location("its value has a form that is not supported");
    return location;
}

// A __grid_constant__ parameter is said to lie at the address in a register, which cvta.param has made.
static bool is_through_parameter_pointer(const struct ptx_function *function, struct dwarf_expression expression)
{
    const Dwarf_Op *base = expression.operations;
    if (!function->is_kernel || expression.count != 1 || base->atom != DW_OP_bregx || base->number2 != 0)
        return false;

    Dwarf_Op named = {.atom = DW_OP_regx, .number = base->number};
    uint32_t reg = register_named_by(function, (struct dwarf_expression){.operations = &named, .count = 1});
    for (size_t i = 0; i < function->body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &function->body->instructions[i];
        const struct ptx_operand *result = instruction->operands;
        if (instruction->operand_count && result->kind == PTX_OPERAND_REGISTER && result->index == reg)
            return instruction->parsed->mnemonic == PTX_CVTA && instruction->parsed->space == PTX_PARAM;
    }
    return false;
}

static struct location locate_expression(struct scope scope, Dwarf_Die *entry, struct dwarf_expression expression,
                                         const struct ptx_variable *parameter)
{
    if (!expression.count)
        return absent_location("optimized out");

    uint32_t reg = register_named_by(scope.function, expression);
    if (reg != NO_REGISTER)
        return register_location(reg);
    if (parameter && is_through_parameter_pointer(scope.function, expression))
        return (struct location){.kind = LOCATION_MEMORY, .variable = parameter};

    const Dwarf_Op *first = expression.operations;
    bool is_pushed = first->atom != DW_OP_addr && first->atom != DW_OP_fbreg;
    if (is_pushed && (expression.count == 1 || first[expression.count - 1].atom == DW_OP_stack_value))
        return locate_pushed_constant(expression);
    return locate_in_memory(scope, entry, expression, parameter);
}

void read_claims(struct scope scope, Dwarf_Die *entry, const struct ptx_variable *parameter, claim_list *claims)
{
    Dwarf_Attribute attribute;
    struct dwarf_expression expression;
    if (!dwarf_attr(entry, DW_AT_location, &attribute)) {
        VEC_PUSH(*claims, {locate_constant(entry), EVERYWHERE});
    } else if (read_single_location(&attribute, &expression)) {
        VEC_PUSH(*claims, {locate_expression(scope, entry, expression, parameter), EVERYWHERE});
    } else {
        struct location_walk list = {&attribute};
        while (location_walk_next(&list))
            VEC_PUSH(*claims, {locate_expression(scope, entry, list.expression, parameter),
                               first_instruction_from(scope.function->body, code_address(scope.symbols, list.low))});
    }
}
