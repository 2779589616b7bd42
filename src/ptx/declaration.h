// The declarations of variables, parameters and registers, as in ".global .align 4 .u32 a[2] = {1, 2}, b;".
#pragma once

#include "ptx/lexer.h"

bool parser_accept_linkage(struct ptx_parser *parser, enum ptx_linkage *linkage);
bool parser_at_space(const struct ptx_parser *parser);

// Parses from the state space to just before the first name. Each name of the declaration starts as a copy of `head`.
MUST_CHECK struct error *parse_declaration_head(struct ptx_parser *parser, struct ptx_variable *head);
// Parses from after a name to just before the comma or semicolon: the dimensions and the initial value.
MUST_CHECK struct error *parse_declarator(struct ptx_parser *parser, struct ptx_variable *variable);
