// Decides whether a line of the debug console is an expression or a command.
//
// Variables are often called `n` or `k`, as commands are for short, and a command such as `kill` cannot be undone. So
// the decision rests on how the line is written and on the program's names. It never rests on an expression's failing.
#pragma once

#include "debugger/frame.h"

enum line_kind {
    LINE_EXPRESSION,
    LINE_COMMAND,
    // It is an expression if it has a value. If not, it is a command that only looks, as "p *q" is, or it is made of
    // two words, as one of gdb's may be.
    LINE_EXPRESSION_OR_COMMAND,
};

// The line must not be empty. `frame` is the one that it would be evaluated in.
enum line_kind classify_line(const struct frame *frame, const char *line);

// Whether a line can only be the first of a block, as "while(...)" and "python" are.
bool starts_with_block_word(const char *line);

// Whether a line that goes past its first word can only be a command, whatever the program's names are.
bool is_written_as_command(const char *line);
