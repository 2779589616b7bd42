// A routine's variables and parameters, and where each is at an instruction.
#pragma once

#include "symbols/scope.h"
#include "symbols/types.h"

enum location_kind { LOCATION_REGISTER, LOCATION_MEMORY, LOCATION_CONSTANT, LOCATION_ABSENT, LOCATION_TRITON };

struct location {
    enum location_kind kind;
    uint32_t reg;                         // LOCATION_REGISTER: the register's index.
    const struct ptx_variable *variable;  // LOCATION_MEMORY: the PTX variable that holds it. Otherwise null.
    uint64_t value;                       // LOCATION_MEMORY: how many bytes into that variable it lies.
    uint64_t constant;                    // LOCATION_CONSTANT: its bytes.
    const char *reason;                   // LOCATION_ABSENT: why it has no value.
    bool may_be_stale;                    // The source is missing, so an assignment may have gone unseen.
    const struct triton_variable *triton; // LOCATION_TRITON: it is in the registers of a marked kernel.
};

// Its name and type live as long as the symbols.
struct variable {
    const char *name;
    const struct type *type;
    struct location location;
    bool is_parameter;

    // These are for a routine's own variables.
    unsigned line;    // Of its declaration.
    bool is_ahead;    // That has not been reached, so its name still means anything else that has it.
    bool is_left_out; // Only the source tells of it, so not even its type is known.
};

typedef VEC(struct variable) variable_list;

// Appends the routine's variables that are in scope, innermost first. Parameters come last, in their order.
void scope_variables(struct scope scope, variable_list *variables);

// The same, but it may leave out those with other names, which saves finding where they are.
void scope_variables_named(struct scope scope, const char *name, variable_list *variables);

// Whether the routine is a lambda, and the name is that of a variable of a function around it.
bool scope_could_capture(struct scope scope, const char *name);

// Counts the routine's parameters, named or not, and gives the types of those that there is room for.
size_t scope_parameter_types(struct scope scope, const struct type **types, size_t room, bool *first_is_this);

const struct type *scope_result_type(struct scope scope); // Null if it is not known.

// The class that the routine returns by way of an address (by_value.h), or null. Its result's type is then void.
const struct type *scope_result_by_address(struct scope scope);

// Appends every variable that the function keeps on the stack, whatever its scope.
void symbols_stack_variables(struct symbols *symbols, const struct ptx_function *function, variable_list *variables);

// Marks the registers that hold variables, or all of them if the module does not say which do. The engine's optimiser
// leaves marked registers alone. `registers` has an element for each of the function's.
void symbols_mark_registers(struct symbols *symbols, const struct ptx_function *function, bool *registers);
