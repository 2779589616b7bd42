// Keeps definitions, and calls them.
#include "commands/definitions.h"

#include <ctype.h>

#include "commands/arguments.h"
#include "commands/state.h"
#include "debugger/session.h"

struct definition *find_definition(const struct interpreter *interpreter, const char *name, size_t length)
{
    VEC_EACH(each, interpreter->definitions)
        if (strlen((*each)->name) == length && strncmp((*each)->name, name, length) == 0)
            return *each;
    return NULL;
}

struct definition *find_abbreviated_definition(const struct interpreter *interpreter, const char *word, size_t length)
{
    struct definition *found = NULL;
    VEC_EACH(each, interpreter->definitions) {
        if (!(*each)->body || strncmp((*each)->name, word, length) != 0)
            continue;
        if (found)
            return NULL;
        found = *each;
    }
    return found;
}

void add_definition(struct interpreter *interpreter, const char *name, const char *body, const char *expansion)
{
    struct definition *definition = find_definition(interpreter, name, strlen(name));
    if (!definition) {
        definition = NEW(struct definition);
        definition->name = copy_string(name);
        VEC_PUSH(interpreter->definitions, definition);
    }

    free(definition->body);
    free(definition->expansion);
    definition->body = body ? copy_string(body) : NULL;
    definition->expansion = expansion ? copy_string(expansion) : NULL;
}

void release_definitions(struct interpreter *interpreter)
{
    VEC_EACH(each, interpreter->definitions) {
        struct definition *definition = *each;
        free(definition->name);
        free(definition->body);
        free(definition->expansion);
        free(definition->help);
        free(definition);
    }
    VEC_FREE(interpreter->definitions);
}

// An alias of an alias is expanded when it is made, so once is enough here.
const char *expand_alias(const struct interpreter *interpreter, const char *line, struct arena *arena)
{
    size_t length = command_word_length(line);
    const struct definition *definition = find_definition(interpreter, line, length);
    if (!definition || !definition->expansion)
        return line;
    return arena_format(arena, "%s%s", definition->expansion, line + length);
}

// Arguments

static struct call_arguments split_arguments(const char *text, struct arena *arena)
{
    size_t most = strlen(text) / 2 + 1;
    struct call_arguments arguments = {.words = ARENA_ARRAY(arena, const char *, most)};
    while (*text) {
        size_t length = quoted_word_length(text, " \t");
        arguments.words[arguments.count] = arena_string(arena, text, length);
        arguments.count++;
        text = skip_spaces(text + length);
    }
    return arguments;
}

struct error *substitute_arguments(const struct interpreter *interpreter, const char *line, struct arena *arena,
                                   const char **result)
{
    static const char mark[] = "$arg";
    const struct call_arguments *arguments = interpreter->script.arguments;
    *result = line;
    if (!arguments)
        return NULL;

    AUTO_TEXT struct text text = {0};
    for (const char *at = strstr(line, mark); at; at = strstr(line, mark)) {
        const char *suffix = at + strlen(mark);
        text_append(&text, line, (size_t)(at - line));
        if (*suffix == 'c') {
            text_format(&text, "%zu", arguments->count);
            line = suffix + 1;
        } else if (isdigit((unsigned char)*suffix)) {
            char *end;
            unsigned long index = strtoul(suffix, &end, 10);
            if (index >= arguments->count)
                return error_new("Missing argument %lu in user function.", index);
            text_add(&text, arguments->words[index]);
            line = end;
        } else {
            text_add(&text, mark);
            line = suffix;
        }

        if (text.length > LONGEST_LINE)
            return error_new("With its arguments, the line is longer than %d characters.", LONGEST_LINE);
    }

    *result = arena_format(arena, "%s%s", text_string(&text), line);
    return NULL;
}

// Calling

struct error *call_definition(struct interpreter *interpreter, const struct definition *definition,
                              const char *argument)
{
    TRY(check_script_interrupt(interpreter));
    if (interpreter->script.call_depth >= DEEPEST_CALL)
        return error_new("User-defined commands nest more than %d deep, in \"%s\".", DEEPEST_CALL, definition->name);

    // The statements are copies, so the command may be defined anew while it runs.
    AUTO_ARENA struct arena arena = {0};
    struct call_arguments arguments = split_arguments(argument, &arena);
    struct script_context outer = interpreter->script;
    interpreter->script.arguments = &arguments;
    interpreter->script.is_in_loop = false;
    interpreter->script.call_depth++;
    run_statements(interpreter, split_body(interpreter, definition->body, &arena));
    interpreter->script = outer;
    return NULL;
}

bool run_hook(struct interpreter *interpreter, const char *prefix, const char *name)
{
    AUTO_TEXT struct text hook_name = {0};
    text_format(&hook_name, "%s%s", prefix, name);
    struct definition *hook = find_definition(interpreter, text_string(&hook_name), hook_name.length);
    if (!hook || !hook->body || hook->is_hooking)
        return true;

    // An interrupt that has stopped the program does not keep that stop's hook from running.
    struct script_context outer = interpreter->script;
    interpreter->script.interruptions = debugger_interruptions(interpreter->debugger);
    interpreter->script.defers_actions = true;
    unsigned failures = interpreter->failures;

    hook->is_hooking = true;
    report_error(interpreter, call_definition(interpreter, hook, ""));
    hook->is_hooking = false;
    interpreter->script = outer;
    return interpreter->failures == failures;
}
