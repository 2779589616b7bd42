// The names of types, as casts, sizeof and ptype take them.
#pragma once

#include "eval/scanner.h"

// Gives null, and leaves the parser where it was, if no type is next.
const struct type *parse_type(struct expression_parser *parser);

// The same for a type that is made of keywords such as `unsigned` and `long`, with nothing after them.
const struct type *parse_integer_type(struct expression_parser *parser);

// The type that a name from take_type_name means. Null if there is none, or if several fit equally well.
const struct type *type_named(const struct node_builder *builder, const char *name);

// The type that the demangler's text spells, as in "ns::Tile<4> const*". Null if it is not described.
const struct type *type_from_demangled(const struct node_builder *builder, const char *text);

// Fails if the name fits several types equally well.
MUST_CHECK struct error *check_type_is_unique(const struct node_builder *builder, const char *name);

// For text that is no value. Fails, and says why, if it begins with a template's instance that is not one known type.
MUST_CHECK struct error *check_instance_is_known(struct expression_parser parser);
