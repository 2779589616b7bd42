// Walks an expression's text by recursive descent. Each `rewrite_` function moves past what it has read.
#include "debugger/host/rewrite.h"

#include <ctype.h>

#include "debugger/host/requests.h"
#include "debugger/state.h"
#include "device/inspect.h"
#include "eval/format.h"

// It also bounds the depth of the recursion.
enum { MOST_OPERANDS = 4096 };

struct rewriter {
    struct debugger *debugger;
    const struct host_frame *frame;
    struct arena arena;
    bool stages;
    bool names_device_variable;
    unsigned operand_count;
};

// Questions to gdb

// The expression is the format, with the text in place of its one "%s".
static struct error *ask_number(struct rewriter *rewriter, const char *format, const char *text, uint64_t *number)
{
    return host_number(rewriter->debugger, rewriter->frame, arena_format(&rewriter->arena, format, text), number);
}

static bool succeeded(struct error *error)
{
    bool has_succeeded = !error;
    error_free(error);
    return has_succeeded;
}

static bool find_address(struct rewriter *rewriter, const char *object, uint64_t *address)
{
    return succeeded(ask_number(rewriter, "&(%s)", object, address));
}

static bool is_type(struct rewriter *rewriter, const char *text)
{
    uint64_t zero;
    return succeeded(ask_number(rewriter, "(%s *)0", text, &zero));
}

static bool is_local(struct rewriter *rewriter, const char *name)
{
    struct host_request request = {
        .frame = rewriter->frame, .operation = "-stack-list-variables", .parameters = "--no-values"};
    json_auto_t *results = NULL;
    error_free(host_ask_in_frame(rewriter->debugger, request, &results, NULL));

    const json_t *variables = json_object_get(results, "variables");
    for (size_t i = 0; i < json_array_size(variables); i++)
        if (mi_is(json_array_get(variables, i), "name", name))
            return true;
    return false;
}

// Objects

// Text for an object at the address, with the type of another.
static const char *object_at(struct rewriter *rewriter, const char *like, uint64_t address)
{
    return arena_format(&rewriter->arena, "(*(typeof(&(%s)))0x%lx)", like, address);
}

static bool needs_copy(struct debugger *debugger, uint64_t address)
{
    if (device_hides(debugger->device, address))
        return true;

    // A real driver reserves device addresses in the program, where gdb would read zeros, but a plain read fails.
    if (!device_capabilities(debugger->device)->reserves_host_addresses || address <= UINT32_MAX)
        return false;
    char byte;
    return !host_read(debugger, address, &byte, 1);
}

// If the object is in device memory, its text becomes that of its copy.
static struct error *stage_object(struct rewriter *rewriter, const char **object)
{
    uint64_t address;
    if (!rewriter->stages || !find_address(rewriter, *object, &address) || !needs_copy(rewriter->debugger, address))
        return NULL;

    uint64_t size;
    uint64_t copy;
    TRY(ask_number(rewriter, "sizeof(%s)", *object, &size));
    TRY(host_stage(rewriter->debugger, address, size, &copy));
    *object = object_at(rewriter, *object, copy);
    return NULL;
}

// The copy that an object is in, and how far into it. Null if it is in none.
static struct staged_copy *find_copy_of(struct rewriter *rewriter, const char *object, uint64_t *offset)
{
    uint64_t address;
    if (!rewriter->debugger->host.staging.copies.count || !find_address(rewriter, object, &address))
        return NULL;
    return host_find_copy(rewriter->debugger, address, offset);
}

// In a[0]@n, the copy of the first element must hold them all.
static struct error *stage_repetition(struct rewriter *rewriter, const char *first, const char *count_text)
{
    uint64_t offset;
    struct staged_copy *copy = find_copy_of(rewriter, first, &offset);
    if (!copy)
        return NULL;

    uint64_t size;
    uint64_t count;
    TRY(ask_number(rewriter, "sizeof(%s)", first, &size));
    TRY(ask_number(rewriter, "%s", count_text, &count));
    return host_extend_copy(rewriter->debugger, copy, offset + size * MIN(count, UINT32_MAX));
}

// Words

static bool is_name_start(char c)
{
    return isalpha((unsigned char)c) || c == '_' || c == '$';
}

// The length of the name or number that starts here, or zero.
static size_t word_length(const char *word)
{
    bool is_number = isdigit((unsigned char)*word);
    const char *at = word;
    for (;;) {
        if (starts_with(at, "::"))
            at += 2;
        else if (is_name_start(*at) || isdigit((unsigned char)*at) || (is_number && *at == '.'))
            at++;
        else
            return (size_t)(at - word);
    }
}

// Whether it is $, $$ or $N, as against a register or one of gdb's own variables.
static bool is_history_reference(const char *word)
{
    return word[0] == '$' && (!word[1] || word[1] == '$' || isdigit((unsigned char)word[1]));
}

static size_t history_number(const struct value_history *history, const char *word)
{
    if (!word[1])
        return history->values.count;
    if (word[1] == '$')
        return history->values.count - 1;
    return strtoul(word + 1, NULL, 10);
}

// A type that gdb is sure to know, and that can hold the scalar.
static const char *host_type_for(const struct type *type, struct arena *arena)
{
    if (type->kind == TYPE_POINTER && type->target->name && type_builtin(type->target->name))
        return arena_format(arena, "%s *", type->target->name);
    if (type->kind == TYPE_FLOAT)
        return type->size == sizeof(double) ? "double" : "float";
    return "long";
}

static struct error *write_as_literal(struct rewriter *rewriter, const struct type *type, const void *bytes,
                                      const char **result)
{
    struct format format = {0};
    if (type->kind != TYPE_FLOAT)
        format.letter = type->is_signed ? 'd' : 'u';

    struct arena *arena = &rewriter->arena;
    AUTO_TEXT struct text number = {0};
    TRY(expression_format(expression_of_bytes(type, bytes, arena), (struct subject){0}, format, &number));
    *result = arena_format(arena, "((%s)%s)", host_type_for(type, arena), text_string(&number));
    return NULL;
}

// A value that this gdb has shown is named by gdb's own number for it. Any other is written out.
static struct error *replace_history_reference(struct rewriter *rewriter, const char **word)
{
    const struct value_history *history = &rewriter->debugger->values;
    size_t number = history_number(history, *word);
    if (number == 0 || number > history->values.count)
        return error_new("The history has no such value.");

    const struct remembered *value = &history->values.items[number - 1];
    if (value->host_number && value->host_run == rewriter->debugger->host.pid) {
        *word = arena_format(&rewriter->arena, "$%u", value->host_number);
        return NULL;
    }

    if (!value->bytes || !type_is_scalar(value->type))
        return error_new("$%zu is not a number, so host code cannot use it.", number);
    return write_as_literal(rewriter, value->type, value->bytes, word);
}

// What the host has of a device variable is an empty shadow or, of a managed one, a pointer. An array that is about to
// be indexed is not staged, since only one of its elements is needed.
static struct error *replace_word(struct rewriter *rewriter, const char **word, bool is_indexed)
{
    if (is_history_reference(*word))
        return replace_history_reference(rewriter, word);

    struct device *device = rewriter->debugger->device;
    load_own_code(rewriter->debugger);
    if (!is_name_start(**word) || !device_declares_variable(device, *word) || is_local(rewriter, *word))
        return NULL;

    const struct region *variable = device_find_variable(device, *word);
    if (!variable)
        return error_new("%s is a device variable, and has no memory until the program first uses its module.", *word);
    rewriter->stages = true;
    rewriter->names_device_variable = true;

    const char *like = variable->kind == REGION_MANAGED ? arena_format(&rewriter->arena, "*%s", *word) : *word;
    *word = object_at(rewriter, like, variable->start);
    return is_indexed ? NULL : stage_object(rewriter, word);
}

// Operands

static struct error *rewrite_expression(struct rewriter *rewriter, const char *at, const char **result);
static struct error *rewrite_operand(struct rewriter *rewriter, const char **at, const char **result);

// Starts at an opening bracket, and gives what is inside.
static struct error *rewrite_bracketed(struct rewriter *rewriter, const char **at, const char **inside)
{
    const char *start = *at + 1;
    size_t length = length_outside_brackets(start, ")]");
    if (!start[length])
        return error_new("A bracket is not closed.");

    TRY(rewrite_expression(rewriter, arena_string(&rewriter->arena, start, length), inside));
    *at = skip_spaces(start + length + 1);
    return NULL;
}

// Starts at "." or "->". gdb lets a dot follow a pointer too, so with either the object may be a device pointer.
static struct error *rewrite_member(struct rewriter *rewriter, const char **at, const char **object)
{
    const char *selector = **at == '.' ? "." : "->";
    const char *name = skip_spaces(*at + strlen(selector));
    int length = (int)word_length(name);
    *at = skip_spaces(name + length);

    const char *pointee = arena_format(&rewriter->arena, "*(%s)", *object);
    const char *staged = pointee;
    TRY(stage_object(rewriter, &staged));
    if (staged != pointee)
        *object = arena_format(&rewriter->arena, "%s.%.*s", staged, length, name);
    else
        *object = arena_format(&rewriter->arena, "%s%s%.*s", *object, selector, length, name);
    return NULL;
}

// Adds any subscripts, calls and members to the operand.
static struct error *rewrite_postfixes(struct rewriter *rewriter, const char **at, const char **operand)
{
    for (;;) {
        const char *inside = "";
        if (**at == '[') {
            TRY(rewrite_bracketed(rewriter, at, &inside));
            *operand = arena_format(&rewriter->arena, "%s[%s]", *operand, inside);
            TRY(stage_object(rewriter, operand));
        } else if (**at == '(') {
            TRY(rewrite_bracketed(rewriter, at, &inside));
            *operand = arena_format(&rewriter->arena, "%s(%s)", *operand, inside);
        } else if (**at == '.' || starts_with(*at, "->")) {
            TRY(rewrite_member(rewriter, at, operand));
        } else {
            return NULL;
        }
    }
}

// Starts at a '*' or a '&'.
static struct error *rewrite_prefixed(struct rewriter *rewriter, const char **at, const char **result)
{
    char sign = **at;
    const char *inner = "";
    *at = skip_spaces(*at + 1);
    TRY(rewrite_operand(rewriter, at, &inner));
    if (sign == '*') {
        *result = arena_format(&rewriter->arena, "*%s", inner);
        return stage_object(rewriter, result);
    }

    // The address that the user wants is the device's, and not the copy's.
    uint64_t offset;
    const struct staged_copy *copy = find_copy_of(rewriter, inner, &offset);
    if (copy)
        inner = object_at(rewriter, inner, copy->address + offset);
    *result = arena_format(&rewriter->arena, "&%s", inner);
    return NULL;
}

// `next` is what follows the brackets. Only in "(a) * b" and "(a) & b" does it take gdb to tell.
static bool is_cast(struct rewriter *rewriter, const char *inside, const char *next)
{
    if (word_length(next) || *next == '(')
        return true;
    return (*next == '*' || *next == '&') && is_type(rewriter, inside);
}

static struct error *rewrite_parenthesized(struct rewriter *rewriter, const char **at, const char **result)
{
    const char *inside = "";
    TRY(rewrite_bracketed(rewriter, at, &inside));
    if (!is_cast(rewriter, inside, *at)) {
        *result = arena_format(&rewriter->arena, "(%s)", inside);
        return rewrite_postfixes(rewriter, at, result);
    }

    const char *operand = "";
    TRY(rewrite_operand(rewriter, at, &operand));
    *result = arena_format(&rewriter->arena, "(%s)%s", inside, operand);
    return NULL;
}

static struct error *rewrite_operand(struct rewriter *rewriter, const char **at, const char **result)
{
    rewriter->operand_count++;
    if (rewriter->operand_count > MOST_OPERANDS)
        return error_new("The expression is too long.");

    if (**at == '*' || **at == '&')
        return rewrite_prefixed(rewriter, at, result);
    if (**at == '(')
        return rewrite_parenthesized(rewriter, at, result);

    size_t length = word_length(*at);
    *result = arena_string(&rewriter->arena, *at, length);
    *at = skip_spaces(*at + length);
    TRY(replace_word(rewriter, result, **at == '['));
    return rewrite_postfixes(rewriter, at, result);
}

// Expressions

// After an operand, '*' and '&' are binary operators.
static bool starts_operand(const char *at, bool follows_operand)
{
    if (word_length(at) || *at == '(')
        return true;
    return !follows_operand && (*at == '*' || *at == '&') && !starts_with(at, "&&");
}

// The length of the quoted literal or the operator that starts here, which is passed on as it is.
static size_t other_token_length(const char *at)
{
    if (*at == '"' || *at == '\'') {
        const char *closing = strchr(at + 1, *at);
        return closing ? (size_t)(closing + 1 - at) : strlen(at);
    }
    return starts_with(at, "&&") ? 2 : 1;
}

static struct error *rewrite_expression(struct rewriter *rewriter, const char *at, const char **result)
{
    AUTO_TEXT struct text text = {0};
    const char *last_operand = NULL; // It is set only if the last token was an operand.
    for (at = skip_spaces(at); *at; at = skip_spaces(at)) {
        if (starts_operand(at, last_operand != NULL)) {
            if (last_operand) // Two words in a row, as in "unsigned long".
                text_add(&text, " ");
            TRY(rewrite_operand(rewriter, &at, &last_operand));
            text_add(&text, last_operand);
            continue;
        }

        if (*at == '@' && last_operand)
            TRY(stage_repetition(rewriter, last_operand, at + 1));
        size_t length = other_token_length(at);
        text_append(&text, at, length);
        at += length;
        last_operand = NULL;
    }

    *result = arena_format(&rewriter->arena, "%s", text_string(&text));
    return NULL;
}

struct error *host_rewrite(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                           bool *stages, struct text *result)
{
    struct rewriter rewriter = {.debugger = debugger, .frame = frame, .stages = *stages};
    size_t copies_before = debugger->host.staging.copies.count;
    const char *rewritten = expression;
    struct error *error = rewrite_expression(&rewriter, expression, &rewritten);
    *stages = rewriter.stages;

    // Where there is nothing to change, gdb gets the text as it was typed.
    bool has_staged = debugger->host.staging.copies.count != copies_before;
    bool has_changes = has_staged || rewriter.names_device_variable || strchr(expression, '$');
    result->length = 0;
    text_add(result, has_changes ? rewritten : expression);
    arena_release(&rewriter.arena);
    return error;
}
