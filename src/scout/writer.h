// What the parts of the scout share.
#pragma once

#include "scout/scout.h"

// What a register's value was derived from, whatever path led to it.
struct origin {
    enum { ORIGIN_NONE, ORIGIN_MIXED, ORIGIN_PARAMETER, ORIGIN_VARIABLE } kind;
    const struct ptx_variable *variable;
    uint64_t offset, size; // Into the parameters; or the part of the variable that the pointer is for.
    bool is_frame;         // It is the start of the function's stack frame.
};

struct scout_writer {
    const struct scout_request *request;
    struct scout *scout;
    struct arena arena;
    const struct ptx_function *function;
    struct origin *origins; // By register.
    unsigned labels, hit_label;
};

// An instruction's text, in parts that can be replaced.
enum { MOST_OPERANDS = 16 };

struct statement {
    const struct ptx_instruction *instruction;
    const char *guard, *opcode, *operands[MOST_OPERANDS];
};

// The third argument of warpstep_locate, beside the mask of address bits that must be zero.
enum { LOCATE_WRITES = 1 << 8, LOCATE_READS = 1 << 9 };

// origins.c
struct origin *find_origins(struct scout_writer *writer);

// accesses.c
// Writes what must come before the statement, and changes its operands to suit.
void write_access_checks(struct scout_writer *writer, struct statement *statement);
void write_global_address(struct scout_writer *writer, const char *into, const struct ptx_variable *variable,
                          int64_t offset);
bool is_in_global_memory(const struct ptx_variable *variable);

// helpers.c
void write_helpers(struct scout_writer *writer);
void write_kernel_entry(struct scout_writer *writer);
