// The test of one address, which the rules for instructions in accesses.c and async_accesses.c are made of.
#pragma once

#include "scout/statement.h"
#include "scout/writer.h"

enum { SIZE_IN_REGISTER = 0 }; // Stands for a size that is not a constant, and has been put in %ws_s.

// What an instruction does with one of its addresses.
struct address_use {
    unsigned operand;
    enum ptx_space space;
    uint32_t size, alignment;
    uint32_t flags;   // LOCATE_READS and LOCATE_WRITES.
    bool never_moves; // It is in shared memory even if it is generic, so the statement keeps its own operand.
};

// Rejects the statement if the address is bad. A global address may move, and the statement then takes it from %ws_a.
// So of an instruction's addresses, that one must be checked last.
void check_address(struct scout_writer *writer, struct ptx_statement *statement, struct address_use use);

// Sets %ws_a to an address operand's value. It must be based on a register, or on a shared variable.
void write_address(struct scout_writer *writer, const struct ptx_statement *statement, unsigned operand);
// Turns the shared address in %ws_a into a generic one.
void write_generic_of_shared(struct scout_writer *writer);

// Gives false if no operand is an address.
bool find_address_operand(const struct ptx_instruction *instruction, unsigned *operand);
