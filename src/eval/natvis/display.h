// Display strings, and the format specifiers that may follow an expression, as in "flags,x" and "data,[count]".
#pragma once

#include "eval/natvis/context.h"

// Compiles an expression that is to be shown. What its specifier asks for is kept in the node.
MUST_CHECK struct error *natvis_compile_shown(const struct natvis_context *context, const struct xml_element *place,
                                              const char *text, node_t *result);

// Writes a display string. With a null `result`, its expressions are only compiled.
MUST_CHECK struct error *natvis_display(const struct natvis_context *context, const struct xml_element *place,
                                        const char *string, struct format format, struct text *result);
