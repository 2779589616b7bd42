// Completes the last word of a line of the command language: a command, a place, a variable or a member.
#pragma once

#include "base/memory.h"

struct interpreter;

struct completions {
    VEC(const char *) matches; // Whole words, none of them twice.
    size_t typed_length;       // How many bytes at the end of the line each match starts with.
    struct arena arena;
};

// `line` goes up to the cursor, and has no spaces at its start. Release the result.
struct completions complete_line(const struct interpreter *interpreter, const char *line);
void completions_release(struct completions *completions);
