// How each kind of stop is worded.
#include <sys/wait.h>

#include "cli/cli.h"

static void print_focus(struct cli *cli, bool with_frame, bool with_instruction)
{
    const struct stack_frame *frames;
    size_t count;
    error_free(debugger_frames(cli->debugger, &frames, &count));
    struct environment environment = selected_environment(cli);
    if (count && with_frame)
        print_frame(stdout, &frames[debugger_selected_frame(cli->debugger)], &environment);
    else if (with_frame)
        puts("which has finished.");
    print_current_line(cli, with_instruction);
}

static void print_place(struct cli *cli)
{
    struct focus focus = {0};
    error_free(debugger_focus(cli->debugger, &focus));
    print_coordinates(stdout, focus.block, focus.thread);
}

static void print_thread_stop(struct cli *cli, const char *lead)
{
    fputs(lead, stdout);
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

static void print_access(const struct stop *stop)
{
    const struct watch_report *watch = &stop->watch;
    say(stdout, STYLE_VARIABLE, "%s", watch->name);
    if (!watch->after) {
        puts(" has not changed since this call.");
        return;
    }
    printf(" %s %s", stop->backwards ? "is about to be" : "was", watch->before ? "written" : "read");
    if (watch->position.file) {
        fputs(" at ", stdout);
        print_position(stdout, watch->position);
    }
    if (watch->before)
        say(stdout, STYLE_PLAIN, ".\nOld value = %s\nNew value = %s\n", watch->before, watch->after);
    else
        say(stdout, STYLE_PLAIN, ".\nValue = %s\n", watch->after);
}

static void print_step(struct cli *cli, const struct stop *stop, enum motion motion)
{
    bool by_instruction = motion == MOTION_STEP_INSTRUCTION || motion == MOTION_NEXT_INSTRUCTION ||
                          motion == MOTION_REVERSE_STEP_INSTRUCTION || motion == MOTION_REVERSE_NEXT_INSTRUCTION;
    if (stop->new_thread)
        print_thread_stop(cli, "Now in ");
    else
        print_focus(cli, stop->new_routine || motion == MOTION_ADVANCE, by_instruction);
}

static void print_history_start(struct cli *cli, enum motion motion)
{
    struct history_status history = debugger_history_status(cli->debugger);
    printf("\nNo more reverse-execution history: %s.\n",
           history.start                       ? "it starts partway through this launch (see `info history`)"
           : motion == MOTION_REVERSE_CONTINUE ? "this is the start of the launch"
                                               : "this thread has no earlier line");
    print_thread_stop(cli, "Stopped in ");
}

static void print_cause(struct cli *cli, const struct stop *stop, enum motion motion)
{
    if (stop->message && (stop->kind == STOP_BREAKPOINT || stop->kind == STOP_WATCHPOINT))
        say(stdout, STYLE_ALARM, "The condition of breakpoint %u could not be tested. %s\n", stop->breakpoint,
            stop->message);
    switch (stop->kind) {
    case STOP_BREAKPOINT:
        printf("\n%s %u, ", stop->temporary ? "Temporary breakpoint" : "Breakpoint", stop->breakpoint);
        print_thread_stop(cli, "");
        break;
    case STOP_LAUNCH:
        printf("\nCatchpoint %u (kernel launch), ", stop->breakpoint);
        print_thread_stop(cli, "");
        break;
    case STOP_WATCHPOINT:
    case STOP_ORIGIN:
        if (stop->kind == STOP_WATCHPOINT)
            printf("\nWatchpoint %u: ", stop->breakpoint);
        print_access(stop);
        print_thread_stop(cli, "Stopped in ");
        break;
    case STOP_WATCH_ENDED:
        printf("\nWatchpoint %u is deleted, because its variable is out of scope.\n", stop->breakpoint);
        print_thread_stop(cli, "Stopped in ");
        break;
    case STOP_STEPPED:
        print_step(cli, stop, motion);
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
        print_thread_stop(cli, "Stopped in ");
        break;
    case STOP_SIGNAL:
        say(stdout, STYLE_ALARM, "\nThe program received signal %s.\n", stop->message);
        print_thread_stop(cli, "Stopped in ");
        break;
    case STOP_FROZEN:
        puts("\nOnly frozen warps can go on. `thaw` lets them.");
        print_thread_stop(cli, "Stopped in ");
        break;
    case STOP_HISTORY_START:
        print_history_start(cli, motion);
        break;
    case STOP_ORIGIN_ELSEWHERE:
        say(stdout, STYLE_PLAIN, "%s\n", stop->message);
        break;
    case STOP_INTERRUPTED:
        print_thread_stop(cli, "\nInterrupted, ");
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
}

void print_stop(struct cli *cli, const struct stop *stop, enum motion motion)
{
    print_cause(cli, stop, motion);
    if (stop->returned) {
        fputs("Value returned is ", stdout);
        cli_report(cli, print_result(cli, stop->returned, 0));
    }
    if (stop->kind != STOP_ORIGIN_ELSEWHERE && debugger_is_running(cli->debugger))
        print_displays(cli);
}
