// Commands that run the program, and how each kind of stop is worded.
#include <sys/wait.h>
#include <wordexp.h>

#include "cli/cli.h"

void set_program_arguments(struct cli *cli, char *const *arguments)
{
    for (cli->arguments.count = 0; *arguments; arguments++)
        VEC_PUSH(cli->arguments, arena_format(&cli->arena, "%s", *arguments));
    VEC_PUSH(cli->arguments, NULL);
}

struct error *parse_program_arguments(struct cli *cli, const char *text)
{
    wordexp_t words;
    if (wordexp(text, &words, WRDE_NOCMD) != 0)
        return error_new("Cannot read those arguments. Quotes, variables and wildcards work; for redirection, redirect "
                         "warpstep itself.");
    set_program_arguments(cli, words.we_wordv);
    wordfree(&words);
    return NULL;
}

static void print_focus(struct cli *cli, bool with_frame, bool with_instruction)
{
    const struct stack_frame *frames;
    size_t count;
    error_free(debugger_frames(cli->debugger, &frames, &count));
    size_t selected = debugger_selected_frame(cli->debugger);
    struct environment environment = debugger_environment(cli->debugger, selected);
    if (count && with_frame)
        print_frame(stdout, &frames[selected], &environment);
    else if (with_frame)
        puts("");
    print_current_line(cli, with_instruction);
}

static void print_place(struct cli *cli)
{
    struct focus focus = {0};
    error_free(debugger_focus(cli->debugger, &focus));
    print_coordinates(stdout, focus.block, focus.thread);
}

static void print_thread_stop(struct cli *cli)
{
    print_place(cli);
    fputs(", ", stdout);
    print_focus(cli, true, false);
}

static void print_exit(struct cli *cli, int status)
{
    if (WIFSIGNALED(status))
        say(stdout, STYLE_ALARM, "[The program was ended by signal %d, %s]\n", WTERMSIG(status),
            strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status))
        printf("[The program exited with status %d]\n", WEXITSTATUS(status));
    else
        puts("[The program exited normally]");
    print_unbound_breakpoints(cli);
}

static void print_stop(struct cli *cli, const struct stop *stop, enum motion motion)
{
    switch (stop->kind) {
    case STOP_BREAKPOINT:
        if (stop->message)
            say(stdout, STYLE_ALARM, "The condition of breakpoint %u could not be tested. %s\n", stop->breakpoint,
                stop->message);
        printf("\n%s %u, ", stop->temporary ? "Temporary breakpoint" : "Breakpoint", stop->breakpoint);
        print_thread_stop(cli);
        break;
    case STOP_STEPPED:
        print_focus(cli, stop->new_routine || motion == MOTION_ADVANCE,
                    motion == MOTION_STEP_INSTRUCTION || motion == MOTION_NEXT_INSTRUCTION);
        break;
    case STOP_THREAD_FINISHED:
        fputs("The thread finished: ", stdout);
        print_place(cli);
        puts(". The kernel is still stopped.");
        break;
    case STOP_FAULT:
        say(stdout, STYLE_ALARM, "\n%s.\n", stop->message);
        if (stop->launch_site)
            say(stdout, STYLE_PLAIN, "The kernel was launched at %s.\n", stop->launch_site);
        fputs("Stopped in ", stdout);
        print_thread_stop(cli);
        break;
    case STOP_INTERRUPTED:
        fputs("\nInterrupted, ", stdout);
        print_thread_stop(cli);
        break;
    case STOP_INTERRUPTED_ON_HOST:
        puts("\nInterrupted in host code, with no kernel running. \"continue\" goes on.");
        break;
    case STOP_REFUSED:
        cli_report(cli, error_new("The program cannot go on: %s.", stop->message));
        print_unbound_breakpoints(cli);
        break;
    case STOP_EXITED:
        print_exit(cli, stop->wait_status);
        break;
    }
    if (stop->returned) {
        fputs("Value returned is ", stdout);
        cli_report(cli, print_result(cli, stop->returned, 0));
    }
}

static struct error *run(struct cli *cli, const char *argument, int which)
{
    struct stop stop;
    if (*argument)
        TRY(parse_program_arguments(cli, argument));
    if (debugger_is_running(cli->debugger))
        puts("Starting the program again.");
    name_map_release(&cli->sources); // They may have been edited.
    TRY(debugger_run(cli->debugger, cli->arguments.items, &stop));
    print_stop(cli, &stop, MOTION_CONTINUE);
    return NULL;
}

static struct error *move(struct cli *cli, const char *argument, int motion)
{
    bool takes_place = motion == MOTION_UNTIL || motion == MOTION_ADVANCE;
    unsigned long count = 1;
    if (motion == MOTION_ADVANCE && !*argument)
        return error_new("Say where to advance to.");
    if (!takes_place)
        TRY(parse_argument_count(argument, 1, &count));
    // `continue N` passes hits without a word; a repeated step shows each line.
    enum stop_kind ordinary = motion == MOTION_CONTINUE ? STOP_BREAKPOINT : STOP_STEPPED;
    for (struct stop stop = {.kind = ordinary}; count-- && stop.kind == ordinary;) {
        fflush(stdout);
        TRY(debugger_resume(cli->debugger, motion, takes_place && *argument ? argument : NULL, &stop));
        if (motion != MOTION_CONTINUE || !count || stop.kind != ordinary)
            print_stop(cli, &stop, motion);
        if (stop.kept_hits > cli->kept_hits)
            say(stdout, STYLE_QUIET, "(Other threads reached a breakpoint meanwhile; \"continue\" stops there.)\n");
        cli->kept_hits = stop.kept_hits;
    }
    return NULL;
}

static struct error *kill_program(struct cli *cli, const char *argument, int which)
{
    if (!debugger_is_running(cli->debugger))
        return error_new("The program is not being run.");
    debugger_kill(cli->debugger);
    puts("[The program was killed]");
    return NULL;
}

const struct command motion_commands[] = {
    {"run", "r", run, .syntax = "[ARGUMENTS]", .help = "Start the program."},
    {"continue", "c", move, MOTION_CONTINUE, .repeats = true, "[COUNT]",
     "Go on to the next stop.\nA breakpoint that other threads reached during a step comes first, with the values that "
     "it had then."},
    {"next", "n", move, MOTION_NEXT, .repeats = true, "[COUNT]",
     "Run the thread in focus to its next line, over calls.\nOther threads run as far as they must, as at a barrier. "
     "The focus stays."},
    {"step", "s", move, MOTION_STEP, .repeats = true, "[COUNT]",
     "Run the thread in focus to its next line, into calls.\nFunctions in CUDA's own headers are stepped over."},
    {"nexti", "ni", move, MOTION_NEXT_INSTRUCTION, .repeats = true, "[COUNT]", "Run one PTX instruction, over calls."},
    {"stepi", "si", move, MOTION_STEP_INSTRUCTION, .repeats = true, "[COUNT]",
     "Run one PTX instruction.\nIn -G code, one that only moves a temporary value may take no step of its own."},
    {"finish", "fin", move, MOTION_FINISH, .repeats = true, "",
     "Run until the selected frame returns, and show its result."},
    {"until", "u", move, MOTION_UNTIL, COMPLETE_PLACE, true, "[PLACE]",
     "Run to a later line or a place, or until the frame returns.\nWithout a place it gets out of a loop."},
    {"advance", "", move, MOTION_ADVANCE, COMPLETE_PLACE, true, "PLACE",
     "Run the thread in focus to a place, or until the frame returns."},
    {"kill", "k", kill_program, .syntax = "", .help = "End the program."},
    {0},
};
