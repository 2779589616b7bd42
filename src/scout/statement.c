// Cuts a function's text into pieces. Operands are kept as text, so the scout can pass on any that it has no need to
// understand.
#include "scout/statement.h"

#include <ctype.h>

#define WHITE_SPACE " \t\n"

static const char *skip_white_space(const char *text)
{
    return text + strspn(text, WHITE_SPACE);
}

static const char *skip_word(const char *text)
{
    return text + strcspn(text, WHITE_SPACE ";");
}

static const char *skip_opcode(const char *text)
{
    text += strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:");
    text = skip_white_space(text);

    // Modifiers may stand apart.
    while (*text == '.')
        text = skip_white_space(skip_word(text));
    return text;
}

// Gives the semicolon, or the first comma that is in no brackets.
static const char *find_operand_end(const char *text)
{
    for (int depth = 0; *text && *text != ';'; text++) {
        if (*text == ',' && depth == 0)
            break;
        if (strchr("([{", *text))
            depth++;
        else if (strchr(")]}", *text))
            depth--;
    }
    return text;
}

const char *statement_split(const struct ptx_module *module, const struct ptx_instruction *instruction,
                            struct arena *arena, struct ptx_statement *statement)
{
    *statement = (struct ptx_statement){instruction, .opcode = instruction->parsed->text};
    const char *text = module->text + instruction->address;

    if (instruction->guard) {
        const char *guard = skip_spaces(text) + strlen("@");
        text = skip_word(guard);
        statement->guard = arena_string(arena, guard, (size_t)(text - guard));
    }
    text = skip_opcode(skip_white_space(text));

    for (unsigned i = 0; *text && *text != ';'; i++) {
        const char *end = i == MOST_OPERANDS - 1 ? strchrnul(text, ';') : find_operand_end(text);
        statement->operands[i] = arena_string(arena, text, (size_t)(end - text));
        text = skip_white_space(*end == ',' ? end + 1 : end);
    }
    return *text == ';' ? text + 1 : text;
}

void statement_write(const struct ptx_statement *statement, struct text *text)
{
    if (statement->guard)
        text_format(text, "@%s", statement->guard);
    text_format(text, " %s", statement->opcode);
    for (unsigned i = 0; i < MOST_OPERANDS && statement->operands[i]; i++)
        text_format(text, "%s %s", i ? "," : "", statement->operands[i]);
    text_add(text, ";\n");
}

static bool is_directive(const char *text, const char *name)
{
    return starts_with(text, name) && isspace((unsigned char)text[strlen(name)]);
}

// ".loc FILE LINE COLUMN" has no semicolon. After a comma, the rest of its line describes an inlined call.
static const char *skip_location(const char *text)
{
    char *rest = (char *)text + strlen(".loc");
    for (int i = 0; i < 3; i++)
        strtoul(rest, &rest, 10);

    bool is_inlined = rest[strspn(rest, " \t")] == ',';
    return is_inlined ? strchrnul(rest, '\n') : rest;
}

void copy_between_statements(const char *start, const char *end, struct text *text)
{
    const char *at = start;
    while (at < end) {
        if (starts_with(at, "//")) {
            at = strchrnul(at, '\n');
        } else if (is_directive(at, ".loc")) {
            at = skip_location(at);
        } else if (is_directive(at, ".shared") || is_directive(at, ".global") || is_directive(at, ".const")) {
            at = strchrnul(at, ';') + 1;
        } else {
            text_append(text, at, 1);
            at++;
        }
    }
}
