// Keeps convenience variables, finds them in text, and compiles their uses.
#include "eval/convenience.h"

#include <ctype.h>

#include "eval/access.h"
#include "eval/lookup.h"
#include "eval/parse.h"
#include "eval/special_registers.h"

enum { LONGEST_STRING = 4096 };

// gdb's names for the registers of x86-64. No variable may have one, since giving it to gdb would change the register.
static const char host_registers[] =
    "pc|sp|fp|ps|rip|rsp|rbp|rax|rbx|rcx|rdx|rsi|rdi|eax|ebx|ecx|edx|esi|edi|ebp|esp|ax|bx|cx|dx|si|di|bp|al|bl|cl|dl|"
    "ah|bh|ch|dh|sil|dil|bpl|spl|eflags|cs|ss|ds|es|fs|gs|fs_base|gs_base|orig_rax|mxcsr|pkru|fctrl|fstat|ftag|fiseg|"
    "fioff|foseg|fooff|fop";

// Each is a stem and a number, as in xmm0, and perhaps a letter for a part of it.
static const struct {
    const char *stem;
    unsigned first, last;
} host_register_files[] = {{"r", 8, 15}, {"xmm", 0, 31}, {"ymm", 0, 31}, {"zmm", 0, 31}, {"st", 0, 7}, {"k", 0, 7}};

// The variables

struct convenience *convenience_find(const struct value_history *history, const char *name)
{
    if (!history)
        return NULL;
    VEC_EACH(variable, history->variables)
        if (string_equal((*variable)->name, name))
            return *variable;
    return NULL;
}

struct convenience *convenience_set(struct value_history *history, const char *name, const struct type *type,
                                    const void *bytes)
{
    struct convenience *variable = convenience_find(history, name);
    if (!variable) {
        variable = NEW(struct convenience);
        variable->name = copy_string(name);
        VEC_PUSH(history->variables, variable);
    }

    // The new value may be made of the old one.
    struct convenience changed = {.name = variable->name};
    if (type) {
        changed.type = type_keep(&changed.arena, type);
        changed.bytes = arena_copy(&changed.arena, bytes, type->size);
    }
    arena_release(&variable->arena);
    *variable = changed;
    return variable;
}

void convenience_destroy(struct convenience *variable)
{
    arena_release(&variable->arena);
    free(variable->name);
    free(variable);
}

// Text

size_t dollar_word_length(const char *at)
{
    if (at[0] != '$')
        return 0;

    size_t length = 1;
    while (isalnum((unsigned char)at[length]) || at[length] == '_')
        length++;
    return length > 1 + strspn(at + 1, "0123456789") ? length : 0;
}

static bool is_host_register(const char *name, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(host_register_files); i++) {
        size_t stem_length = strlen(host_register_files[i].stem);
        if (!starts_with(name, host_register_files[i].stem) || !isdigit((unsigned char)name[stem_length]))
            continue;

        char *end;
        unsigned long number = strtoul(name + stem_length, &end, 10);
        bool ends = end == name + length || (end + 1 == name + length && strchr("dwlh", *end));
        return ends && number >= host_register_files[i].first && number <= host_register_files[i].last;
    }
    return word_index(host_registers, name, length) >= 0;
}

size_t convenience_name_length(const char *at)
{
    size_t length = dollar_word_length(at);
    return length && !is_host_register(at + 1, length - 1) ? length : 0;
}

const char *convenience_next(const char *text)
{
    const char *at = strchr(text, '$');
    while (at && !convenience_name_length(at))
        at = strchr(at + 1, '$');
    return at;
}

static bool is_increment_sign(const char *at)
{
    return starts_with(at, "++") || starts_with(at, "--");
}

static bool is_assignment_sign(const char *at)
{
    if (starts_with(at, "<<") || starts_with(at, ">>"))
        at += 2;
    else if (*at && strchr("+-*/%&|^", *at))
        at++;
    return at[0] == '=' && at[1] != '=';
}

bool convenience_is_changed_at(const char *text, const char *at)
{
    const char *after = skip_spaces(at + dollar_word_length(at));
    const char *before = at;
    while (before > text && isspace((unsigned char)before[-1]))
        before--;

    if (is_increment_sign(after))
        return true;
    if (is_assignment_sign(after))
        return before == text || before[-1] != '*';

    // In "++$p[1]" and "++$p->x", it is the program that changes.
    bool has_postfix = *after == '[' || *after == '.' || starts_with(after, "->");
    return before - text >= 2 && is_increment_sign(before - 2) && !has_postfix;
}

const char *convenience_find_change(const char *text)
{
    // Looking past an opening bracket makes what is inside count as outside.
    for (const char *at = text + length_outside_brackets(text, "$([{"); *at;
         at += 1 + length_outside_brackets(at + 1, "$([{")) {
        if (convenience_name_length(at) && convenience_is_changed_at(text, at))
            return at;
    }
    return NULL;
}

// Strings

struct error *expression_string(const struct expression *expression, struct subject subject, struct text *text)
{
    if (expression->kind == NODE_BYTES && expression->type->kind == TYPE_ARRAY) {
        const char *characters = (const char *)expression->bytes;
        text_append(text, characters, strnlen(characters, expression->type->size));
        return NULL;
    }

    uint64_t address;
    TRY(expression_scalar(expression, subject, &address));
    for (size_t i = 0; i < LONGEST_STRING; i++) {
        char character = 0;
        if (!subject.thread.warp || !thread_read_memory(subject.thread, address + i, &character, 1))
            return error_of_kind(ERROR_UNREADABLE_MEMORY, "Cannot access memory at address 0x%lx.", address + i);
        if (!character)
            break;
        text_append(text, &character, 1);
    }
    return NULL;
}

// Compiling

static struct error *build_any_register(const struct node_builder *builder, const char *name, node_t *result)
{
    *result = special_register_node(builder, name);
    return *result ? NULL : build_register(builder, name, result);
}

static bool is_unset(const struct node_builder *builder, const char *name)
{
    node_t unwanted;
    if (convenience_has_value(convenience_find(builder->environment->history, name)))
        return false;

    struct error *no_register = build_any_register(builder, name + 1, &unwanted);
    error_free(no_register);
    return no_register != NULL;
}

// nvcc's registers are numbered, so a name such as $f900 is taken for one that is misspelt.
static bool looks_like_register(const char *name)
{
    return isdigit((unsigned char)name[strlen(name) - 1]);
}

struct error *convenience_check(const struct node_builder *builder, const char *text, node_t *result)
{
    *result = NULL;
    const char *changed = convenience_find_change(text);
    if (changed)
        return error_new("%.*s cannot be changed here. Only `set`, `print` and their kin change a variable: a device "
                         "condition is tested for many threads at once, and again when going back. Use a breakpoint's "
                         "`commands`, or count hits with `ignore`.",
                         (int)convenience_name_length(changed), changed);

    text = skip_spaces(text);
    size_t length = convenience_name_length(text);
    if (!length || *skip_spaces(text + length))
        return NULL;

    const char *name = arena_string(builder->arena, text, length);
    if (!looks_like_register(name) && is_unset(builder, name))
        *result = make_from_bytes(builder, type_builtin("void"), "");
    return NULL;
}

static struct error *parse_is_void(struct expression_parser *parser, uint64_t *answer)
{
    size_t length = convenience_name_length(parser->at);
    if (length && *skip_spaces(parser->at + length) == ')') {
        *answer = is_unset(&parser->builder, take_text(parser, length));
        return NULL;
    }

    node_t operand = NULL;
    TRY(parse_expression(parser, &operand));
    *answer = operand->type->kind == TYPE_VOID;
    return NULL;
}

// The string is read now, so a breakpoint's condition, which is compiled with no thread, cannot use the program's.
static struct error *parse_string_argument(struct expression_parser *parser, struct text *string)
{
    node_t operand = NULL;
    TRY(parse_expression(parser, &operand));

    struct subject subject = parser->builder.environment->subject;
    if (operand->kind != NODE_BYTES && !subject.thread.warp)
        return error_new("$_streq and $_strlen can read device memory only at a stop, and not in a condition.");
    return expression_string(operand, subject, string);
}

// After the opening parenthesis.
static struct error *parse_function_arguments(struct expression_parser *parser, const char *name, uint64_t *answer)
{
    if (string_equal(name, "$_isvoid"))
        return parse_is_void(parser, answer);
    if (!string_equal(name, "$_strlen") && !string_equal(name, "$_streq"))
        return error_new("%s is not supported outside a host frame. $_isvoid, $_streq and $_strlen are.", name);

    AUTO_TEXT struct text first = {0};
    TRY(parse_string_argument(parser, &first));
    *answer = first.length;
    if (string_equal(name, "$_strlen"))
        return NULL;

    AUTO_TEXT struct text second = {0};
    TRY(expect_token(parser, ","));
    TRY(parse_string_argument(parser, &second));
    *answer = string_equal(text_string(&first), text_string(&second));
    return NULL;
}

struct error *parse_convenience(struct expression_parser *parser, node_t *result)
{
    const struct node_builder *builder = &parser->builder;
    const char *name = take_text(parser, dollar_word_length(parser->at));
    const struct convenience *variable = convenience_find(builder->environment->history, name);
    if (variable && variable->type) {
        *result = make_from_bytes(builder, type_keep(builder->arena, variable->type), variable->bytes);
        return NULL;
    }
    if (convenience_has_value(variable))
        return error_new("%s has the type %s, which only host code knows.", name, variable->host_type);

    if (name[1] == '_' && accept_token(parser, "(")) {
        uint64_t answer = 0;
        TRY(parse_function_arguments(parser, name, &answer));
        *result = make_constant(builder, type_builtin("int"), answer);
        return expect_token(parser, ")");
    }

    struct error *no_register = build_any_register(builder, name + 1, result);
    if (!no_register || looks_like_register(name))
        return no_register;

    error_free(no_register);
    if (!convenience_name_length(name))
        return error_new("%s is a register of the host's, so only a host frame has it, and no variable can.", name);
    return error_new("%s has no value. Give it one first, as in `set %s = 0`.", name, name);
}
