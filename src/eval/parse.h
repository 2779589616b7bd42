// The grammar of expressions: C++'s without assignments, and gdb's $N, $register and first@count.
#pragma once

#include "eval/scanner.h"

// Stops at the first text that cannot continue the expression.
MUST_CHECK struct error *parse_expression(struct expression_parser *parser, node_t *result);
