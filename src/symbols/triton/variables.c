// Gives only the values that are certain to be the variables' own at an instruction.
#include "symbols/triton/variables.h"

#include "symbols/bare/parameters.h"
#include "symbols/locations.h"
#include "symbols/triton/statements.h"

#define BETWEEN_STATEMENTS "unavailable between statements, until `next`"

static struct location locate(const struct triton_variable *variable)
{
    const struct triton_value *value = variable->value;
    switch (value->kind) {
    case TRITON_IN_REGISTERS:
        return (struct location){LOCATION_TRITON, .triton = variable};
    case TRITON_IN_PARAMETER:
        return (struct location){LOCATION_MEMORY, .variable = value->parameter};
    case TRITON_CONSTANT:
        return (struct location){LOCATION_CONSTANT, .constant = value->constant};
    default:
        return absent_location(value->reason);
    }
}

struct variable triton_argument_at_launch(const struct triton_variable *argument)
{
    return (struct variable){argument->name, argument->value->type, locate(argument), .is_parameter = true};
}

static struct variable variable_at(struct scope scope, const struct triton_variable *variable)
{
    const struct triton_place *place = &scope_triton_kernel(scope)->places[scope.instruction];
    struct variable result = {variable->name, variable->value->type, locate(variable), variable->is_parameter};
    if (place->is_between || (variable->is_overwritten && place->follows_copy))
        result.location = absent_location(BETWEEN_STATEMENTS);
    return result;
}

static const struct triton_variable *find_named(const struct triton_variable *list, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (string_equal(list[i].name, name))
            return &list[i];
    return NULL;
}

// An argument that never changes is read from its parameter, which is right at any instruction.
static struct variable argument_at(struct scope scope, const struct triton_variable *argument)
{
    const struct triton_place *place = scope_triton_place(scope);
    const struct triton_statement *statement = scope_triton_statement(scope);
    const struct triton_variable *current =
        statement ? find_named(statement->variables, statement->variable_count, argument->name) : NULL;

    struct variable variable = triton_argument_at_launch(argument);
    bool is_unreadable = argument->value->kind == TRITON_UNAVAILABLE;
    bool is_at_start = place && !place->statement && !place->is_between;
    if (current && (argument->is_reassigned || is_unreadable))
        variable = variable_at(scope, current);
    else if (argument->is_reassigned && !is_at_start)
        variable.name = arena_format(symbols_arena(scope.symbols), "%s" ENTRY_SUFFIX, argument->name);

    variable.is_parameter = true;
    return variable;
}

void collect_triton_variables(struct scope scope, variable_list *variables)
{
    const struct triton_kernel *kernel = scope_triton_kernel(scope);
    const struct triton_statement *statement = scope_triton_statement(scope);
    size_t count = statement ? statement->variable_count : 0;
    size_t argument_count = scope.routine->caller ? 0 : kernel->argument_count;

    for (size_t i = 0; i < count; i++) {
        const struct triton_variable *local = &statement->variables[i];
        if (!local->is_parameter && !find_named(kernel->arguments, argument_count, local->name))
            VEC_PUSH(*variables, variable_at(scope, local));
    }

    for (size_t i = 0; i < count; i++) {
        const struct triton_variable *parameter = &statement->variables[i];
        if (parameter->is_parameter && !find_named(kernel->arguments, argument_count, parameter->name))
            VEC_PUSH(*variables, variable_at(scope, parameter));
    }
    for (size_t i = 0; i < argument_count; i++)
        VEC_PUSH(*variables, argument_at(scope, &kernel->arguments[i]));
}

const char *advice_on_triton_locals(const struct triton_kernel *kernel)
{
    if (kernel->problem)
        return kernel->problem;
    if (!kernel->name)
        return "Triton's own variables are wrong for tiles, so they are not shown. Values are known only in the "
               "kernels "
               "that Python compiles under warpstep.";
    return "This launch runs the kernel as Triton optimised it, which keeps only the arguments. To see its locals, set "
           "a "
           "breakpoint in the kernel before the launch, and run again.";
}
