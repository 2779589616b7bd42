// Turns PTX operands into values.
#include "engine/lowering/operands.h"

#include "engine/lowering/variables.h"
#include "engine/ops/addresses.h"
#include "engine/ops/special.h"

static const struct ptx_operand missing_operand = {.kind = PTX_OPERAND_SINK};

const struct ptx_operand *operand_at(struct decoder *decoder, unsigned index)
{
    decoder->operands_seen = MAX(decoder->operands_seen, index + 1);
    if (index >= decoder->instruction->operand_count) {
        refuse(decoder, "it has too few operands");
        return &missing_operand;
    }

    // ptxas takes a single value in braces wherever it takes the value.
    const struct ptx_operand *operand = &decoder->instruction->operands[index];
    return operand->kind == PTX_OPERAND_VECTOR && operand->part_count == 1 ? operand->parts : operand;
}

void ignore_other_operands(struct decoder *decoder)
{
    decoder->operands_seen = decoder->instruction->operand_count;
}

const struct ptx_operand *element_at(struct decoder *decoder, const struct ptx_operand *vector, unsigned count,
                                     unsigned index)
{
    if (vector->kind == PTX_OPERAND_VECTOR && vector->part_count == count)
        return &vector->parts[index];
    if (count == 1)
        return vector;

    refuse(decoder, "an operand should be a vector of %u", count);
    return &missing_operand;
}

enum width value_width(const struct decoder *decoder, value_id value)
{
    return lowering_value(decoder->lowering, value)->width;
}

bool is_register_of_width(const struct decoder *decoder, const struct ptx_operand *operand, enum width width)
{
    return operand->kind == PTX_OPERAND_REGISTER && value_width(decoder, operand->index) == width;
}

// A variable's name stands for its address in its own state space.
static value_id variable_value(struct decoder *decoder, const struct ptx_operand *operand, enum width width)
{
    struct lowering *lowering = decoder->lowering;
    const struct ptx_variable *variable = operand->variable;
    if (variable_home(variable) == PTX_LOCAL) {
        int64_t offset = LOCAL_FLOOR + lowering_local_offset(lowering, variable) + operand->value;
        struct op op = {.kind = OP_LOCAL_ADDRESS, .body = run_local_address, .offset = offset};
        return emit_reader(decoder, op, width);
    }

    uint64_t address = 0;
    if (!image_variable_address(lowering->function->image, variable, &address))
        refuse(decoder, "the variable %s is defined in no loaded code, or there are too many shared variables",
               variable->name);
    value_id value = lowering_constant(lowering, width, address + (uint64_t)operand->value);

    // But the name of a texture or surface reference stands for the handle that it holds.
    if (ptx_type_is_opaque(variable->type))
        return emit_helper(decoder, "ld.global.u64", width, &value, 1);
    return value;
}

static uint64_t function_address(struct decoder *decoder, const struct ptx_function *source)
{
    const struct function *function = image_resolve_function(decoder->lowering->function->image, source);
    if (function)
        return function->address;

    refuse(decoder, "the function %s is defined in no loaded code", source->name);
    return 0;
}

// The operand's value before any negation or offset. A register keeps its own width.
static value_id plain_value(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    struct lowering *lowering = decoder->lowering;
    enum width width = type_width(type);
    switch (operand->kind) {
    case PTX_OPERAND_REGISTER:
        if (operand->name)
            refuse(decoder, "the selector .%s is not modelled here", operand->name);
        return operand->index;
    case PTX_OPERAND_INTEGER:
    case PTX_OPERAND_SINGLE:
    case PTX_OPERAND_DOUBLE:
        if (type == PTX_PRED)
            return lowering_constant(lowering, width, operand->value != 0);
        return lowering_constant(lowering, width, ptx_constant_bits(operand, type));
    case PTX_OPERAND_VARIABLE:
        return variable_value(decoder, operand, width);
    case PTX_OPERAND_FUNCTION:
        return lowering_constant(lowering, width, function_address(decoder, operand->function));
    case PTX_OPERAND_SPECIAL:
        return special_value(decoder, operand->name);
    default:
        refuse(decoder, "an operand has a form that is not modelled");
        return lowering_constant(lowering, width, 0);
    }
}

value_id source_value(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    enum width width = type_width(type);
    value_id value = plain_value(decoder, operand, type);
    if (width == WIDTH_32 && value_width(decoder, value) == WIDTH_64)
        value = emit_helper(decoder, "cvt.u32.u64", width, &value, 1);

    if (width != value_width(decoder, value))
        refuse(decoder, "an operand's type does not fit");
    else if (operand->negated && type == PTX_PRED)
        value = emit_helper(decoder, "not.pred", width, &value, 1);
    else if (operand->negated)
        refuse(decoder, "a negated operand is not modelled here");

    if (operand->kind == PTX_OPERAND_REGISTER && operand->value) {
        value_id terms[] = {value, lowering_constant(decoder->lowering, width, (uint64_t)operand->value)};
        value = emit_helper(decoder, width == WIDTH_64 ? "add.s64" : "add.s32", width, terms, 2);
    }
    return value;
}

void add_source_value(struct decoder *decoder, value_id value)
{
    if (decoder->op.arg_count == MOST_ARGS) {
        refuse(decoder, "it has more than %d operands", MOST_ARGS);
        return;
    }
    decoder->args[decoder->op.arg_count] = value;
    decoder->op.arg_count++;
}

void add_source(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    add_source_value(decoder, source_value(decoder, operand, type));
}

void add_sources(struct decoder *decoder, const struct ptx_operand *vector, unsigned count, enum ptx_type type)
{
    for (unsigned i = 0; i < count; i++)
        add_source(decoder, element_at(decoder, vector, count, i), type);
}

void add_constant(struct decoder *decoder, uint32_t bits)
{
    add_source_value(decoder, lowering_constant(decoder->lowering, WIDTH_32, bits));
}

void add_result_value(struct decoder *decoder, value_id value)
{
    add_source_value(decoder, value);
    decoder->op.result_count = decoder->op.arg_count;
}

void add_result(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    enum width width = type_width(type);
    bool is_plain_register = operand->kind == PTX_OPERAND_REGISTER && !operand->name && !operand->value;
    if (is_plain_register && value_width(decoder, operand->index) == width) {
        add_result_value(decoder, operand->index);
        return;
    }

    // The op writes a new value, which is then widened into the register, or dropped if the operand is "_".
    value_id value = lowering_new_value(decoder->lowering, width);
    bool widens = is_plain_register && width == WIDTH_32 && value_width(decoder, operand->index) == WIDTH_64;
    if (widens && decoder->widened_count < MOST_WIDENED) {
        decoder->widened[decoder->widened_count] = (struct widening){value, operand->index, ptx_type_is_signed(type)};
        decoder->widened_count++;
    } else if (operand->kind != PTX_OPERAND_SINK) {
        refuse(decoder, "its destination does not fit");
    }
    add_result_value(decoder, value);
}

void add_results(struct decoder *decoder, const struct ptx_operand *vector, unsigned count, enum ptx_type type)
{
    for (unsigned i = 0; i < count; i++)
        add_result(decoder, element_at(decoder, vector, count, i), type);
}

void add_result_pair(struct decoder *decoder, const struct ptx_operand *operand, enum ptx_type type)
{
    if (operand->kind == PTX_OPERAND_PAIR) {
        add_result(decoder, &operand->parts[0], type);
        add_result(decoder, &operand->parts[1], PTX_PRED);
    } else {
        add_result(decoder, operand, type);
    }
}

void add_zeros_up_to(struct decoder *decoder, unsigned arg)
{
    while (decoder->op.arg_count < arg)
        add_constant(decoder, 0);
}

bool is_constant_below(const struct ptx_operand *operand, unsigned limit)
{
    return operand->kind == PTX_OPERAND_INTEGER && (uint64_t)operand->value < limit;
}
