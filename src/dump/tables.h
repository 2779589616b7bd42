// Reads a dump's tables of GPUs, launches and threads. Only src/dump includes this.
#pragma once

#include "dump/core_dump.h"

// Fills in the dump from its `file`.
MUST_CHECK struct error *dump_read_tables(struct core_dump *dump);
