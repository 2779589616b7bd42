// Sets up a debugger for the terminal, runs the start-up commands and the prompt, and takes it down again.
#include "cli/debug.h"

#include <signal.h>

#include "cli/capture.h"
#include "cli/prompt.h"
#include "cli/statistics.h"
#include "cli/terminal.h"
#include "commands/interpreter.h"
#include "commands/natvis_files.h"
#include "commands/wording/breakpoints.h"
#include "commands/wording/dumps.h"
#include "debugger/breakpoints/breakpoint.h"
#include "debugger/session.h"

// The debugger that Ctrl-C interrupts, while there is one.
static struct debugger *_Atomic interruptible;

static void on_interrupt(int signal_number)
{
    if (interruptible)
        debugger_interrupt(interruptible);
}

// The listener's context points to the interpreter, which is null outside the session.
static const struct sink *output_of(void *context)
{
    struct interpreter **interpreter = context;
    const struct sink *out = *interpreter ? interpreter_output(*interpreter) : NULL;
    return out ? out : standard_output();
}

static void on_notice(void *context, const char *message)
{
    sink_print(output_of(context), "%s\n", message);
    sink_flush(output_of(context));
}

static void on_log(void *context, const char *line)
{
    sink_write(output_of(context), line);
    sink_flush(output_of(context));
}

static void on_kernel_output(void *context, const struct text *text)
{
    sink_write_bytes(standard_output(), text_string(text), text->length);
    sink_flush(standard_output());
}

static void on_binding(void *context, const struct breakpoint *breakpoint)
{
    print_binding(output_of(context), breakpoint);
}

static void greet(const struct session_options *options, const struct debugger *debugger)
{
    const struct sink *out = standard_output();
    sink_print(out, "warpstep " WARPSTEP_VERSION ". ");
    if (options->announces_device && options->device.kind == ON_CPU && !debugger_dump(debugger))
        sink_print(out, "Kernels run on the virtual GPU, on the CPU. ");
    sink_print(out, "Type \"help\" for the commands.\n");

    const struct capture *capture = debugger_capture(debugger);
    if (capture) {
        sink_print(out, "`run` runs the capture: ");
        print_capture(out, capture);
    }
}

static void run_startup_steps(const struct session_options *options, struct prompt *prompt)
{
    VEC_EACH(path, options->natvis_files)
        prompt->has_failed |= complain(load_natvis_file(standard_error(), *path));

    VEC_EACH(step, options->startup) {
        if (prompt->has_quit)
            return;
        if (step->is_file)
            prompt_execute_file(prompt, step->text);
        else
            prompt_execute(prompt, step->text);
    }
}

// Gives warpstep's exit status.
static int run_session(const struct session_options *options, struct debugger *debugger,
                       struct interpreter **interpreter)
{
    struct prompt prompt = {.interpreter = interpreter_create(debugger)};
    *interpreter = prompt.interpreter;
    interpreter_set_program_arguments(prompt.interpreter, options->program + 1);

    if (!options->batch && !options->quiet)
        greet(options, debugger);
    if (debugger_dump(debugger))
        interpreter_explain_dump(prompt.interpreter, standard_output());
    run_startup_steps(options, &prompt);
    if (options->batch)
        prompt_end_input(&prompt);
    else
        prompt_run(&prompt);
    *interpreter = NULL;
    interpreter_destroy(prompt.interpreter);

    if (debugger_is_running(debugger))
        print_unbound_breakpoints(standard_output(), debugger);
    if (options->statistics)
        print_statistics(standard_error(), debugger_statistics(debugger));

    if (prompt.exit_status)
        return prompt.exit_status;
    return options->batch && prompt.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int debug(const struct session_options *options, bool is_dump)
{
    struct interpreter *interpreter = NULL;
    struct listener listener = {
        .context = &interpreter, .notice = on_notice, .log = on_log, .output = on_kernel_output, .bound = on_binding};
    struct debugger *debugger = NULL;
    const char *path = options->program[0];
    if (complain(is_dump ? debugger_create_for_dump(path, listener, &debugger)
                         : debugger_create(path, options->device, listener, &debugger)))
        return EXIT_TROUBLE;

    interruptible = debugger;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt}, NULL);
    int status = run_session(options, debugger, &interpreter);
    interruptible = NULL;

    debugger_destroy(debugger);
    return status;
}

int debug_program(const struct session_options *options)
{
    return debug(options, false);
}

int debug_dump(const struct session_options *options)
{
    return debug(options, true);
}
