// An *outline* of a C++ source file: its functions, their variables, and the statements that use those.
//
// It supplies what nvcc's debug information leaves out. An assignment whose value is never used leaves no trace there,
// and many variables of type bool have no entry. The outline is made without headers, macros or types, so it can be
// mistaken. It is therefore used to withhold a value, or to choose among registers that the code agrees with.
#pragma once

#include "base/memory.h"

// Both ends are included.
struct line_span {
    unsigned first, last;
};

static inline bool span_has(struct line_span span, unsigned line)
{
    return span.first <= line && line <= span.last;
}

// The statements between a pair of braces, or the one statement that an `if` or a loop controls.
struct outline_block {
    const struct outline_block *parent; // Null for a function's body.
    struct line_span inside;
    struct line_span statement; // With the `if` or the loop that it belongs to.
};

// One naming of a variable in its own function.
struct outline_use {
    const struct outline_use *next;
    struct line_span lines; // Those of the simple statement, or of the header of the `if` or the loop.
    const struct outline_block *block;
    bool reads, assigns, declares;

    // For `name = value`, how many times `=` stands on those lines, and which of them this is. Otherwise both are zero.
    unsigned equals_signs, equals_sign;
};

struct outline_variable {
    const struct outline_variable *next; // The one that its function declares before it.
    const char *name;
    unsigned line;          // Of its name.
    struct line_span scope; // From the start of its declaration.
    const struct outline_use *uses;
    bool is_parameter;
    bool is_bool;   // Its declaration says so.
    bool is_unsure; // It is static or extern, or within an #if, so the function may have no such local.
};

struct outline_function {
    const struct outline_function *next;
    const struct outline_function *parent;
    const struct outline_function *first_nested, *next_nested; // Its lambdas, and the members of its local classes.
    struct line_span header;                                   // Up to its opening brace.
    struct line_span own_lines; // Those that it does not share with the code around it. There may be none.
    unsigned last_line;
    const struct outline_variable *variables; // The last to be declared comes first.
};

// What a line has, if that is all it has.
enum line_content { LINE_OTHER, LINE_LABEL, LINE_BREAK };

struct outline {
    const struct outline_function *functions; // The last to begin comes first.
    enum line_content *contents;              // By line.
    unsigned line_count;
};

// Statements and expressions that are nested more than 256 deep are passed over.
const struct outline *outline_source(const char *text, struct arena *arena);
