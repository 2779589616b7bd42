// Prepares a gdb that has just started.
#pragma once

#include "debugger/host/gdb.h"

// Fails if that gdb is too old, or does not answer.
MUST_CHECK struct error *gdb_set_up(struct gdb *gdb);
