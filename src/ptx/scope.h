// The names of a function's body, in nested scopes. Scopes are never discarded, because a label may be used before it
// is declared, and is then looked up from the scope of that use once the whole body has been read.
#pragma once

#include "ptx/module.h"

// What a name means in one scope.
struct ptx_binding {
    struct ptx_operand meaning;
    uint32_t range_count;   // For "%r<5>", which declares %r0 to %r4. Otherwise zero.
    uint32_t vector_length; // How many registers each of its names stands for.

    uint32_t scope;
    struct ptx_binding *other; // The same name in another scope.
};

enum { OUTERMOST_SCOPE };

struct ptx_scopes {
    struct arena arena;
    uint32_t current;
    VEC(uint32_t) parents; // By scope.
    struct name_map names;
    struct name_map ranges; // By the name without its number.
};

void scopes_init(struct ptx_scopes *scopes);
void scopes_release(struct ptx_scopes *scopes);
void scopes_enter(struct ptx_scopes *scopes);
void scopes_leave(struct ptx_scopes *scopes);

// Declares a name in the current scope. The name must outlive the scopes.
void scopes_declare(struct ptx_scopes *scopes, const char *name, struct ptx_binding binding);
// The innermost binding that `scope` can see, or null. `number` gets the name's place in a range, or else zero.
const struct ptx_binding *scopes_find(const struct ptx_scopes *scopes, uint32_t scope, const char *name, size_t length,
                                      uint32_t *number);
