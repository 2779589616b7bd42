// Gathers the routes that an access may have taken, and names it only if they agree.
#include "device/reports/element_names.h"

#include "device/reports/places.h"
#include "device/reports/route_names.h"
#include "device/reports/triton_names.h"
#include "symbols/globals.h"
#include "symbols/triton/description.h"

enum {
    BLIND_REACH = 1 << 20
}; // With no object to go by, a pointer up to this far below the address may be its source.

// The names that have been offered. `is_disputed` is set if they differ.
struct name_vote {
    const char *name;
    bool is_disputed;
};

struct name_search {
    struct naming naming;
    struct memory_object object;
    struct route_tracer tracer;
    variable_list locals, globals;

    bool is_certain; // The route that is being traced is known to be the access's own.
    struct name_vote all, fitting;
};

static void vote(struct name_vote *votes, const char *name)
{
    if (votes->name && !string_equal(votes->name, name))
        votes->is_disputed = true;
    votes->name = name;
}

static bool may_lead_to_access(const struct name_search *search, uint64_t pointer)
{
    if (search->object.kind == OBJECT_NONE)
        return search->naming.address - pointer < BLIND_REACH;
    return pointer - search->object.start <= search->object.size;
}

static bool starts_from(const struct access_route *route, const struct variable *variable)
{
    if (!route->symbol)
        return is_pointer_in_register(variable, route->reg);

    const struct location *location = &variable->location;
    if (!variable->name || !variable->type || location->kind != LOCATION_MEMORY || location->variable != route->symbol)
        return false;

    // Only the stack's variables share a symbol.
    uint64_t offset = (uint64_t)route->legs[0].offset - location->value;
    return route->symbol->space != PTX_LOCAL || offset < variable->type->size;
}

// A cast costs no instruction, so several variables may be in the route's register.
static void offer_names(struct name_search *search, const struct access_route *route, const variable_list *variables)
{
    VEC_EACH(variable, *variables) {
        if (!starts_from(route, variable))
            continue;

        struct route_name name = name_route(&search->naming, variable, *route);
        if (!name.text || (!search->is_certain && !may_lead_to_access(search, name.pointer)))
            continue;

        vote(&search->all, name.text);
        if (name.fits_types)
            vote(&search->fitting, name.text);
    }
}

static void offer_operand(struct name_search *search, const struct ptx_operand *operand)
{
    struct access_route route;
    if (!trace_route(&search->tracer, operand, &route))
        return;

    offer_names(search, &route, &search->locals);
    offer_names(search, &route, &search->globals);
}

// The access was made in a library's function, through one of the pointers that the call was given.
static void offer_arguments(struct name_search *search, uint32_t call)
{
    const struct ptx_instruction *instructions = search->tracer.scope.function->body->instructions;
    for (uint32_t i = call; i > 0; i--) {
        const struct ptx_instruction *store = &instructions[i - 1];
        if (store->parsed->mnemonic != PTX_ST || store->parsed->space != PTX_PARAM || store->operand_count != 2)
            return;
        offer_operand(search, &store->operands[1]);
    }
}

static size_t count_addresses(const struct ptx_instruction *instruction)
{
    size_t count = 0;
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_OPERAND_ADDRESS)
            count++;
    return count;
}

static void offer_addresses(struct name_search *search, const struct ptx_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_OPERAND_ADDRESS)
            offer_operand(search, &instruction->operands[i]);
}

static void offer_present_access(struct name_search *search)
{
    uint32_t index = search->tracer.scope.instruction;
    const struct ptx_instruction *instruction = &search->tracer.scope.function->body->instructions[index];
    search->is_certain = count_addresses(instruction) == 1;
    if (instruction->parsed->mnemonic == PTX_CALL)
        offer_arguments(search, index);
    else
        offer_addresses(search, instruction);
}

// If the load is not one of the line's own, then it was in a function that the line calls.
static void offer_earlier_read(struct name_search *search, uint32_t load)
{
    const struct ptx_body *body = search->tracer.scope.function->body;
    if (load < body->instruction_count && is_on_traced_line(&search->tracer, load)) {
        const struct ptx_opcode *opcode = body->instructions[load].parsed;
        if (ptx_has_trait(opcode, PTX_READS_MEMORY) && opcode->mnemonic != PTX_CALL && opcode->space != PTX_PARAM) {
            offer_addresses(search, &body->instructions[load]);
            return;
        }
    }

    for (uint32_t i = 0; i < body->instruction_count; i++)
        if (body->instructions[i].parsed->mnemonic == PTX_CALL && is_on_traced_line(&search->tracer, i))
            offer_arguments(search, i);
}

static const char *choose_name(const struct name_search *search)
{
    if (!search->all.is_disputed)
        return search->all.name;
    return search->fitting.is_disputed ? NULL : search->fitting.name;
}

// Whatever the route, an element of a variable can be named by that variable.
static const char *name_by_object(const struct name_search *search, const char *object_name,
                                  const variable_list *variables)
{
    VEC_EACH(variable, *variables) {
        const struct location *location = &variable->location;
        if (!variable->name || !variable->type || location->kind != LOCATION_MEMORY)
            continue;
        if (!string_equal(variable->name, object_name))
            continue;

        struct access_route route = {
            .symbol = location->variable, .legs = {{(int64_t)location->value}}, .leg_count = 1};
        struct route_name name = name_route(&search->naming, variable, route);
        if (name.text && name.pointer == search->object.start)
            return name.text;
    }
    return NULL;
}

bool name_element(const struct draft *draft, struct accessed_element element, struct text *name)
{
    struct call_frame call;
    struct scope scope = find_user_scope(draft->process, draft->thread, &call);
    if (scope_triton_kernel(scope))
        return name_triton_element(draft, scope, element, name);
    if (!scope.routine || !scope.function->module->debug)
        return false;

    AUTO_ARENA struct arena arena = {0};
    struct name_search search = {{draft->thread, call, element.address, element.size, &arena}, element.object};
    scope_variables(scope, &search.locals);
    scope_globals(scope, &search.globals);

    bool is_earlier = element.read_at.file != NULL;
    search.tracer = route_tracer_create(scope, is_earlier ? element.read_at : scope_position(scope), &search.locals);
    if (is_earlier)
        offer_earlier_read(&search, element.load_instruction);
    else
        offer_present_access(&search);

    const char *chosen = choose_name(&search);
    const char *object_name = element.object.name ? object_source_name(draft, element.object) : NULL;
    if (!chosen && object_name)
        chosen = name_by_object(&search, object_name, &search.locals);
    if (!chosen && object_name)
        chosen = name_by_object(&search, object_name, &search.globals);
    if (chosen)
        text_add(name, chosen);

    route_tracer_release(&search.tracer);
    VEC_FREE(search.locals);
    VEC_FREE(search.globals);
    return chosen != NULL;
}

// Variables with no value

// In a loop, the line may read a copy of the variable's register.
static bool mentions_register(const struct route_tracer *tracer, const struct ptx_operand *operand, uint32_t reg)
{
    for (uint32_t i = 0; operand->kind >= PTX_OPERAND_ADDRESS && i < operand->part_count; i++)
        if (mentions_register(tracer, &operand->parts[i], reg))
            return true;
    if (operand->kind != PTX_OPERAND_REGISTER)
        return false;
    if (operand->index == reg)
        return true;

    const struct ptx_instruction *writer = find_writer(tracer, operand);
    if (!writer || writer->parsed->mnemonic != PTX_MOV)
        return false;
    return writer->operands[1].kind == PTX_OPERAND_REGISTER && writer->operands[1].index == reg;
}

static bool reads_register(const struct route_tracer *tracer, const struct ptx_instruction *instruction, uint32_t reg)
{
    for (uint32_t i = ptx_writes_first_operand(instruction->parsed); i < instruction->operand_count; i++)
        if (mentions_register(tracer, &instruction->operands[i], reg))
            return true;
    return instruction->guard && mentions_register(tracer, instruction->guard, reg);
}

// The variable may have been in another register when the line ran, so it is looked up at each instruction.
static bool line_reads_variable(const struct route_tracer *tracer, const char *name)
{
    struct scope scope = tracer->scope;
    const struct ptx_body *body = scope.function->body;
    variable_list variables = {0};
    bool reads = false;

    for (scope.instruction = 0; scope.instruction < body->instruction_count && !reads; scope.instruction++) {
        if (!is_on_traced_line(tracer, scope.instruction))
            continue;

        variables.count = 0;
        scope_variables(scope, &variables);
        VEC_EACH(variable, variables)
            if (variable->name && string_equal(variable->name, name) && variable->location.kind == LOCATION_REGISTER)
                reads |= reads_register(tracer, &body->instructions[scope.instruction], variable->location.reg);
    }
    VEC_FREE(variables);
    return reads;
}

const char *name_unassigned_variable(const struct draft *draft)
{
    struct call_frame call;
    struct scope scope = find_user_scope(draft->process, draft->thread, &call);
    if (!scope.routine)
        return NULL;

    variable_list variables = {0};
    scope_variables(scope, &variables);
    struct source_position line = {draft->finding.place.file, draft->finding.place.line};
    struct route_tracer tracer = route_tracer_create(scope, line, &variables);

    struct name_vote votes = {0};
    VEC_EACH(variable, variables) {
        const struct location *location = &variable->location;
        if (!variable->name || location->kind != LOCATION_REGISTER)
            continue;
        if (check_is_unassigned(draft->thread, call.id, location->reg) && line_reads_variable(&tracer, variable->name))
            vote(&votes, variable->name);
    }

    route_tracer_release(&tracer);
    VEC_FREE(variables);
    return votes.is_disputed ? NULL : votes.name;
}
