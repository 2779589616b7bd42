// Traces an address back through the PTX of a -G build to the variable that the source reached it through. Values
// cannot tell that, because several variables may point at one place.
#pragma once

#include "symbols/variables.h"

enum { MOST_ROUTE_LEGS = 4 };

// What is added to one pointer.
struct route_leg {
    int64_t offset;  // The constants that are added before any index is.
    uint64_t stride; // What the first index is multiplied by, or zero if there is no index.
};

// A route starts from a pointer in a register, or from the address of a PTX variable. Each leg but the last ends at a
// pointer in memory, which is loaded and starts the next.
struct access_route {
    const struct ptx_variable *symbol; // Null if it starts from `reg`.
    uint32_t reg;
    struct route_leg legs[MOST_ROUTE_LEGS];
    size_t leg_count;
};

struct route_tracer {
    struct scope scope;
    struct source_position line;    // The line that makes the access, in the scope's routine.
    const variable_list *variables; // Those in scope.
    bool *holds_variable;           // By register: whether any variable is ever in it.
    uint32_t *writers;              // By register: the one instruction that writes it, if there is only one.
    unsigned steps_left;
};

struct route_tracer route_tracer_create(struct scope scope, struct source_position line,
                                        const variable_list *variables);
void route_tracer_release(struct route_tracer *tracer);

// Whether the instruction is on the tracer's line, or in a call that is inlined there.
bool is_on_traced_line(const struct route_tracer *tracer, uint32_t instruction);

// Gives null unless the operand is a register that exactly one instruction, with a source, writes.
const struct ptx_instruction *find_writer(const struct route_tracer *tracer, const struct ptx_operand *operand);

// The operand is an address in brackets, or a pointer. Gives false if it cannot be traced to a variable.
bool trace_route(struct route_tracer *tracer, const struct ptx_operand *operand, struct access_route *route);

// Whether the variable is a pointer or a reference, and is in the register.
bool is_pointer_in_register(const struct variable *variable, uint32_t reg);
