// The settings that say how the next run starts. Each text is what follows the setting's name.
#pragma once

#include "base/error.h"

struct interpreter;

// The arguments are read as a shell would read them, with their redirections.
MUST_CHECK struct error *set_arguments(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *show_arguments(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *set_environment(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *show_environment(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *set_program_folder(struct interpreter *interpreter, const char *text);
MUST_CHECK struct error *show_program_folder(struct interpreter *interpreter, const char *text);
