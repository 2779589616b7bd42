// A function that can fail returns an error, or null on success. The receiver owns the error.
#pragma once

#include "base/memory.h"

struct error {
    char *message;
};

#define MUST_CHECK __attribute__((warn_unused_result))

PRINTF_LIKE(1, 2) struct error *error_create(const char *format, ...);

// Tells static analysis, which does not read `returns_nonnull`, that a failure is never mistaken for success.
MUST_CHECK static inline struct error *error_certain(struct error *error)
{
    if (!error)
        __builtin_unreachable();
    return error;
}

#define error_new(...) error_certain(error_create(__VA_ARGS__))
// Puts "CONTEXT: " before the message. A null error stays null.
MUST_CHECK PRINTF_LIKE(2, 3) struct error *error_context(struct error *error, const char *format, ...);
void error_free(struct error *error);
// Frees the error and returns its message as the arena's.
const char *error_to_arena(struct error *error, struct arena *arena);

#define TRY(call) \
    do { \
        struct error *error_ = (call); \
        if (error_) \
            return error_; \
    } while (0)
