#include "dap/configuration.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <wordexp.h>

static struct error *check_types(json_t *arguments)
{
    enum {
        STRING = 1 << JSON_STRING,
        LIST = 1 << JSON_ARRAY,
        OBJECT = 1 << JSON_OBJECT,
        FLAG = 1 << JSON_TRUE | 1 << JSON_FALSE
    };
    static const struct {
        const char *keys, *wanted;
        unsigned types;
    } kinds[] = {
        {"program|capture|cwd|device|envFile|onAPIError|console|nvcc", "a string", STRING},
        {"args|options|nvccArgs", "a list of strings, or one string", STRING | LIST},
        {"initCommands|environment", "a list", LIST},
        {"env|sourceFileMap", "an object", OBJECT},
        {"stopAtEntry|breakOnLaunch|noDebug", "true or false", FLAG},
    };
    const char *key;
    json_t *value;
    json_object_foreach(arguments, key, value) {
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            // Lua and Lisp have one empty value for lists and objects.
            unsigned type = 1U << json_typeof(value);
            type = type & (LIST | OBJECT) && !json_array_size(value) && !json_object_size(value) ? LIST | OBJECT : type;
            if (word_index(kinds[i].keys, key, strlen(key)) >= 0 && !(kinds[i].types & type))
                return error_new("\"%s\" must be %s.", key, kinds[i].wanted);
        }
    }
    return NULL;
}

static struct error *split_words(struct arena *arena, const char *key, const char *text, word_list *words)
{
    wordexp_t split;
    if (wordexp(text, &split, WRDE_NOCMD) != 0)
        return error_new("Cannot split \"%s\". Quotes, variables, wildcards and a final <FILE or >FILE work; for "
                         "anything else, give a list of strings.",
                         key);
    for (size_t i = 0; i < split.we_wordc; i++)
        VEC_PUSH(*words, arena_format(arena, "%s", split.we_wordv[i]));
    wordfree(&split);
    return NULL;
}

static struct error *read_words(struct arena *arena, json_t *arguments, const char *key, word_list *words)
{
    if (json_word(arguments, key))
        return split_words(arena, key, json_word(arguments, key), words);
    JSON_EACH(word, json_object_get(arguments, key)) {
        if (!json_is_string(word))
            return error_new("\"%s\" must hold only strings.", key);
        VEC_PUSH(*words, arena_format(arena, "%s", json_string_value(word)));
    }
    return NULL;
}

// The length of the text before its first redirection.
static size_t before_redirection(const char *text)
{
    size_t at = 0;
    for (char quote = 0; text[at] && (quote || !strchr("<>", text[at])); at++) {
        if (text[at] == '\\' && quote != '\'' && text[at + 1])
            at++;
        else if (text[at] == '\'' || text[at] == '"')
            quote = !quote ? text[at] : quote == text[at] ? '\0' : quote;
    }
    return at;
}

// cuda-gdb gives a string of arguments to a shell, so configurations for it redirect there.
static struct error *read_command_line(const char *text, struct configuration *result)
{
    for (char **file = NULL;;) {
        size_t length = before_redirection(text), first = result->arguments.count;
        if (text[length] && length && isdigit((unsigned char)text[length - 1]) &&
            (length == 1 || text[length - 2] == ' '))
            return error_new("\"args\" can redirect only with <FILE, >FILE and >>FILE.");
        TRY(split_words(&result->arena, "args", arena_string(&result->arena, text, length), &result->arguments));
        if (file && result->arguments.count == first)
            return error_new("A redirection in \"args\" names no file.");
        if (file) {
            *file = result->arguments.items[first];
            VEC_REMOVE(result->arguments, first);
        }
        text += length;
        if (!*text)
            return NULL;
        file = *text == '<' ? &result->input : &result->output;
        result->appends |= starts_with(text, ">>");
        text += starts_with(text, ">>") ? 2 : 1;
    }
}

static char *read_path(struct arena *arena, struct paths *paths, json_t *arguments, const char *key)
{
    AUTO_FREE char *path = json_word(arguments, key) ? path_on_this_machine(paths, json_word(arguments, key)) : NULL;
    const char *home = getenv("HOME");
    bool at_home = path && home && starts_with(path, "~/");
    return path ? arena_format(arena, "%s%s", at_home ? home : "", path + at_home) : NULL;
}

static void add_environment_line(struct configuration *result, const char *line)
{
    int prefix = word_index("export|set|unset", line, strcspn(line, " \t"));
    line = prefix < 0 ? line : skip_spaces(line + strcspn(line, " \t"));
    int name = (int)strcspn(line, "= \t\r\n");
    const char *value = strchr(line, '=') ? skip_spaces(strchr(line, '=') + 1) : "";
    int length = (int)strlen(value);
    while (length && isspace((unsigned char)value[length - 1]))
        length--;
    int quotes = length >= 2 && strchr("'\"", value[0]) && value[length - 1] == value[0];
    if (prefix == 2)
        VEC_PUSH(result->environment, arena_format(&result->arena, "%.*s", name, line));
    else if (*line != '#' && strchr(line, '='))
        VEC_PUSH(result->environment,
                 arena_format(&result->arena, "%.*s=%.*s", name, line, length - 2 * quotes, value + quotes));
}

static struct error *read_environment_file(struct configuration *result, const char *path)
{

    FILE *file = fopen(path, "re");
    if (!file)
        return error_new("Cannot read the \"envFile\" %s: %s.", path, strerror(errno));
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) >= 0;)
        add_environment_line(result, skip_spaces(line));
    fclose(file);
    return NULL;
}

static struct error *add_variable(struct configuration *result, const char *name, const json_t *value)
{
    if (!name || !*name || strchr(name, '=') || !(json_is_string(value) || json_is_null(value)))
        return error_new("An environment variable needs a name, and a string for its value.");
    VEC_PUSH(result->environment, json_is_null(value)
                                      ? arena_format(&result->arena, "%s", name)
                                      : arena_format(&result->arena, "%s=%s", name, json_string_value(value)));
    return NULL;
}

static struct error *read_environment(json_t *arguments, struct paths *paths, struct configuration *result)
{
    const char *name, *file = read_path(&result->arena, paths, arguments, "envFile");
    json_t *value;
    if (file)
        TRY(read_environment_file(result, file));
    JSON_EACH(entry, json_object_get(arguments, "environment"))
        TRY(add_variable(result, json_word(entry, "name"), json_object_get(entry, "value")));
    json_object_foreach(json_object_get(arguments, "env"), name, value)
        TRY(add_variable(result, name, value));
    return NULL;
}

static struct error *read_folder_map(json_t *map, struct paths *paths)
{
    const char *from;
    json_t *to;
    json_object_foreach(map, from, to)
        if (!*from || !json_word(map, from))
            return error_new("\"sourceFileMap\" maps a folder's name to a folder's name; \"%s\" does not.", from);
    paths_set_folders(paths, map);
    return NULL;
}

static struct error *read_choice(json_t *arguments, const char *key, const char *choices, int *result)
{
    const char *word = json_word(arguments, key);
    *result = word ? word_index(choices, word, strlen(word)) : 0;
    return *result < 0 ? error_new("\"%s\" must be one of %s, not \"%s\".", key, choices, word) : NULL;
}

static void apply_environment(const word_list *entries)
{
    VEC_EACH(entry, *entries) {
        const char *equals = strchr(*entry, '=');
        AUTO_FREE char *name = strndup(*entry, strcspn(*entry, "="));
        if (equals)
            setenv(name, equals + 1, true);
        else
            unsetenv(name);
    }
}

static struct error *enter_surroundings(json_t *arguments, struct paths *paths, struct configuration *result)
{
    const char *wanted = read_path(&result->arena, paths, arguments, "cwd");
    if (wanted && chdir(wanted) != 0)
        return error_new("Cannot use %s as \"cwd\": %s.", wanted, strerror(errno));
    AUTO_FREE char *folder = getcwd(NULL, 0);
    if (folder)
        setenv("PWD", folder, true);
    TRY(read_environment(arguments, paths, result));
    apply_environment(&result->environment);
    return NULL;
}

struct error *configuration_enter(json_t *arguments, struct paths *paths, struct configuration *result)
{
    int console, on_api_error;
    *result = (struct configuration){.stops_at_entry = json_flag(arguments, "stopAtEntry"),
                                     .breaks_on_launch = json_flag(arguments, "breakOnLaunch"),
                                     .only_runs = json_flag(arguments, "noDebug")};
    struct arena *arena = &result->arena;
    TRY(check_types(arguments));
    TRY(read_folder_map(json_object_get(arguments, "sourceFileMap"), paths));
    TRY(read_choice(arguments, "console", "internalConsole|integratedTerminal|externalTerminal", &console));
    TRY(read_choice(arguments, "onAPIError", "ignore|hide|stop", &on_api_error));
    result->console = console;
    result->api_failures =
        (enum api_failures[]){FAILURES_WARNED_OF, FAILURES_IGNORED, FAILURES_STOPPED_AT}[on_api_error];
    result->program = read_path(arena, paths, arguments, "program");
    result->capture = read_path(arena, paths, arguments, "capture");

    result->compiler = read_path(arena, paths, arguments, "nvcc");
    if (!result->program && !result->capture)
        return error_new("Name what to debug: a \"program\", which may be a .cu file, or a \"capture\".");
    TRY(enter_surroundings(arguments, paths, result)); // First, for the wildcards and variables in what follows.
    TRY(json_word(arguments, "args") ? read_command_line(json_word(arguments, "args"), result)
                                     : read_words(arena, arguments, "args", &result->arguments));
    if (json_word(arguments, "device"))
        VEC_PUSH(result->options, arena_format(arena, "--device=%s", json_word(arguments, "device")));
    TRY(read_words(arena, arguments, "options", &result->options));
    TRY(read_words(arena, arguments, "nvccArgs", &result->compiler_arguments));
    return read_words(arena, arguments, "initCommands", &result->commands);
}

void configuration_release(struct configuration *configuration)
{
    VEC_FREE(configuration->arguments);
    VEC_FREE(configuration->options);
    VEC_FREE(configuration->compiler_arguments);
    VEC_FREE(configuration->commands);
    VEC_FREE(configuration->environment);
    arena_release(&configuration->arena);
    *configuration = (struct configuration){0};
}

void surroundings_save(struct surroundings *surroundings)
{
    *surroundings = (struct surroundings){.folder = getcwd(NULL, 0)};
    for (char **entry = environ; *entry; entry++)
        VEC_PUSH(surroundings->environment, arena_format(&surroundings->arena, "%s", *entry));
}

void surroundings_restore(const struct surroundings *surroundings)
{
    int failed = surroundings->folder ? chdir(surroundings->folder) : 0; // Then only relative paths fail, by name.
    (void)failed;
    clearenv();
    apply_environment(&surroundings->environment);
}

void surroundings_release(struct surroundings *surroundings)
{
    free(surroundings->folder);
    VEC_FREE(surroundings->environment);
    arena_release(&surroundings->arena);
}
