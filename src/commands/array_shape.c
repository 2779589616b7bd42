// Tells an expression from the numbers that follow it.
#include "commands/array_shape.h"

#include "debugger/array_numbers.h"
#include "debugger/memory.h"

const char *take_last_word(char *text)
{
    char *last_gap = NULL;
    char *at = text + length_outside_brackets(text, " \t");
    while (*at) {
        last_gap = at;
        at += skip_spaces(at) - at;
        at += length_outside_brackets(at, " \t");
    }
    if (!last_gap)
        return NULL;

    *last_gap = 0;
    return skip_spaces(last_gap + 1);
}

static bool is_one_expression(struct debugger *debugger, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    uint64_t address;
    const struct type *element;
    struct number_array array;
    return succeeded(debugger_point(debugger, text, &arena, &address, &element)) ||
           succeeded(debugger_find_numbers(debugger, text, &arena, &array));
}

struct error *take_shape(struct debugger *debugger, char *text, uint64_t *rows, uint64_t *columns)
{
    if (is_one_expression(debugger, text))
        return NULL;

    const char *columns_word = take_last_word(text);
    if (columns_word)
        TRY(debugger_count(debugger, columns_word, columns));
    const char *rows_word = is_one_expression(debugger, text) ? NULL : take_last_word(text);
    if (rows_word)
        TRY(debugger_count(debugger, rows_word, rows));
    return NULL;
}
