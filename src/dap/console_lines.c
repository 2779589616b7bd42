// Judges a console line by its first word, by what follows that, and by whether the program has such a name.
#include "dap/console_lines.h"

#include <ctype.h>

#include "commands/builtin/tables.h"
#include "commands/interpreter.h"
#include "dap/program_names.h"

// What follows the first word.
enum sequel {
    SEQUEL_NOTHING,
    SEQUEL_OPERAND,  // As in "p x" or "n 3". No expression has two operands in a row.
    SEQUEL_PREFIX,   // As in "p *q" or "run -v". The sign is apart from the word, and against what comes next.
    SEQUEL_OPERATOR, // As in "k * TILE", "s[0]" or "b->x".
};

struct line_start {
    const char *word;
    size_t length;
    const struct command *command; // The one that the word names or abbreviates, or null.
    enum sequel sequel;
    const char *rest; // From the sequel on.
};

static bool starts_with_word_in(const char *text, const char *words)
{
    return word_index(words, text, name_length(text)) >= 0;
}

static bool starts_operand(const char *text)
{
    if (starts_with_word_in(text, "and|or|xor|bitand|bitor|not_eq|and_eq|or_eq|xor_eq"))
        return false;
    return name_length(text) || strchr("$@\"'{", *text);
}

// Passes a format such as the "/4w" of "x/4w p". It looks like a division, so only what follows can tell them apart.
static const char *skip_format(const char *text)
{
    const char *slash = skip_spaces(text);
    if (*slash != '/' || !name_length(slash + 1))
        return text;

    const char *end = slash + 1 + name_length(slash + 1);
    return isblank((unsigned char)*end) && *skip_spaces(end) ? end : text;
}

static enum sequel sequel_of(const char *text)
{
    const char *next = skip_spaces(text);
    if (!*next)
        return SEQUEL_NOTHING;
    if (!isblank((unsigned char)*text))
        return SEQUEL_OPERATOR;
    if (starts_operand(next))
        return SEQUEL_OPERAND;

    bool may_be_prefix = strchr("*&-+!~(./:", *next) && !starts_with(next, "->");
    size_t sign_length = strspn(next, "*&-+!~./:");
    bool is_spaced = sign_length && isspace((unsigned char)next[sign_length]);
    bool assigns = next[sign_length] == '=';
    return may_be_prefix && !is_spaced && !assigns ? SEQUEL_PREFIX : SEQUEL_OPERATOR;
}

static struct line_start read_start(const char *line)
{
    struct line_start start = {.word = line, .length = command_word_length(line)};
    struct error *error = command_find(command_tables, line, start.length, &start.command);
    if (error)
        start.command = NULL;
    error_free(error);

    const char *rest = line + start.length;
    if (start.command && starts_with(start.command->syntax, "[/"))
        rest = skip_format(rest);
    start.sequel = sequel_of(rest);
    start.rest = skip_spaces(rest);
    return start;
}

// `names` are separated by '|'.
static bool command_is(const struct line_start *start, const char *names)
{
    return word_index(names, start->command->name, strlen(start->command->name)) >= 0;
}

// The command `x` has no longer name, but is as likely a variable as any abbreviation is.
static bool is_full_name(const struct line_start *start)
{
    if (word_index("exit", start->word, start->length) >= 0)
        return true;
    return start->length > 1 && word_index(start->command->name, start->word, start->length) >= 0;
}

static enum line_kind classify_unknown_word(const struct line_start *start)
{
    bool is_operator = starts_with_word_in(start->word, "sizeof|alignof|not|compl|new");
    if (start->sequel == SEQUEL_OPERAND && isalpha((unsigned char)*start->word) && !is_operator)
        return LINE_EXPRESSION_OR_COMMAND;
    return LINE_EXPRESSION;
}

static enum line_kind classify_full_name(const struct frame *frame, const struct line_start *start)
{
    // These take any text, and nobody calls a variable by their names.
    if (command_is(start, "print|echo") && strchr(" \t/", start->word[start->length]) && *start->rest != '=')
        return LINE_COMMAND;
    if (start->sequel == SEQUEL_OPERAND)
        return LINE_COMMAND;
    if (start->sequel == SEQUEL_OPERATOR || frame_has_variable_named(frame, start->command->name))
        return LINE_EXPRESSION;

    // Many programs have a `start` in some other function, and the command would throw the run away.
    if (command_is(start, "start") && stack_sources_use_name(frame, start->command->name))
        return LINE_EXPRESSION;
    return LINE_COMMAND;
}

static enum line_kind classify_lone_abbreviation(const struct frame *frame, const struct line_start *start)
{
    AUTO_FREE char *word = strndup(start->word, start->length);
    bool destroys = command_is(start, "kill|run|start|quit|delete|disable|clear|cd");
    if (destroys || frame_has_variable_named(frame, word))
        return LINE_EXPRESSION;

    // A variable that is out of scope is still what the user means.
    return stack_sources_use_name(frame, word) ? LINE_EXPRESSION : LINE_COMMAND;
}

// As in "*0x1a0" or "../src/a.cu:7".
static bool is_address_or_file_line(const char *text)
{
    const char *colon = strchr(text, ':');
    bool is_file_line = colon && isdigit((unsigned char)colon[1]) && !memchr(text, '?', (size_t)(colon - text));
    return is_file_line || starts_with(text, "*0x");
}

static enum line_kind classify_abbreviation(const struct frame *frame, const struct line_start *start)
{
    if (start->sequel == SEQUEL_NOTHING)
        return classify_lone_abbreviation(frame, start);

    // After a command that takes no arguments, an operand is a slip such as "k TILE".
    if (start->sequel == SEQUEL_OPERAND)
        return *start->command->syntax ? LINE_COMMAND : LINE_EXPRESSION;
    if (start->sequel == SEQUEL_OPERATOR)
        return LINE_EXPRESSION;

    bool only_looks = command_is(start, "print|x|ptype|whatis|lanes|display|backtrace");
    bool names_place = start->command->completion == COMPLETE_PLACE && is_address_or_file_line(start->rest);
    return only_looks || names_place ? LINE_EXPRESSION_OR_COMMAND : LINE_EXPRESSION;
}

enum line_kind classify_line(const struct frame *frame, const char *line)
{
    struct line_start start = read_start(line);
    if (!start.command)
        return classify_unknown_word(&start);
    if (is_full_name(&start))
        return classify_full_name(frame, &start);
    return classify_abbreviation(frame, &start);
}

bool starts_with_block_word(const char *line)
{
    size_t length = command_word_length(line);
    bool is_alone = !line[length] || strchr("\r\n", line[length]);
    if (is_alone && word_index("commands|python|guile|compile|actions", line, length) >= 0)
        return true;
    return word_index("if|while|while-stepping", line, length) >= 0;
}

bool is_written_as_command(const char *line)
{
    struct line_start start = read_start(line);
    if (start.sequel == SEQUEL_OPERAND)
        return true;
    return start.command && is_full_name(&start) && start.sequel != SEQUEL_OPERATOR;
}
