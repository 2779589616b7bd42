// Helpers for reading and building DAP messages.
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

json_t *json_base64(const uint8_t *bytes, size_t size);
MUST_CHECK struct error *base64_decode(const char *digits, struct text *bytes);

// As json_unpack and json_pack. The second adds to an object.
MUST_CHECK struct error *json_take(json_t *value, const char *format, ...);
void json_add(json_t *object, const char *format, ...);
// Null unless the member is a string with something in it.
const char *json_word(const json_t *object, const char *key);
bool json_flag(const json_t *object, const char *key);

#define JSON_EACH(item, array) \
    for (json_t * item, *list_ = (array), *once_ = list_; once_; once_ = NULL) \
        for (size_t index_ = 0; ((item) = json_array_get(list_, index_)); index_++)
