// Names memory as the user would, such as a[1203] or tile[3][5], long after the thread that used it has gone.
#pragma once

#include "debugger/why/state.h"

// Gives a value in memory its name, and its type if that is known. It does nothing to any other value.
MUST_CHECK struct error *name_value(struct explanation *why, struct why_value *value);

// The name of what a store wrote.
MUST_CHECK struct error *name_destination(struct explanation *why, const struct why_statement *store,
                                          const char **name);

// Whether a place in a thread's stack belongs to one of the user's variables, as the operation sees them.
bool is_users_local(struct explanation *why, const struct why_record *record, const struct flow_node *reader,
                    struct flow_place place);
