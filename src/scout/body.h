// Rewrites one function's body for the scout.
#pragma once

#include "scout/writer.h"

// Writes all from the opening brace to the closing one.
void write_body(struct scout_writer *writer, const struct ptx_function *function);
