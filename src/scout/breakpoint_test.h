// What a request's `write_test` uses to write the test of a breakpoint.
//
// The test branches to the hit label if the thread may stop, and otherwise falls through. It may use the 64-bit
// registers %ws_e0 and up, %ws_w (32 bits), %ws_h (16 bits) and %ws_q (a predicate).
#pragma once

#include "ptx/module.h"

struct scout_writer;

enum { SCOUT_TEST_REGISTERS = 32 }; // How many of %ws_eN there are.

// Adds a line to the scout.
PRINTF_LIKE(2, 3) void scout_write(struct scout_writer *writer, const char *format, ...);

// Label N is spelt $ws_N.
unsigned scout_new_label(struct scout_writer *writer);
unsigned scout_hit_label(const struct scout_writer *writer);

// Branches to the hit label, for a part of the test that only the engine can make.
void scout_write_possible_hit(struct scout_writer *writer);

// Each of these leaves its result in %ws_eN, or gives false if it cannot be had in the scout.
bool scout_write_register(struct scout_writer *writer, unsigned n, uint32_t reg);
bool scout_write_address(struct scout_writer *writer, unsigned n, const struct ptx_variable *variable);
bool scout_write_parameter(struct scout_writer *writer, unsigned n, const struct ptx_variable *parameter,
                           uint64_t offset, uint64_t size);

// The same, for a load from the generic address in %ws_eN. An address that cannot be read is a hit.
bool scout_write_load(struct scout_writer *writer, unsigned n, uint64_t size);
