// The names of types, as casts, sizeof and ptype take them.
#pragma once

#include "eval/scanner.h"

// Gives null, and leaves the parser where it was, if no type is next.
const struct type *parse_type(struct expression_parser *parser);
