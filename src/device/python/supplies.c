#include "device/python/supplies.h"

#include <ctype.h>

#include "binary/executable.h"
#include "binary/supplies.h"
#include "device/library.h"
#include "device/process.h"
#include "device/state.h"

enum { LAST_EXCERPT_LINE = 1 << 24 };

static unsigned digit_value(char digit)
{
    if (isdigit((unsigned char)digit))
        return (unsigned)(digit - '0');
    return (unsigned)(digit - 'a' + 10);
}

static struct error *read_hex_member(const json_t *request, const char *name, struct text *value)
{
    const char *digits = json_string_value(json_object_get(request, name));
    if (!digits || digits[strspn(digits, "0123456789abcdef")] || strlen(digits) % 2)
        return error_new("the request needs a \"%s\" in hexadecimal", name);

    for (; *digits; digits += 2)
        text_append(value, &(char){(char)(digit_value(digits[0]) * 16 + digit_value(digits[1]))}, 1);
    return NULL;
}

static struct error *find_supplies(const struct process *process, struct supplies **supplies)
{
    *supplies = library_supplies(process->device->library);
    return *supplies ? NULL : error_new("this program cannot supply anything");
}

struct error *take_supplied_source(struct process *process, const json_t *request, json_t *reply)
{
    AUTO_TEXT struct text name = {0};
    AUTO_TEXT struct text text = {0};
    TRY(read_hex_member(request, "name", &name));
    TRY(read_hex_member(request, "text", &text));

    json_int_t line = json_integer_value(json_object_get(request, "line"));
    if (line < 0 || line > LAST_EXCERPT_LINE)
        return error_new("an excerpt must begin within %d lines", LAST_EXCERPT_LINE);

    struct supplies *supplies;
    TRY(find_supplies(process, &supplies));
    if (line)
        supply_excerpt(supplies, text_string(&name), (unsigned)line, text_string(&text));
    else
        supply_source(supplies, text_string(&name), text_string(&text));
    return NULL;
}

static struct error *read_producer(const json_t *request, enum producer *producer)
{
    AUTO_TEXT struct text word = {0};
    TRY(read_hex_member(request, "producer", &word));

    for (*producer = 0; *producer < PRODUCER_COUNT; (*producer)++)
        if (string_equal(text_string(&word), producer_word(*producer)))
            return NULL;
    return error_new("there is no such producer");
}

struct error *take_supplied_ptx(struct process *process, const json_t *request, json_t *reply)
{
    const char *image = json_string_value(json_object_get(request, "image"));
    if (!image)
        return error_new("the request needs an \"image\"");

    AUTO_TEXT struct text ptx = {0};
    enum producer producer;
    TRY(read_hex_member(request, "ptx", &ptx));
    TRY(read_producer(request, &producer));

    struct supplies *supplies;
    TRY(find_supplies(process, &supplies));
    supply_code(supplies, strtoull(image, NULL, 16), (struct supplied_code){producer, text_string(&ptx)});
    return NULL;
}
