// Reads numbers and ranges.
#include "commands/builtin/breakpoint_numbers.h"

#include <ctype.h>

#include "commands/state.h"
#include "debugger/breakpoints/breakpoint.h"
#include "debugger/convenience.h"

static struct error *take_number(struct interpreter *interpreter, const char **text, unsigned long *number)
{
    size_t length = strcspn(*text, " \t-");
    AUTO_FREE char *word = strndup(*text, length);
    *text += length;

    // If the last try failed, a script's next lines must not change the breakpoint before it.
    if (string_equal(word, "$bpnum")) {
        *number = interpreter->last_breakpoint;
        if (debugger_find_breakpoint(interpreter->debugger, *number))
            return NULL;
        return error_new("The last breakpoint was not made, so $bpnum stands for none.");
    }

    if (*word == '$') {
        int64_t value = 0;
        TRY(debugger_integer(interpreter->debugger, word, &value));
        *number = (unsigned long)value;
        return NULL;
    }

    char *end;
    *number = strtoul(word, &end, 10);
    if (!isdigit((unsigned char)*word) || *end)
        return error_new("Give a breakpoint's number. \"info breakpoints\" lists them.");
    return NULL;
}

struct error *take_breakpoint(struct interpreter *interpreter, const char **text, struct breakpoint **breakpoint)
{
    unsigned long number = 0;
    TRY(take_number(interpreter, text, &number));
    if (**text == '-')
        return error_new("Give one breakpoint's number, and not a range.");

    *text = skip_spaces(*text);
    *breakpoint = debugger_find_breakpoint(interpreter->debugger, number);
    return *breakpoint ? NULL : error_new("No breakpoint number %lu.", number);
}

bool visit_breakpoint_range(struct interpreter *interpreter, unsigned long first, unsigned long last,
                            breakpoint_visitor *visit, const void *context)
{
    // The numbers are listed first, because deleting a breakpoint moves those after it.
    size_t count;
    struct breakpoint *const *breakpoints = debugger_breakpoints(interpreter->debugger, &count);
    VEC(unsigned) numbers = {0};
    for (size_t i = 0; i < count; i++)
        if (breakpoints[i]->number >= first && breakpoints[i]->number <= last)
            VEC_PUSH(numbers, breakpoints[i]->number);

    VEC_EACH(number, numbers)
        visit(interpreter, debugger_find_breakpoint(interpreter->debugger, *number), context);
    bool has_any = numbers.count > 0;
    VEC_FREE(numbers);
    return has_any;
}

struct error *visit_breakpoints(struct interpreter *interpreter, const char *list, breakpoint_visitor *visit,
                                const void *context)
{
    for (; *list; list = skip_spaces(list)) {
        unsigned long first = 0;
        TRY(take_number(interpreter, &list, &first));
        unsigned long last = first;
        if (*list == '-') {
            list++;
            TRY(take_number(interpreter, &list, &last));
        }

        if (visit_breakpoint_range(interpreter, first, last, visit, context))
            continue;
        if (first == last)
            return error_new("No breakpoint number %lu.", first);
        return error_new("No breakpoint has a number from %lu to %lu.", first, last);
    }
    return NULL;
}
