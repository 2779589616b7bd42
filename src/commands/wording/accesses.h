// Lists what a line loads and stores.
#pragma once

#include "debugger/accesses.h"

struct interpreter;
struct sink;

// Writes a line for each of the first `most`, and then says what is left out.
void print_accesses(const struct sink *out, const struct line_accesses *accesses, size_t most);

// Does so for the selected frame if it has no variable information, unless the user has turned that off.
void print_accesses_at_stop(struct interpreter *interpreter);
