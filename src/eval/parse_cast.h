// The grammar of whatever takes a type: casts, T(x), T{x}, sizeof and alignof.
#pragma once

#include "eval/scanner.h"

// A named cast, T(...) or T{...}. The result is null, and the parser stays where it was, if none is next.
MUST_CHECK struct error *parse_conversion(struct expression_parser *parser, node_t *result);

// (T)x, (T){...}, sizeof or alignof. The result is null, and the parser stays where it was, if none is next.
MUST_CHECK struct error *parse_type_prefix(struct expression_parser *parser, node_t *result);

// decltype(x). Gives null, and leaves the parser where it was, unless that is next and x can be compiled.
const struct type *parse_decltype(struct expression_parser *parser);

// The type that the whole text names, or null.
const struct type *type_spelt(const struct node_builder *builder, const char *text);
