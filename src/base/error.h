// A function that can fail returns an error, or null on success. The receiver owns the error.
#pragma once

#include "base/memory.h"

// Code that reacts to a particular failure tests its kind. The message is only for the user, and may be reworded.
enum error_kind {
    ERROR_OTHER,             // No caller treats it specially.
    ERROR_UNKNOWN_NAME,      // An expression uses a name that is not in scope.
    ERROR_UNKNOWN_COMMAND,   // No command has this name.
    ERROR_UNKNOWN_ARGUMENT,  // The command exists, but has no such subcommand or setting.
    ERROR_UNREADABLE_MEMORY, // Nothing is mapped at an address.
    ERROR_CALLS_DISABLED,    // An expression calls a host function while calls are not allowed.
    ERROR_MISSING_FUNCTION,  // An expression calls a host function that the program has no code for.
    ERROR_NO_ANSWER,         // gdb is stuck, and the user has interrupted the wait for it.
    ERROR_NO_HISTORY,        // It takes history that this run lacks, and that running the program again would give.
};

struct error {
    enum error_kind kind;
    char *message;
};

#define MUST_CHECK __attribute__((warn_unused_result))

PRINTF_LIKE(2, 3) struct error *error_create(enum error_kind kind, const char *format, ...);

// Tells static analysis, which does not read `returns_nonnull`, that a failure is never mistaken for success.
MUST_CHECK static inline struct error *error_certain(struct error *error)
{
    if (!error)
        __builtin_unreachable();
    return error;
}

#define error_new(...) error_certain(error_create(ERROR_OTHER, __VA_ARGS__))
#define error_of_kind(kind, ...) error_certain(error_create(kind, __VA_ARGS__))

// A null error is of no kind.
static inline bool error_is(const struct error *error, enum error_kind kind)
{
    return error && error->kind == kind;
}

// Puts "CONTEXT: " before the message, and keeps the kind. A null error stays null.
MUST_CHECK PRINTF_LIKE(2, 3) struct error *error_context(struct error *error, const char *format, ...);
void error_free(struct error *error);
// Frees the error, and gives whether there was none. It is for a caller that has another way to go on.
bool succeeded(struct error *error);
// Frees the error and returns its message as the arena's.
const char *error_to_arena(struct error *error, struct arena *arena);

#define TRY(call) \
    do { \
        struct error *error_ = (call); \
        if (error_) \
            return error_; \
    } while (0)
