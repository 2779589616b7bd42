// Commands about host code, and those that go to gdb.
#include <ctype.h>

#include "cli/cli.h"

void print_host_frame(struct cli *cli, const struct host_frame *frame)
{
    const struct host_value *arguments = NULL;
    size_t count = 0;
    error_free(frame->position.file && frame->thread ? debugger_host_arguments(cli->debugger, frame, &arguments, &count)
                                                     : NULL);
    say(stdout, STYLE_FUNCTION, "%s", frame->function);
    fputs(frame->thread ? " (" : "", stdout);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", " : "", stdout);
        say(stdout, STYLE_VARIABLE, "%s", arguments[i].name);
        say(stdout, STYLE_PLAIN, "=%s", arguments[i].value);
    }
    fputs(frame->thread ? ")" : "", stdout);
    if (frame->position.file) {
        fputs(" at ", stdout);
        print_position(stdout, frame->position);
    } else if (frame->library) {
        say(stdout, STYLE_PLAIN, " from %s", base_name(frame->library));
    }
    puts("");
}

struct error *print_on_host(struct cli *cli, const char *expression, char letter, bool is_quiet)
{
    AUTO_TEXT struct text value = {0};
    size_t number = 0;
    TRY(debugger_host_print(cli->debugger, expression, letter, is_quiet ? NULL : &number, &value));
    if (number)
        say(stdout, STYLE_PLAIN, "$%zu = %s\n", number, text_string(&value));
    return NULL;
}

struct error *pass_to_gdb(struct cli *cli, const char *format, ...)
{
    AUTO_TEXT struct text command = {0};
    AUTO_TEXT struct text output = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&command, format, arguments);
    va_end(arguments);
    bool is_running = false;
    size_t before, count;
    debugger_breakpoints(cli->debugger, &before);
    struct error *error = debugger_host_command(cli->debugger, command.bytes, &output, &is_running);
    struct breakpoint *const *breakpoints = debugger_breakpoints(cli->debugger, &count);
    for (size_t i = before; i < count; i++) // gdb would give its own numbers.
        say(stdout, STYLE_PLAIN, "Breakpoint %u: %s\n", breakpoints[i]->number, breakpoints[i]->text);
    say(stdout, STYLE_PLAIN, "%s", is_running || count > before ? "" : text_string(&output));
    if (is_running)
        cli_execute(cli, "continue");
    return error;
}

struct error *switch_host_thread(struct cli *cli, const char *argument, int which)
{
    const struct host_thread *threads;
    size_t count;
    unsigned long number;
    if (*argument && !isdigit((unsigned char)*argument) && debugger_host_frame(cli->debugger))
        return pass_to_gdb(cli, "thread %s", argument);
    TRY(parse_argument_count(argument, 0, &number));
    TRY(debugger_host_threads(cli->debugger, &threads, &count));
    for (const struct host_thread *thread = threads; thread < threads + count; thread++) {
        if (*argument ? thread->number != number : !thread->is_current)
            continue;
        TRY(*argument ? debugger_select_host_thread(cli->debugger, thread->number) : NULL);
        say(stdout, STYLE_PLAIN, "[%s %u, %s]\n", *argument ? "Switching to host thread" : "The current host thread is",
            thread->number, thread->name);
        if (*argument)
            cli_execute(cli, "frame");
        return NULL;
    }
    return error_new("There is no host thread %lu. `info threads` lists them; `cuda thread` chooses a device thread.",
                     number);
}

struct error *info_threads(struct cli *cli, const char *argument, int which)
{
    const struct host_thread *threads;
    size_t count;
    TRY(debugger_host_threads(cli->debugger, &threads, &count));
    for (const struct host_thread *thread = threads; thread < threads + count; thread++) {
        const struct host_frame *frames;
        size_t depth, shown = 0;
        TRY(debugger_host_frames(cli->debugger, thread->number, &frames, &depth));
        while (shown < depth && !frames[shown].is_users)
            shown++;
        say(stdout, STYLE_PLAIN, "%c %-3u %-16s ", thread->is_current ? '*' : ' ', thread->number, thread->name);
        if (depth)
            print_host_frame(cli, &frames[shown % depth]);
    }
    return NULL;
}
