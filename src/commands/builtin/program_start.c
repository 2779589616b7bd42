// The next run's arguments, redirections, environment and folder.
#include "commands/builtin/program_start.h"

#include <ctype.h>
#include <fcntl.h>
#include <unistd.h>
#include <wordexp.h>

#include "commands/arguments.h"
#include "commands/builtin/source_settings.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "debugger/surroundings.h"

// Arguments

typedef VEC(struct stream_redirection) redirection_list;

static struct error *expand_words(const char *text, wordexp_t *words)
{
    if (wordexp(text, words, WRDE_NOCMD) == 0)
        return NULL;
    return error_new("Cannot read those arguments. Quotes, variables, wildcards and redirection work, but pipes and "
                     "commands within them are not supported.");
}

static struct error *take_file(const char **text, struct arena *arena, const char **path)
{
    size_t length = quoted_word_length(*text, " \t<>&");
    wordexp_t words;
    TRY(expand_words(arena_string(arena, *text, length), &words));
    *path = words.we_wordc == 1 ? arena_format(arena, "%s", words.we_wordv[0]) : NULL;
    wordfree(&words);

    *text += length;
    return *path ? NULL : error_new("A redirection needs the name of one file. Here-documents are not supported.");
}

static const struct redirection_sign {
    const char *spelling;
    int stream;
    int open_flags;
    bool takes_errors; // Standard error goes there too.
} signs[] = {
    // Longer spellings come before their prefixes.
    {"&>>", STDOUT_FILENO, O_WRONLY | O_CREAT | O_APPEND, true},
    {"&>", STDOUT_FILENO, O_WRONLY | O_CREAT | O_TRUNC, true},
    {">&", STDOUT_FILENO, O_WRONLY | O_CREAT | O_TRUNC, true},
    {">>", STDOUT_FILENO, O_WRONLY | O_CREAT | O_APPEND},
    {">|", STDOUT_FILENO, O_WRONLY | O_CREAT | O_TRUNC},
    {">", STDOUT_FILENO, O_WRONLY | O_CREAT | O_TRUNC},
    {"<>", STDIN_FILENO, O_RDWR | O_CREAT},
    {"<", STDIN_FILENO, O_RDONLY},
};

// Gives the sign that comes next, perhaps after a stream's number, or null.
static const struct redirection_sign *find_sign(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    for (const struct redirection_sign *sign = signs; sign < signs + COUNT_OF(signs); sign++)
        if (starts_with(text + digits, sign->spelling) && (!digits || *sign->spelling != '&'))
            return sign;
    return NULL;
}

static struct error *take_stream(const char **text, int *stream)
{
    char *end;
    unsigned long number = strtoul(*text, &end, 10);
    if (number > STDERR_FILENO)
        return error_new("Only the streams 0, 1 and 2 can be redirected.");
    *stream = (int)number;
    *text = end;
    return NULL;
}

static struct error *take_redirection(const char **text, const struct redirection_sign *sign, struct arena *arena,
                                      redirection_list *redirections)
{
    struct stream_redirection redirection = {.stream = sign->stream, .open_flags = sign->open_flags};
    if (isdigit((unsigned char)**text))
        TRY(take_stream(text, &redirection.stream));
    *text = skip_spaces(*text + strlen(sign->spelling));

    bool may_follow = string_equal(sign->spelling, ">&");
    if (may_follow && **text == '-')
        return error_new("Closing a stream is not supported. Redirect it to /dev/null.");
    if (may_follow && quoted_word_length(*text, " \t<>&") &&
        strspn(*text, "0123456789") == quoted_word_length(*text, " \t<>&"))
        TRY(take_stream(text, &redirection.other));
    else
        TRY(take_file(text, arena, &redirection.path));

    VEC_PUSH(*redirections, redirection);
    if (sign->takes_errors && redirection.path)
        VEC_PUSH(*redirections, {.stream = STDERR_FILENO, .other = redirection.stream});
    return NULL;
}

static struct error *read_arguments(struct interpreter *interpreter, const char *text, struct arena *arena,
                                    redirection_list *redirections)
{
    AUTO_TEXT struct text rest = {0};
    for (const char *at = text; *at; at = skip_spaces(at)) {
        const struct redirection_sign *sign = find_sign(at);
        size_t length = MAX(quoted_word_length(at, " \t<>&"), 1);
        if (sign) {
            TRY(take_redirection(&at, sign, arena, redirections));
        } else {
            text_format(&rest, "%.*s ", (int)length, at);
            at += length;
        }
    }

    wordexp_t words;
    TRY(expand_words(text_string(&rest), &words));
    interpreter_set_program_arguments(interpreter, words.we_wordv);
    wordfree(&words);

    debugger_set_redirections(interpreter->debugger, redirections->items, redirections->count);
    interpreter->typed_arguments = arena_format(&interpreter->arena, "%s", text);
    return NULL;
}

struct error *set_arguments(struct interpreter *interpreter, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    redirection_list redirections = {0};
    struct error *error = read_arguments(interpreter, text, &arena, &redirections);
    VEC_FREE(redirections);
    return error;
}

struct error *show_arguments(struct interpreter *interpreter, const char *text)
{
    AUTO_TEXT struct text joined = {0};
    for (char *const *word = interpreter_program_arguments(interpreter); *word; word++)
        text_format(&joined, "%s%s", joined.length ? " " : "", *word);

    sink_print(interpreter->out, "Argument list to give program being debugged when it is started is \"%s\".\n",
               interpreter->typed_arguments ? interpreter->typed_arguments : text_string(&joined));
    return NULL;
}

// The environment

// The text is "NAME [=] VALUE".
struct error *set_environment(struct interpreter *interpreter, const char *text)
{
    size_t length = strcspn(text, " \t=");
    if (!length)
        return error_new("Give a name and a value, as in `set environment OMP_NUM_THREADS = 1`.");

    const char *value = skip_spaces(text + length);
    if (*value == '=')
        value = skip_spaces(value + 1);
    AUTO_FREE char *name = strndup(text, length);
    debugger_set_environment(interpreter->debugger, name, value);
    return NULL;
}

struct error *show_environment(struct interpreter *interpreter, const char *text)
{
    size_t length = strlen(text);
    for (char *const *entry = debugger_environment(interpreter->debugger); *entry; entry++) {
        if (!length) {
            sink_print(interpreter->out, "%s\n", *entry);
        } else if (starts_with(*entry, text) && (*entry)[length] == '=') {
            sink_print(interpreter->out, "%s = %s\n", text, *entry + length + 1);
            return NULL;
        }
    }

    if (length)
        sink_print(interpreter->out, "Environment variable \"%s\" not defined.\n", text);
    return NULL;
}

static struct error *unset(struct interpreter *interpreter, const char *argument, int variant)
{
    if (take_abbreviation(&argument, "substitute-path"))
        return unset_substitute_path(interpreter, argument);
    if (!take_abbreviation(&argument, "environment"))
        return error_of_kind(ERROR_UNKNOWN_ARGUMENT, "`unset %s` is not supported. \"help unset\" says what is.",
                             argument);

    debugger_set_environment(interpreter->debugger, *argument ? argument : NULL, NULL);
    return NULL;
}

// Folders

struct error *set_program_folder(struct interpreter *interpreter, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    const char *folder = NULL;
    if (*text)
        TRY(take_last_path(text, &arena, &folder));
    debugger_set_program_folder(interpreter->debugger, folder);
    return NULL;
}

struct error *show_program_folder(struct interpreter *interpreter, const char *text)
{
    const char *folder = debugger_program_folder(interpreter->debugger);
    if (folder)
        sink_print(interpreter->out, "The program starts in \"%s\".\n", folder);
    else
        sink_print(interpreter->out, "The program starts in warpstep's own folder.\n");
    return NULL;
}

static struct error *change_folder(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    const char *folder;
    TRY(take_last_path(*argument && !string_equal(argument, "~") ? argument : "~/", &arena, &folder));
    return debugger_change_folder(interpreter->debugger, folder);
}

static struct error *print_folder(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    if (!folder)
        return error_new("The working directory no longer exists.");
    sink_print(interpreter->out, "Working directory %s.\n", folder);
    return NULL;
}

const struct command program_start_commands[] = {
    {"unset", .run = unset, .gives_way = true, .syntax = "environment [NAME] | substitute-path [FROM]",
     .help = "Remove one of the next run's environment variables or one substitution, or all."},
    {"cd", .run = change_folder, .gives_way = true, .syntax = "[FOLDER]",
     .help = "Change the working folder of warpstep, and so of the next run."},
    {"pwd", .run = print_folder, .gives_way = true, .syntax = "", .help = "Name the working folder."},
    {0},
};
