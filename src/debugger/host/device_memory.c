// Lets gdb read device memory, which is mapped nowhere in the program. Each use of it in an expression is found, its
// bytes are copied into the program's scratch space, and the expression is rewritten to name the copy.
#include <ctype.h>
#include <sys/uio.h>

#include "debugger/session.h"
#include "debugger/views.h"
#include "device/inspect.h"

enum { DEEPEST_EXPRESSION = 64 };

struct rewriter {
    struct debugger *debugger;
    const struct host_frame *frame;
    struct arena arena;
    bool stages, names_variable;
    unsigned depth;
};

struct error *host_number(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                          uint64_t *number)
{
    AUTO_ARENA struct arena arena = {0};
    json_auto_t *results = NULL;
    TRY(host_ask_in(debugger, frame, false, "-data-evaluate-expression",
                    mi_quote(&arena, arena_format(&arena, "(unsigned long)(%s)", expression)), &results, NULL));
    *number = mi_number(results, "value");
    return NULL;
}

static size_t move_bytes(struct debugger *debugger, uint64_t address, void *bytes, size_t size, bool writes)
{
    struct iovec local = {bytes, size}, remote = {(void *)(uintptr_t)address, size};
    ssize_t moved = (writes ? process_vm_writev : process_vm_readv)(debugger->host.pid, &local, 1, &remote, 1, 0);
    return (size_t)MAX(moved, 0);
}

size_t host_read(struct debugger *debugger, uint64_t address, void *bytes, size_t size)
{
    return debugger->host.pid ? move_bytes(debugger, address, bytes, size, false) : 0;
}

static struct error *find_scratch(struct debugger *debugger, uint64_t *scratch)
{
    return host_number(debugger, NULL, "&warpstep_scratch", scratch);
}

static struct error *copy_in(struct debugger *debugger, const struct staged *staged, uint64_t *copy)
{
    if (staged->size > SCRATCH_BYTES - staged->offset)
        return error_new("That is too much device memory for gdb to look at. Ask for less, or use `view`.");
    TRY(find_scratch(debugger, copy));
    AUTO_FREE uint8_t *bytes = allocate(staged->size);
    size_t got = device_read(debugger->device, staged->address, bytes, staged->size);
    if (got < staged->size && device_read_obstacle(debugger->device))
        return error_new("Device memory cannot be read now, because %s.", device_read_obstacle(debugger->device));
    if (got < staged->size)
        return error_new("Cannot access memory at address 0x%lx.", staged->address + got);
    *copy += staged->offset;
    return move_bytes(debugger, *copy, bytes, got, true) == got
               ? NULL
               : error_new("Cannot copy device memory for gdb to read.");
}

struct error *host_stage(struct debugger *debugger, uint64_t address, uint64_t size, uint64_t *copy)
{
    struct host_side *host = &debugger->host;
    uint64_t offset =
        host->staged.count ? align_up(VEC_LAST(host->staged).offset + VEC_LAST(host->staged).size + 1, 64) : 0;
    struct staged staged = {address, MIN(offset, SCRATCH_BYTES), size};
    TRY(copy_in(debugger, &staged, copy));
    VEC_PUSH(host->staged, staged);
    return NULL;
}

void host_write_back(struct debugger *debugger, size_t first_staged)
{
    uint64_t scratch = 0;
    error_free(first_staged < debugger->host.staged.count ? find_scratch(debugger, &scratch) : NULL);
    for (size_t i = first_staged; scratch && i < debugger->host.staged.count; i++) {
        const struct staged *staged = &debugger->host.staged.items[i];
        AUTO_FREE uint8_t *copy = allocate(2 * staged->size);
        uint8_t *original = copy + staged->size;
        size_t first = 0, end = MIN(host_read(debugger, scratch + staged->offset, copy, staged->size),
                                    device_read(debugger->device, staged->address, original, staged->size));
        while (first < end && copy[first] == original[first])
            first++;
        while (first < end && copy[end - 1] == original[end - 1])
            end--;
        if (first == end)
            continue;
        bool is_scalar = staged->size <= sizeof(uint64_t); // All of it has been given a value, changed or not.
        first = is_scalar ? 0 : first;
        error_free(debugger_write_memory(debugger, staged->address + first, copy + first,
                                         (is_scalar ? staged->size : end) - first));
        for (size_t j = 0; j < debugger->host.staged.count; j++) // Another copy of the same bytes would undo it.
            error_free(copy_in(debugger, &debugger->host.staged.items[j], &scratch));
        return;
    }
}

bool host_lacks_device_memory(struct debugger *debugger, const struct error *error)
{
    const char *address = error ? strstr(error->message, "memory at address 0x") : NULL;
    return address && device_hides(debugger->device, strtoull(strstr(address, "0x"), NULL, 16));
}

static bool find_address(struct rewriter *rewriter, const char *object, uint64_t *address)
{
    struct error *error =
        host_number(rewriter->debugger, rewriter->frame, arena_format(&rewriter->arena, "&(%s)", object), address);
    error_free(error);
    return !error;
}

static const char *object_at(struct rewriter *rewriter, const char *like, uint64_t address)
{
    return arena_format(&rewriter->arena, "(*(typeof(&(%s)))0x%lx)", like, address);
}

// A real driver reserves device addresses in the program, and there gdb would read zeros.
static bool needs_copy(struct debugger *debugger, uint64_t address)
{
    return device_hides(debugger->device, address) ||
           (debugger->options.kind == ON_GPU && address > UINT32_MAX && !host_read(debugger, address, &(char){0}, 1));
}

// If the object is in device memory, it becomes its copy.
static struct error *stage_object(struct rewriter *rewriter, const char **object)
{
    uint64_t address, size, copy;
    if (!rewriter->stages || !find_address(rewriter, *object, &address) || !needs_copy(rewriter->debugger, address))
        return NULL;
    TRY(host_number(rewriter->debugger, rewriter->frame, arena_format(&rewriter->arena, "sizeof(%s)", *object), &size));
    TRY(host_stage(rewriter->debugger, address, size, &copy));
    *object = object_at(rewriter, *object, copy);
    return NULL;
}

// The copy that an object is in, if any, and how far into it.
static struct staged *copy_holding(struct rewriter *rewriter, const char *object, uint64_t *offset)
{
    struct host_side *host = &rewriter->debugger->host;
    uint64_t scratch = 0, address;
    if (!host->staged.count || !find_address(rewriter, object, &address))
        return NULL;
    error_free(find_scratch(rewriter->debugger, &scratch));
    VEC_EACH(staged, host->staged)
        if ((*offset = address - scratch - staged->offset) <= staged->size)
            return staged;
    return NULL;
}

static bool is_word_start(char c)
{
    return isalpha((unsigned char)c) || c == '_' || c == '$';
}

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || is_word_start(at[length]) || starts_with(at + length, "::") ||
           (isdigit((unsigned char)*at) && at[length] == '.'))
        length += at[length] == ':' ? 2 : 1;
    return length;
}

static bool is_local(struct rewriter *rewriter, const char *name)
{
    json_auto_t *results = NULL;
    error_free(host_ask_in(rewriter->debugger, rewriter->frame, false, "-stack-list-variables", "--no-values", &results,
                           NULL));
    const json_t *variables = json_object_get(results, "variables");
    for (size_t i = 0; i < json_array_size(variables); i++)
        if (mi_is(json_array_get(variables, i), "name", name))
            return true;
    return false;
}

static struct error *rewrite_remembered(struct rewriter *rewriter, const char **word)
{
    const struct value_history *history = &rewriter->debugger->history;
    const char *name = *word;
    size_t number = !name[1]         ? history->values.count
                    : name[1] == '$' ? history->values.count - 1
                                     : strtoul(name + 1, NULL, 10);
    if (number - 1 >= history->values.count)
        return error_new("The history has no such value.");
    const struct remembered *value = &history->values.items[number - 1];
    if (value->host_number && value->host_run == rewriter->debugger->host.pid) {
        *word = arena_format(&rewriter->arena, "$%u", value->host_number);
        return NULL;
    }
    if (!value->bytes || !type_is_scalar(value->type))
        return error_new("$%zu is not a number, so host code cannot use it.", number);
    AUTO_TEXT struct text text = {0};
    const struct type *type = value->type;
    bool is_pointer = type->kind == TYPE_POINTER && type->target->name && type_builtin(type->target->name);
    text_format(&text, "((%s%s)",
                is_pointer                 ? type->target->name
                : type->kind != TYPE_FLOAT ? "long"
                : type->size == 8          ? "double"
                                           : "float",
                is_pointer ? " *" : "");
    TRY(expression_format(expression_of_bytes(type, value->bytes, &rewriter->arena), (struct subject){0},
                          (struct format){type->kind == TYPE_FLOAT ? 0
                                          : type->is_signed        ? 'd'
                                                                   : 'u'},
                          &text));
    *word = arena_format(&rewriter->arena, "%s)", text.bytes);
    return NULL;
}

// What the host has of a device variable is an empty shadow or, of a managed one, a pointer.
static struct error *rewrite_word(struct rewriter *rewriter, const char **word, bool is_indexed)
{
    if (**word == '$' && (!(*word)[1] || (*word)[1] == '$' || isdigit((unsigned char)(*word)[1])))
        return rewrite_remembered(rewriter, word);
    load_preview(rewriter->debugger);
    if (!is_word_start(**word) || !device_declares_variable(rewriter->debugger->device, *word) ||
        is_local(rewriter, *word))
        return NULL;
    const struct region *variable = device_find_variable(rewriter->debugger->device, *word);
    if (!variable)
        return error_new("%s is a device variable, and has no memory until the program first uses its module.", *word);
    rewriter->stages = rewriter->names_variable = true;
    *word = object_at(rewriter, arena_format(&rewriter->arena, variable->kind == REGION_MANAGED ? "*%s" : "%s", *word),
                      variable->start);
    return is_indexed ? NULL : stage_object(rewriter, word);
}

static struct error *rewrite(struct rewriter *rewriter, const char *at, const char **result);

// Takes what is in the brackets that start here.
static struct error *rewrite_bracketed(struct rewriter *rewriter, const char **at, const char **inside)
{
    size_t length = length_outside_brackets(*at + 1, ")]");
    if (!(*at)[length + 1])
        return error_new("A bracket is not closed.");
    TRY(rewrite(rewriter, arena_string(&rewriter->arena, *at + 1, length), inside));
    *at = skip_spaces(*at + length + 2);
    return NULL;
}

static struct error *rewrite_postfixes(struct rewriter *rewriter, const char **at, const char **chain)
{
    struct arena *arena = &rewriter->arena;
    for (const char *inside = "";;) {
        char opening = **at;
        if (opening == '[' || opening == '(') {
            TRY(rewrite_bracketed(rewriter, at, &inside));
            *chain = arena_format(arena, opening == '[' ? "%s[%s]" : "%s(%s)", *chain, inside);
            TRY(opening == '[' ? stage_object(rewriter, chain) : NULL);
        } else if (opening == '.' || starts_with(*at, "->")) {
            const char *object = arena_format(arena, "*(%s)", *chain), *staged = object;
            TRY(stage_object(rewriter, &staged)); // gdb lets a dot follow a pointer too.
            const char *name = skip_spaces(*at + (opening == '.' ? 1 : 2));
            *chain = arena_format(arena, "%s%s%.*s", staged == object ? *chain : staged,
                                  opening == '.' || staged != object ? "." : "->", (int)word_length(name), name);
            *at = skip_spaces(name + word_length(name));
        } else {
            return NULL;
        }
    }
}

static bool is_type(struct rewriter *rewriter, const char *text)
{
    struct error *error = host_number(rewriter->debugger, rewriter->frame,
                                      arena_format(&rewriter->arena, "(%s *)0", text), &(uint64_t){0});
    error_free(error);
    return !error;
}

static struct error *rewrite_operand(struct rewriter *rewriter, const char **at, const char **result)
{
    struct arena *arena = &rewriter->arena;
    const char *inner = "";
    char first = **at;
    uint64_t offset;
    if (++rewriter->depth > DEEPEST_EXPRESSION * DEEPEST_EXPRESSION)
        return error_new("The expression is too long.");
    if (first == '*' || first == '&') {
        *at = skip_spaces(*at + 1);
        TRY(rewrite_operand(rewriter, at, &inner));
        *result = arena_format(arena, "%c%s", first, inner);
        const struct staged *copy = first == '&' ? copy_holding(rewriter, inner, &offset) : NULL;
        if (copy)
            *result = arena_format(arena, "&%s", object_at(rewriter, inner, copy->address + offset));
        return first == '*' ? stage_object(rewriter, result) : NULL;
    }
    if (first == '(') {
        TRY(rewrite_bracketed(rewriter, at, &inner));
        *result = arena_format(arena, "(%s)", inner);
        if (word_length(*at) || **at == '(' || (**at && strchr("*&", **at) && is_type(rewriter, inner))) { // A cast.
            TRY(rewrite_operand(rewriter, at, &inner));
            *result = arena_format(arena, "%s%s", *result, inner);
            return NULL;
        }
    } else {
        *result = arena_string(arena, *at, word_length(*at));
        *at = skip_spaces(*at + word_length(*at));
        TRY(rewrite_word(rewriter, result, **at == '['));
    }
    return rewrite_postfixes(rewriter, at, result);
}

// In a[0]@n, the copy of the first element must hold them all.
static struct error *extend_copy(struct rewriter *rewriter, const char *first, const char *count_text)
{
    struct debugger *debugger = rewriter->debugger;
    uint64_t offset, size, count;
    struct staged *staged = copy_holding(rewriter, first, &offset);
    if (!staged)
        return NULL;
    TRY(host_number(debugger, rewriter->frame, arena_format(&rewriter->arena, "sizeof(%s)", first), &size));
    TRY(host_number(debugger, rewriter->frame, count_text, &count));
    struct staged longer = {staged->address, staged->offset, MAX(staged->size, offset + size * MIN(count, UINT32_MAX))};
    TRY(copy_in(debugger, &longer, &offset));
    *staged = longer;
    return NULL;
}

static struct error *rewrite(struct rewriter *rewriter, const char *at, const char **result)
{
    AUTO_TEXT struct text text = {0};
    const char *operand = NULL;
    while (*(at = skip_spaces(at))) {
        size_t length = *at == '"' || *at == '\'' ? strcspn(at + 1, (char[]){*at, 0}) + 2
                        : starts_with(at, "&&")   ? 2
                                                  : 1;
        if (word_length(at) || *at == '(' || (!operand && length == 1 && strchr("*&", *at))) {
            text_add(&text, operand ? " " : "");
            TRY(rewrite_operand(rewriter, &at, &operand));
            text_add(&text, operand);
            continue;
        }
        if (*at == '@' && operand)
            TRY(extend_copy(rewriter, operand, at + 1));
        length = strnlen(at, length);
        text_append(&text, at, length);
        at += length;
        operand = NULL;
    }
    *result = arena_format(&rewriter->arena, "%s", text_string(&text));
    return NULL;
}

struct error *host_rewrite(struct debugger *debugger, const struct host_frame *frame, const char *expression,
                           bool *stages, struct text *result)
{
    struct rewriter rewriter = {debugger, frame, .stages = *stages};
    size_t before = debugger->host.staged.count;
    const char *rewritten = expression;
    struct error *error = rewrite(&rewriter, expression, &rewritten);
    *stages = rewriter.stages;
    result->length = 0;
    // Where there is nothing to change, gdb gets the text as it was typed.
    text_add(result, rewriter.names_variable || debugger->host.staged.count != before || strchr(expression, '$')
                         ? rewritten
                         : expression);
    arena_release(&rewriter.arena);
    return error;
}
