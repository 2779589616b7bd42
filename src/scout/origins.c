// Follows pointers through a function's arithmetic.
//
// The order of the instructions is ignored. A register starts with no origin, takes that of the first value that is
// assigned to it, and becomes mixed if another differs. Passes are repeated until nothing changes.
#include "scout/origins.h"

#include "symbols/variables.h"

struct origin_analysis {
    const struct scout_writer *writer;
    struct pointer_origin *origins; // By register.
    variable_list stack_variables;  // Empty without -G.
    bool changed;
};

static const struct pointer_origin no_origin = {ORIGIN_NONE};
static const struct pointer_origin mixed_origin = {ORIGIN_MIXED};

static struct pointer_origin origin_of(const struct origin_analysis *analysis, const struct ptx_operand *operand)
{
    if (operand->kind == PTX_OPERAND_REGISTER)
        return analysis->origins[operand->index];
    if (operand->kind != PTX_OPERAND_VARIABLE)
        return no_origin;

    const struct ptx_variable *variable = definition_of(analysis->writer, operand->variable);
    bool is_frame = variable->space == PTX_LOCAL && operand->value == 0;
    return (struct pointer_origin){ORIGIN_VARIABLE, variable, .size = variable->size, .is_frame = is_frame};
}

static bool is_same_origin(struct pointer_origin a, struct pointer_origin b)
{
    return a.kind == b.kind && a.variable == b.variable && a.offset == b.offset && a.is_frame == b.is_frame;
}

static void assign(struct origin_analysis *analysis, const struct ptx_operand *result, struct pointer_origin origin)
{
    // A vector takes consecutive parameters. The pieces of a variable's address are no pointers to it.
    if (result->kind == PTX_OPERAND_VECTOR) {
        for (uint32_t i = 0; i < result->part_count; i++) {
            assign(analysis, &result->parts[i], origin.kind == ORIGIN_VARIABLE ? mixed_origin : origin);
            origin.offset += sizeof(uint64_t);
        }
    }
    if (result->kind != PTX_OPERAND_REGISTER || origin.kind == ORIGIN_NONE)
        return;

    struct pointer_origin *known = &analysis->origins[result->index];
    if (known->kind == ORIGIN_MIXED || is_same_origin(*known, origin))
        return;
    *known = known->kind == ORIGIN_NONE ? origin : mixed_origin;
    analysis->changed = true;
}

// A constant that is added to the frame's start picks out one of its variables. Variables of different scopes may
// overlap, and then the largest is taken.
static struct pointer_origin object_in_frame(const struct origin_analysis *analysis, struct pointer_origin frame,
                                             uint64_t offset)
{
    struct pointer_origin found = frame;
    VEC_EACH(variable, analysis->stack_variables) {
        if (variable->location.variable != frame.variable || !variable->type)
            continue;

        uint64_t start = variable->location.value;
        uint64_t size = variable->type->size;
        if (offset - start < size && (found.is_frame || size > found.size))
            found = (struct pointer_origin){ORIGIN_VARIABLE, frame.variable, start, size};
    }
    return found;
}

// A pointer that has had something added to it is for the same object, but is no longer the frame's start.
static struct pointer_origin displaced(struct pointer_origin origin)
{
    origin.is_frame = false;
    return origin;
}

static struct pointer_origin origin_of_sum(const struct origin_analysis *analysis, const struct ptx_operand *left,
                                           const struct ptx_operand *right)
{
    struct pointer_origin first = origin_of(analysis, left);
    struct pointer_origin second = origin_of(analysis, right);
    if (first.is_frame && right->kind == PTX_OPERAND_INTEGER)
        first = object_in_frame(analysis, first, (uint64_t)right->value);
    return displaced(first.kind >= second.kind ? first : second);
}

static struct pointer_origin origin_of_load(const struct origin_analysis *analysis, const struct ptx_instruction *load)
{
    if (ptx_type_bits(load->parsed->last_type) != 64)
        return no_origin;

    const struct ptx_operand *address = &load->operands[1];
    if (!address->part_count || address->parts[0].kind != PTX_OPERAND_VARIABLE)
        return mixed_origin;

    const struct ptx_operand *base = &address->parts[0];
    const struct kernel_info *kernel = kernel_describe(analysis->writer->request->kernel);
    for (size_t i = 0; i < kernel->function->parameter_count; i++) {
        if (kernel->function->parameters[i] == base->variable) {
            uint64_t offset = kernel->parameter_offsets[i] + (uint64_t)base->value;
            return (struct pointer_origin){ORIGIN_PARAMETER, .offset = offset};
        }
    }
    return mixed_origin;
}

static void follow_instruction(struct origin_analysis *analysis, const struct ptx_instruction *instruction)
{
    const struct ptx_operand *operands = instruction->operands;
    uint32_t count = instruction->operand_count;

    switch (instruction->parsed->mnemonic) {
    case PTX_MOV:
    case PTX_CVTA:
    case PTX_CVT:
        if (count == 2)
            assign(analysis, &operands[0], origin_of(analysis, &operands[1]));
        break;
    case PTX_ADD:
        if (count == 3)
            assign(analysis, &operands[0], origin_of_sum(analysis, &operands[1], &operands[2]));
        break;
    case PTX_SUB: // Subtracting a variable's address gives a distance, and no pointer.
        if (count == 3 && origin_of(analysis, &operands[2]).kind != ORIGIN_VARIABLE)
            assign(analysis, &operands[0], displaced(origin_of(analysis, &operands[1])));
        break;
    case PTX_MAD: // index * size + pointer
        if (count == 4)
            assign(analysis, &operands[0], displaced(origin_of(analysis, &operands[3])));
        break;
    case PTX_SELP:
        if (count == 4) {
            assign(analysis, &operands[0], origin_of(analysis, &operands[1]));
            assign(analysis, &operands[0], origin_of(analysis, &operands[2]));
        }
        break;
    case PTX_MAPA: // The result is in another block's memory, which only a lookup can test.
        if (count == 3)
            assign(analysis, &operands[0], mixed_origin);
        break;
    case PTX_LD:
        if (count >= 2)
            assign(analysis, &operands[0], origin_of_load(analysis, instruction));
        break;
    default:
        break;
    }
}

const struct pointer_origin *find_pointer_origins(struct scout_writer *writer)
{
    const struct ptx_function *function = writer->function;
    struct origin_analysis analysis = {
        .writer = writer,
        .origins = ARENA_ARRAY(&writer->arena, struct pointer_origin, function->body->register_count + 1),
    };
    if (function->module->debug) {
        struct symbols *symbols = writer->request->symbols_of(writer->request->context, function->module);
        symbols_stack_variables(symbols, function, &analysis.stack_variables);
    }

    do {
        analysis.changed = false;
        for (size_t i = 0; i < function->body->instruction_count; i++)
            follow_instruction(&analysis, &function->body->instructions[i]);
    } while (analysis.changed);

    VEC_FREE(analysis.stack_variables);
    return analysis.origins;
}
