// The commands that scripts are made of: `if`, `while`, `define`, `document` and `alias`.
#include "commands/builtin/scripting.h"

#include <ctype.h>

#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "commands/unsupported.h"
#include "debugger/convenience.h"
#include "eval/convenience.h"

// Blocks are read by the first of these, and warpstep's own commands run the last two.
static const char reserved_names[] =
    "if|else|while|end|define|document|commands|loop_break|loop_continue|continue|tbreak";

// Conditions and loops

static struct error *test_condition(struct interpreter *interpreter, const char *condition, bool *holds)
{
    if (!*condition)
        return error_new("`if` and `while` need a condition.");
    return debugger_test(interpreter->debugger, condition, holds);
}

static struct error *run_if(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    struct statement_list body = split_body(interpreter, interpreter->body, &arena);
    struct statement_list yes = body, no = {0};
    for (size_t i = body.count; i-- > 0;) {
        const char *line = body.items[i].line;
        if (!take_word(&line, "else"))
            continue;
        if (*line)
            return error_new("`else` must be alone on its line. Put an `if` on the next, with an `end` of its own.");
        yes.count = i;
        no = (struct statement_list){body.items + i + 1, body.count - i - 1};
    }

    bool holds = false;
    TRY(test_condition(interpreter, argument, &holds));
    run_statements(interpreter, holds ? yes : no);
    return NULL;
}

static struct error *repeat_while(struct interpreter *interpreter, const char *condition, struct statement_list body)
{
    for (;;) {
        bool holds = false;
        TRY(check_script_interrupt(interpreter));
        TRY(test_condition(interpreter, condition, &holds));
        if (!holds)
            return NULL;

        bool goes_on = run_statements(interpreter, body) || interpreter->jump == JUMP_CONTINUE;
        interpreter->jump = JUMP_NONE;
        if (!goes_on)
            return NULL;
    }
}

static struct error *run_while(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    bool was_in_loop = interpreter->script.is_in_loop;
    interpreter->script.is_in_loop = true;
    struct error *error = repeat_while(interpreter, argument, split_body(interpreter, interpreter->body, &arena));
    interpreter->script.is_in_loop = was_in_loop;
    return error;
}

static struct error *jump_in_loop(struct interpreter *interpreter, const char *argument, int jump)
{
    if (!interpreter->script.is_in_loop)
        return error_new("`loop_break` and `loop_continue` belong inside a `while`.");
    interpreter->jump = jump;
    return NULL;
}

static struct error *refuse_stray(struct interpreter *interpreter, const char *argument, int is_end)
{
    if (is_end)
        return error_new("This `end` has no block to finish.");
    return error_new("This `else` has no `if`.");
}

// The argument is "$NAME = EXPRESSION".
static struct error *initialize_variable(struct interpreter *interpreter, const char *argument, int variant)
{
    size_t length = convenience_name_length(argument);
    const char *sign = skip_spaces(argument + length);
    if (!length || sign[0] != '=' || sign[1] == '=')
        return error_new("Give a variable and its value, as in `init-if-undefined $n = 4`.");

    AUTO_ARENA struct arena arena = {0};
    if (debugger_has_variable(interpreter->debugger, arena_string(&arena, argument, length)))
        return NULL;
    return debugger_assign(interpreter->debugger, argument);
}

// Definitions

static struct error *check_name(const char *name)
{
    bool is_word = *name && *name != '-';
    for (const char *at = name; *at; at++)
        is_word &= isalnum((unsigned char)*at) || *at == '-' || *at == '_';

    if (!is_word)
        return error_new("\"%s\" cannot name a command. A name is one word of letters, digits, - and _.", name);
    if (is_one_of(name, reserved_names) || unsupported_body_kind(name) != BODY_NONE)
        return error_new("The command \"%s\" cannot be defined anew.", name);
    return NULL;
}

static struct error *define(struct interpreter *interpreter, const char *argument, int variant)
{
    TRY(check_name(argument));
    add_definition(interpreter, argument, interpreter->body, NULL);
    return NULL;
}

static struct error *find_users(struct interpreter *interpreter, const char *name, struct definition **definition)
{
    *definition = find_definition(interpreter, name, strlen(name));
    return *definition ? NULL : error_new("\"%s\" is not a user-defined command.", name);
}

static struct error *document(struct interpreter *interpreter, const char *argument, int variant)
{
    struct definition *definition;
    TRY(find_users(interpreter, argument, &definition));

    free(definition->help);
    definition->help = copy_string(interpreter->body);
    return NULL;
}

static struct error *dont_repeat(struct interpreter *interpreter, const char *argument, int variant)
{
    interpreter->refuses_repeat = true;
    return NULL;
}

// A command that only gdb has is left for gdb to judge, when it is used.
static struct error *check_aliased(struct interpreter *interpreter, const char *line)
{
    size_t length = command_word_length(line);
    struct error *host_only = refuse_host_only(line, length);
    bool is_known = host_only || find_definition(interpreter, line, length);
    error_free(host_only);

    const struct command *command;
    return is_known ? NULL : command_find(command_tables, line, length, &command);
}

// The argument is "[-a] [--] NAME = COMMAND [ARGUMENTS]".
static struct error *alias(struct interpreter *interpreter, const char *argument, int variant)
{
    take_switch(&argument, "-a");
    take_switch(&argument, "--");
    const char *equals = strchr(argument, '=');
    if (!equals || !*skip_spaces(equals + 1))
        return error_new("Give a name and a command, as in `alias pl = info locals`.");

    AUTO_ARENA struct arena arena = {0};
    const char *name = trim_spaces(arena_string(&arena, argument, (size_t)(equals - argument)), &arena);
    TRY(check_name(name));
    const struct definition *existing = find_definition(interpreter, name, strlen(name));
    if (command_has_name(command_tables, name) || (existing && existing->body))
        return error_new("There is already a command named \"%s\".", name);

    const char *expansion = expand_alias(interpreter, skip_spaces(equals + 1), &arena);
    TRY(check_aliased(interpreter, expansion));
    add_definition(interpreter, name, NULL, expansion);
    return NULL;
}

// Showing definitions

static void print_body(const struct sink *out, const struct definition *definition)
{
    AUTO_TEXT struct text body = {0};
    add_indented(definition->body, "  ", &body);
    sink_print(out, "User command \"%s\":\n%s\n", definition->name, text_string(&body));
}

struct error *show_user(struct interpreter *interpreter, const char *name)
{
    struct definition *named = NULL;
    if (*name)
        TRY(find_users(interpreter, name, &named));

    VEC_EACH(each, interpreter->definitions)
        if ((*each)->body && (!named || *each == named))
            print_body(interpreter->out, *each);
    return NULL;
}

static void add_help(const struct definition *definition, struct text *help)
{
    if (definition->help)
        text_add(help, definition->help);
    else if (definition->expansion)
        text_format(help, "An alias of `%s`.\n", definition->expansion);
    else
        text_add(help, "User-defined.\n");
}

bool print_users_help(struct interpreter *interpreter, const char *topic)
{
    const struct definition *definition = find_definition(interpreter, topic, strlen(topic));
    if (definition) {
        AUTO_TEXT struct text help = {0};
        add_help(definition, &help);
        sink_print(interpreter->out, "%s", text_string(&help));
        return true;
    }
    if (!is_one_of(topic, "user-defined|user|aliases"))
        return false;

    VEC_EACH(each, interpreter->definitions) {
        AUTO_TEXT struct text help = {0};
        add_help(*each, &help);
        const char *summary = text_string(&help);
        if (string_equal(topic, "aliases") == ((*each)->expansion != NULL))
            sink_print(interpreter->out, "%s -- %.*s\n", (*each)->name, (int)strcspn(summary, "\n"), summary);
    }
    return true;
}

const struct command scripting_commands[] = {
    {"if", .run = run_if, .body = BODY_COMMANDS, .completion = COMPLETE_EXPRESSION, .gives_way = true,
     .syntax = "CONDITION", .help = "Run the lines up to `else` or `end` if a condition holds."},
    {"else", .run = refuse_stray, .variant = false, .gives_way = true, .syntax = "",
     .help = "Begin the lines that an `if` runs if its condition does not hold."},
    {"while", .run = run_while, .body = BODY_COMMANDS, .completion = COMPLETE_EXPRESSION, .gives_way = true,
     .syntax = "CONDITION",
     .help = "Run the lines up to `end` for as long as a condition holds.\n"
             "An error or Ctrl-C ends the loop."},
    {"loop_break", .run = jump_in_loop, .variant = JUMP_BREAK, .gives_way = true, .syntax = "",
     .help = "Leave the innermost `while`."},
    {"loop_continue", .run = jump_in_loop, .variant = JUMP_CONTINUE, .gives_way = true, .syntax = "",
     .help = "Go back to the condition of the innermost `while`."},
    {"end", .run = refuse_stray, .variant = true, .gives_way = true, .syntax = "", .help = "Finish a block of lines."},
    {"define", .run = define, .body = BODY_COMMANDS, .gives_way = true, .syntax = "NAME",
     .help = "Make a command of the lines up to `end`.\n"
             "In them, $arg0, $arg1 and so on are its arguments, and $argc is their number.\n"
             "hook-NAME runs before the command NAME, hookpost-NAME after it, and hook-stop at each stop."},
    {"document", .run = document, .body = BODY_TEXT, .gives_way = true, .syntax = "NAME",
     .help = "Make the lines up to `end` the help of a command of your own."},
    {"dont-repeat", .run = dont_repeat, .gives_way = true, .syntax = "",
     .help = "In a definition, keep an empty line from running it again."},
    {"alias", .run = alias, .gives_way = true, .syntax = "NAME = COMMAND [ARGUMENTS]",
     .help = "Give a command another name."},
    {"init-if-undefined", .run = initialize_variable, .completion = COMPLETE_EXPRESSION, .gives_way = true,
     .syntax = "$NAME = EXPRESSION", .help = "Give a convenience variable a value, unless it has one."},
    {0},
};
