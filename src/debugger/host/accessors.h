// What rewrite.c does to an operand that has a presenter. The presenter works out `a(i, j)`, `v.size()` or `size(t)`,
// and gdb is given the element's address or the number in its place. The program needs no code for the accessor, and
// nothing is called, so this also works while a kernel is stopped.
#pragma once

#include "debugger/host/operands.h"

// A call as it was written, with its parts rewritten.
struct written_call {
    const char *object;    // Null unless a member function or an operator is meant. It may be a pointer to the object.
    const char *name;      // Such as "size<0>" or "operator[]".
    const char *arguments; // With commas between them.
};

// gdb refuses a condition such as `size(t) > 4` if the program has no such function. This gives the text without the
// names that only a presenter may know, so that gdb can judge the rest. It is null if the text has no such name.
const char *without_accessor_names(const char *text, struct arena *arena);

// `result` is null if no presenter knows the function. The parts of the call may have been pinned even so.
MUST_CHECK struct error *accessor_call(struct rewriter *rewriter, struct written_call *call, const char **result);

// If the operand is a small float, or an object that stands for a number or a pointer, it becomes that value.
MUST_CHECK struct error *accessor_take_value(struct rewriter *rewriter, const char **operand);

// If the operand's presenter knows its `operator bool`, it becomes the result of that.
MUST_CHECK struct error *accessor_take_truth(struct rewriter *rewriter, const char **operand);

// Whether the operand stands for a number or a pointer. gdb cannot assign a number to it, so accessor_assign must.
bool accessor_stands_for_value(struct rewriter *rewriter, const char *operand);
// `sign` is "" for a plain assignment, or such as "+". The assignment is made at once.
MUST_CHECK struct error *accessor_assign(struct rewriter *rewriter, const char **target, const char *sign,
                                         const char *source);

// Text for a value that gdb may not be able to name, as a presenter's result or one from the history may be.
MUST_CHECK struct error *accessor_text_of(struct rewriter *rewriter, const struct expression *node, const char **text);
// If only warpstep has the object, makes it into its member. `is_taken` says whether that was so.
MUST_CHECK struct error *accessor_take_member(struct rewriter *rewriter, const char **object, const char *name,
                                              bool *is_taken);
// If the whole rewritten text is a value that only warpstep has, the options' `own_value` gets it. It is an error if
// gdb would still need one.
MUST_CHECK struct error *accessor_finish(struct rewriter *rewriter, const char *rewritten);

// Whether the word names a function, such as size or get<0>, that a presenter may know.
bool is_free_accessor(const char *word);
