// `thread apply`, which runs a command in each of some host threads.
#pragma once

#include "commands/command.h"

// The text is "all|NUMBERS [-q] [-c] [-s] COMMAND". The selected frame stays so, unless the command moves the program.
MUST_CHECK struct error *apply_to_threads(struct interpreter *interpreter, const char *text);
// For a number that the user has given.
MUST_CHECK struct error *no_such_thread(unsigned long number);
