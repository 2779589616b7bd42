// Loads a Natvis file for the command, the option and the launch key that name one.
#pragma once

#include "base/error.h"
#include "commands/sink.h"

// Prints a warning for each kind of element that is passed over.
MUST_CHECK struct error *load_natvis_file(const struct sink *out, const char *path);
