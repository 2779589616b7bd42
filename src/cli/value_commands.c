// Commands that show and change values.
#include "cli/cli.h"

struct environment selected_environment(const struct cli *cli)
{
    return debugger_environment(cli->debugger, debugger_selected_frame(cli->debugger));
}

struct error *print_result(struct cli *cli, const struct expression *expression, char letter)
{
    AUTO_TEXT struct text value = {0};
    struct subject subject = selected_environment(cli).subject;
    TRY(expression_format(expression, subject, (struct format){.letter = letter, .names_type = true}, &value));
    say(stdout, STYLE_PLAIN, "$%zu = %s\n", history_remember(debugger_history(cli->debugger), expression, subject),
        text_string(&value));
    return NULL;
}

// A name cannot be found without a frame, and why there is none says more.
static struct error *explain_missing_frame(struct cli *cli, struct error *error)
{
    const struct stack_frame *frames;
    size_t count;
    struct error *no_frame =
        error && starts_with(error->message, "No symbol") ? debugger_frames(cli->debugger, &frames, &count) : NULL;
    if (no_frame)
        error_free(error);
    return no_frame ? no_frame : error;
}

static struct error *compile(struct cli *cli, const char *text, struct arena *arena, const struct expression **result)
{
    struct environment environment = selected_environment(cli);
    return explain_missing_frame(cli, expression_compile(text, &environment, arena, result));
}

// The '=' of an assignment, or null. `sign` gets the start of the operator, as in "<<=".
static const char *find_assignment(const char *text, const char **sign)
{
    for (const char *at = text; *(at += length_outside_brackets(at, "=")); at += 1 + (at[1] == '=')) {
        bool shifts = at - text > 2 && strchr("<>", at[-1]) && at[-2] == at[-1];
        if (at == text || at[1] == '=' || (strchr("!<>", at[-1]) && !shifts))
            continue;
        *sign = at - (shifts ? 2 : strchr("+-*/%&|^", at[-1]) != NULL);
        return at;
    }
    return NULL;
}

static struct error *assign_and_give(struct cli *cli, const char *text, struct arena *arena,
                                     const struct expression **target)
{
    const char *sign, *equals = find_assignment(text, &sign);
    if (!equals)
        return error_new("Write an assignment, as in `set var x = 1`.");
    const char *name = arena_string(arena, text, (size_t)(sign - text));
    TRY(compile(cli, name, arena, target));
    return debugger_assign(cli->debugger, debugger_selected_frame(cli->debugger), *target,
                           sign == equals
                               ? equals + 1
                               : arena_format(arena, "(%s) %.*s (%s)", name, (int)(equals - sign), sign, equals + 1));
}

struct error *assign(struct cli *cli, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    if (debugger_host_frame(cli->debugger))
        return print_on_host(cli, text, 0, true);
    return assign_and_give(cli, text, &arena, &(const struct expression *){0});
}

static struct error *take_letter(const char **text, char *letter)
{
    const char *at = *text;
    *letter = at[0] == '/' ? at[1] : '\0';
    if (at[0] == '/' && (!*letter || (at[2] && at[2] != ' ')))
        return error_new("Write one format letter after the slash, as in print/x.");
    *text = skip_spaces(at + (*letter ? 2 : 0));
    return NULL;
}

static struct error *print(struct cli *cli, const char *argument, int is_call)
{
    AUTO_ARENA struct arena arena = {0};
    const struct expression *expression = NULL;
    char letter;
    TRY(take_letter(&argument, &letter));
    if (debugger_host_frame(cli->debugger))
        return print_on_host(cli, *argument ? argument : "$", letter, false);
    TRY(find_assignment(argument, &(const char *){0}) ? assign_and_give(cli, argument, &arena, &expression)
                                                      : compile(cli, *argument ? argument : "$", &arena, &expression));
    debugger_flush_output(cli->debugger);
    return is_call && expression_type(expression)->kind == TYPE_VOID ? NULL : print_result(cli, expression, letter);
}

static struct error *print_type(struct cli *cli, const char *argument, int with_members)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text text = {0};
    struct environment environment = selected_environment(cli);
    const struct type *type;
    if (debugger_host_frame(cli->debugger))
        return pass_to_gdb(cli, "%s %s", with_members ? "ptype" : "whatis", argument);
    TRY(explain_missing_frame(cli, expression_type_of(argument, &environment, &arena, &type)));
    (with_members ? type_describe : type_name)(type, &text);
    say(stdout, STYLE_PLAIN, "type = %s\n", text_string(&text));
    return NULL;
}

// Fails if the expression means nothing here.
static struct error *print_display(struct cli *cli, const struct display *display)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TEXT struct text value = {0};
    const struct expression *expression = NULL;
    const char *text = display->text;
    char letter;
    TRY(take_letter(&text, &letter));
    bool on_host = debugger_host_frame(cli->debugger);
    TRY(on_host ? debugger_host_print(cli->debugger, text, letter, NULL, &value)
                : compile(cli, text, &arena, &expression));
    struct error *error = on_host ? NULL
                                  : expression_format(expression, selected_environment(cli).subject,
                                                      (struct format){.letter = letter, .names_type = true}, &value);
    if (error)
        text_format(&value, "<error: %s>", error_to_arena(error, &arena));
    say(stdout, STYLE_PLAIN, "%u: %s = %s\n", display->number, display->text, text_string(&value));
    return NULL;
}

void print_displays(struct cli *cli)
{
    VEC_EACH(display, cli->displays)
        error_free(print_display(cli, display));
}

static struct error *add_display(struct cli *cli, const char *argument, int which)
{
    if (!*argument) {
        print_displays(cli);
        return NULL;
    }
    struct display display = {cli->displays_made + 1, copy_string(argument)};
    struct error *error = debugger_is_running(cli->debugger) ? print_display(cli, &display) : NULL;
    if (error) {
        free(display.text);
        return error;
    }
    cli->displays_made++;
    VEC_PUSH(cli->displays, display);
    return NULL;
}

static struct error *remove_display(struct cli *cli, const char *argument, int which)
{
    unsigned long number;
    size_t before = cli->displays.count;
    TRY(parse_argument_count(argument, 0, &number));
    for (size_t i = before; i-- > 0;) {
        if (!*argument || cli->displays.items[i].number == number) {
            free(cli->displays.items[i].text);
            VEC_REMOVE(cli->displays, i);
        }
    }
    return *argument && cli->displays.count == before ? error_new("No display number %lu.", number) : NULL;
}

struct error *info_displays(struct cli *cli, const char *argument, int which)
{
    VEC_EACH(display, cli->displays)
        say(stdout, STYLE_PLAIN, "%u: %s\n", display->number, display->text);
    if (!cli->displays.count)
        puts("Nothing is displayed.");
    return NULL;
}

const struct command value_commands[] = {
    {"print", "p|inspect", print, false, COMPLETE_EXPRESSION, true, "[/FORMAT] EXPRESSION",
     "Show the value of a C++ expression in the selected frame.\n"
     "a[i]@n is n elements. $1 is an earlier result, and %r1 a PTX register.\n"
     "FORMAT is x, z, o, t (binary), d, u, a, c or f."},
    {"call", "", print, true, COMPLETE_EXPRESSION, .syntax = "EXPRESSION",
     .help = "As print, for a call. What a device function writes is taken back."},
    {"x", "", examine_memory, 0, COMPLETE_EXPRESSION, .syntax = "[/COUNT FORMAT UNIT] ADDRESS",
     .help = "Show memory, as in x/8fw p.\nFORMAT is as for print, or s for a string. UNIT is b, h, w or g."},
    {"view", "", view_array, 0, COMPLETE_EXPRESSION, .syntax = "EXPRESSION [ROWS COLUMNS] [FILE.png]",
     .help = "Draw an array as a heat map, in the terminal or to a file.\n"
             "NaNs, infinities and cells that nothing has written stand out."},
    {"display", "disp", add_display, 0, COMPLETE_EXPRESSION, .syntax = "[/FORMAT] [EXPRESSION]",
     .help = "Show an expression at each stop at which it has a meaning."},
    {"undisplay", "", remove_display, .syntax = "[NUMBER]", .help = "Stop showing one such expression, or all."},
    {"ptype", "", print_type, true, COMPLETE_EXPRESSION, .syntax = "EXPRESSION|TYPE",
     .help = "Show a type with its members."},
    {"whatis", "", print_type, false, COMPLETE_EXPRESSION, .syntax = "EXPRESSION|TYPE",
     .help = "Show the name of a type."},
    {0},
};
