// From `initialize` to `disconnect`: launching the program, starting it again, and ending it.
#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dap/server.h"

struct error *on_initialize(struct server *server, json_t *arguments, json_t *body)
{
    static const char *const capabilities[] = {
        "supportsBreakpointLocationsRequest",
        "supportsCancelRequest",
        "supportsClipboardContext",
        "supportsCompletionsRequest",
        "supportsConditionalBreakpoints",
        "supportsConfigurationDoneRequest",
        "supportsDataBreakpointBytes",
        "supportsDataBreakpoints",
        "supportsDelayedStackTraceLoading",
        "supportsDisassembleRequest",
        "supportsEvaluateForHovers",
        "supportsExceptionInfoRequest",
        "supportsFunctionBreakpoints",
        "supportsHitConditionalBreakpoints",
        "supportsInstructionBreakpoints",
        "supportsLogPoints",
        "supportsReadMemoryRequest",
        "supportsRestartRequest",
        "supportsSetExpression",
        "supportsSetVariable",
        "supportsStepBack",
        "supportsSteppingGranularity",
        "supportsTerminateRequest",
        "supportsValueFormattingOptions",
        "supportsWriteMemoryRequest",
    };
    const char *path_format = "path";
    if (server->client)
        return error_new("The session has been initialized already.");
    server->first_line = server->first_column = 1;
    TRY(json_take(arguments, "{s?b, s?b, s?s}", "linesStartAt1", &server->first_line, "columnsStartAt1",
                  &server->first_column, "pathFormat", &path_format));
    server->paths.uses_uris = string_equal(path_format, "uri");
    server->paths.on_windows =
        json_word(arguments, "clientID") && string_equal(json_word(arguments, "clientID"), "visualstudio");
    server->client = json_incref(arguments);
    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        json_add(body, "{s:b}", capabilities[i], true);
    json_add(body, "{s:o, s:[s, s]}", "exceptionBreakpointFilters", exception_filters(), "completionTriggerCharacters",
             ".", ">");
    return NULL;
}

static void kill_program(struct server *server)
{
    if (server->debugger)
        debugger_kill(server->debugger);
    end_all_children();
    fflush(stdout);
    streams_forward(&server->streams);
    items_forget(server);
    server->stop = (struct stop){0};
    server->findings_reported = 0;
    server->stop_due = server->start_due = false;
}

void close_program(struct server *server)
{
    if (server->debugger)
        cli_release(&server->cli);
    server->debugger = NULL;
    kill_program(server);
    server->cli = (struct cli){0};

    built_program_remove(&server->built);
    configuration_release(&server->configuration);
    streams_reset(&server->streams);
}

static struct error *build(struct server *server)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    show_progress(server, "Building with nvcc -g -G", base_name(server->configuration.program));
    struct error *error = build_program(&server->configuration, client_stays, server, &server->built);
    show_progress(server, NULL, NULL);
    const char *messages = text_string(&server->built.messages);
    tell_user(server, error ? "stderr" : "console", "%s", messages);
    wire_event(&server->wire, "warpstep/built",
               json_pack("{s:o, s:o}", "output", json_text(messages), "cwd", json_text(folder ? folder : "/")));
    return error;
}

static bool terminal_may_come(void *context)
{
    struct server *server = context;
    return client_stays(server) && !inbox_says(&server->inbox, &server->inbox.terminal_refused);
}

static struct error *redirect(const char *path, int flags, int stream)
{
    int file = path ? open(path, flags | O_CLOEXEC, 0666) : -1;
    if (file < 0)
        return path ? error_new("Cannot open %s, which \"args\" redirects to: %s.", path, strerror(errno)) : NULL;
    dup2(file, stream);
    close(file);
    return NULL;
}

static struct error *connect_streams(struct server *server)
{
    const struct configuration *configuration = &server->configuration;
    if (configuration->console != CONSOLE_DEBUG && !json_flag(server->client, "supportsRunInTerminalRequest"))
        tell_user(server, "console", "This editor offers no terminal, so the program's output comes here.\n");
    else if (configuration->console != CONSOLE_DEBUG)
        TRY(streams_borrow_terminal(&server->streams, configuration->console == CONSOLE_EXTERNAL,
                                    base_name(debugger_program(server->debugger)), terminal_may_come, server));
    TRY(redirect(configuration->input, O_RDONLY, STDIN_FILENO));
    return redirect(configuration->output, O_WRONLY | O_CREAT | (configuration->appends ? O_APPEND : O_TRUNC),
                    STDOUT_FILENO);
}

// The options are read as the command line's are, so that the two always agree.
static struct error *create_debugger(struct server *server, char *program)
{
    word_list line = {0};
    struct options options;
    VEC_PUSH(line, "warpstep");
    VEC_PUSH(line, "--quiet");
    VEC_EACH(option, server->configuration.options)
        VEC_PUSH(line, *option);
    VEC_PUSH(line, "--");
    VEC_PUSH(line, program);
    VEC_PUSH(line, NULL);
    struct error *error = options_parse((int)line.count - 1, line.items, &options);
    if (!error && (options.mode != MODE_DEBUG || options.startup.count || options.program[0] != program))
        error = error_new("\"options\" takes only options of the device, such as --arch sm_90");
    error = error ? error : device_choose(program, &options.device);
    if (!error && options.device.kind == ON_GPU)
        tell_user(server, "console", "The program runs on the GPU, %s.\n", options.device.gpu_name);
    error = error ? error : debugger_create(program, options.device, server_listener(server), &server->debugger);
    VEC_FREE(options.startup);
    VEC_FREE(line);
    return error;
}

static void run_startup_command(struct server *server, const char *command)
{
    AUTO_TEXT struct text output = {0};
    bool succeeded = run_command(server, command, &output);
    tell_user(server, succeeded ? "console" : "stderr", "%s%s%s", succeeded ? "" : command, succeeded ? "" : ": ",
              text_string(&output));
}

static struct error *open_program(struct server *server)
{
    struct configuration *configuration = &server->configuration;
    surroundings_restore(&server->surroundings);
    TRY(configuration_enter(server->launch, &server->paths, configuration));

    if (!configuration->capture && ends_with(configuration->program, ".cu"))
        TRY(build(server));
    char *program = configuration->capture ? configuration->capture
                    : server->built.path   ? server->built.path
                                           : configuration->program;
    if (!strchr(program, '/') && access(program, F_OK) == 0)
        program = arena_format(&configuration->arena, "./%s", program);
    TRY(create_debugger(server, program));
    server->cli.debugger = server->debugger;
    VEC_PUSH(configuration->arguments, NULL);
    set_program_arguments(&server->cli, configuration->arguments.items);
    return connect_streams(server);
}

static struct error *launch(struct server *server, json_t *arguments)
{
    json_incref(arguments);
    json_decref(server->launch);
    server->launch = arguments;
    struct error *error = open_program(server);
    if (error) {
        close_program(server);
        return error;
    }
    server->start_due = true;
    server->ended = false;
    filters_apply(server);
    wishes_apply(server);
    return NULL;
}

struct error *on_launch(struct server *server, json_t *arguments, json_t *body)
{
    return server->debugger ? error_new("A program has been launched already. \"restart\" starts it again.")
                            : launch(server, arguments);
}

struct error *on_attach(struct server *server, json_t *arguments, json_t *body)
{
    return error_new("warpstep cannot attach to a running program, because it must be there when CUDA starts. Use "
                     "\"request\": \"launch\".");
}

struct error *on_configuration_done(struct server *server, json_t *arguments, json_t *body)
{
    server->configured = true;
    return NULL;
}

static void prepare_stops(struct server *server)
{
    const struct configuration *configuration = &server->configuration;
    const struct breakpoint *entry = NULL;
    if (configuration->stops_at_entry && configuration->capture) {
        entry = debugger_catch_launch(server->debugger, "", true);
    } else if (configuration->stops_at_entry) {
        struct error *error = debugger_break(server->debugger, "main", NULL, true, &entry);
        if (error)
            tell_user(server, "important", "\"stopAtEntry\" cannot stop at main. %s\n", error->message);
        error_free(error);
    }
    server->entry_breakpoint = entry ? entry->number : 0;
    if (configuration->breaks_on_launch)
        run_startup_command(server, "set cuda break_on_launch application");
    VEC_EACH(command, configuration->commands)
        run_startup_command(server, *command);
}

void start_program(struct server *server)
{
    struct stop stop;
    server->start_due = false;
    if (!server->configuration.only_runs)
        prepare_stops(server);
    if (server->stop_due) // One of the commands has run it.
        return;
    struct error *error = debugger_run(server->debugger, server->cli.arguments.items, &stop);
    if (error) {
        tell_user(server, "important", "%s\n", error->message);
        announce_end(server, NULL);
    }
    error_free(error);
}

void announce_end(struct server *server, const int *wait_status)
{
    enum { SIGNAL_EXIT_BASE = 128 }; // As a shell reports it.
    kill_program(server);
    built_program_remove(&server->built); // Some clients kill the server as soon as they hear of the end.
    if (server->ended)
        return;
    server->ended = true;
    if (wait_status)
        wire_event(&server->wire, "exited",
                   json_pack("{s:i}", "exitCode",
                             WIFSIGNALED(*wait_status) ? SIGNAL_EXIT_BASE + WTERMSIG(*wait_status)
                                                       : WEXITSTATUS(*wait_status)));
    wire_event(&server->wire, "terminated", NULL);
}

struct error *on_restart(struct server *server, json_t *arguments, json_t *body)
{
    json_t *fresh = json_object_get(arguments, "arguments");
    if (!server->launch)
        return error_new("No program has been launched.");
    close_program(server);
    struct error *error = launch(server, json_object_size(fresh) ? fresh : server->launch);
    if (error)
        announce_end(server, NULL);
    else
        wire_event(&server->wire, "continued", json_pack("{s:i}", "threadId", DEVICE_THREAD));
    return error;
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
    server->leaving = true;
    return NULL;
}
