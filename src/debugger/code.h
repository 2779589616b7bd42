// PTX instructions by address. An instruction's address is unique among all loaded code, and is in no process's memory.
#pragma once

#include "base/text.h"
#include "symbols/scope.h"

struct debugger;

uint64_t debugger_code_address(const struct debugger *debugger, struct scope scope);
// Finds the last instruction of its function that starts at or before the address.
bool scope_at_address(struct debugger *debugger, uint64_t address, struct scope *scope);
// The address of the first instruction that a place stands for.
MUST_CHECK struct error *debugger_place_address(struct debugger *debugger, const char *place, uint64_t *address);

// Writes the instruction on one line.
void instruction_text(struct scope scope, struct text *text);

struct listed_instruction {
    uint64_t address;
    const char *text;
    struct scope scope;
    struct source_position position;
};

// The instructions of the function that holds an address.
MUST_CHECK struct error *debugger_disassemble(struct debugger *debugger, uint64_t address, struct arena *arena,
                                              struct listed_instruction **instructions, size_t *count);
