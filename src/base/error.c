#include "base/error.h"

#include "base/text.h"

struct error *error_create(enum error_kind kind, const char *format, ...)
{
    struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);

    struct error *error = NEW(struct error);
    error->kind = kind;
    error->message = text_take(&message);
    return error;
}

struct error *error_context(struct error *error, const char *format, ...)
{
    if (!error)
        return NULL;

    struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    text_format(&message, ": %s", error->message);

    free(error->message);
    error->message = text_take(&message);
    return error;
}

void error_free(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}

const char *error_to_arena(struct error *error, struct arena *arena)
{
    const char *message = arena_format(arena, "%s", error->message);
    error_free(error);
    return message;
}

bool succeeded(struct error *error)
{
    bool has_succeeded = !error;
    error_free(error);
    return has_succeeded;
}
