// GDB/MI's text. Its values are read as JSON: a tuple is an object, and a list is an array, without its items' names.
#pragma once

#include <jansson.h>

#include "base/text.h"

// Appends the meaning of the quoted string at `*at`, and moves past it.
void mi_read_string(const char **at, struct text *text);
// Reads ",name=value,..." into an object. What cannot be read is left out.
json_t *mi_read_results(const char *at);
// Makes the text one parameter, whatever it holds, so that no name can add a command or an option of its own.
const char *mi_quote(struct arena *arena, const char *text);

// These read a tuple's field. The tuple may be null.

// Null if there is no such field.
static inline const char *mi_text(const json_t *tuple, const char *name)
{
    return json_string_value(json_object_get(tuple, name));
}

static inline const char *mi_text_or(const json_t *tuple, const char *name, const char *fallback)
{
    const char *text = mi_text(tuple, name);
    return text ? text : fallback;
}

// As mi_text_or, for a text that must outlive the tuple. The fallback may be null.
const char *mi_keep(struct arena *arena, const json_t *tuple, const char *name, const char *fallback);

// Zero if there is no such field.
static inline uint64_t mi_number(const json_t *tuple, const char *name)
{
    return strtoull(mi_text_or(tuple, name, "0"), NULL, 0);
}

static inline bool mi_is(const json_t *tuple, const char *name, const char *value)
{
    const char *text = mi_text(tuple, name);
    return text && string_equal(text, value);
}
