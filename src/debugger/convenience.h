// Changes the user's convenience variables (eval/convenience.h), and evaluates the expressions that scripts test.
//
// In a host frame gdb makes the changes, and host/convenience.h keeps its variables in step with these. In any other,
// the changes are taken out of an expression's text and made first, so that compiled expressions have no effects.
#pragma once

#include "base/error.h"
#include "base/text.h"

struct debugger;
struct type;

// Makes the changes that a list of expressions makes to variables, from left to right. `result` is the text with each
// replaced by its value, and has that meaning until the next call. In a host frame, it is the text as it is.
MUST_CHECK struct error *debugger_change_variables(struct debugger *debugger, const char *text, struct arena *arena,
                                                   const char **result);
// Evaluates a list of expressions for its effects, as `set var` does.
MUST_CHECK struct error *debugger_assign(struct debugger *debugger, const char *text);
// These two evaluate in the selected frame, and may change variables.
MUST_CHECK struct error *debugger_test(struct debugger *debugger, const char *condition, bool *holds);
MUST_CHECK struct error *debugger_integer(struct debugger *debugger, const char *expression, int64_t *number);

// A name has its dollar sign. A null type leaves the variable with no value.
void debugger_set_variable(struct debugger *debugger, const char *name, const struct type *type, const void *bytes);
void debugger_set_integer(struct debugger *debugger, const char *name, int number);
bool debugger_has_variable(const struct debugger *debugger, const char *name);
// Appends a line such as "$i = 3" for each variable that has a value.
void debugger_list_variables(struct debugger *debugger, struct text *listing);

// The rest is for debugger/ itself. It works in the selected frame, which is not a host frame.

// The variables that hold values while one expression is evaluated have names that start so.
#define TEMPORARY_PREFIX "$_warpstep_"

bool may_change_variable(const char *text);
MUST_CHECK struct error *test_on_device(struct debugger *debugger, const char *text, bool *holds);
MUST_CHECK struct error *store_variable(struct debugger *debugger, const char *name, const char *source);
// `path` is what follows the name in "$s.x" or "$a[1]". `is_stored` gets false if it leads out of the variable, through
// a pointer.
MUST_CHECK struct error *store_in_variable(struct debugger *debugger, const char *name, const char *path,
                                           const char *source, bool *is_stored);
