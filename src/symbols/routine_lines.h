// Lays a routine's source lines over its function's code. Only src/symbols includes this.
#pragma once

#include <limits.h>

#include "symbols/scope.h"
#include "symbols/source/outline.h"

#define OUTSIDE_ROUTINE UINT_MAX

// Control can go from the instruction `from` to `to`, the next that has a line. `first` is the instruction that comes
// just after `from`, which is `to` unless the compiler's own code lies between them.
struct line_change {
    uint32_t from, first, to;
};

struct routine_lines {
    const struct ptx_body *body;
    unsigned *lines; // By instruction: zero for the compiler's own code. An inlined call has the line of the call.
    VEC(struct line_change) changes;
};

void routine_lines_read(struct scope scope, struct routine_lines *lines);
void routine_lines_release(struct routine_lines *lines);

typedef VEC(uint32_t) instruction_list;

// Replaces the list with the instructions that can be the first to run after a statement, or a part of it, has had its
// effect. The statement need have no code. Where the answer is unclear, the list has too many.
void find_instructions_after(const struct routine_lines *lines, const struct outline_use *statement,
                             instruction_list *found);

// Whether only jumps and the compiler's own code part an instruction from one of the others.
bool is_at_one_of(const struct routine_lines *lines, uint32_t instruction, const instruction_list *others);
