// `evaluate` and `completions`. The debug console takes both expressions and the prompt's commands; a watch or a hover
// takes only expressions.
//
// Variables are often called `n` or `i`, as commands are for short. So a line is a command if it starts with a
// command's full name, or with "-exec " or "`". Otherwise it is an expression if it has a meaning as one.
#pragma once

#include "commands/interpreter.h"
#include "dap/requests.h"

request_handler on_evaluate, on_completions;

// Runs one of the prompt's commands, and appends all that it writes, errors included.
struct command_result run_command(struct server *server, const char *command, struct text *output);
