// Counts the blocks that lines open and close.
#include "commands/statements.h"

#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/definitions.h"
#include "commands/interpreter.h"
#include "commands/unsupported.h"

enum { INDENT = 2 };

static enum body_kind body_kind_of(const struct interpreter *interpreter, const char *line)
{
    AUTO_ARENA struct arena arena = {0};
    line = expand_alias(interpreter, line, &arena);

    const struct command *command;
    struct error *unknown = command_find(command_tables, line, command_word_length(line), &command);
    enum body_kind kind = unknown ? unsupported_body_kind(line) : command->body;
    error_free(unknown);
    return kind;
}

static void add_to_body(struct statement_reader *reader, size_t level, const char *line)
{
    if (reader->depth > DEEPEST_BLOCK || reader->body.length + strlen(line) > LARGEST_BLOCK)
        reader->is_too_large = true;
    if (!reader->is_too_large)
        text_format(&reader->body, "%*s%s\n", (int)level * INDENT, "", line);
}

static struct error *close_block(struct statement_reader *reader, struct arena *arena, struct statement *statement)
{
    reader->is_in_text = false;
    reader->depth--;
    if (reader->depth) {
        add_to_body(reader, reader->depth - 1, "end");
        return NULL;
    }

    struct statement whole = {arena_format(arena, "%s", text_string(&reader->line)),
                              arena_format(arena, "%s", text_string(&reader->body))};
    bool is_too_large = reader->is_too_large;
    TRY(reader_finish(reader));
    if (is_too_large)
        return error_new("`%s` was not run. A block may have up to %d bytes, and nest %d deep.", whole.line,
                         LARGEST_BLOCK, DEEPEST_BLOCK);
    *statement = whole;
    return NULL;
}

// gdb would not close a block at "end # A comment", but nobody means anything else by it.
static bool is_keyword(const char *line, const char *keyword)
{
    return take_word(&line, keyword) && (!*line || *line == '#');
}

struct error *reader_take_line(struct statement_reader *reader, const struct interpreter *interpreter, const char *line,
                               struct arena *arena, struct statement *statement)
{
    *statement = (struct statement){0};
    const char *command = trim_spaces(line, arena);
    if (reader->depth && is_keyword(command, "end"))
        return close_block(reader, arena, statement);
    if (reader->is_in_text) {
        add_to_body(reader, 0, line);
        return NULL;
    }
    if (!*command || *command == '#')
        return NULL;

    enum body_kind kind = body_kind_of(interpreter, command);
    if (reader->depth && is_keyword(command, "else"))
        add_to_body(reader, MAX(reader->depth, 2) - 2, "else");
    else if (reader->depth)
        add_to_body(reader, reader->depth - 1, command);
    else if (kind != BODY_NONE)
        text_add(&reader->line, command);
    else
        statement->line = command;

    reader->depth += kind != BODY_NONE;
    reader->is_in_text = kind == BODY_TEXT;
    return NULL;
}

struct error *reader_finish(struct statement_reader *reader)
{
    struct error *error = NULL;
    if (reader->depth)
        error = error_new("`%s` has no `end`, so none of it was run.", text_string(&reader->line));
    else if (reader->continued.length)
        error = error_new("The last line ends in a backslash, so it was not run.");

    text_release(&reader->line);
    text_release(&reader->body);
    text_release(&reader->continued);
    *reader = (struct statement_reader){0};
    return error;
}

struct statement_list split_body(const struct interpreter *interpreter, const char *body, struct arena *arena)
{
    VEC(struct statement) statements = {0};
    struct statement_reader reader = {0};
    while (*body) {
        size_t length = strcspn(body, "\n");
        struct statement statement;

        // The body has been read once already, so it is within the limits and its blocks are closed.
        error_free(reader_take_line(&reader, interpreter, arena_string(arena, body, length), arena, &statement));
        if (statement.line)
            VEC_PUSH(statements, statement);
        body += length + (body[length] == '\n');
    }
    error_free(reader_finish(&reader));

    struct statement_list list = {.count = statements.count};
    if (statements.count)
        list.items = VEC_TO_ARENA(arena, statements);
    VEC_FREE(statements);
    return list;
}

void add_indented(const char *body, const char *margin, struct text *text)
{
    while (*body) {
        size_t length = strcspn(body, "\n");
        text_format(text, "%s%.*s\n", margin, (int)length, body);
        body += length + (body[length] == '\n');
    }
}
