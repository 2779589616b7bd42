// The commands of gdb's that warpstep lacks, so that they can be refused by name, and with their bodies.
#pragma once

#include "commands/command.h"

// The kind of body that follows the line, if it starts with one of these commands.
enum body_kind unsupported_body_kind(const char *line);
// Fails if the word is a command that is not supported in any frame.
MUST_CHECK struct error *refuse_unsupported(const char *word, size_t length);
// Fails if the word is a command that gdb would carry out, were a host frame selected.
MUST_CHECK struct error *refuse_host_only(const char *word, size_t length);
// The same for a word after `info`.
MUST_CHECK struct error *refuse_host_only_info(const char *word, size_t length);
