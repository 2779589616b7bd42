// Sets the program's arguments, for `run` and `set args`.
#pragma once

#include "base/error.h"

struct interpreter;

// Splits the text into words as a shell would, but runs no command that is in it.
MUST_CHECK struct error *parse_program_arguments(struct interpreter *interpreter, const char *text);
