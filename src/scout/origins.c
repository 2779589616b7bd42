// Works out which object each pointer was made from. A wrong answer costs only time: for global memory it is a hint,
// and otherwise it sends a block to the engine, which has the last word.
#include "scout/writer.h"

struct analysis {
    struct scout_writer *writer;
    struct origin *origins;
    variable_list stack;
    bool changed;
};

static struct origin origin_of(const struct analysis *analysis, const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_REGISTER)
        return analysis->origins[operand->index];
    if (operand->kind != PTX_OPERAND_VARIABLE)
        return (struct origin){ORIGIN_NONE};
    const struct ptx_variable *variable =
        image_variable_definition(analysis->writer->request->survey->image, operand->variable);
    return (struct origin){ORIGIN_VARIABLE, variable, 0, variable->size,
                           variable->space == PTX_LOCAL && !operand->value};
}

static void assign(struct analysis *analysis, const struct ptx_operand *result, struct origin origin)
{
    for (uint32_t i = 0; result->kind == PTX_OPERAND_VECTOR && i < result->part_count; i++) {
        assign(analysis, &result->parts[i], origin.kind == ORIGIN_VARIABLE ? (struct origin){ORIGIN_MIXED} : origin);
        origin.offset += sizeof(uint64_t);
    }
    if (result->kind != PTX_OPERAND_REGISTER || origin.kind == ORIGIN_NONE)
        return;
    struct origin *known = &analysis->origins[result->index];
    bool same = known->kind == origin.kind && known->variable == origin.variable && known->offset == origin.offset &&
                known->is_frame == origin.is_frame;
    if (same || known->kind == ORIGIN_MIXED)
        return;
    *known = known->kind == ORIGIN_NONE ? origin : (struct origin){ORIGIN_MIXED};
    analysis->changed = true;
}

// A constant added to the frame's start picks out one of its variables.
static struct origin within_frame(const struct analysis *analysis, struct origin frame, uint64_t offset)
{
    struct origin found = frame;
    VEC_EACH(variable, analysis->stack) {
        const struct location *location = &variable->location;
        if (location->variable == frame.variable && variable->type && offset - location->value < variable->type->size &&
            (found.is_frame || variable->type->size > found.size))
            found = (struct origin){ORIGIN_VARIABLE, frame.variable, location->value, variable->type->size};
    }
    return found;
}

static struct origin origin_of_sum(const struct analysis *analysis, const struct ptx_operand *left,
                                   const struct ptx_operand *right)
{
    struct origin first = origin_of(analysis, left), second = origin_of(analysis, right);
    if (first.is_frame && right->kind == PTX_OPERAND_INTEGER)
        first = within_frame(analysis, first, (uint64_t)right->value);
    struct origin sum = first.kind >= second.kind ? first : second;
    sum.is_frame = false;
    return sum;
}

static struct origin origin_of_load(const struct analysis *analysis, const struct ptx_instruction *instruction)
{
    const struct kernel_info *kernel = kernel_describe(analysis->writer->request->kernel);
    const struct ptx_operand *base = instruction->operands[1].part_count ? instruction->operands[1].parts : NULL;
    if (!ends_with(instruction->opcode, "64"))
        return (struct origin){ORIGIN_NONE};
    for (size_t i = 0; base && base->kind == PTX_OPERAND_VARIABLE && i < kernel->function->parameter_count; i++)
        if (kernel->function->parameters[i] == base->variable)
            return (struct origin){ORIGIN_PARAMETER, .offset = kernel->parameter_offsets[i] + (uint64_t)base->value};
    return (struct origin){ORIGIN_MIXED};
}

static void follow(struct analysis *analysis, const struct ptx_instruction *instruction)
{
    const char *opcode = instruction->opcode;
    const struct ptx_operand *operands = instruction->operands, nothing = {.kind = PTX_OPERAND_SINK};
    uint32_t count = instruction->operand_count;
    if (count == 2 && opcode_is_any(opcode, "mov|cvta|cvt")) {
        assign(analysis, operands, origin_of(analysis, &operands[1]));
    } else if (count == 3 && opcode_is(opcode, "add")) {
        assign(analysis, operands, origin_of_sum(analysis, &operands[1], &operands[2]));
    } else if (count == 3 && opcode_is(opcode, "sub")) {
        if (origin_of(analysis, &operands[2]).kind != ORIGIN_VARIABLE) // Otherwise it is a distance.
            assign(analysis, operands, origin_of_sum(analysis, &operands[1], &nothing));
    } else if (count == 4 && opcode_is(opcode, "mad")) {
        assign(analysis, operands, origin_of_sum(analysis, &operands[3], &nothing));
    } else if (count == 4 && opcode_is(opcode, "selp")) {
        assign(analysis, operands, origin_of(analysis, &operands[1]));
        assign(analysis, operands, origin_of(analysis, &operands[2]));
    } else if (count >= 2 && opcode_is(opcode, "ld")) {
        assign(analysis, operands, origin_of_load(analysis, instruction));
    }
}

struct origin *find_origins(struct scout_writer *writer)
{
    const struct ptx_function *function = writer->function;
    struct analysis analysis = {writer, ARENA_ARRAY(&writer->arena, struct origin, function->body->register_count + 1)};
    if (function->module->debug)
        symbols_stack_variables(writer->request->symbols_of(writer->request->context, function->module), function,
                                &analysis.stack);
    do {
        analysis.changed = false;
        for (size_t i = 0; i < function->body->instruction_count; i++)
            follow(&analysis, &function->body->instructions[i]);
    } while (analysis.changed);
    VEC_FREE(analysis.stack);
    return analysis.origins;
}
