// The launch key "python", which names the interpreter for a .py program.
#pragma once

#include "dap/configuration.h"

// If the program is a .py file and `interpreter` is not null, makes that the program and the file its first argument.
// The interpreter's virtual or conda environment is then entered, as its `activate` script would.
MUST_CHECK struct error *python_use_interpreter(struct debug_configuration *configuration, char *interpreter);
