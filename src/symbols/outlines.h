// Finds a routine's function in the outline of its source file. Only src/symbols includes this.
#pragma once

#include "symbols/scope.h"
#include "symbols/source/outline.h"
#include "symbols/source/tokens.h"

// These give null if the file cannot be read. `file` is one of the module's own names.
const char *text_of_file(struct symbols *symbols, const char *file);
const struct outline *outline_of_file(struct symbols *symbols, const char *file);
const struct source_token *tokens_of_file(struct symbols *symbols, const char *file);

// Null if the routine has no variable information, or if its source is missing or no longer matches it.
const struct outline_function *outline_of_routine(struct symbols *symbols, const struct routine *routine);

typedef VEC(const struct outline_variable *) declaration_list;

// The variables that the routine's source declares and its debug information lacks, in the order of the source.
const declaration_list *undescribed_variables(struct symbols *symbols, const struct routine *routine);

// The declaration of this name on this line, or null.
const struct outline_variable *find_declaration(const struct outline_function *function, const char *name,
                                                unsigned line);
