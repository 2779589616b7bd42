// Reads and builds the members of JSON objects.
#include "dap/json.h"

#include <errno.h>

#include "base/assert.h"

struct error *json_take(json_t *value, const char *format, ...)
{
    json_error_t problem;
    va_list arguments;
    va_start(arguments, format);
    int failed = json_vunpack_ex(value, &problem, 0, format, arguments);
    va_end(arguments);

    if (failed)
        return error_new("The request's arguments are malformed. %s.", problem.text);
    return NULL;
}

void json_add(json_t *object, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_auto_t *members = json_vpack_ex(NULL, 0, format, arguments);
    va_end(arguments);

    ASSERT(members);
    json_object_update(object, members);
}

const char *json_word(const json_t *object, const char *key)
{
    const char *word = json_string_value(json_object_get(object, key));
    if (!word || !*skip_spaces(word))
        return NULL;
    return word;
}

bool json_word_is(const json_t *object, const char *key, const char *word)
{
    const char *given = json_word(object, key);
    return given && string_equal(given, word);
}

bool json_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

json_int_t json_number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

json_t *json_address(uint64_t address)
{
    return json_sprintf("0x%lx", address);
}

struct error *json_take_address(json_t *object, const char *key, uint64_t *reference, uint64_t *address)
{
    const char *text;
    json_int_t offset = 0;
    TRY(json_take(object, "{s:s, s?I}", key, &text, "offset", &offset));

    char *end;
    errno = 0;
    *reference = strtoull(text, &end, starts_with(text, "0x") ? 16 : 10);
    if (errno || end == text || *end)
        return error_new("\"%s\" is not an address.", text);

    *address = *reference + (uint64_t)offset;
    return NULL;
}
