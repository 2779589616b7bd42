// Turns checks on and off, for `set check` and `catch nan`.
#pragma once

#include "base/error.h"

struct interpreter;

// The text is a kind of finding or "all", and then "on" or "off".
MUST_CHECK struct error *set_check(struct interpreter *interpreter, const char *text);
