// A path may be any bytes, but JSON must be UTF-8.
#pragma once

#include <jansson.h>

#include "base/encoding.h"

static inline json_t *text_json(const char *string)
{
    AUTO_TEXT struct text text = {0};
    text_add_as_utf8(&text, string ? string : "");
    return string ? json_string(text_string(&text)) : json_null();
}
