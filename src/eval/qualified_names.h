// Reads names that have template arguments, and respells them as the compiler would.
//
// Template parameters and typedefs are replaced by what they stand for, and constant expressions by their values. So in
// an instance where T is float and BN is 8, `Tile<T, BN / 2>::Row` becomes "Tile<float, 4>::Row".
#pragma once

#include "eval/scanner.h"

// An expression within a type may be read several times over. It counts as so deep that only two can be nested.
enum { DEPTH_OF_REREAD_EXPRESSION = DEEPEST_EXPRESSION * 2 / 5 };

// Both move past the name, and give "" if none is next. A `<` after a variable's name is left alone. The second also
// leaves the last part's, since that may be a comparison or belong to a call.
const char *take_type_name(struct expression_parser *parser);
const char *take_value_name(struct expression_parser *parser);
