// An instruction's text, in parts that the scout can replace before it writes the instruction out again.
#pragma once

#include "base/text.h"
#include "ptx/module.h"

enum { MOST_OPERANDS = 16 };

struct ptx_statement {
    const struct ptx_instruction *instruction;
    const char *guard; // Without the @, as in "!%p1". Null if there is none.
    const char *opcode;
    const char *operands[MOST_OPERANDS]; // Null after the last. If there are more, the last holds all the rest.
};

// Splits the text that the instruction was parsed from, and gives what follows its semicolon.
const char *statement_split(const struct ptx_module *module, const struct ptx_instruction *instruction,
                            struct arena *arena, struct ptx_statement *statement);
void statement_write(const struct ptx_statement *statement, struct text *text);

// Copies what lies between two instructions, such as labels, braces and registers. It leaves out comments, source
// positions, and the variables that the scout declares elsewhere or not at all.
void copy_between_statements(const char *start, const char *end, struct text *text);
