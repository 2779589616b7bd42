// The grammar of expressions in a Triton kernel, which is Python's. What Python has no meaning for is left to parse.h,
// so that $1, %r1, &x[0], x[0]@8 and && still work.
#pragma once

#include "eval/scanner.h"

// Whether expressions there are Triton's.
bool environment_is_tritons(const struct environment *environment);

MUST_CHECK struct error *parse_triton_expression(struct expression_parser *parser, node_t *result);

// A variable, a string, or a name of Python's or of triton.language. The result is null if none of those is next.
MUST_CHECK struct error *parse_triton_primary(struct expression_parser *parser, node_t *result);

// Whether the parser is in a Triton kernel, and at a name of that kernel's. It hides any type of C++'s, such as `half`.
bool is_at_triton_name(struct expression_parser parser);

// After the opening bracket. There may be an index for each dimension.
MUST_CHECK struct error *parse_triton_subscript(struct expression_parser *parser, node_t object, node_t *result);

// After the dot.
MUST_CHECK struct error *parse_triton_attribute(struct expression_parser *parser, node_t object, node_t *result);
