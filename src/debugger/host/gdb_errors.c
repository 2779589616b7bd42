// The parts of gdb's messages that tell their kinds.
#include "debugger/host/gdb_errors.h"

#include "base/text.h"

// It is followed by the address, as in "Cannot access memory at address 0x7f00".
static const char unreadable_memory[] = "memory at address 0x";

// It stands in for a reason that gdb has given as a warning.
static const char aborted[] = "Command aborted.";

static const char interrupted[] = "Interrupted.";

// Joins the lines of the warnings into one, and leaves out those that say nothing.
static void add_as_one_line(const char *log, struct text *text)
{
    while (*log) {
        size_t length = strcspn(log, "\n");
        bool says_nothing = !length || starts_with(log, "Warning:\n") || starts_with(log, aborted);
        if (!says_nothing)
            text_format(text, "%s%.*s", text->length ? " " : "", (int)length, log);
        log = skip_spaces(log + length);
    }
}

struct error *gdb_ended_error(const char *log)
{
    AUTO_TEXT struct text words = {0};
    add_as_one_line(log, &words);
    if (!words.length)
        return error_new("gdb has ended.");
    return error_new("gdb has ended, saying \"%s\".", text_string(&words));
}

struct error *gdb_error(const char *message, const char *log)
{
    AUTO_TEXT struct text reason = {0};
    if (string_equal(message, aborted))
        add_as_one_line(log, &reason);
    if (reason.length)
        return error_new("%s", text_string(&reason));

    if (string_equal(message, "Quit"))
        return error_new("%s", interrupted);
    if (strstr(message, "may-call-functions is off"))
        return error_of_kind(
            ERROR_CALLS_DISABLED,
            "A host function cannot be called here, but only at a stop in host code with no kernel under way.");
    if (strstr(message, "may be inlined") || starts_with(message, "Could not find operator"))
        return error_of_kind(ERROR_MISSING_FUNCTION, "%s", message);
    if (starts_with(message, "Undefined command"))
        return error_of_kind(ERROR_UNKNOWN_COMMAND, "%s", message);
    if (strstr(message, unreadable_memory))
        return error_of_kind(ERROR_UNREADABLE_MEMORY, "%s", message);
    return error_new("%s", message);
}

bool gdb_error_address(const struct error *error, uint64_t *address)
{
    if (!error_is(error, ERROR_UNREADABLE_MEMORY))
        return false;

    const char *phrase = strstr(error->message, unreadable_memory);
    if (!phrase)
        return false;
    *address = strtoull(phrase + strlen(unreadable_memory), NULL, 16);
    return true;
}

const char *gdb_find_unread(const char *text, uint64_t *address, size_t *length)
{
    for (const char *start = strstr(text, "<error"); start; start = strstr(start + 1, "<error")) {
        size_t inside = strcspn(start, ">");
        const char *phrase = memmem(start, inside, unreadable_memory, strlen(unreadable_memory));
        if (phrase && start[inside]) {
            *address = strtoull(phrase + strlen(unreadable_memory), NULL, 16);
            *length = inside + 1;
            return start;
        }
    }
    return NULL;
}

bool gdb_left_value_unread(const char *text)
{
    return strstr(text, "<error reading variable>") != NULL;
}

bool gdb_was_interrupted(const struct error *error)
{
    return error_is(error, ERROR_NO_ANSWER) || string_equal(error->message, interrupted);
}

bool gdb_was_not_permitted(const struct error *error)
{
    return strstr(error->message, "Operation not permitted") || strstr(error->message, "Permission denied");
}

bool gdb_lacked_debug_registers(const struct error *error)
{
    return strstr(error->message, "too many hardware") != NULL;
}

bool gdb_failed_to_test_condition(const char *log)
{
    return strstr(log, "Error in testing") != NULL;
}

bool gdb_found_other_tracer(const struct error *error)
{
    return strstr(error->message, "already traced") != NULL;
}
