// The prompt gives commands to an interpreter, with their output on the terminal, and keeps track of how they ended.
#pragma once

#include "commands/interpreter.h"

struct prompt {
    struct interpreter *interpreter;
    bool has_failed; // At least one command has.
    bool has_quit;
    int exit_status; // As given to `quit`.
    char text[48];   // What it last showed in the past.
};

void prompt_execute(struct prompt *prompt, const char *line);
void prompt_execute_file(struct prompt *prompt, const char *path);
// Reports a block that has been left without its `end`, and drops it.
void prompt_end_input(struct prompt *prompt);

// Reads and runs commands from standard input, until `quit` or the end of the input.
void prompt_run(struct prompt *prompt);
