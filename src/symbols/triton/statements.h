// Says which statement of a marked Triton kernel is in progress at each instruction.
//
// The barriers around the marks keep a block's threads within one statement, so the flow of control from the last mark
// tells which that is. A kernel's frames and lines are those of its statements, and not of the compiler's .loc
// directives, which optimising has mixed.
#pragma once

#include "symbols/triton/description.h"

struct triton_place {
    const struct triton_statement *statement; // Null before the first.
    bool is_mark;
    bool is_between;   // Paths from several statements meet here, so `statement` only gives a line to show.
    bool follows_copy; // On some path since the last mark, a value has been copied for the next statement.
};

// For symbols_scope. It takes each instruction's innermost routine as the compiler tells it, and puts the kernel's own
// in its place.
void triton_choose_routines(struct symbols *symbols, const struct ptx_function *function,
                            const struct routine **routines);

// Null unless the scope is in a marked kernel.
const struct triton_place *scope_triton_place(struct scope scope);

// The statement that the scope's routine is at, which may be a call. Null if there is none.
const struct triton_statement *scope_triton_statement(struct scope scope);

// Where a thread of the function first has something to show: at its first mark, if it has marks.
uint32_t first_stopping_place(struct symbols *symbols, const struct ptx_function *function);
