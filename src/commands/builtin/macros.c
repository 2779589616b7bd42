// `macro` and `info macro`.
#include "debugger/macros.h"

#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "symbols/source/user_macros.h"

static struct error *expand(struct interpreter *interpreter, const char *expression)
{
    if (!*expression)
        return error_new("Give an expression, as in `macro expand CEIL_DIV(n, 32)`.");

    AUTO_ARENA struct arena arena = {0};
    struct frame frame = frame_selected(interpreter->debugger);
    struct source_site site = frame_source_site(&frame);
    TRY(source_expand(&site, expression, (struct variable_test){0}, &arena, &expression));
    sink_print(interpreter->out, "expands to: %s\n", expression);
    return NULL;
}

static struct error *list(struct interpreter *interpreter)
{
    AUTO_TEXT struct text text = {0};
    user_macros_list(&text);
    sink_print(interpreter->out, "%s%s", text_string(&text), user_trusts_sources() ? "macro trust\n" : "");
    return NULL;
}

static struct error *trust(const char *argument)
{
    if (*argument && !is_one_of(argument, "on|off"))
        return error_new("Say `macro trust` or `macro trust off`.");
    user_trust_sources(!string_equal(argument, "off"));
    return NULL;
}

static struct error *macro(struct interpreter *interpreter, const char *argument, int variant)
{
    if (take_abbreviation(&argument, "define"))
        return user_macro_define(argument);
    if (take_abbreviation(&argument, "undef"))
        return user_macro_undefine(argument);
    if (take_abbreviation(&argument, "expand"))
        return expand(interpreter, argument);
    if (take_abbreviation(&argument, "list"))
        return list(interpreter);
    if (take_abbreviation(&argument, "trust"))
        return trust(argument);

    if (starts_with(argument, "expand-once") || starts_with(argument, "exp1"))
        return error_new("`macro expand-once` is not supported. Use `macro expand`, or `info macro`.");
    return error_new("Say `macro define`, `macro undef`, `macro expand`, `macro list` or `macro trust`.");
}

static struct error *info_macro(struct interpreter *interpreter, const char *argument, int variant)
{
    take_switch(&argument, "--");
    if (!*argument || strpbrk(argument, " \t-("))
        return error_new("Give the name of one macro, with no options.");

    AUTO_TEXT struct text text = {0};
    struct frame frame = frame_selected(interpreter->debugger);
    struct source_site site = frame_source_site(&frame);
    TRY(source_describe_macro(&site, argument, &text));
    sink_print(interpreter->out, "%s", text_string(&text));
    return NULL;
}

const struct command macro_commands[] = {
    {"macro", .run = macro, .gives_way = true,
     .syntax = "define NAME[(PARAMETERS)] [TEXT] | undef NAME | expand EXPR | list | trust",
     .help = "Expand the source's macros, or say what the build's flags were.\n"
             "`macro define` stands for a -D flag, and overrides the source. `macro undef` says that there was none.\n"
             "`macro trust` takes macros and constants even from a source that is newer than the program."},
    {0},
};

const struct command macro_info_commands[] = {
    {"macro", .run = info_macro, .gives_way = true, .help = "A macro's definition at the selected frame's line."},
    {0},
};
