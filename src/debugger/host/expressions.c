// Runs gdb's console commands on expressions, and reads what they print.
#include "debugger/host/expressions.h"

#include <ctype.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/limits.h"
#include "debugger/breakpoints/log_format.h"
#include "debugger/host/gdb_errors.h"
#include "debugger/host/history.h"
#include "debugger/host/nodes.h"
#include "debugger/host/presented.h"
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
    if (options.own_value && *options.own_value)
        return NULL;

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
    return !expression_converts_silently(expression) && !host_find_mistaken_word(debugger, NULL, expression, &arena);
}

// Runs the command with the expression after it. Rewriting is slow, so it waits until gdb has failed for want of it.
// That first try makes no calls, so that each is made only once. `own_value` is as in struct rewrite_options.
static struct error *run_or_take(struct debugger *debugger, const struct host_frame *frame, const char *command,
                                 const char *expression, node_t *own_value, struct text *output)
{
    if (may_try_unstaged(debugger, expression)) {
        struct error *error = try_command(debugger, frame, command, expression, (struct rewrite_options){0}, output);
        bool is_incomplete = strstr(text_string(output), device_mark) || gdb_left_value_unread(text_string(output));

        // gdb has many words for an operator or a function that it cannot apply, and a presenter may know any of those.
        bool may_need_help = error ? !gdb_was_interrupted(error) : is_incomplete;
        if (!may_need_help)
            return error;
        error_free(error);
    }

    struct rewrite_options options = {.stages = true, .may_call = true, .own_value = own_value};
    TRY(try_command(debugger, frame, command, expression, options, output));
    return host_write_back(debugger, debugger->host.staging.kept);
}

static struct error *run_on_expression(struct debugger *debugger, const struct host_frame *frame, const char *command,
                                       const char *expression, struct text *output)
{
    return run_or_take(debugger, frame, command, expression, NULL, output);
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

// A value that has been evaluated once, and can be shown in any format.
struct evaluated {
    unsigned gdbs_number; // In gdb's history. Zero if the result is void, or only warpstep has it.
    node_t node;          // Null unless a presenter has a part in it.
    const char *text;     // gdb's own, without a format.
};

static struct error *evaluate(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                              struct arena *arena, struct evaluated *value)
{
    *value = (struct evaluated){0};
    AUTO_TEXT struct text output = {0};
    TRY(run_or_take(debugger, frame, "print -- ", expression, &value->node, &output));

    // gdb prints "$3 = VALUE", unless the result is void.
    const char *line = text_string(&output);
    const char *equals = line[0] == '$' ? strstr(line, " = ") : NULL;
    if (!equals)
        return NULL;

    const char *shown = equals + strlen(" = ");
    value->text = arena_string(arena, shown, length_without_newline(shown));
    value->gdbs_number = (unsigned)strtoul(line + 1, NULL, 10);
    value->node = host_presented_node(debugger, frame, arena_format(arena, "$%u", value->gdbs_number), value->text);
    return NULL;
}

static struct error *show(struct debugger *debugger, const struct host_frame *frame, const struct evaluated *value,
                          char letter, struct text *result)
{
    bool wants_gdbs_text = letter == 'r' && value->gdbs_number;
    if (value->node && !wants_gdbs_text)
        return host_format_node(debugger, frame, value->node, letter, result);
    if (!letter) {
        add_with_tensor_maps_decoded(result, value->text);
        return NULL;
    }

    AUTO_TEXT struct text command = {0};
    AUTO_TEXT struct text output = {0};
    text_format(&command, "output/%c $%u", letter, value->gdbs_number);
    TRY(host_ask_console(debugger, (struct host_request){.frame = frame}, command.bytes, &output));
    host_mark_device_strings(debugger, &output);
    text_append(result, text_string(&output), length_without_newline(text_string(&output)));
    return NULL;
}

struct error *host_output(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                          char letter, struct text *result)
{
    TRY(check_letter(letter));
    AUTO_ARENA struct arena arena = {0};
    struct evaluated value;
    TRY(evaluate(debugger, frame, expression, &arena, &value));
    if (value.node || value.gdbs_number)
        return show(debugger, frame, &value, letter, result);

    text_add(result, "void");
    return NULL;
}

struct error *host_print(struct debugger *debugger, const struct host_frame *frame, const char *expression, char letter,
                         struct text *result, size_t *number)
{
    *number = 0;
    TRY(check_letter(letter));
    AUTO_ARENA struct arena arena = {0};
    struct evaluated value;
    TRY(evaluate(debugger, frame, expression, &arena, &value));

    if (value.node)
        *number = host_remember_node(debugger, frame, value.node, value.gdbs_number);
    else if (value.gdbs_number)
        *number = host_remember(debugger, value.text, value.gdbs_number);
    return *number ? show(debugger, frame, &value, letter, result) : NULL;
}

struct error *host_carry_out(struct debugger *debugger, const struct host_frame *frame, const char *expression)
{
    node_t unwanted_value = NULL;
    AUTO_TEXT struct text unwanted_text = {0};
    return run_or_take(debugger, frame, "output ", expression, &unwanted_value, &unwanted_text);
}

struct error *host_format(struct debugger *debugger, const struct host_frame *frame, const char *conversion,
                          const char *expression, struct text *text)
{
    if (!conversion)
        return host_output(debugger, frame, expression, 0, text);

    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text output = {0};
    TRY(run_on_expression(debugger, frame, arena_format(&arena, "printf \"%s\", ", conversion), expression, &output));
    text_add(text, text_string(&output));
    return NULL;
}

struct error *host_describe_type(struct debugger *debugger, const struct host_frame *frame, const char *command,
                                 const char *expression, struct text *description)
{
    node_t own_value = NULL;
    struct rewrite_options options = {.wants_only_type = true, .own_value = &own_value};
    TRY(try_command(debugger, frame, command, expression, options, description));
    if (!own_value)
        return NULL;

    text_add(description, "type = ");
    if (starts_with(command, "whatis"))
        type_name(own_value->type, description);
    else
        type_describe(own_value->type, description);
    text_add(description, "\n");
    return NULL;
}

struct error *host_expression_node(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                                   node_t *node, struct subject *subject)
{
    *node = NULL;
    *subject = host_subject_of(debugger, frame);
    staging_drop_unkept(&debugger->host.staging);
    struct rewrite_options options = {.stages = true, .may_call = true, .own_value = node};
    AUTO_TEXT struct text rewritten = {0};
    TRY(host_rewrite(debugger, frame, expression, options, &rewritten));

    if (!*node)
        TRY(host_evaluate_to_node(debugger, frame, text_string(&rewritten), node));
    return host_write_back(debugger, debugger->host.staging.kept);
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

// The file is open, and `command` lacks only the expression.
struct value_dump {
    int file;
    const char *command;
};

// Writing a value to a file is gdb's only way to give the bytes of one that is not in memory.
static struct error *start_dump(struct arena *arena, struct value_dump *dump)
{
    dump->file = memfd_create("value", MFD_CLOEXEC);
    if (dump->file < 0)
        return error_new("Cannot read the value from gdb: %s.", describe_errno(errno));
    dump->command = arena_format(arena, "dump binary value /proc/%d/fd/%d ", (int)getpid(), dump->file);
    return NULL;
}

// `error` is what came of the command.
static struct error *finish_dump(struct value_dump dump, struct error *error, struct arena *arena, struct bytes *result)
{
    size_t size = (size_t)lseek(dump.file, 0, SEEK_END);
    uint8_t *bytes = arena_allocate(arena, size);
    if (!error && pread(dump.file, bytes, size, 0) != (ssize_t)size)
        error = error_new("Cannot read the value from gdb: %s.", describe_errno(errno));
    if (!error)
        *result = (struct bytes){bytes, size};

    close(dump.file);
    return error;
}

struct error *host_value_bytes(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                               struct arena *arena, struct bytes *result)
{
    struct value_dump dump;
    TRY(start_dump(arena, &dump));
    AUTO_TEXT struct text unwanted = {0};
    return finish_dump(dump, run_on_expression(debugger, frame, dump.command, expression, &unwanted), arena, result);
}

struct error *host_rewritten_bytes(struct debugger *debugger, const struct host_frame *frame, const char *text,
                                   struct arena *arena, struct bytes *result)
{
    struct value_dump dump;
    TRY(start_dump(arena, &dump));
    const char *line = arena_format(arena, "%s%s", dump.command, text);
    return finish_dump(dump, host_ask_console(debugger, (struct host_request){.frame = frame}, line, NULL), arena,
                       result);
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
        else if (part->conversion && strchr("aAeEfFgG", part->conversion))
            argument = arena_format(arena, "+(%s)", argument); // The operator makes a number of a __half.
        else if (part->conversion && strchr("diouxX", part->conversion))
            argument = arena_format(arena, "(%s) + 0", argument); // It may be a pointer, which takes no sign.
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
