// Checks and reads the members of a launch configuration.
#include "dap/configuration.h"

#include "dap/environment.h"
#include "dap/python.h"

// Sets of JSON types.
enum {
    TAKES_STRING = 1 << JSON_STRING,
    TAKES_LIST = 1 << JSON_ARRAY,
    TAKES_OBJECT = 1 << JSON_OBJECT,
    TAKES_FLAG = 1 << JSON_TRUE | 1 << JSON_FALSE,
};

// Other members are left alone, because editors add their own.
static const struct {
    const char *keys, *wanted;
    unsigned types;
} member_types[] = {
    {"program|capture|core|cwd|device|envFile|onAPIError|console|nvcc|python", "a string", TAKES_STRING},
    {"args|options|nvccArgs|visualizerFile", "a list of strings, or one string", TAKES_STRING | TAKES_LIST},
    {"initCommands|environment", "a list", TAKES_LIST},
    {"env|sourceFileMap", "an object", TAKES_OBJECT},
    {"stopAtEntry|breakOnLaunch|justMyCode|noDebug|waitForDebugger|runHistory", "true or false", TAKES_FLAG},
};

// Lua and Lisp have one empty value for lists and objects, so an empty one may stand for either.
static unsigned possible_types(const json_t *value)
{
    bool is_empty_list = json_is_array(value) && !json_array_size(value);
    bool is_empty_object = json_is_object(value) && !json_object_size(value);
    if (is_empty_list || is_empty_object)
        return TAKES_LIST | TAKES_OBJECT;
    return 1U << json_typeof(value);
}

static struct error *check_types(json_t *arguments)
{
    const char *key;
    json_t *value;
    json_object_foreach(arguments, key, value) {
        for (size_t i = 0; i < COUNT_OF(member_types); i++) {
            bool applies = word_index(member_types[i].keys, key, strlen(key)) >= 0;
            if (applies && !(member_types[i].types & possible_types(value)))
                return error_new("\"%s\" must be %s.", key, member_types[i].wanted);
        }
    }
    return NULL;
}

static struct error *read_folder_map(json_t *map, struct paths *paths)
{
    const char *from;
    json_t *to;
    json_object_foreach(map, from, to) {
        if (!*from || !json_word(map, from))
            return error_new("\"sourceFileMap\" maps a folder's name to a folder's name; \"%s\" does not.", from);
    }

    paths_set_folders(paths, map);
    return NULL;
}

// Gives the position of a member's word among `choices`. The first is the default.
static struct error *read_choice(json_t *arguments, const char *key, const char *choices, int *position)
{
    const char *word = json_word(arguments, key);
    *position = word ? word_index(choices, word, strlen(word)) : 0;
    if (*position < 0)
        return error_new("\"%s\" must be one of %s, not \"%s\".", key, choices, word);
    return NULL;
}

static struct error *read_choices(json_t *arguments, struct debug_configuration *result)
{
    static const enum console consoles[] = {CONSOLE_DEBUG, CONSOLE_INTEGRATED, CONSOLE_EXTERNAL};
    int position;
    TRY(read_choice(arguments, "console", "internalConsole|integratedTerminal|externalTerminal", &position));
    result->console = consoles[position];

    // These are cuda-gdb's words, in which "ignore" still warns.
    static const enum api_failures failures[] = {FAILURES_WARNED_OF, FAILURES_IGNORED, FAILURES_STOPPED_AT};
    TRY(read_choice(arguments, "onAPIError", "ignore|hide|stop", &position));
    result->api_failures = failures[position];
    return NULL;
}

static char *local_path(const char *given, struct paths *paths, struct arena *arena)
{
    AUTO_FREE char *path = path_on_this_machine(paths, given);
    const char *home = getenv("HOME");
    if (home && starts_with(path, "~/"))
        return arena_format(arena, "%s%s", home, path + strlen("~"));
    return arena_format(arena, "%s", path);
}

// Gives null if the member is not there.
static char *read_path(json_t *arguments, const char *key, struct paths *paths, struct arena *arena)
{
    const char *given = json_word(arguments, key);
    return given ? local_path(given, paths, arena) : NULL;
}

// One string is one path, which may have spaces.
static struct error *read_natvis_files(json_t *arguments, struct paths *paths, struct debug_configuration *result)
{
    char *only = read_path(arguments, "visualizerFile", paths, &result->arena);
    if (only)
        VEC_PUSH(result->natvis_files, only);

    size_t index;
    json_t *path;
    json_array_foreach(json_object_get(arguments, "visualizerFile"), index, path)
    {
        if (!json_is_string(path))
            return error_new("\"visualizerFile\" must be a list of strings, or one string.");
        VEC_PUSH(result->natvis_files, local_path(json_string_value(path), paths, &result->arena));
    }
    return NULL;
}

static struct error *read_word_lists(json_t *arguments, struct debug_configuration *result)
{
    struct arena *arena = &result->arena;
    TRY(read_program_arguments(arguments, arena, &result->arguments, &result->redirections));

    const char *device = json_word(arguments, "device");
    if (device)
        VEC_PUSH(result->options, arena_format(arena, "--device=%s", device));
    if (json_flag(arguments, "waitForDebugger"))
        VEC_PUSH(result->options, arena_format(arena, "--wait-for-debugger"));
    TRY(read_words(arguments, "options", arena, &result->options));

    TRY(read_words(arguments, "nvccArgs", arena, &result->compiler_arguments));

    if (json_object_get(arguments, "runHistory")) {
        const char *choice = json_flag(arguments, "runHistory") ? "on" : "off";
        VEC_PUSH(result->commands, arena_format(arena, "set history run %s", choice));
    }
    return read_words(arguments, "initCommands", arena, &result->commands);
}

struct error *configuration_enter(json_t *arguments, struct paths *paths, struct debug_configuration *result)
{
    *result = (struct debug_configuration){.stops_at_entry = json_flag(arguments, "stopAtEntry"),
                                           .breaks_on_launch = json_flag(arguments, "breakOnLaunch"),
                                           .enters_libraries = json_is_false(json_object_get(arguments, "justMyCode")),
                                           .only_runs = json_flag(arguments, "noDebug")};
    TRY(check_types(arguments));
    TRY(read_folder_map(json_object_get(arguments, "sourceFileMap"), paths));
    TRY(read_choices(arguments, result));

    struct arena *arena = &result->arena;
    result->program = read_path(arguments, "program", paths, arena);
    result->capture = read_path(arguments, "capture", paths, arena);
    result->core = read_path(arguments, "core", paths, arena);
    result->compiler = read_path(arguments, "nvcc", paths, arena);
    if (result->core) // A dump cannot run, and has only the one stop.
        result->only_runs = result->stops_at_entry = result->breaks_on_launch = false;
    if (!result->program && !result->capture && !result->core)
        return error_new(
            "Name what to debug: a \"program\", which may be a .cu or .py file, a \"capture\" or a \"core\".");

    // The folder and the variables come before the words, whose wildcards and variables are expanded with them.
    TRY(environment_enter_folder(read_path(arguments, "cwd", paths, arena)));
    TRY(python_use_interpreter(result, read_path(arguments, "python", paths, arena)));
    TRY(environment_set_variables(arguments, read_path(arguments, "envFile", paths, arena)));
    TRY(read_natvis_files(arguments, paths, result));
    return read_word_lists(arguments, result);
}

void configuration_release(struct debug_configuration *configuration)
{
    VEC_FREE(configuration->arguments);
    VEC_FREE(configuration->compiler_arguments);
    VEC_FREE(configuration->options);
    VEC_FREE(configuration->commands);
    VEC_FREE(configuration->natvis_files);
    arena_release(&configuration->arena);
    *configuration = (struct debug_configuration){0};
}
