// Convenience variables, which hold the user's own values under names such as $i.
//
// Compiling an expression copies a variable's value into it. Evaluating therefore neither reads nor changes a variable,
// and gives the same result on any thread, in a replay and on a real GPU. Whoever keeps a compiled expression must
// compile it again when a variable that it names has changed. Changes are made before compiling, by
// debugger/convenience.h.
#pragma once

#include "eval/scanner.h"
#include "eval/value_history.h"

enum { LARGEST_VARIABLE = 1 << 16 };

struct convenience {
    char *name; // With its dollar sign.

    // A variable has bytes of a type, or is known only to gdb, or has no value.
    struct arena arena; // Lasts as long as the value.
    const struct type *type;
    const uint8_t *bytes;
    const char *host_type; // If only gdb has the value, the name of its type.
    int host_run;          // The process whose gdb has the present value, or zero.
};

// Gives null if there has never been such a variable. The history may be null.
struct convenience *convenience_find(const struct value_history *history, const char *name);
// Copies the type and the bytes. A null type leaves the variable with no value.
struct convenience *convenience_set(struct value_history *history, const char *name, const struct type *type,
                                    const void *bytes);
void convenience_destroy(struct convenience *variable);

static inline bool convenience_has_value(const struct convenience *variable)
{
    return variable && (variable->type || variable->host_type);
}

// Variables in an expression's text

// The length of the "$NAME" that starts here, or zero. A name may start with a digit, but is not all digits.
size_t dollar_word_length(const char *at);
// The same, but it is zero for the host processor's registers too.
size_t convenience_name_length(const char *at);
// The first variable in the text, or null. What is in quotes counts too.
const char *convenience_next(const char *text);
// Whether an increment or an assignment is applied to the variable at `at`, which is within the text.
bool convenience_is_changed_at(const char *text, const char *at);
// The first variable that the expression changes, or null.
const char *convenience_find_change(const char *text);

// Compiling

// Refuses an expression that changes a variable. If the whole text is a variable with no value, `result` gets a void.
// Otherwise it gets null.
MUST_CHECK struct error *convenience_check(const struct node_builder *builder, const char *text, node_t *result);
// Parses what starts with "$NAME": a variable, a function such as $_streq, or a PTX register.
MUST_CHECK struct error *parse_convenience(struct expression_parser *parser, node_t *result);
// Appends the characters that a pointer leads to or that an array holds.
MUST_CHECK struct error *expression_string(const struct expression *expression, struct subject subject,
                                           struct text *text);
