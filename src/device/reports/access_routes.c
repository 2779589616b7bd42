// With -G, a temporary register is written once, so each is followed to its one writer.
#include "device/reports/access_routes.h"

enum { MOST_STEPS = 200 }; // How many registers one trace may go through.

#define NO_WRITER UINT32_MAX
#define SEVERAL_WRITERS (UINT32_MAX - 1)

static void note_writer(uint32_t *writers, const struct ptx_operand *result, uint32_t instruction)
{
    if (result->kind == PTX_OPERAND_REGISTER)
        writers[result->index] = writers[result->index] == NO_WRITER ? instruction : SEVERAL_WRITERS;
}

struct route_tracer route_tracer_create(struct scope scope, struct source_position line, const variable_list *variables)
{
    const struct ptx_body *body = scope.function->body;
    struct route_tracer tracer = {scope, line, variables, NEW_ARRAY(bool, body->register_count),
                                  NEW_ARRAY(uint32_t, body->register_count)};
    symbols_mark_registers(scope.symbols, scope.function, tracer.holds_variable);

    for (size_t i = 0; i < body->register_count; i++)
        tracer.writers[i] = NO_WRITER;
    for (uint32_t i = 0; i < body->instruction_count; i++) {
        const struct ptx_instruction *instruction = &body->instructions[i];
        if (instruction->operand_count && ptx_writes_first_operand(instruction->parsed))
            note_writer(tracer.writers, &instruction->operands[0], i);
    }
    return tracer;
}

void route_tracer_release(struct route_tracer *tracer)
{
    free(tracer->holds_variable);
    free(tracer->writers);
}

bool is_on_traced_line(const struct route_tracer *tracer, uint32_t instruction)
{
    struct scope scope = symbols_scope(tracer->scope.symbols, tracer->scope.function, instruction);
    if (!routine_is_within(scope.routine, tracer->scope.routine))
        return false;

    scope.routine = tracer->scope.routine;
    struct source_position position = scope_position(scope);
    return position.line == tracer->line.line && position.file == tracer->line.file;
}

bool is_pointer_in_register(const struct variable *variable, uint32_t reg)
{
    if (!variable->name || !variable->type || variable->location.kind != LOCATION_REGISTER)
        return false;
    bool is_pointer = variable->type->kind == TYPE_POINTER || variable->type->kind == TYPE_REFERENCE;
    return is_pointer && variable->location.reg == reg;
}

const struct ptx_instruction *find_writer(const struct route_tracer *tracer, const struct ptx_operand *operand)
{
    if (operand->kind != PTX_OPERAND_REGISTER || tracer->writers[operand->index] >= SEVERAL_WRITERS)
        return NULL;

    const struct ptx_instruction *writer = &tracer->scope.function->body->instructions[tracer->writers[operand->index]];
    return writer->operand_count > 1 ? writer : NULL;
}

static uint64_t stride_of(const struct route_tracer *tracer, const struct ptx_operand *index)
{
    const struct ptx_instruction *writer = find_writer(tracer, index);
    if (!writer || writer->operand_count != 3 || writer->operands[2].kind != PTX_OPERAND_INTEGER)
        return 1;

    uint64_t constant = (uint64_t)writer->operands[2].value;
    if (writer->parsed->mnemonic == PTX_SHL && constant < 64)
        return UINT64_C(1) << constant;
    return writer->parsed->mnemonic == PTX_MUL && constant ? constant : 1;
}

static void add_constant(struct access_route *route, int64_t constant)
{
    struct route_leg *leg = &route->legs[route->leg_count - 1];
    if (!leg->stride)
        leg->offset = (int64_t)((uint64_t)leg->offset + (uint64_t)constant);
}

static void add_term(const struct route_tracer *tracer, struct access_route *route, const struct ptx_operand *term)
{
    struct route_leg *leg = &route->legs[route->leg_count - 1];
    if (term->kind == PTX_OPERAND_INTEGER)
        add_constant(route, term->value);
    else if (!leg->stride)
        leg->stride = stride_of(tracer, term);
}

static bool trace_operand(struct route_tracer *tracer, const struct ptx_operand *operand, struct access_route *route);

static bool trace_sum(struct route_tracer *tracer, const struct ptx_instruction *sum, struct access_route *route)
{
    for (uint32_t pointer = 1; pointer <= 2 && sum->operand_count == 3; pointer++) {
        if (trace_operand(tracer, &sum->operands[pointer], route)) {
            add_term(tracer, route, &sum->operands[3 - pointer]);
            return true;
        }
    }
    return false;
}

static bool trace_writer(struct route_tracer *tracer, const struct ptx_instruction *writer, struct access_route *route)
{
    switch (writer->parsed->mnemonic) {
    case PTX_MOV:
    case PTX_CVT:
    case PTX_CVTA:
        return trace_operand(tracer, &writer->operands[1], route);
    case PTX_ADD:
        return trace_sum(tracer, writer, route);
    case PTX_LD:
        if (!trace_operand(tracer, &writer->operands[1], route) || route->leg_count == MOST_ROUTE_LEGS)
            return false;
        route->leg_count++;
        return true;
    default:
        return false;
    }
}

static bool trace_register(struct route_tracer *tracer, const struct ptx_operand *operand, struct access_route *route)
{
    VEC_EACH(variable, *tracer->variables) {
        if (is_pointer_in_register(variable, operand->index)) {
            *route = (struct access_route){.reg = operand->index, .leg_count = 1};
            return true;
        }
    }

    const struct ptx_instruction *writer = find_writer(tracer, operand);
    if (!writer)
        return false;

    // This is a variable's older value, as in *p++. What it was made from on another line is not this line's route.
    if (tracer->holds_variable[operand->index] && !is_on_traced_line(tracer, tracer->writers[operand->index]))
        return false;
    return trace_writer(tracer, writer, route);
}

static bool trace_operand(struct route_tracer *tracer, const struct ptx_operand *operand, struct access_route *route)
{
    if (!tracer->steps_left)
        return false;
    tracer->steps_left--;

    if (operand->kind == PTX_OPERAND_ADDRESS)
        return operand->part_count == 1 && trace_operand(tracer, &operand->parts[0], route);

    // A call's arguments and result are the only variables of an inner scope, and no name stands for them.
    if (operand->kind == PTX_OPERAND_VARIABLE && !operand->variable->nested)
        *route = (struct access_route){.symbol = operand->variable, .leg_count = 1};
    else if (operand->kind != PTX_OPERAND_REGISTER || !trace_register(tracer, operand, route))
        return false;

    add_constant(route, operand->value);
    return true;
}

bool trace_route(struct route_tracer *tracer, const struct ptx_operand *operand, struct access_route *route)
{
    tracer->steps_left = MOST_STEPS;
    return trace_operand(tracer, operand, route);
}
