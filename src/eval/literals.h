// Literals, which have the types that C++ gives them.
#pragma once

#include "eval/scanner.h"

// The parser is at a digit, or at a point before one.
MUST_CHECK struct error *parse_number_literal(struct expression_parser *parser, node_t *result);

// The parser is at the opening quote.
MUST_CHECK struct error *parse_character_literal(struct expression_parser *parser, node_t *result);

// The same. The string is an array that is in no memory.
MUST_CHECK struct error *parse_string_literal(struct expression_parser *parser, node_t *result);
