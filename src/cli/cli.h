// The old interface to the commands, over the new one. It goes when the editor's front end includes commands/ itself.
#pragma once

#include "cli/terminal.h"
#include "commands/builtin/tables.h"
#include "commands/completion.h"
#include "commands/interpreter.h"
#include "commands/options.h"
#include "commands/source_files.h"
#include "commands/wording/findings.h"
#include "commands/wording/threads.h"
#include "debugger/host.h"

struct cli {
    struct debugger *debugger;
    struct interpreter *interpreter;
    struct {
        char *const *items;
    } arguments;
    bool quitting, failed;
};

static inline void set_program_arguments(struct cli *cli, char *const *arguments)
{
    cli->interpreter = interpreter_create(cli->debugger);
    interpreter_set_program_arguments(cli->interpreter, arguments);
    cli->arguments.items = interpreter_program_arguments(cli->interpreter);
}

static inline void cli_execute(struct cli *cli, const char *line)
{
    struct sink sink = sink_to_file(stdout);
    struct command_result result = interpreter_execute(cli->interpreter, line, (struct command_sinks){&sink, &sink});
    cli->failed = result.failed;
    cli->quitting = result.quit;
    cli->arguments.items = interpreter_program_arguments(cli->interpreter);
}

static inline void cli_release(struct cli *cli)
{
    debugger_destroy(cli->debugger);
    interpreter_destroy(cli->interpreter);
}

struct completer {
    size_t length;
    struct arena arena;
    VEC(const char *) matches;
};

static inline void find_completions(struct cli *cli, const char *line, struct completer *completer)
{
    struct completions found = complete_line(cli->debugger, line);
    *completer = (struct completer){found.typed_length, found.arena, {found.matches.items, found.matches.count}};
}

struct options {
    enum { MODE_DEBUG } mode;
    struct device_options device;
    VEC(int) startup;
    char **program;
};

static inline struct error *options_parse(int count, char **words, struct options *options)
{
    *options = (struct options){.program = &words[count - 1]};
    return parse_launch_options(words + 2, (size_t)count - 4, words[count - 1], &options->device);
}

static inline void print_finding_to_file(FILE *file, const struct executable *executable, const struct finding *finding)
{
    struct sink sink = sink_to_file(file);
    print_finding(&sink, executable, finding);
}

#define print_finding print_finding_to_file
#define open_source(executable, path, status) open_source(executable, path)
#define thread_state_names ((const char *[]){"active", "diverged", "at a barrier", "waiting for its warp", "finished"})
