// Runs a program to its end, and reports its kernels' faults on the way.
#include "cli/run.h"

#include "cli/plain_run.h"
#include "cli/statistics.h"
#include "cli/terminal.h"
#include "commands/wording/findings.h"
#include "debugger/event_loop.h"

struct program_run {
    struct plain_run run;
    int status; // warpstep's exit status. It is the program's own, if the program gets to its end.
};

// Gives whether the program goes on.
static bool handle_event(void *context, const struct device_event *event)
{
    struct program_run *program = context;
    if (event->kind == DEVICE_EXITED) {
        program->status = exit_status_of(event->wait_status);
        return false;
    }

    print_event_message(standard_error(), event);
    if (event->kind == DEVICE_REFUSED)
        return false;
    if (is_unsupported_code(event)) {
        print_unsupported_code(standard_error(), &program->run, event);
        return false;
    }

    if (event->finding)
        print_finding(standard_error(), &program->run.executable, event->finding);
    if (is_kernel_fault(event))
        device_abandon_launch(program->run.device, &event->stop.fault);
    return true;
}

static struct error *start_and_run(struct program_run *program, const struct session_options *options)
{
    struct plain_run *run = &program->run;
    TRY(executable_open(options->program[0], &run->executable));
    TRY(plain_run_start(run, options->program, options->device));
    event_loop_run(run->device, &(struct event_loop){.context = program, .handle = handle_event});

    if (options->device.verifies)
        print_verification(standard_error(), device_statistics(run->device));
    if (options->statistics)
        print_statistics(standard_error(), device_statistics(run->device));
    return NULL;
}

int run_program(const struct session_options *options)
{
    struct program_run program = {.status = EXIT_TROUBLE};
    complain(start_and_run(&program, options));
    plain_run_release(&program.run);
    return program.status;
}
