// Shows PTX instructions with their addresses, for `disassemble` and `x/i`.
#pragma once

#include "commands/sink.h"
#include "debugger/code.h"

// The address of the instruction that the selected device frame is at, or zero if no kernel is stopped.
uint64_t current_instruction_address(const struct debugger *debugger);

// An arrow marks the instruction if it is at `current_address`.
void print_instruction(const struct sink *out, const struct listed_instruction *instruction, uint64_t current_address);
