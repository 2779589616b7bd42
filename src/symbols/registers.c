// Collects the facts about a function's registers, once.
#include "symbols/registers.h"

#include "ptx/flow.h"
#include "symbols/debug_info.h"
#include "symbols/scope.h"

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

static bool is_integer(const struct ptx_operand *operand, int64_t value)
{
    return operand->kind == PTX_OPERAND_INTEGER && operand->value == value;
}

bool widens_predicate(const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    if (instruction->parsed->mnemonic != PTX_SELP || instruction->guard || instruction->operand_count != 4)
        return false;
    return operands[0].kind == PTX_OPERAND_REGISTER && is_integer(&operands[1], 1) && is_integer(&operands[2], 0) &&
           operands[3].kind == PTX_OPERAND_REGISTER && !operands[3].negated;
}

bool makes_bool(const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    if (ptx_type_bits(instruction->parsed->first_type) != 16)
        return false;
    if (ptx_is_plain_move(instruction))
        return is_integer(&operands[1], 0) || is_integer(&operands[1], 1);
    return widens_predicate(instruction);
}

static void count_writes(const struct ptx_body *body, struct register_facts *facts)
{
    register_list written = {0};
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        ptx_written_registers(&body->instructions[i], &written);
        VEC_EACH(reg, written) {
            facts[*reg].writes++;
            facts[*reg].writer = i;
        }
    }
    VEC_FREE(written);
}

struct register_survey {
    const struct ptx_function *function;
    struct register_facts *facts;
    Dwarf_Off *last_variable; // By register, so that a variable which names one twice counts once.
};

static void count_variable(struct register_survey *survey, Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    struct location_walk locations = {dwarf_attr(entry, DW_AT_location, &attribute)};
    while (locations.attribute && location_walk_next(&locations)) {
        uint32_t reg = register_named_by(survey->function, locations.expression);
        if (reg == NO_REGISTER || survey->last_variable[reg] == dwarf_dieoffset(entry))
            continue;

        survey->last_variable[reg] = dwarf_dieoffset(entry);
        survey->facts[reg].variables++;
        survey->facts[reg].is_kept = true;
    }
}

static void count_variables(struct register_survey *survey, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die child;
    EACH_CHILD(child, parent) {
        count_variable(survey, &child);
        if (depth < DEEPEST_ENTRY)
            count_variables(survey, &child, depth + 1);
    }
}

// The debug information names few of the registers that hold a bool, so those that might are kept too.
static void keep_bools(const struct ptx_body *body, struct register_facts *facts)
{
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &body->instructions[i];
        const struct ptx_operand *operands = instruction->operands;
        if (widens_predicate(instruction) && facts[operands[0].index].variables)
            facts[operands[3].index].is_kept = true;

        bool joins_bools = instruction->role == PTX_JOIN_RESULT && ptx_type_bits(instruction->parsed->first_type) == 16;
        if (makes_bool(instruction) || joins_bools)
            facts[operands[0].index].is_kept = true;
    }
}

static const struct register_facts *survey_registers(struct symbols *symbols, const struct ptx_function *function)
{
    const struct ptx_body *body = function->body;
    struct register_facts *facts = ARENA_ARRAY(&symbols->arena, struct register_facts, body->register_count + 1);
    Dwarf_Die entry;
    if (!find_subprogram(symbols, function, &entry))
        return facts;

    AUTO_FREE Dwarf_Off *last_variable = NEW_ARRAY(Dwarf_Off, body->register_count);
    count_writes(body, facts);
    count_variables(&(struct register_survey){function, facts, last_variable}, &entry, 0);
    keep_bools(body, facts);

    for (size_t i = 0; i < function->parameter_count; i++) {
        uint32_t reg = argument_register(function, function->parameters[i]);
        if (reg != NO_REGISTER)
            facts[reg].is_kept = true;
    }
    return facts;
}

const struct register_facts *function_registers(struct symbols *symbols, const struct ptx_function *function)
{
    const struct register_facts *facts = number_map_get(&symbols->registers, (uintptr_t)function);
    if (!facts) {
        facts = survey_registers(symbols, function);
        number_map_put(&symbols->registers, (uintptr_t)function, (void *)facts);
    }
    return facts;
}
