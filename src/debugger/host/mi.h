// GDB/MI's text. Its values are read as JSON: a tuple is an object, and a list is an array, without its items' names.
#pragma once

#include <jansson.h>

#include "base/text.h"

void mi_read_string(const char **at, struct text *text);
json_t *mi_read_results(const char *at); // Of ",name=value,...". What cannot be read is left out.
// As one parameter, whatever the text holds, so that no name can add a command or an option of its own.
const char *mi_quote(struct arena *arena, const char *text);

static inline const char *mi_text(const json_t *tuple, const char *name) // Null if there is none.
{
    return json_string_value(json_object_get(tuple, name));
}

static inline uint64_t mi_number(const json_t *tuple, const char *name)
{
    return mi_text(tuple, name) ? strtoull(mi_text(tuple, name), NULL, 0) : 0;
}

static inline bool mi_is(const json_t *tuple, const char *name, const char *value)
{
    return mi_text(tuple, name) && string_equal(mi_text(tuple, name), value);
}
