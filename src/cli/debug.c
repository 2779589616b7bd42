// A debugging session at the terminal, from its start-up commands to its end.
#include <signal.h>
#include <unistd.h>

#include "cli/cli.h"

static struct debugger *_Atomic interruptible;

static void on_interrupt(int number)
{
    if (interruptible)
        debugger_interrupt(interruptible);
}

static void print_notice(void *context, const char *message)
{
    say(stdout, STYLE_PLAIN, "%s\n", message);
    fflush(stdout);
}

static void print_output(void *context, const char *text)
{
    fputs(text, stdout);
    fflush(stdout);
}

void cli_release(struct cli *cli)
{
    debugger_destroy(cli->debugger);
    VEC_EACH(display, cli->displays)
        free(display->text);
    VEC_FREE(cli->displays);
    VEC_FREE(cli->arguments);
    text_release(&cli->repeatable);
    name_map_release(&cli->sources);
    arena_release(&cli->arena);
}

int debug_program(const struct options *options)
{
    struct cli cli = {.interactive = !options->batch && isatty(STDIN_FILENO)};
    struct error *error =
        debugger_create(options->program[0], options->device,
                        (struct listener){&cli, print_notice, print_output, print_binding}, &cli.debugger);
    if (error) {
        say(stderr, STYLE_PLAIN, "warpstep: %s\n", error->message);
        error_free(error);
        return 2;
    }
    interruptible = cli.debugger;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    set_program_arguments(&cli, options->program + 1);
    if (!options->batch && !options->quiet)
        printf("warpstep " WARPSTEP_VERSION ". %sType \"help\" for the commands.\n",
               options->announces_device && options->device.kind == ON_CPU
                   ? "Kernels run on the virtual GPU, on the CPU. "
                   : "");
    if (debugger_capture(cli.debugger) && !options->batch && !options->quiet) {
        fputs("`run` runs the capture: ", stdout);
        print_capture(stdout, debugger_capture(cli.debugger));
    }
    for (size_t i = 0; i < options->startup.count && !cli.quitting; i++)
        (options->startup.items[i].is_file ? cli_execute_file : cli_execute)(&cli, options->startup.items[i].text);
    if (!options->batch)
        run_prompt(&cli);
    if (debugger_is_running(cli.debugger))
        print_unbound_breakpoints(&cli);
    if (options->statistics) {
        fflush(stdout);
        print_statistics(stderr, debugger_statistics(cli.debugger));
    }
    interruptible = NULL;
    cli_release(&cli);
    return cli.exit_status ? cli.exit_status : options->batch && cli.failed;
}
