// Keeps printed values for later expressions.
#include "eval/value_history.h"

#include "eval/access.h"
#include "eval/convenience.h"

enum { LARGEST_KEPT_VALUE = 1 << 16 };

size_t history_remember(struct value_history *history, const struct expression *expression, struct subject subject)
{
    const struct type *type = expression_type(expression);
    struct remembered value = {.type = type_keep(&history->arena, type)};

    if (type->size > 0 && type->size <= LARGEST_KEPT_VALUE) {
        uint8_t *bytes = arena_allocate(&history->arena, type->size);
        if (expression_read(expression, subject, bytes))
            value.bytes = bytes;
    }

    VEC_PUSH(history->values, value);
    return history->values.count;
}

void history_release(struct value_history *history)
{
    VEC_EACH(variable, history->variables)
        convenience_destroy(*variable);
    VEC_FREE(history->variables);
    VEC_FREE(history->values);
    arena_release(&history->arena);
}
