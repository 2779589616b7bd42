// Works out what kind of word a line ends in, and gathers the names that it could become.
#include "commands/completion.h"

#include <ctype.h>

#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "debugger/breakpoints/names.h"
#include "debugger/focus.h"

static const char *const builtin_variables[] = {"threadIdx", "blockIdx", "blockDim", "gridDim"};

struct completer {
    struct debugger *debugger;
    const char *line;
    const char *word; // The end of the line, which is being completed.
    struct completions *result;
};

static void offer(void *context, const char *name)
{
    struct completer *completer = context;
    struct completions *result = completer->result;
    if (!starts_with(name, completer->word))
        return;

    VEC_EACH(match, result->matches)
        if (string_equal(*match, name))
            return;
    VEC_PUSH(result->matches, arena_format(&result->arena, "%s", name));
}

static void offer_commands(struct completer *completer, const struct command_table *tables)
{
    for (const struct command_table *table = tables; table->commands; table++)
        for (const struct command *command = table->commands; command->name; command++)
            offer(completer, command->name);
}

// Goes back from `end` over letters, digits and the `others`, but not beyond the start of the line.
static const char *find_start(const char *line, const char *end, const char *others)
{
    const char *start = end;
    while (start > line && (isalnum((unsigned char)start[-1]) || strchr(others, start[-1])))
        start--;
    return start;
}

// Gives the "." or "->" that comes just before the word, or null.
static const char *find_member_operator(const char *line, const char *word)
{
    if (word - line >= 1 && word[-1] == '.')
        return word - 1;
    if (word - line >= 2 && starts_with(word - 2, "->"))
        return word - 2;
    return NULL;
}

// After "p.pos." or "q->", offers the members of what comes before the operator.
static void offer_members(struct completer *completer, const char *member_operator)
{
    struct arena *arena = &completer->result->arena;
    const char *start = find_start(completer->line, member_operator, "_.[]->$");
    const char *object = arena_string(arena, start, (size_t)(member_operator - start));

    struct environment environment = debugger_selected_environment(completer->debugger);
    const struct type *type = NULL;
    struct error *error = expression_type_of(object, &environment, arena, &type);
    if (error) {
        error_free(error);
        return;
    }
    if (type->kind == TYPE_POINTER)
        type = type->target;
    if (!type || type->kind != TYPE_STRUCT)
        return;

    size_t count;
    const struct member *members = type_members(type, &count);
    for (size_t i = 0; i < count; i++)
        if (members[i].name)
            offer(completer, members[i].name);
}

static void offer_for_expression(struct completer *completer)
{
    const char *member_operator = find_member_operator(completer->line, completer->word);
    if (member_operator) {
        offer_members(completer, member_operator);
        return;
    }

    debugger_visit_names(completer->debugger, false, offer, completer);
    for (size_t i = 0; i < COUNT_OF(builtin_variables); i++)
        offer(completer, builtin_variables[i]);
}

static enum completion completion_for(const char *line)
{
    size_t length = command_word_length(line);
    if (!line[length])
        return COMPLETE_COMMAND;

    const struct command *command;
    struct error *error = command_find(command_tables, line, length, &command);
    if (error) {
        error_free(error);
        return COMPLETE_NOTHING;
    }

    bool is_in_condition = command->completion == COMPLETE_PLACE && strstr(line, " if ");
    return is_in_condition ? COMPLETE_EXPRESSION : command->completion;
}

struct completions complete_line(const struct interpreter *interpreter, const char *line)
{
    // Dots and hyphens are operators in an expression, but are part of the names of files and commands.
    enum completion kind = completion_for(line);
    const char *word = find_start(line, line + strlen(line), kind == COMPLETE_EXPRESSION ? "_:" : "_:.-");

    struct completions result = {.typed_length = strlen(word)};
    struct completer completer = {.debugger = interpreter->debugger, .line = line, .word = word, .result = &result};
    switch (kind) {
    case COMPLETE_NOTHING:
        break;
    case COMPLETE_COMMAND:
        offer_commands(&completer, command_tables);
        VEC_EACH(definition, interpreter->definitions)
            offer(&completer, (*definition)->name);
        break;
    case COMPLETE_INFO:
        offer_commands(&completer, info_tables);
        break;
    case COMPLETE_PLACE:
        debugger_visit_names(interpreter->debugger, true, offer, &completer);
        break;
    case COMPLETE_EXPRESSION:
        offer_for_expression(&completer);
        break;
    }
    return result;
}

void completions_release(struct completions *completions)
{
    VEC_FREE(completions->matches);
    arena_release(&completions->arena);
}
