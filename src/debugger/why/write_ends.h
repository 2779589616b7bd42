// Words the part of a value's history that no thread ran: the copies that carried it, and a write that ends its trail.
#pragma once

#include "debugger/why/state.h"

// As in "copied to the host at a.cu:40". Gives null if no copy carried it.
const char *describe_route(struct explanation *why, const struct last_write *write);

// Sets the kind, the note and the position. `size` is that of the value that was asked about.
void describe_end(struct explanation *why, const struct last_write *write, uint64_t size, struct why_statement *end);
