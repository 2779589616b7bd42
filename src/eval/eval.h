// C++ expressions over device code. Compiling one binds its names at an instruction; evaluating it then needs no
// symbols, works on a whole warp at once, and may run on any of the engine's threads.
#pragma once

#include "engine/control.h"
#include "symbols/symbols.h"

struct expression;

// A result that has been printed, which $1, $2... name.
struct remembered {
    const struct type *type;
    const uint8_t *bytes; // Null if it was too large, or could not be read.
    unsigned host_number; // If it is a host value, gdb's own number for it,
    int host_run;         // and the process that gdb was attached to.
};

struct value_history {
    struct arena arena;
    VEC(struct remembered) values;
};

// Where an expression is evaluated. The warp is null if it uses only constants.
struct subject {
    struct thread thread;
    uint32_t frame;
};

struct environment {
    struct scope scope;  // Its function is null where there is no thread, and only constants can be used.
    struct image *image; // Null if the code is not loaded. Then it is not known whether a register has been written.
    const struct value_history *history;
    struct subject subject;                         // For what must be known to compile, as the count in a[0]@n is.
    const struct expression *old_value, *new_value; // $old and $new, in a watchpoint's condition.
    bool makes_no_calls;                            // Only the type is wanted.
};

MUST_CHECK struct error *expression_compile(const char *text, const struct environment *environment,
                                            struct arena *arena, const struct expression **result);
// As expression_compile, for an expression that will be tested.
MUST_CHECK struct error *condition_compile(const char *text, const struct environment *environment, struct arena *arena,
                                           const struct expression **result);
// A type's name or an expression.
MUST_CHECK struct error *expression_type_of(const char *text, const struct environment *environment,
                                            struct arena *arena, const struct type **result);
const struct expression *expression_of_variable(const struct variable *variable, const struct environment *environment,
                                                struct arena *arena);
const struct expression *expression_of_bytes(const struct type *type, const void *bytes, struct arena *arena);
const struct type *expression_type(const struct expression *expression);
// Whether it is certain to need a variable that has no value at its instruction.
bool expression_absent_part(const struct expression *expression, const char **name, const char **reason);

bool expression_is_in_memory(const struct expression *expression);
bool expression_is_constant(const struct expression *expression);
MUST_CHECK struct error *expression_address(const struct expression *expression, struct subject subject,
                                            uint64_t *address);
// The value as it would lie in memory. `bytes` has room for its type.
bool expression_read(const struct expression *expression, struct subject subject, void *bytes);
double number_from_bytes(const struct type *type, const void *bytes);
// A scalar: an integer extended by its own sign, or the bits of a double.
MUST_CHECK struct error *expression_scalar(const struct expression *expression, struct subject subject,
                                           uint64_t *value);
MUST_CHECK struct error *expression_assign(const struct expression *target, const struct expression *value,
                                           struct subject subject);

// How far an expression's text goes before one of `enders` that is in no brackets or quotes.
size_t length_outside_brackets(const char *text, const char *enders);

// An array as it is, or a pointer as all the elements from there to the end of its object. Null for anything else.
const struct expression *expression_elements(const struct expression *expression, struct subject subject,
                                             struct arena *arena);
// A struct's members, an array's elements, or what a pointer points to.
uint64_t expression_child_count(const struct expression *expression);
const struct expression *expression_child(const struct expression *expression, uint64_t index, struct arena *arena,
                                          const char **name);

enum { EVALUATION_MESSAGE_SIZE = 160 };

struct condition_result {
    uint32_t holds, failed;                // Lanes.
    char message[EVALUATION_MESSAGE_SIZE]; // Why the first failed.
};

void condition_test(const struct expression *condition, struct warp *warp, uint32_t frame, uint32_t lanes,
                    struct condition_result *result);

struct format {
    char letter;     // As after print/, or zero.
    bool brief;      // Structs and arrays are "...".
    bool names_type; // A pointer is preceded by its type.
};

// A part that cannot be read is shown as such. Only a value that cannot be had at all is an error.
MUST_CHECK struct error *expression_format(const struct expression *expression, struct subject subject,
                                           struct format format, struct text *text);
// Gives its number.
size_t history_remember(struct value_history *history, const struct expression *expression, struct subject subject);
void history_release(struct value_history *history);
// Types that an expression made die with it. This one lives as long as the arena.
const struct type *type_keep(struct arena *arena, const struct type *type);
void type_describe(const struct type *type, struct text *text); // With its members, as ptype shows it.
