// Commands that run the program, forwards and backwards.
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

static struct error *start(struct cli *cli, const char *argument, int which)
{
    cli_execute(cli, "tbreak main");
    return run(cli, argument, which);
}

static struct error *move(struct cli *cli, const char *argument, int motion)
{
    bool takes_place = motion == MOTION_UNTIL || motion == MOTION_ADVANCE;
    unsigned long count = 1;
    if (motion == MOTION_ADVANCE && !*argument)
        return error_new("Say where to advance to.");
    size_t length = command_word_length(argument);
    int extent = motion == MOTION_NEXT || motion == MOTION_STEP ? word_index("warp|block", argument, length) : -1;
    if (extent >= 0) {
        motion = MOTION_NEXT_WARP + 2 * extent + (motion == MOTION_STEP);
        argument = skip_spaces(argument + length);
    }
    if (!takes_place)
        TRY(parse_argument_count(argument, 1, &count));
    // `continue N` passes hits without a word; a repeated step shows each line.
    bool continues = motion == MOTION_CONTINUE || motion == MOTION_REVERSE_CONTINUE;
    enum stop_kind ordinary = continues ? STOP_BREAKPOINT : STOP_STEPPED;
    for (struct stop stop = {.kind = ordinary}; count-- && stop.kind == ordinary;) {
        fflush(stdout);
        TRY(debugger_resume(cli->debugger, motion, takes_place && *argument ? argument : NULL, &stop));
        if (!continues || !count || stop.kind != ordinary)
            print_stop(cli, &stop, motion);
        if (stop.kept_hits > cli->kept_hits)
            say(stdout, STYLE_QUIET, "(Other threads reached a breakpoint meanwhile; \"continue\" stops there.)\n");
        cli->kept_hits = stop.kept_hits;
    }
    return NULL;
}

static struct error *origin(struct cli *cli, const char *argument, int which)
{
    struct stop stop;
    TRY(*argument ? debugger_origin(cli->debugger, argument, &stop) : error_new("Say which value to trace."));
    print_stop(cli, &stop, MOTION_REVERSE_CONTINUE);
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
    {"start", "", start, .syntax = "[ARGUMENTS]", .help = "Start the program, and stop in main."},
    {"continue", "c", move, MOTION_CONTINUE, .repeats = true, "[COUNT]",
     "Go on to the next stop.\nA breakpoint that other threads reached during a step comes first, with the values that "
     "it had then."},
    {"next", "n", move, MOTION_NEXT, .repeats = true, "[warp|block] [COUNT]",
     "Run the thread in focus to its next line, over calls.\nOther threads run as far as they must, as at a barrier. "
     "The focus stays.\n"
     "`next warp` stops at the next line of any lane of the warp, and so shows both sides of a branch.\n"
     "`next block` brings all the block's warps to the same line, and starts a new history."},
    {"step", "s", move, MOTION_STEP, .repeats = true, "[warp|block] [COUNT]",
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

const struct command time_commands[] = {
    {"reverse-continue", "rc", move, MOTION_REVERSE_CONTINUE, .repeats = true, "[COUNT]",
     "Go back to the last breakpoint or watchpoint, in any thread of this launch."},
    {"reverse-next", "rn", move, MOTION_REVERSE_NEXT, .repeats = true, "[COUNT]",
     "Go back to the previous line of the thread in focus, over calls."},
    {"reverse-step", "rs", move, MOTION_REVERSE_STEP, .repeats = true, "[COUNT]",
     "Go back to the previous line of the thread in focus, into calls."},
    {"reverse-nexti", "rni", move, MOTION_REVERSE_NEXT_INSTRUCTION, .repeats = true, "[COUNT]",
     "Go back one PTX instruction, over calls."},
    {"reverse-stepi", "rsi", move, MOTION_REVERSE_STEP_INSTRUCTION, .repeats = true, "[COUNT]",
     "Go back one PTX instruction."},
    {"reverse-finish", "", move, MOTION_REVERSE_FINISH, .repeats = true, "",
     "Go back to the call of the selected frame."},
    {"origin", "", origin, 0, COMPLETE_EXPRESSION, .syntax = "EXPRESSION",
     .help = "Go back to the write that produced a value, in whichever thread made it.\n"
             "If an earlier launch or a copy did, it is named and nothing moves."},
    {0},
};
