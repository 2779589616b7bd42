// Commands that run the program, forwards and backwards.
#include "commands/arguments.h"
#include "commands/builtin/program_start.h"
#include "commands/builtin/rerun.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "debugger/motion/origin.h"
#include "debugger/session.h"
#include "debugger/windows.h"

static struct error *run(struct interpreter *interpreter, const char *argument, int variant)
{
    if (*argument)
        TRY(set_arguments(interpreter, argument));
    if (debugger_is_running(interpreter->debugger))
        sink_print(interpreter->out, "Starting the program again.\n");
    source_cache_release(&interpreter->sources); // The files may have been edited.

    struct stop stop;
    TRY(debugger_run(interpreter->debugger, interpreter_program_arguments(interpreter), &stop));
    announce_stop(interpreter, &stop, MOTION_CONTINUE);
    return NULL;
}

static struct error *start(struct interpreter *interpreter, const char *argument, int variant)
{
    TRY(refuse_for_windows(
        interpreter->debugger,
        "`start` stops in main, which is host code. `tcatch launch` and `run` stop in the first kernel."));
    run_line(interpreter, "tbreak main");
    return run(interpreter, argument, variant);
}

static void mention_kept_hits(struct interpreter *interpreter, const struct stop *stop)
{
    if (stop->kept_hits > interpreter->kept_hits)
        sink_print_styled(interpreter->out, STYLE_QUIET,
                          "(Other threads reached a breakpoint meanwhile; \"continue\" stops there.)\n");
    interpreter->kept_hits = stop->kept_hits;
}

// Makes a motion `count` times, unless it stops for another reason than its usual one. `place` may be null.
// `continue N` passes hits without a word, but a repeated step shows each line.
static struct error *repeat_motion(struct interpreter *interpreter, enum motion motion, const char *place,
                                   unsigned long count)
{
    bool is_continue = motion == MOTION_CONTINUE || motion_continues_back(motion);
    enum stop_kind usual = is_continue ? STOP_BREAKPOINT : STOP_STEPPED;
    unsigned interruptions = debugger_interruptions(interpreter->debugger);

    for (unsigned long left = count; left > 0; left--) {
        struct stop stop;
        sink_flush(interpreter->out);
        TRY(debugger_resume(interpreter->debugger, motion, place, &stop));

        bool is_last = left == 1 || stop.kind != usual;
        if (!is_last && !is_continue)
            announce_stop(interpreter, &stop, motion);

        // A short motion may end before it sees an interrupt, and the next would forget it.
        bool is_cut_short = !is_last && debugger_interruptions(interpreter->debugger) != interruptions;
        if (is_last || (is_cut_short && is_continue))
            announce_stop(interpreter, &stop, motion);
        else if (is_continue)
            pass_stop(interpreter);
        mention_kept_hits(interpreter, &stop);

        if (is_cut_short)
            sink_print(interpreter->out, "Interrupted, after %lu of %lu.\n", count - left + 1, count);
        if (is_last || is_cut_short)
            break;
    }
    return NULL;
}

// The argument is "[COUNT]".
static struct error *move(struct interpreter *interpreter, const char *argument, int motion)
{
    unsigned long count;
    TRY(evaluate_count_argument(interpreter, argument, 1, &count));
    return repeat_motion(interpreter, motion, NULL, count);
}

static struct error *reverse_continue(struct interpreter *interpreter, const char *argument, int variant)
{
    bool passes_starts = take_switch(&argument, "/all");
    return move(interpreter, argument, passes_starts ? MOTION_REVERSE_CONTINUE_ALL : MOTION_REVERSE_CONTINUE);
}

static struct error *next(struct interpreter *interpreter, const char *argument, int variant)
{
    if (take_word(&argument, "warp"))
        return move(interpreter, argument, MOTION_NEXT_WARP);
    if (take_word(&argument, "block"))
        return move(interpreter, argument, MOTION_NEXT_BLOCK);
    return move(interpreter, argument, MOTION_NEXT);
}

static struct error *step(struct interpreter *interpreter, const char *argument, int variant)
{
    if (take_word(&argument, "warp"))
        return move(interpreter, argument, MOTION_STEP_WARP);
    if (take_word(&argument, "block"))
        return move(interpreter, argument, MOTION_STEP_BLOCK);
    return move(interpreter, argument, MOTION_STEP);
}

static struct error *until(struct interpreter *interpreter, const char *argument, int variant)
{
    return repeat_motion(interpreter, MOTION_UNTIL, *argument ? argument : NULL, 1);
}

static struct error *advance(struct interpreter *interpreter, const char *argument, int variant)
{
    if (!*argument)
        return error_new("Say where to advance to.");
    return repeat_motion(interpreter, MOTION_ADVANCE, argument, 1);
}

static struct error *kill_program(struct interpreter *interpreter, const char *argument, int variant)
{
    TRY(debugger_need_run(interpreter->debugger));

    debugger_kill(interpreter->debugger);
    sink_print(interpreter->out, "[The program was killed]\n");
    return NULL;
}

static struct error *origin(struct interpreter *interpreter, const char *argument, int variant)
{
    size_t option_length = *argument == '/' ? strcspn(argument, " \t") : 0;
    if (option_length && word_index("/all|/rerun", argument, option_length) < 0)
        return error_new("\"origin\" has no option %.*s. It takes /all and /rerun.", (int)option_length, argument);

    const char *expression = skip_spaces(argument + option_length);
    if (!*expression)
        return error_new("Say which value to trace.");

    if (starts_with(argument, "/rerun"))
        return origin_by_rerun(interpreter, expression);

    struct stop stop;
    struct error *error = option_length ? debugger_origin_all(interpreter->debugger, expression, &stop)
                                        : debugger_origin(interpreter->debugger, expression, &stop);
    if (error)
        return option_length ? offer_rerun(interpreter, expression, error) : error;

    announce_stop(interpreter, &stop, MOTION_REVERSE_CONTINUE);
    return NULL;
}

const struct command motion_commands[] = {
    {"run", "r", .run = run, .syntax = "[ARGUMENTS]",
     .help = "Start the program.\n"
             "The arguments may redirect its streams, with <, >, >>, 2>, 2>&1 and &>. They are kept for the next run."},
    {"start", .run = start, .syntax = "[ARGUMENTS]", .help = "Start the program, and stop in main."},
    {"continue", "c", .run = move, .variant = MOTION_CONTINUE, .repeats = true, .syntax = "[COUNT]",
     .help = "Go on to the next stop.\n"
             "A breakpoint that other threads reached during a step comes first, with the values that it had then."},
    {"next", "n", .run = next, .repeats = true, .syntax = "[warp|block] [COUNT]",
     .help = "Run the thread in focus to its next line, over calls.\n"
             "Other threads run as far as they must, as at a barrier. The focus stays.\n"
             "`next warp` stops at the next line of any lane of the warp, and so shows both sides of a branch.\n"
             "`next block` brings all the block's warps to the same line, and starts a new history."},
    {"step", "s", .run = step, .repeats = true, .syntax = "[warp|block] [COUNT]",
     .help = "Run the thread in focus to its next line, into calls.\n"
             "Functions in CUDA's own headers are stepped over."},
    {"nexti", "ni", .run = move, .variant = MOTION_NEXT_INSTRUCTION, .repeats = true, .syntax = "[COUNT]",
     .help = "Run one PTX instruction, over calls."},
    {"stepi", "si", .run = move, .variant = MOTION_STEP_INSTRUCTION, .repeats = true, .syntax = "[COUNT]",
     .help = "Run one PTX instruction.\n"
             "In -G code, one that only moves a temporary value may take no step of its own."},
    {"finish", "fin", .run = move, .variant = MOTION_FINISH, .repeats = true, .syntax = "",
     .help = "Run until the selected frame returns, and show its result."},
    {"until", "u", .run = until, .completion = COMPLETE_PLACE, .repeats = true, .syntax = "[PLACE]",
     .help = "Run to a later line or a place, or until the frame returns.\n"
             "Without a place it gets out of a loop."},
    {"advance", .run = advance, .completion = COMPLETE_PLACE, .repeats = true, .syntax = "PLACE",
     .help = "Run the thread in focus to a place, or until the frame returns."},
    {"kill", "k", .run = kill_program, .syntax = "", .help = "End the program."},
    {0},
};

const struct command reverse_commands[] = {
    {"reverse-continue", "rc", .run = reverse_continue, .repeats = true, .syntax = "[/all] [COUNT]",
     .help = "Go back to the last breakpoint or watchpoint, in any thread of this launch.\n"
             "From the start of a launch, or from host code, it goes into the launch before.\n"
             "With /all it does not stop at the start of each launch."},
    {"reverse-next", "rn", .run = move, .variant = MOTION_REVERSE_NEXT, .repeats = true, .syntax = "[COUNT]",
     .help = "Go back to the previous line of the thread in focus, over calls."},
    {"reverse-step", "rs", .run = move, .variant = MOTION_REVERSE_STEP, .repeats = true, .syntax = "[COUNT]",
     .help = "Go back to the previous line of the thread in focus, into calls."},
    {"reverse-nexti", "rni", .run = move, .variant = MOTION_REVERSE_NEXT_INSTRUCTION, .repeats = true,
     .syntax = "[COUNT]", .help = "Go back one PTX instruction, over calls."},
    {"reverse-stepi", "rsi", .run = move, .variant = MOTION_REVERSE_STEP_INSTRUCTION, .repeats = true,
     .syntax = "[COUNT]", .help = "Go back one PTX instruction."},
    {"reverse-finish", .run = move, .variant = MOTION_REVERSE_FINISH, .repeats = true, .syntax = "",
     .help = "Go back to the call of the selected frame."},
    {"origin", .run = origin, .completion = COMPLETE_EXPRESSION, .syntax = "[/all|/rerun] EXPRESSION",
     .help = "Go back to the write that produced a value, in whichever thread made it.\n"
             "If an earlier launch or a copy did, it is named and nothing moves.\n"
             "`origin/all` goes on into earlier launches, and follows copies, even from a host buffer.\n"
             "`origin/rerun` does the same, but first runs the program again if its history was not kept."},
    {0},
};
