// Helpers for reading a request's arguments and building a reply. Text that comes from the program goes through
// base/json.h, because it need not be UTF-8.
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

// Reads members as json_unpack does. A mismatch is an error for the client.
MUST_CHECK struct error *json_take(json_t *value, const char *format, ...);

// Builds an object as json_pack does, and adds its members to `object`. They replace any of the same names.
void json_add(json_t *object, const char *format, ...);

// Gives a member's string, or null if it is missing, not a string, or blank.
const char *json_word(const json_t *object, const char *key);

// Whether a member is exactly this string.
bool json_word_is(const json_t *object, const char *key, const char *word);

// Whether a member is there and is `true`.
bool json_flag(const json_t *object, const char *key);

// Gives a member's integer, or zero if it is missing or not an integer.
json_int_t json_number(const json_t *object, const char *key);

// Writes an address as the protocol does: a string in hexadecimal.
json_t *json_address(uint64_t address);

// Reads the address under `key` into `reference`. `address` is that plus the object's "offset", if it has one.
MUST_CHECK struct error *json_take_address(json_t *object, const char *key, uint64_t *reference, uint64_t *address);

// Visits each element of an array. Anything else, including null, counts as empty.
#define JSON_EACH(item, array) \
    for (json_t * item, *list_ = (array), *once_ = list_; once_; once_ = NULL) \
        for (size_t index_ = 0; ((item) = json_array_get(list_, index_)); index_++)
