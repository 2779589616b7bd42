// PTX's constant expressions, which have C's operators.
#pragma once

#include "ptx/lexer.h"

// Gives an INTEGER, SINGLE or DOUBLE operand.
MUST_CHECK struct error *parse_constant(struct ptx_parser *parser, struct ptx_operand *result);
MUST_CHECK struct error *parse_integer(struct ptx_parser *parser, int64_t *result);
// The "+4" or "-4" that may follow a symbol. Without one, `offset` is left as it is.
MUST_CHECK struct error *parse_offset(struct ptx_parser *parser, int64_t *offset);
// A lone number no greater than UINT32_MAX.
MUST_CHECK struct error *parse_count(struct ptx_parser *parser, uint32_t *result);
