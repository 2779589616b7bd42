// `evaluate` and `completions`. The debug console takes both expressions and the prompt's commands; a watch or a hover
// takes only expressions. A line that starts with "-exec " or "`" is a command, and console_lines.h judges any other.
#pragma once

#include "commands/interpreter.h"
#include "dap/requests.h"

request_handler on_evaluate, on_completions;

// Lets a request to pause or to end the program end a long command, such as a loop, as well.
void let_client_cancel_commands(struct server *server);
// Runs `hook-stop` and the breakpoint's commands for the latest stop, unless a command has caused it and done so.
void follow_stop(struct server *server);

// Runs one of the prompt's commands, and appends all that it writes, errors included.
struct command_result run_command(struct server *server, const char *command, struct text *output);
