// C++ expressions over device code.
//
// Compiling an expression binds its names at one instruction, and gives a tree that never changes and lives as long as
// the arena that it was built in. Compiling reads symbols, so it is not thread-safe. Evaluating needs no symbols, works
// on a whole warp at once, and may run on any of the engine's threads.
#pragma once

#include "base/text.h"
#include "engine/threads.h"
#include "symbols/variables.h"

struct expression;
struct given_names;
struct value_history;

// Stands in for a thread when a value of host code is looked at. An address is then the host's or the device's.
struct host_subject {
    bool (*read)(const struct host_subject *host, uint64_t address, void *bytes, size_t size);
    struct error *(*write)(const struct host_subject *host, uint64_t address, const void *bytes, size_t size);
    // Appends gdb's text for a struct that no presenter has a part in. Gives false if there is none.
    bool (*format)(const struct host_subject *host, const struct expression *object, char letter, struct text *text);
};

// The thread and call frame in which an expression is evaluated. The warp is null if only constants are needed, and for
// a value of host code.
struct subject {
    struct thread thread;
    uint32_t frame;
    const struct host_subject *host; // Null unless the value is one of host code.
};

// Tells a routine's variables apart, though one may hide another of its name. It is all zeros for none.
struct declaration {
    const char *name;
    unsigned line;
};

static inline bool same_declaration(struct declaration a, struct declaration b)
{
    return a.name && b.name && a.line == b.line && string_equal(a.name, b.name);
}

// What the names in an expression can refer to.
struct environment {
    struct scope scope;  // Its function is null where there is no thread, and only constants can be used.
    struct image *image; // Null if the code is not loaded. Then it is not known whether a register has been written.
    const struct value_history *history;
    struct subject subject; // Evaluates what must be known while compiling, such as the count in a[0]@n.
    const struct expression *old_value, *new_value; // $old and $new, in a watchpoint's condition.
    const struct given_names *given;                // If set, these take the place of a frame's names.
    bool makes_no_calls;                            // Only the type is wanted, so called functions do not run.
};

// A name that is not in scope gives ERROR_UNKNOWN_NAME.
MUST_CHECK struct error *expression_compile(const char *text, const struct environment *environment,
                                            struct arena *arena, const struct expression **result);

// As expression_compile, for an expression that will be given to condition_test.
MUST_CHECK struct error *condition_compile(const char *text, const struct environment *environment, struct arena *arena,
                                           const struct expression **result);

// The type that `text` names or, if it is an expression, that it has. No function is called.
MUST_CHECK struct error *expression_type_of(const char *text, const struct environment *environment,
                                            struct arena *arena, const struct type **result);

const struct expression *expression_of_variable(const struct variable *variable, const struct environment *environment,
                                                struct arena *arena);

// A value that is in none of the program's memory. The bytes are copied.
const struct expression *expression_of_bytes(const struct type *type, const void *bytes, struct arena *arena);

const struct type *expression_type(const struct expression *expression);
bool expression_is_in_memory(const struct expression *expression);
bool expression_is_constant(const struct expression *expression);

// For (float)h[i], which has the very value of an object in memory, gives h[i]. Any other expression is given back.
const struct expression *expression_converted_object(const struct expression *expression);

// The last to be declared of the routine's variables that the expression names.
struct declaration expression_newest_variable(const struct expression *expression);

// Whether the expression is certain to need a variable that has no value at its instruction. If so, gives that
// variable's name and the reason.
bool expression_absent_part(const struct expression *expression, const char **name, const char **reason);

// How far an expression's text goes before one of `enders` that is in no brackets or quotes.
size_t length_outside_brackets(const char *text, const char *enders);

// The text without its comments, and without the semicolon that ends a statement.
const char *bare_expression(const char *text, struct arena *arena);
