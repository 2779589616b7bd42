// The constants and aliases that the source declares and nvcc leaves out of the debug information.
#pragma once

#include "eval/scanner.h"
#include "symbols/variables.h"

typedef struct error *(*operand_parser)(struct expression_parser *parser, node_t *result);

// Reads a name that the source declares as a constant, or a call of a simple constexpr function. Anything else is left
// to `otherwise`. If that does not know the name either, the error says why the source could not tell.
MUST_CHECK struct error *parse_source_value(struct expression_parser *parser, operand_parser otherwise, node_t *result);

// Reads the name of an alias. Gives null, and leaves the parser where it was, if the debug information should be asked.
const struct type *parse_source_type(struct expression_parser *parser);

// A class's static constant, as in object.kSize. Null if the source has none that is certain.
node_t find_source_member(const struct node_builder *builder, const struct type *class_type, const char *name);

// Gives their values to those of a routine's variables that are constants and have none. Those that the list lacks are
// added, before the parameters.
void add_source_constants(const struct environment *environment, struct arena *arena, variable_list *variables);
