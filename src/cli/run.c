// `warpstep run`: the program on the virtual GPU, with nothing in the way.
#include <signal.h>
#include <sys/wait.h>

#include "binary/executable.h"
#include "cli/cli.h"
#include "cli/devices.h"

enum { CANNOT_RUN = 2 };

void print_unsupported(FILE *stream, struct device *device, const struct launch_stop *stop)
{
    AUTO_FREE char *message = device_explain_fault(device, stop);
    AUTO_FREE char *place = device_thread_site(device, stop->thread);
    say(stream, STYLE_ALARM, "warpstep: %s: %s.\n", place, message);
}

void print_statistics(FILE *stream, struct device_statistics statistics)
{
    if (statistics.on_gpu)
        print_gpu_statistics(stream, statistics);
    else
        fprintf(stream, "warpstep: %lu launches and %lu blocks ran on the virtual GPU, in %.3f s\n",
                statistics.launches, statistics.blocks, statistics.seconds);
}

static int serve(struct device *device, const struct executable *executable)
{
    for (struct device_event event;;) {
        device_run(device, &(struct launch_control){.until = TIME_UNKNOWN}, NULL, &event);
        if (event.kind == DEVICE_EXITED)
            return WIFSIGNALED(event.wait_status) ? 128 + WTERMSIG(event.wait_status) : WEXITSTATUS(event.wait_status);
        if (event.message)
            say(stderr, event.kind == DEVICE_REFUSED ? STYLE_ALARM : STYLE_PLAIN, "warpstep: %s\n", event.message);
        if (event.kind == DEVICE_REFUSED)
            return CANNOT_RUN;
        if (event.finding)
            print_finding(stderr, executable, event.finding);
        if (event.kind != DEVICE_LAUNCH_STOPS || event.stop.outcome != LAUNCH_FAULTED)
            continue;
        if (!event.finding) { // The program would take it for a fault of its own.
            print_unsupported(stderr, device, &event.stop);
            return CANNOT_RUN;
        }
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
    int status = error ? CANNOT_RUN : serve(device, &executable);
    if (error)
        say(stderr, STYLE_PLAIN, "warpstep: %s\n", error->message);
    if (!error && options->device.verifies)
        print_verdict(stderr, device_statistics(device));
    if (!error && options->statistics)
        print_statistics(stderr, device_statistics(device));
    error_free(error);
    device_destroy(device);
    library_release(&library);
    executable_close(&executable);
    return status;
}
