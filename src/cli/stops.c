// How each kind of stop is worded.
#include <sys/wait.h>

#include "cli/cli.h"

static void print_focus(struct cli *cli, bool with_frame, bool with_instruction)
{
    const struct stack_frame *frames;
    size_t count;
    error_free(debugger_frames(cli->debugger, &frames, &count));
    struct environment environment = selected_environment(cli);
    if (with_frame && debugger_host_frame(cli->debugger))
        print_host_frame(cli, debugger_host_frame(cli->debugger));
    else if (count && with_frame)
        print_frame(stdout, &frames[debugger_selected_frame(cli->debugger)], &environment);
    else if (with_frame)
        puts("which has finished.");
    print_current_line(cli, with_instruction);
}

static void print_place(struct cli *cli)
{
    struct focus focus = {0};
    error_free(debugger_focus(cli->debugger, &focus));
    if (debugger_host_frame(cli->debugger))
        printf("host thread %u", debugger_host_frame(cli->debugger)->thread);
    else
        print_coordinates(stdout, focus.block, focus.thread);
}

static void print_thread_stop(struct cli *cli, const char *lead)
{
    fputs(lead, stdout);
    print_place(cli);
    fputs(", ", stdout);
    print_focus(cli, true, false);
}

// A function without source, such as cudaMalloc, says little by itself.
static void print_caller(struct cli *cli)
{
    const struct host_frame *frames, *selected = debugger_host_frame(cli->debugger);
    size_t count = 0;
    error_free(selected && !selected->position.file ? debugger_host_frames(cli->debugger, 0, &frames, &count) : NULL);
    for (size_t i = 0; i < count; i++) {
        if (frames[i].is_users) {
            fputs("Called from ", stdout);
            print_host_frame(cli, &frames[i]);
            print_source(cli, frames[i].position.file, frames[i].position.line, frames[i].position.line);
            return;
        }
    }
}

static bool has_thread(struct cli *cli)
{
    struct error *no_focus = debugger_focus(cli->debugger, &(struct focus){0});
    error_free(no_focus);
    return !no_focus || debugger_host_frame(cli->debugger);
}

static void print_fault(struct cli *cli, const struct stop *stop)
{
    puts("");
    if (stop->finding)
        print_finding(stdout, debugger_executable(cli->debugger), stop->finding);
    else
        say(stdout, STYLE_ALARM, "%s.\n", stop->message);
    if (stop->launch_site && !stop->finding)
        say(stdout, STYLE_PLAIN, "The kernel was launched at %s.\n", stop->launch_site);
    if (has_thread(cli))
        print_thread_stop(cli, "Stopped in ");
    if (stop->finding && !stop->is_fatal)
        say(stdout, STYLE_QUIET, "(It can go on from here. `set check %s off` stops looking for these.)\n",
            finding_kind_names[stop->finding->kind]);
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
    if (stop->new_thread && !stop->on_host)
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
        print_caller(cli);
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
        print_fault(cli, stop);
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
        say(stdout, STYLE_PLAIN, "\nInterrupted in host code, %s.\n",
            stop->message ? stop->message : "with no kernel running");
        if (stop->on_host)
            print_thread_stop(cli, "Stopped in ");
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
    if (stop->returned_on_host)
        say(stdout, STYLE_PLAIN, "Value returned is $%zu = %s\n", stop->returned_number, stop->returned_on_host);
    if (stop->kind != STOP_ORIGIN_ELSEWHERE && debugger_is_running(cli->debugger))
        print_displays(cli);
}
