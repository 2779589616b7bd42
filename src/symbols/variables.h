// A routine's variables and parameters, and where each is at an instruction.
#pragma once

#include "symbols/scope.h"
#include "symbols/types.h"

enum location_kind { LOCATION_REGISTER, LOCATION_MEMORY, LOCATION_CONSTANT, LOCATION_ABSENT };

struct location {
    enum location_kind kind;
    uint32_t reg;                        // LOCATION_REGISTER: the register's index.
    const struct ptx_variable *variable; // LOCATION_MEMORY: the PTX variable that holds it. Otherwise null.
    uint64_t value;                      // LOCATION_MEMORY: how many bytes into that variable it lies.
    uint64_t constant;                   // LOCATION_CONSTANT: its bytes.
    const char *reason;                  // LOCATION_ABSENT: why it has no value.
};

// Its name and type live as long as the symbols.
struct variable {
    const char *name;
    const struct type *type;
    struct location location;
    bool is_parameter;
};

typedef VEC(struct variable) variable_list;

// Appends the routine's variables that are in scope, innermost first. Parameters come last, in their order.
void scope_variables(struct scope scope, variable_list *variables);

// Counts the routine's parameters, named or not, and gives the types of those that there is room for.
size_t scope_parameter_types(struct scope scope, const struct type **types, size_t room, bool *first_is_this);

const struct type *scope_result_type(struct scope scope); // Null if it is not known.

// Appends every variable that the function keeps on the stack, whatever its scope.
void symbols_stack_variables(struct symbols *symbols, const struct ptx_function *function, variable_list *variables);

// Marks the registers that hold variables, or all of them if the module does not say which do. The engine's optimiser
// leaves marked registers alone. `registers` has an element for each of the function's.
void symbols_mark_registers(struct symbols *symbols, const struct ptx_function *function, bool *registers);
