// What a function's debug information and code say about its registers. Only src/symbols includes this.
#pragma once

#include "symbols/entries.h"
#include "symbols/module.h"

#define NO_REGISTER UINT32_MAX

struct register_facts {
    uint32_t writes;    // How many instructions write it.
    uint32_t writer;    // The last of those.
    uint32_t variables; // How many variables the debug information puts in it.
    bool is_kept;       // It may hold a variable, so the engine must leave it readable.
};

// By register. The function has been parsed.
const struct register_facts *function_registers(struct symbols *symbols, const struct ptx_function *function);

// The register that is the expression's whole content, or NO_REGISTER.
uint32_t register_named_by(const struct ptx_function *function, struct dwarf_expression expression);

// The register into which the prologue loads a parameter, or NO_REGISTER.
uint32_t argument_register(const struct ptx_function *function, const struct ptx_variable *parameter);

// Whether the instruction is `selp RESULT, 1, 0, PREDICATE`, which turns a predicate into a number.
bool widens_predicate(const struct ptx_instruction *instruction);

// Whether the instruction gives a 16-bit register the value 0 or 1, as the assignment of a bool does.
bool makes_bool(const struct ptx_instruction *instruction);
