// Runs gdb's console commands on expressions, and reads what they print.
#include "debugger/host/expressions.h"

#include <ctype.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/limits.h"
#include "debugger/breakpoints/log_format.h"
#include "debugger/host/gdb_errors.h"
#include "debugger/host/history.h"
#include "debugger/host/requests.h"
#include "debugger/host/rewrite.h"
#include "debugger/host/tensor_maps.h"
#include "debugger/host/tokens.h"
#include "debugger/state.h"
#include "device/inspect.h"

static const char device_mark[] = "<in device memory>";

bool host_failed_for_device_memory(struct debugger *debugger, const struct error *error)
{
    uint64_t address;
    return gdb_error_address(error, &address) && device_hides(debugger->device, address);
}

void host_mark_device_strings(struct debugger *debugger, struct text *text)
{
    AUTO_TEXT struct text marked = {0};
    const char *rest = text_string(text);
    uint64_t address;
    size_t length;
    for (const char *at = gdb_find_unread(rest, &address, &length); at; at = gdb_find_unread(rest, &address, &length)) {
        text_append(&marked, rest, (size_t)(at - rest));
        if (device_hides(debugger->device, address))
            text_add(&marked, device_mark);
        else
            text_append(&marked, at, length);
        rest = at + length;
    }

    text_add(&marked, rest);
    text->length = 0;
    text_add(text, text_string(&marked));
}

static struct error *try_command(struct debugger *debugger, const struct host_frame *frame, const char *command,
                                 const char *expression, struct rewrite_options options, struct text *output)
{
    staging_drop_unkept(&debugger->host.staging);
    output->length = 0;
    AUTO_TEXT struct text rewritten = {0};
    TRY(host_rewrite(debugger, frame, expression, options, &rewritten));

    AUTO_TEXT struct text line = {0};
    text_format(&line, "%s%s", command, text_string(&rewritten));
    struct host_request request = {.frame = frame, .may_call = options.may_call};
    struct error *error = host_ask_console(debugger, request, text_string(&line), output);
    host_mark_device_strings(debugger, output);
    if (!options.stages || !host_failed_for_device_memory(debugger, error))
        return error;

    error_free(error);
    return error_new("gdb cannot reach device memory through this expression. Put the pointer in a variable first, as "
                     "in `set $p = v.data()`.");
}

// Whether gdb can be left to try by itself, and to fail if it needs help. It must not make an assignment twice. Nor
// does it fail for a device variable, or where the driver reserves device addresses.
static bool may_try_unstaged(struct debugger *debugger, const char *expression)
{
    AUTO_ARENA struct arena arena = {0};
    if (expression_assigns(expression) || device_capabilities(debugger->device)->reserves_host_addresses)
        return false;
    return !host_find_mistaken_word(debugger, NULL, expression, &arena);
}

// Runs the command with the expression after it. Staging is slow, so it waits until gdb has failed for want of it.
// That first try makes no calls, so that each is made only once.
static struct error *run_on_expression(struct debugger *debugger, const struct host_frame *frame, const char *command,
                                       const char *expression, struct text *output)
{
    if (may_try_unstaged(debugger, expression)) {
        struct error *error = try_command(debugger, frame, command, expression, (struct rewrite_options){0}, output);
        bool is_incomplete = strstr(text_string(output), device_mark) || gdb_left_value_unread(text_string(output));
        bool needs_help = is_incomplete || host_failed_for_device_memory(debugger, error);
        bool has_call = error_is(error, ERROR_CALLS_DISABLED) || error_is(error, ERROR_MISSING_FUNCTION);
        if (!needs_help && !has_call)
            return error;
        error_free(error);
    }

    struct rewrite_options options = {.stages = true, .may_call = true};
    TRY(try_command(debugger, frame, command, expression, options, output));
    return host_write_back(debugger, debugger->host.staging.kept);
}

static size_t length_without_newline(const char *text)
{
    return ends_with(text, "\n") ? strlen(text) - 1 : strlen(text);
}

// Printing

static struct error *check_letter(char letter)
{
    if (letter && !isalpha((unsigned char)letter))
        return error_new("Undefined output format \"%c\".", letter);
    return NULL;
}

struct error *host_output(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                          char letter, struct text *result)
{
    TRY(check_letter(letter));
    AUTO_ARENA struct arena arena = {0};
    const char *command = letter ? arena_format(&arena, "output/%c ", letter) : "output ";

    AUTO_TEXT struct text output = {0};
    TRY(run_on_expression(debugger, frame, command, expression, &output));
    text_append(result, text_string(&output), length_without_newline(text_string(&output)));
    return NULL;
}

struct error *host_print(struct debugger *debugger, const struct host_frame *frame, const char *expression, char letter,
                         struct text *result, size_t *number)
{
    *number = 0;
    TRY(check_letter(letter));
    AUTO_TEXT struct text output = {0};
    TRY(run_on_expression(debugger, frame, "print -- ", expression, &output));

    // gdb prints "$3 = VALUE", unless the result is void.
    const char *line = text_string(&output);
    const char *equals = line[0] == '$' ? strstr(line, " = ") : NULL;
    if (!equals)
        return NULL;
    const char *shown = equals + strlen(" = ");
    AUTO_FREE char *value = strndup(shown, length_without_newline(shown));
    *number = host_remember(debugger, value, (unsigned)strtoul(line + 1, NULL, 10));

    // The history needs the plain value, so the letter is applied to what has been remembered.
    if (letter)
        return host_output(debugger, frame, "$", letter, result);
    add_with_tensor_maps_decoded(result, value);
    return NULL;
}

struct error *host_format(struct debugger *debugger, const struct host_frame *frame, const char *conversion,
                          const char *expression, struct text *text)
{
    AUTO_ARENA struct arena arena = {0};
    const char *command = conversion ? arena_format(&arena, "printf \"%s\", ", conversion) : "output ";

    AUTO_TEXT struct text output = {0};
    TRY(run_on_expression(debugger, frame, command, expression, &output));
    text_add(text, text_string(&output));
    return NULL;
}

struct error *host_describe_type(struct debugger *debugger, const struct host_frame *frame, const char *command,
                                 const char *expression, struct text *description)
{
    struct rewrite_options options = {.wants_only_type = true};
    return try_command(debugger, frame, command, expression, options, description);
}

// Numbers and bytes

struct error *host_unsigned(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                            uint64_t *number)
{
    AUTO_TEXT struct text digits = {0};
    TRY(host_format(debugger, frame, "%lu", expression, &digits));
    *number = strtoull(text_string(&digits), NULL, 10);
    return NULL;
}

struct error *host_test(struct debugger *debugger, const struct host_frame *frame, const char *condition, bool *holds)
{
    AUTO_ARENA struct arena arena = {0};
    uint64_t truth;
    TRY(host_unsigned(debugger, frame, arena_format(&arena, "!!(%s)", condition), &truth));
    *holds = truth != 0;
    return NULL;
}

static struct error *dump_to_file(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                  int file, struct arena *arena, struct bytes *result)
{
    AUTO_TEXT struct text unwanted = {0};
    const char *command = arena_format(arena, "dump binary value /proc/%d/fd/%d ", (int)getpid(), file);
    TRY(run_on_expression(debugger, frame, command, expression, &unwanted));

    size_t size = (size_t)lseek(file, 0, SEEK_END);
    uint8_t *bytes = arena_allocate(arena, size);
    if (pread(file, bytes, size, 0) != (ssize_t)size)
        return error_new("Cannot read the value from gdb: %s.", describe_errno(errno));
    *result = (struct bytes){bytes, size};
    return NULL;
}

// Writing a value to a file is gdb's only way to give the bytes of one that is not in memory.
struct error *host_value_bytes(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                               struct arena *arena, struct bytes *result)
{
    int file = memfd_create("value", MFD_CLOEXEC);
    if (file < 0)
        return error_new("Cannot read the value from gdb: %s.", describe_errno(errno));

    struct error *error = dump_to_file(debugger, frame, expression, file, arena, result);
    close(file);
    return error;
}

// printf

// gdb follows the pointer of a %s by itself. If it leads to device memory, this gives the characters there as an array.
static const char *as_readable_string(struct debugger *debugger, const struct host_frame *frame, const char *argument,
                                      struct arena *arena)
{
    uint64_t address = 0;
    if (!expression_assigns(argument))
        error_free(host_number(debugger, frame, argument, &address));
    if (!host_needs_copy(debugger, address))
        return argument;

    size_t length = 0;
    char character = 1;
    while (character && device_read(debugger->device, address + length, &character, 1))
        length++;

    // If the string has no end, asking for one more byte gives the error that says so.
    return arena_format(arena, "*(char *)0x%lx@%zu", address, character ? length + 1 : length);
}

// Leaves the arguments as they are if the format has something that only gdb knows.
static const char *prepare_arguments(struct debugger *debugger, const struct host_frame *frame, const char *text,
                                     const char *arguments, struct arena *arena)
{
    log_part_list parts = {0};
    struct error *error = log_format_parse_printf(text, arena, &parts);
    if (error)
        parts.count = 0;
    else
        arguments = "";
    error_free(error);

    VEC_EACH(part, parts) {
        const char *argument = part->expression;
        if (part->conversion == 's')
            argument = as_readable_string(debugger, frame, argument, arena);
        if (part->conversion)
            arguments = arena_format(arena, "%s, %s", arguments, argument);
    }
    VEC_FREE(parts);
    return arguments;
}

struct error *host_printf(struct debugger *debugger, const struct host_frame *frame, const char *text,
                          struct text *output)
{
    AUTO_ARENA struct arena arena = {0};
    size_t format_length = length_outside_brackets(text, ",");
    const char *command = arena_format(&arena, "printf %.*s", (int)format_length, text);
    const char *arguments = prepare_arguments(debugger, frame, text, text + format_length, &arena);
    return run_on_expression(debugger, frame, command, arguments, output);
}
