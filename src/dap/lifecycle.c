// The requests from `launch` to `disconnect`.
#include "dap/lifecycle.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/interpreter.h"
#include "commands/natvis_files.h"
#include "commands/options.h"
#include "dap/console.h"
#include "dap/descendants.h"
#include "dap/listener.h"
#include "dap/server.h"
#include "dap/stack.h"
#include "dap/terminal.h"
#include "debugger/authors.h"
#include "debugger/breakpoints/breakpoint.h"
#include "debugger/dumps.h"
#include "debugger/motion/motion.h"
#include "debugger/windows.h"

// Launching

static bool build_is_wanted(void *context)
{
    return client_stays(context);
}

static struct error *build(struct server *server)
{
    struct lifecycle *lifecycle = &server->lifecycle;
    struct wait_condition condition = {build_is_wanted, server};
    progress_show(server, "Building with nvcc -g -G", base_name(lifecycle->configuration.program));
    struct error *error = build_program(&lifecycle->configuration, condition, &lifecycle->built);
    progress_end(server);

    // What a compiler says as it is being ended is of no use.
    if (error && !client_stays(server))
        return error;

    const char *messages = text_string(&lifecycle->built.messages);
    tell_user(server, error ? "stderr" : "console", "%s", messages);

    AUTO_FREE char *folder = getcwd(NULL, 0);
    json_t *body = json_pack("{s:o, s:o}", "output", json_text(messages), "cwd", json_text(folder ? folder : "/"));
    json_add(body, "{s:o*}", "failure", json_text(lifecycle->built.failure));
    wire_event(&server->wire, "warpstep/built", body);
    return error;
}

// Gives the file for the debugger to open, after building it if it has to be built.
static struct error *prepare_program(struct server *server, char **program)
{
    struct debug_configuration *configuration = &server->lifecycle.configuration;
    if (configuration->core) {
        *program = configuration->core;
    } else if (configuration->capture) {
        *program = configuration->capture;
    } else if (ends_with(configuration->program, ".cu")) {
        TRY(build(server));
        *program = server->lifecycle.built.path;
    } else {
        *program = configuration->program;
    }

    // A bare name would be looked for on the PATH, but a file in the working folder comes first.
    if (!strchr(*program, '/') && access(*program, F_OK) == 0)
        *program = arena_format(&configuration->arena, "./%s", *program);
    return NULL;
}

static struct error *open_session(struct server *server, char *program)
{
    struct debug_configuration *configuration = &server->lifecycle.configuration;
    if (configuration->core)
        return debugger_create_for_dump(program, server_listener(server), &server->debugger);

    struct device_options device;
    TRY(parse_launch_options(configuration->options.items, configuration->options.count, program, &device));
    TRY(device_choose(program, &device));
    if (device.kind == ON_GPU)
        tell_user(server, "console", "The program runs on the GPU, %s.\n", device.gpu_name);

    return debugger_create(program, device, server_listener(server), &server->debugger);
}

static struct error *create_debugger(struct server *server, char *program)
{
    struct debug_configuration *configuration = &server->lifecycle.configuration;
    TRY(open_session(server, program));
    server->interpreter = interpreter_create(server->debugger);
    let_client_cancel_commands(server);
    debugger_set_just_my_code(server->debugger, !configuration->enters_libraries);
    paths_give_to_debugger(&server->paths, server->debugger);

    VEC_PUSH(configuration->arguments, NULL);
    interpreter_set_program_arguments(server->interpreter, configuration->arguments.items);
    return NULL;
}

static bool terminal_may_come(void *context)
{
    struct server *server = context;
    return client_stays(server) && !inbox_terminal_refused(&server->inbox);
}

static struct error *borrow_terminal(struct server *server, bool is_external)
{
    if (!client_supports(&server->client, "supportsRunInTerminalRequest")) {
        tell_user(server, "console", "This editor offers no terminal, so the program's output comes here.\n");
        return NULL;
    }

    inbox_expect_terminal(&server->inbox);
    struct terminal_request request = {.title = base_name(debugger_program(server->debugger)),
                                       .is_external = is_external,
                                       .is_on_windows =
                                           json_word_is(server->client.capabilities, "clientID", "visualstudio")};
    return terminal_borrow(&server->streams, request, (struct wait_condition){terminal_may_come, server});
}

static struct error *connect_streams(struct server *server)
{
    const struct debug_configuration *configuration = &server->lifecycle.configuration;
    if (configuration->console != CONSOLE_DEBUG)
        TRY(borrow_terminal(server, configuration->console == CONSOLE_EXTERNAL));

    const struct redirections *redirections = &configuration->redirections;
    if (redirections->input)
        TRY(streams_redirect(STDIN_FILENO, redirections->input, O_RDONLY));
    if (redirections->output) {
        int flags = O_WRONLY | O_CREAT | (redirections->appends ? O_APPEND : O_TRUNC);
        TRY(streams_redirect(STDOUT_FILENO, redirections->output, flags));
    }
    return NULL;
}

static struct error *open_program(struct server *server)
{
    struct lifecycle *lifecycle = &server->lifecycle;
    environment_restore(&lifecycle->first_environment);
    TRY(configuration_enter(lifecycle->launch_arguments, &server->paths, &lifecycle->configuration));

    char *program;
    TRY(prepare_program(server, &program));
    TRY(create_debugger(server, program));
    return connect_streams(server);
}

static void keep_launch_arguments(struct lifecycle *lifecycle, json_t *arguments)
{
    json_decref(lifecycle->launch_arguments);
    lifecycle->launch_arguments = json_incref(arguments);
}

static struct error *launch(struct server *server)
{
    struct error *error = open_program(server);
    if (error) {
        close_program(server);
        return error;
    }

    server->lifecycle.start_due = true;
    server->lifecycle.end_announced = false;
    filters_apply(server);
    breakpoints_apply(server);
    problems_report(server);
    return NULL;
}

struct error *on_launch(struct server *server, json_t *arguments, json_t *body)
{
    if (server->debugger)
        return error_new("A program has been launched already. \"restart\" starts it again.");

    keep_launch_arguments(&server->lifecycle, arguments);
    return launch(server);
}

struct error *on_attach(struct server *server, json_t *arguments, json_t *body)
{
    return error_new("warpstep cannot attach to a running program, because it must be there when CUDA starts. Use "
                     "\"request\": \"launch\".");
}

static bool is_restart(const json_t *request)
{
    return json_word_is(request, "command", "restart");
}

// Takes over the error, and gives the one to answer with.
static struct error *end_after_failed_restart(struct server *server, struct error *error)
{
    // After a restart that is refused, VS Code stops listening to the session but goes on showing it, and nothing
    // can end it. So there the restart succeeds, and the program ends at once.
    if (json_word_is(server->client.capabilities, "clientID", "vscode")) {
        answer_now(server, NULL);
        if (client_stays(server))
            tell_user(server, "important", "%s\n", error->message);
        error_free(error);
        error = NULL;
    }

    if (!inbox_holds(&server->inbox, is_restart))
        announce_end(server, NULL);
    return error;
}

struct error *on_restart(struct server *server, json_t *arguments, json_t *body)
{
    if (!server->lifecycle.launch_arguments)
        return error_new("No program has been launched.");

    // The client is told at once, so that it does not show the old stop for as long as the build takes.
    close_program(server);
    wire_event(&server->wire, "continued",
               json_pack("{s:i, s:b}", "threadId", DEVICE_THREAD_ID, "allThreadsContinued", true));

    json_t *edited = json_object_get(arguments, "arguments");
    if (json_object_size(edited))
        keep_launch_arguments(&server->lifecycle, edited);

    server->lifecycle.end_announced = false;
    struct error *error = launch(server);
    return error ? end_after_failed_restart(server, error) : NULL;
}

// Starting

struct error *on_configuration_done(struct server *server, json_t *arguments, json_t *body)
{
    server->lifecycle.is_configured = true;
    return NULL;
}

// Gives the breakpoint's number, or zero. A capture has no main, so its entry is its kernel. So is a
// Windows program's, whose main is for another debugger.
static unsigned break_at_entry(struct server *server)
{
    if (server->lifecycle.configuration.capture || debugger_is_for_windows(server->debugger))
        return debugger_catch_launch(server->debugger, "", true)->number;

    const struct breakpoint *entry;
    struct error *error = debugger_break(server->debugger, "main", NULL, true, &entry);
    if (!error)
        return entry->number;

    tell_user(server, "important", "\"stopAtEntry\" cannot stop at main. %s\n", error->message);
    error_free(error);
    return 0;
}

static void run_startup_command(struct server *server, const char *command)
{
    AUTO_TEXT struct text output = {0};
    if (run_command(server, command, &output).failed)
        tell_user(server, "stderr", "%s: %s", command, text_string(&output));
    else
        tell_user(server, "console", "%s", text_string(&output));
}

// A faulty file is reported, and the session goes on without it.
static void load_visualizers(struct server *server, const char *path)
{
    AUTO_TEXT struct text warnings = {0};
    struct sink sink = sink_to_text(&warnings);
    struct error *error = load_natvis_file(&sink, path);
    if (error)
        tell_user(server, "important", "%s\n", error->message);
    else if (warnings.length)
        tell_user(server, "console", "%s", warnings.bytes);
    error_free(error);
}

static void prepare_stops(struct server *server)
{
    const struct debug_configuration *configuration = &server->lifecycle.configuration;
    server->lifecycle.entry_breakpoint = configuration->stops_at_entry ? break_at_entry(server) : 0;

    VEC_EACH(path, configuration->natvis_files)
        load_visualizers(server, *path);
    if (configuration->breaks_on_launch)
        run_startup_command(server, "set cuda break_on_launch application");
    VEC_EACH(command, configuration->commands)
        run_startup_command(server, *command);

    AUTO_TEXT struct text complaint = {0};
    struct sink sink = sink_to_text(&complaint);
    if (interpreter_end_input(server->interpreter, (struct command_sinks){&sink, &sink}).failed)
        tell_user(server, "stderr", "%s", text_string(&complaint));
}

void start_program(struct server *server)
{
    server->lifecycle.start_due = false;
    if (!server->lifecycle.configuration.only_runs)
        prepare_stops(server);

    bool a_command_started_it = server->stop.news.stopped;
    if (a_command_started_it)
        return;

    struct stop stop; // The listener keeps its own copy.
    if (server->lifecycle.configuration.core) {
        debugger_stop_at_dump_file(server->debugger, &stop);
        return;
    }

    struct error *error = debugger_run(server->debugger, interpreter_program_arguments(server->interpreter), &stop);
    if (error) {
        tell_user(server, "important", "%s\n", error->message);
        error_free(error);
        announce_end(server, NULL);
    }
}

// Ending

static void kill_program(struct server *server)
{
    if (server->debugger)
        debugger_kill(server->debugger);
    end_all_children();

    fflush(stdout);
    streams_forward(&server->streams);

    items_forget(&server->items);
    server->stop.latest = (struct stop){0};
    server->stop.news.stopped = false;
    server->findings_reported = 0;
    server->lifecycle.start_due = false;
}

void close_program(struct server *server)
{
    if (server->debugger) {
        debugger_destroy(server->debugger);
        interpreter_destroy(server->interpreter);
    }
    server->debugger = NULL;
    server->interpreter = NULL;
    server->filters.launch_end_catchpoint = 0;
    kill_program(server);

    built_program_remove(&server->lifecycle.built);
    configuration_release(&server->lifecycle.configuration);
    problems_release(&server->problems);
    streams_reset(&server->streams);
}

// As a shell reports it.
static int exit_code(int wait_status)
{
    enum { SIGNAL_EXIT_BASE = 128 };
    if (WIFSIGNALED(wait_status))
        return SIGNAL_EXIT_BASE + WTERMSIG(wait_status);
    return WEXITSTATUS(wait_status);
}

void announce_end(struct server *server, const int *wait_status)
{
    // Clean up first, because some clients kill the server as soon as they hear of the end.
    kill_program(server);
    built_program_remove(&server->lifecycle.built);

    if (server->lifecycle.end_announced)
        return;
    server->lifecycle.end_announced = true;

    if (wait_status)
        wire_event(&server->wire, "exited", json_pack("{s:i}", "exitCode", exit_code(*wait_status)));
    wire_event(&server->wire, "terminated", NULL);
}

struct error *on_terminate(struct server *server, json_t *arguments, json_t *body)
{
    answer_now(server, NULL);
    announce_end(server, NULL);
    return NULL;
}

struct error *on_disconnect(struct server *server, json_t *arguments, json_t *body)
{
    if (server->debugger)
        announce_end(server, NULL);

    close_program(server); // A client may kill the server as soon as it has the answer.
    server->lifecycle.is_disconnected = true;
    return NULL;
}

void lifecycle_release(struct lifecycle *lifecycle)
{
    saved_environment_release(&lifecycle->first_environment);
    json_decref(lifecycle->launch_arguments);
}
