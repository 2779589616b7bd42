// What `show` and `help` say of the user's own commands.
#pragma once

#include "base/error.h"

struct interpreter;

// An empty name stands for all of them.
MUST_CHECK struct error *show_user(struct interpreter *interpreter, const char *name);
// Gives false unless the topic is one of them, "user-defined" or "aliases".
bool print_users_help(struct interpreter *interpreter, const char *topic);
