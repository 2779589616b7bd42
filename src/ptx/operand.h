// The operands of a function's instructions, with their names resolved.
#pragma once

#include "ptx/lexer.h"
#include "ptx/scope.h"

// A name that was not declared when it was used: a label further on, or else a special register.
struct ptx_forward_use {
    struct ptx_operand *operand;
    uint32_t scope, address;
};

struct operand_parser {
    struct ptx_parser *parser;
    const struct ptx_scopes *scopes;
    VEC(struct ptx_forward_use) forward_uses; // The owner frees it.
};

// One operand that is not a pair, such as a guard.
MUST_CHECK struct error *parse_term(struct operand_parser *operands, struct ptx_operand *operand);
// Operands with commas between them, up to and including the `closer`. The list is the module's.
MUST_CHECK struct error *parse_operands(struct operand_parser *operands, const char *closer, struct ptx_operand **list,
                                        uint32_t *count);
// Once the whole body has been read, completes the operands that name a later label.
MUST_CHECK struct error *resolve_forward_uses(struct operand_parser *operands);
