// Asks gdb about operands, and pins and stages them.
#include "debugger/host/operands.h"

#include "debugger/host/requests.h"
#include "debugger/host/tokens.h"
#include "debugger/host/type_text.h"
#include "debugger/state.h"

// Questions to gdb

// The expression is the format, with the text in place of its one "%s".
static struct error *ask_number(struct rewriter *rewriter, const char *format, const char *text, uint64_t *number)
{
    return host_number(rewriter->debugger, rewriter->frame, arena_format(&rewriter->arena, format, text), number);
}

static bool find_address(struct rewriter *rewriter, const char *object, uint64_t *address)
{
    return !expression_assigns(object) && succeeded(ask_number(rewriter, "&(%s)", object, address));
}

bool operand_is_type(struct rewriter *rewriter, const char *text)
{
    uint64_t zero;
    return !expression_assigns(text) && succeeded(ask_number(rewriter, "(%s *)0", text, &zero));
}

// gdb evaluates nothing to answer this.
static struct type_form ask_form(struct rewriter *rewriter, const char *operand)
{
    AUTO_TEXT struct text description = {0};
    const char *command = arena_format(&rewriter->arena, DESCRIBE_TYPE_COMMAND "%s", operand);
    struct host_request request = {.frame = rewriter->frame};
    error_free(host_ask_console(rewriter->debugger, request, command, &description));
    return type_form_of(text_string(&description));
}

bool operand_is_pointer(struct rewriter *rewriter, const char *operand)
{
    return rewriter->options.stages && ask_form(rewriter, operand).is_pointer;
}

// Pinning

// Only gdb can tell whether an operator is a call.
static bool needs_pin(struct rewriter *rewriter, const char *operand)
{
    if (!rewriter->options.stages || rewriter->is_conditional || rewriter->follows_assignment)
        return false;
    if (expression_assigns(operand))
        return true;

    uint64_t unwanted;
    struct error *error = ask_number(rewriter, "%s", operand, &unwanted);
    bool calls = error_is(error, ERROR_CALLS_DISABLED);
    error_free(error);
    return calls;
}

static struct error *pin(struct rewriter *rewriter, const char **operand)
{
    struct staging *staging = &rewriter->debugger->host.staging;
    staging->pin_count++;
    const char *variable = arena_format(&rewriter->arena, "$_warpstep_%u", staging->pin_count);

    const char *command = arena_format(&rewriter->arena, "set var %s = (%s)", variable, *operand);
    struct host_request request = {.frame = rewriter->frame, .may_call = rewriter->options.may_call};
    TRY(host_ask_console(rewriter->debugger, request, command, NULL));

    *operand = variable;
    rewriter->has_changes = true;
    return NULL;
}

struct error *operand_pin(struct rewriter *rewriter, const char **operand)
{
    return needs_pin(rewriter, *operand) ? pin(rewriter, operand) : NULL;
}

struct error *operand_pin_pointer(struct rewriter *rewriter, const char **operand)
{
    if (!needs_pin(rewriter, *operand))
        return NULL;
    struct type_form form = ask_form(rewriter, *operand);
    if (form.is_known)
        return form.is_pointer ? pin(rewriter, operand) : NULL;

    // gdb cannot tell the type of a chain of calls without making them. An object in a variable of gdb's has no
    // address, and so no operators, so for one of those the calls are made again.
    const char *pinned = *operand;
    TRY(pin(rewriter, &pinned));
    if (ask_form(rewriter, pinned).is_pointer)
        *operand = pinned;
    return NULL;
}

struct error *operand_subscript(struct rewriter *rewriter, const char **base, const char *index)
{
    TRY(operand_pin_pointer(rewriter, base));
    struct type_form form = rewriter->options.stages ? ask_form(rewriter, *base) : (struct type_form){0};
    if ((form.is_pointer || form.is_array) && needs_pin(rewriter, index))
        TRY(pin(rewriter, &index));
    if (form.is_array)
        operand_unstage(rewriter, base);

    // gdb cannot give the type of &p[i] unless p is in memory.
    if (form.is_pointer)
        *base = arena_format(&rewriter->arena, "(*(%s + (%s)))", *base, index);
    else
        *base = arena_format(&rewriter->arena, "%s[%s]", *base, index);
    return NULL;
}

// Staging

const char *operand_placed_at(struct rewriter *rewriter, const char *like, uint64_t address)
{
    rewriter->has_changes = true;
    return arena_format(&rewriter->arena, "(*(typeof(&(%s)))0x%lx)", like, address);
}

struct error *operand_stage(struct rewriter *rewriter, const char **object)
{
    if (!rewriter->options.stages)
        return NULL;

    // A function may return a reference into device memory.
    if (needs_pin(rewriter, *object) && ask_form(rewriter, *object).is_reference) {
        const char *pointer = arena_format(&rewriter->arena, "&(%s)", *object);
        TRY(pin(rewriter, &pointer));
        *object = arena_format(&rewriter->arena, "(*%s)", pointer);
    }

    uint64_t address;
    if (!find_address(rewriter, *object, &address) || !host_needs_copy(rewriter->debugger, address))
        return NULL;
    if (rewriter->follows_assignment)
        return error_new("Device memory cannot be used after an assignment in one expression. Give two commands.");

    uint64_t size;
    uint64_t copy;
    TRY(ask_number(rewriter, "sizeof(*&(%s))", *object, &size));
    TRY(host_stage(rewriter->debugger, address, size, &copy));
    *object = operand_placed_at(rewriter, *object, copy);
    return NULL;
}

// If the object is in a copy, gives its address on the device.
static bool find_original(struct rewriter *rewriter, const char *object, uint64_t *original)
{
    uint64_t address;
    if (!rewriter->debugger->host.staging.copies.count || !find_address(rewriter, object, &address))
        return false;
    return host_find_original(rewriter->debugger, address, original);
}

struct error *operand_repeat(struct rewriter *rewriter, const char **first, const char *count_text)
{
    uint64_t original;
    if (find_original(rewriter, *first, &original)) {
        if (needs_pin(rewriter, count_text))
            TRY(pin(rewriter, &count_text));

        uint64_t size;
        uint64_t count;
        uint64_t copy;
        TRY(ask_number(rewriter, "sizeof(%s)", *first, &size));
        TRY(ask_number(rewriter, "%s", count_text, &count));
        TRY(host_stage(rewriter->debugger, original, size * MIN(count, UINT32_MAX), &copy));
        *first = operand_placed_at(rewriter, *first, copy);
    }

    *first = arena_format(&rewriter->arena, "%s@%s", *first, count_text);
    return NULL;
}

void operand_unstage(struct rewriter *rewriter, const char **object)
{
    uint64_t original;
    if (find_original(rewriter, *object, &original))
        *object = operand_placed_at(rewriter, *object, original);
}

void operand_unstage_array(struct rewriter *rewriter, const char **object)
{
    if (rewriter->debugger->host.staging.copies.count && ask_form(rewriter, *object).is_array)
        operand_unstage(rewriter, object);
}
