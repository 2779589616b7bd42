// `warpstep run`: the program on the virtual GPU, with nothing in the way.
#include <signal.h>
#include <sys/wait.h>

#include "binary/executable.h"
#include "cli/cli.h"

enum { CANNOT_RUN = 2, MOST_FRAMES_SHOWN = 16 };

static void print_stack(const struct library *library, struct thread thread)
{
    struct call_frame call;
    unsigned shown = 0;
    for (bool more = thread_top_frame(thread, &call); more && shown < MOST_FRAMES_SHOWN;
         more = warp_caller_frame(thread.warp, &call)) {
        if (!call.function->body)
            continue;
        struct scope scope =
            symbols_scope(library_symbols(library, call.function->module), call.function, call.instruction);
        for (; scope.routine; scope.routine = scope.routine->caller, shown++) {
            fputs("    in ", stderr);
            print_frame(stderr, &(struct stack_frame){scope, scope_position(scope), call}, NULL);
        }
    }
}

static void report_fault(struct device *device, const struct library *library, const struct launch_stop *stop)
{
    AUTO_FREE char *message = device_explain_fault(device, stop);
    AUTO_FREE char *site = device_launch_site(device);
    say(stderr, STYLE_ALARM, "warpstep: %s.\n", message);
    fputs("    by ", stderr);
    print_coordinates(stderr, warp_block(stop->thread.warp), thread_index(stop->thread));
    fputs("\n", stderr);
    print_stack(library, stop->thread);
    if (site)
        say(stderr, STYLE_PLAIN, "    launched at %s\n", site);
}

static int serve(struct device *device, const struct library *library)
{
    for (struct device_event event;;) {
        device_run(device, &(struct launch_control){.until = TIME_UNKNOWN}, NULL, &event);
        if (event.kind == DEVICE_EXITED)
            return WIFSIGNALED(event.wait_status) ? 128 + WTERMSIG(event.wait_status) : WEXITSTATUS(event.wait_status);
        if (event.message)
            say(stderr, event.kind == DEVICE_REFUSED ? STYLE_ALARM : STYLE_PLAIN, "warpstep: %s\n", event.message);
        if (event.kind == DEVICE_REFUSED)
            return CANNOT_RUN;
        if (event.kind != DEVICE_LAUNCH_STOPS || event.stop.outcome != LAUNCH_FAULTED)
            continue;
        report_fault(device, library, &event.stop);
        if (event.stop.fault.kind == FAULT_UNSUPPORTED) // The program would take it for a fault of its own.
            return CANNOT_RUN;
        device_abandon_launch(device, &event.stop.fault);
    }
}

int run_program(const struct options *options)
{
    struct executable executable;
    struct library library = {0};
    struct device *device = NULL;
    struct error *error = executable_open(options->program[0], &executable);
    error = error ? error : device_start(executable.path, options->program, options->device, &library, &device);
    int status = error ? CANNOT_RUN : serve(device, &library);
    if (error)
        say(stderr, STYLE_PLAIN, "warpstep: %s\n", error->message);
    if (!error && options->statistics) {
        struct device_statistics statistics = device_statistics(device);
        fprintf(stderr, "warpstep: %lu launches and %lu blocks ran on the virtual GPU, in %.3f s\n",
                statistics.launches, statistics.blocks, statistics.seconds);
    }
    error_free(error);
    device_destroy(device);
    library_release(&library);
    executable_close(&executable);
    return status;
}
