// Judges a command before gdb gets it, and puts its answer in the user's terms.
#include "debugger/host/commands.h"

#include <ctype.h>

#include "debugger/breakpoints/names.h"
#include "debugger/host/breakpoints.h"
#include "debugger/host/expressions.h"
#include "debugger/host/history.h"
#include "debugger/host/presented.h"
#include "debugger/host/requests.h"
#include "debugger/host/rewrite.h"
#include "debugger/host/threads.h"
#include "debugger/source_paths.h"
#include "debugger/state.h"

// Each list has the names of commands, separated by '|'.

static const struct refused_commands {
    const char *names;
    const char *why;
} refused_commands[] = {
    {"attach|detach|disconnect|exit|target|file|exec-file|core-file|load|inferior|add-inferior|clone-inferior|starti|"
     "record|checkpoint|restart|set follow-fork-mode|set detach-on-fork|set non-stop|set exec-direction",
     "it would take the program away from warpstep"},
    {"while-stepping|actions|compile|expression|explore|edit|tui|layout|new-ui|"
     "interpreter-exec",
     "gdb has no terminal to ask for more"},
    {"break-range|trace|tp|ftrace|strace", "gdb would set it only in host code. Use `break` or `dprintf`"},
    {"path|tty|set exec-wrapper|set inferior-tty|show paths",
     "gdb does not start the program. Use `set environment`, or redirection in `run`"},
    {"show values|show commands", "gdb numbers values and commands in its own way"},
    {"search|forward-search|reverse-search", "warpstep finds and lists sources by itself"},
};

// Their answers leave device code out, or show the stubs and shadows that stand for it.
static const char host_only_commands[] = "info scope|gcore|generate-core-file";
// Their argument is a function.
static const char function_commands[] = "info scope|jump";
// They show frames by gdb's own count.
static const char frame_commands[] = "backtrace|faas|tfaas";
// The arguments of any other command may be an expression. So may those of the exceptions.
static const char plain_commands[] = "info|set|show|x|list|disassemble|backtrace|thread|handle|catch|tcatch|skip|"
                                     "python|guile|maintenance|apropos|complete|demangle|gcore";
static const char plain_exceptions[] = "info vtbl|info symbol|info address";

// Whether the command starts with the name, each of whose words it may abbreviate. It moves past the words that match.
static bool take_name(const char **command, const char *name)
{
    while (*name && *name != '|') {
        size_t typed = 0;
        while (isalnum((unsigned char)(*command)[typed]) || (*command)[typed] == '-')
            typed++;
        size_t length = strcspn(name, " |");
        if (!typed || typed > length || strncmp(*command, name, typed) != 0)
            return false;

        *command = skip_spaces(*command + typed);
        name = skip_spaces(name + length);
    }
    return true;
}

// If the command is in the list, moves on to its argument.
static bool take_listed(const char **command, const char *names)
{
    for (const char *name = names; *name; name += strspn(name, "|")) {
        const char *argument = *command;
        if (take_name(&argument, name)) {
            *command = argument;
            return true;
        }
        name += strcspn(name, "|");
    }
    return false;
}

static bool is_listed(const char *names, const char *command)
{
    return take_listed(&command, names);
}

struct error *host_check_names(struct debugger *debugger, const struct host_frame *frame, const char *text)
{
    AUTO_ARENA struct arena arena = {0};
    const char *word = host_find_mistaken_word(debugger, frame, text, &arena);
    if (!word)
        return NULL;
    if (*word == '$')
        return error_new("gdb does this by itself, and does not know %s. Put that in a variable first, as in "
                         "`set $v = %s`.",
                         word, word);
    return error_new("gdb does this by itself, and cannot see the device variable %s.", word);
}

static bool has_gdbs_frame_numbers(struct debugger *debugger, const struct host_frame *frame)
{
    struct host_stack stack;
    error_free(host_read_stack(debugger, frame->thread, &stack));
    return !stack.count || stack.frames[0].level == 0;
}

static struct error *check_command(struct debugger *debugger, const struct host_frame *frame, const char *command)
{
    for (size_t i = 0; i < COUNT_OF(refused_commands); i++)
        if (is_listed(refused_commands[i].names, command))
            return error_new("\"%s\" is not supported, because %s.", command, refused_commands[i].why);

    if (is_listed(frame_commands, command) && !has_gdbs_frame_numbers(debugger, frame))
        return error_new("\"%s\" is not supported here, because gdb would show warpstep's own frames.", command);

    const char *function = command;
    if (take_listed(&function, function_commands) && *function && is_kernel_name(debugger, function))
        return error_new("%s is a kernel, and gdb knows only the stub that launches it.", function);

    bool may_evaluate = !is_listed(plain_commands, command) || is_listed(plain_exceptions, command);
    return may_evaluate ? host_check_names(debugger, frame, command + strcspn(command, " ")) : NULL;
}

// A command such as `with` may print values, as "$3 = VALUE". They join the history, and get its numbers.
static void renumber_values(struct debugger *debugger, const char *answer, struct text *output)
{
    while (*answer) {
        char *end = NULL;
        unsigned long gdbs_number = *answer == '$' ? strtoul(answer + 1, &end, 10) : 0;
        if (gdbs_number && starts_with(end, " = ")) {
            const char *shown = end + strlen(" = ");
            AUTO_FREE char *value = strndup(shown, strcspn(shown, "\n"));
            text_format(output, "$%zu", host_remember(debugger, value, (unsigned)gdbs_number));
            answer = end;
        }

        size_t length = strcspn(answer, "\n");
        length += answer[length] != 0;
        text_append(output, answer, length);
        answer += length;
    }
}

// A command such as `return` changes the stack. If the selected frame has gone, the innermost takes its place.
static struct error *recheck_selection(struct debugger *debugger)
{
    struct host_frame selected = debugger->host.selection;
    host_forget_stacks(debugger);
    struct host_stack stack;
    TRY(host_read_stack(debugger, selected.thread, &stack));

    for (size_t i = 0; i < stack.count; i++)
        if (stack.frames[i].level == selected.level && stack.frames[i].address == selected.address)
            return NULL;
    host_select_stopped_thread(debugger, selected.thread, INNERMOST_HOST_FRAME);
    return NULL;
}

static struct error *run_command(struct debugger *debugger, const struct host_frame *frame, const char *command,
                                 struct text *output)
{
    AUTO_TEXT struct text answer = {0};
    struct host_request request = {.frame = frame, .may_call = true, .shows_warnings = true};
    lend_paths_to_gdb(debugger);
    struct error *error = host_ask_console(debugger, request, command, &answer);
    take_paths_from_gdb(debugger);
    host_mark_device_strings(debugger, &answer);
    if (is_listed("info locals|info args", command))
        host_present_variables(debugger, frame, is_listed("info args", command), &answer);
    renumber_values(debugger, text_string(&answer), output);
    if (!host_failed_for_device_memory(debugger, error))
        return error;

    error_free(error);
    return error_new("\"%.*s\" is gdb's own command, and cannot reach device memory.", (int)strcspn(command, " "),
                     command);
}

struct error *host_command(struct debugger *debugger, const struct host_frame *frame, const char *command,
                           struct text *output, bool *is_running)
{
    TRY(check_command(debugger, frame, command));
    TRY(run_command(debugger, frame, command, output));
    if (is_listed(host_only_commands, command))
        text_add(output, "(This is gdb's answer, which covers only host code.)\n");

    *is_running = gdb_is_running(debugger->host.gdb);
    if (*is_running || !debugger->host.has_selection || is_listed("info|show", command))
        return NULL;

    host_reconcile_breakpoints(debugger, command);
    return recheck_selection(debugger);
}
