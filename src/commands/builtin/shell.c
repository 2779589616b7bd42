// `shell`, `make` and `pipe`, which run a command of the system's and show what it prints.
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/limits.h"
#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/state.h"
#include "debugger/session.h"

enum { READ_END, WRITE_END };

// The shell's end, and an interrupt, are looked for this often.
enum { POLL_MILLISECONDS = 20 };

static struct error *cannot_run(int failure)
{
    return error_new("Cannot run the shell: %s.", describe_errno(failure));
}

// The shell leads a process group, so that an interrupt can end all that it has started. Gives zero or an errno.
static int spawn_shell(const char *command, int input, int output, pid_t *pid)
{
    const char *named = getenv("SHELL");
    const char *shell = named && *named ? named : "/bin/sh";

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

    char *const arguments[] = {(char *)shell, "-c", (char *)command, NULL};
    int failure = posix_spawnp(pid, shell, &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

// Gives whether there was anything to show.
static bool forward_output(const struct sink *out, int output)
{
    char bytes[BUFSIZ];
    ssize_t got = read(output, bytes, sizeof bytes);
    if (got <= 0)
        return false;

    sink_write_bytes(out, bytes, (size_t)got);
    sink_flush(out);
    return true;
}

// This waits for the shell, and not for the end of its output, which a job in the background may keep open.
static struct error *await_shell(struct interpreter *interpreter, pid_t pid, int output)
{
    unsigned interruptions = debugger_interruptions(interpreter->debugger);
    struct error *error = NULL;
    int status = 0;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        poll(&(struct pollfd){.fd = output, .events = POLLIN}, 1, POLL_MILLISECONDS);
        forward_output(interpreter->out, output);

        if (!error)
            error = check_interrupt(interpreter, interruptions);
        if (error)
            kill(-pid, SIGKILL);
    }
    TRY(error);

    while (forward_output(interpreter->out, output))
        TRY(check_interrupt(interpreter, interruptions));
    return NULL;
}

static struct error *run_with_input(struct interpreter *interpreter, const char *command, int input)
{
    int output[2];
    if (pipe2(output, O_CLOEXEC) != 0)
        return cannot_run(errno);
    fcntl(output[READ_END], F_SETFL, O_NONBLOCK);

    pid_t pid = 0;
    int failure = spawn_shell(command, input, output[WRITE_END], &pid);
    struct error *error = failure ? cannot_run(failure) : await_shell(interpreter, pid, output[READ_END]);
    close(output[READ_END]);
    close(output[WRITE_END]);
    return error;
}

// The command gets only this text as its input, since warpstep's own belongs to the prompt and the program.
static struct error *run_shell(struct interpreter *interpreter, const char *command, const struct text *text)
{
    if (!*command)
        return error_new("Give the shell a command, as in `shell ls`.");

    int input = memfd_create("input", MFD_CLOEXEC);
    if (input < 0)
        return cannot_run(errno);
    bool is_written = pwrite(input, text_string(text), text->length, 0) == (ssize_t)text->length;
    struct error *error = is_written ? run_with_input(interpreter, command, input) : cannot_run(errno);
    close(input);
    return error;
}

static struct error *shell(struct interpreter *interpreter, const char *argument, int variant)
{
    return run_shell(interpreter, argument, &(struct text){0});
}

static struct error *make(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    return shell(interpreter, arena_format(&arena, "make %s", argument), 0);
}

// The argument is "[-d SEPARATOR] COMMAND | SHELL-COMMAND".
static struct error *pipe_to_shell(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    const char *separator = take_switch(&argument, "-d") ? take_until(&argument, " ", &arena) : "|";
    const char *split = strstr(argument, separator);
    if (!split || split == argument)
        return error_new("Give a command and one for the shell, as in `pipe backtrace | grep main`.");

    AUTO_TEXT struct text output = {0};
    if (!capture_line(interpreter, arena_string(&arena, argument, (size_t)(split - argument)), &output))
        return error_new("%.*s", (int)output.length - 1, text_string(&output));
    return run_shell(interpreter, skip_spaces(split + strlen(separator)), &output);
}

const struct command shell_commands[] = {
    {"shell", "sh", .run = shell, .gives_way = true, .syntax = "COMMAND",
     .help = "Run a command of the system's, with no input. So does !COMMAND."},
    {"make", "m|ma", .run = make, .gives_way = true, .syntax = "[ARGUMENTS]", .help = "Run make."},
    {"pipe", .run = pipe_to_shell, .gives_way = true, .syntax = "[-d SEPARATOR] COMMAND | SHELL-COMMAND",
     .help = "Give a command's output to one of the system's."},
    {0},
};
