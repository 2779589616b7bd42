// The grammar of expressions: C++'s without assignments, and gdb's $N, $register and first@count.
#pragma once

#include "eval/scanner.h"

// Stops at the first text that cannot continue the expression.
MUST_CHECK struct error *parse_expression(struct expression_parser *parser, node_t *result);

// The same, with the comma operator.
MUST_CHECK struct error *parse_sequence(struct expression_parser *parser, node_t *result);

// Counts one level of recursion, so that no expression can overflow the stack. The caller counts it off on success.
MUST_CHECK struct error *expression_descend(struct expression_parser *parser);

// The operand of a cast or of sizeof.
MUST_CHECK struct error *parse_unary(struct expression_parser *parser, node_t *result);
