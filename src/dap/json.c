#include "dap/json.h"

#include <assert.h>

static const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

json_t *json_base64(const uint8_t *bytes, size_t size)
{
    AUTO_TEXT struct text digits = {0};
    for (size_t at = 0; at < size; at += 3) {
        size_t count = MIN(size - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            text_append(&digits, i <= count ? &base64_digits[group >> (18 - 6 * i) & 63] : "=", 1);
    }
    return json_string(text_string(&digits));
}

struct error *base64_decode(const char *digits, struct text *bytes)
{
    size_t count = strspn(digits, base64_digits);
    if (digits[count + strspn(digits + count, "=")] || count % 4 == 1)
        return error_new("The data is not in base64.");
    for (uint32_t i = 0, pending = 0, bits = 0; i < count; i++) {
        pending = pending << 6 | (uint32_t)(strchr(base64_digits, digits[i]) - base64_digits);
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            text_append(bytes, &(char){(char)(pending >> bits)}, 1);
        }
    }
    return NULL;
}

struct error *json_take(json_t *value, const char *format, ...)
{
    json_error_t problem;
    va_list arguments;
    va_start(arguments, format);
    int failed = json_vunpack_ex(value, &problem, 0, format, arguments);
    va_end(arguments);
    return failed ? error_new("The request's arguments are malformed. %s.", problem.text) : NULL;
}

void json_add(json_t *object, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_auto_t *members = json_vpack_ex(NULL, 0, format, arguments);
    va_end(arguments);
    assert(members);
    json_object_update(object, members);
}

const char *json_word(const json_t *object, const char *key)
{
    const char *word = json_string_value(json_object_get(object, key));
    return word && *skip_spaces(word) ? word : NULL;
}

bool json_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}
