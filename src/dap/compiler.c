// Runs nvcc in a temporary folder, and words its failure.
#include "dap/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usual_compiler_path[] = "/usr/local/cuda/bin/nvcc";

// Starts a command with both its output streams on `output`. Gives an errno value, or zero.
static int spawn_with_output(char *const *command_line, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);

    int failure = posix_spawnp(child, command_line[0], &actions, NULL, command_line, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static struct error *spawn_compiler(const struct debug_configuration *configuration, char *result_path, int output,
                                    pid_t *child)
{
    char *compiler = configuration->compiler ? configuration->compiler : "nvcc";
    char *const first_words[] = {compiler, "-g", "-G", configuration->program, "-o", result_path};
    word_list line = {0};
    for (size_t i = 0; i < COUNT_OF(first_words); i++)
        VEC_PUSH(line, first_words[i]);
    VEC_EACH(argument, configuration->compiler_arguments)
        VEC_PUSH(line, *argument);
    VEC_PUSH(line, NULL);

    int failure = spawn_with_output(line.items, output, child);
    if (failure == ENOENT && !configuration->compiler) {
        line.items[0] = (char *)usual_compiler_path;
        failure = spawn_with_output(line.items, output, child);
    }
    VEC_FREE(line);

    if (failure)
        return error_new("Cannot run %s to build the program: %s. Install the CUDA toolkit, which needs no GPU, "
                         "or give the compiler's path as \"nvcc\".",
                         compiler, strerror(failure));
    return NULL;
}

// Gives false if the wait was called off before the end of the output.
static bool collect_output(int descriptor, struct wait_condition condition, struct text *output)
{
    while (condition.keeps_waiting(condition.context)) {
        if (!becomes_readable(descriptor))
            continue;

        char bytes[4096];
        ssize_t got = read(descriptor, bytes, sizeof bytes);
        if (got <= 0)
            return true;
        text_append(output, bytes, (size_t)got);
    }
    return false;
}

// Gives the start of the first line that mentions an error, or else of the first line.
static const char *find_first_error(const char *messages)
{
    const char *line = strcasestr(messages, "error");
    if (!line)
        return messages;

    while (line > messages && line[-1] != '\n')
        line--;
    return line;
}

static struct error *explain_failure(const char *source_path, const char *messages)
{
    const char *name = base_name(source_path);
    const char *cause = find_first_error(messages);

    // The line usually starts with the source's path, of which the file's name is enough.
    size_t folder_length = (size_t)(name - source_path);
    if (strncmp(cause, source_path, folder_length) == 0)
        cause += folder_length;

    return error_new("%s did not build. %.*s", name, (int)strcspn(cause, "\n"), cause);
}

static struct error *run_compiler(const struct debug_configuration *configuration, struct wait_condition condition,
                                  struct built_program *result)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_new("Cannot build the program: %s.", strerror(errno));

    pid_t child = 0;
    struct error *error = spawn_compiler(configuration, result->path, ends[1], &child);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return error;
    }

    bool was_cancelled = !collect_output(ends[0], condition, &result->messages);
    if (was_cancelled)
        kill(child, SIGTERM); // Unlike SIGKILL, this lets it remove its temporary files.
    close(ends[0]);

    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;

    if (was_cancelled)
        return error_new("The build was cancelled.");
    if (status)
        return explain_failure(configuration->program, text_string(&result->messages));
    return NULL;
}

static const char *temporary_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && chosen[0] == '/' ? chosen : "/tmp";
}

struct error *build_program(const struct debug_configuration *configuration, struct wait_condition condition,
                            struct built_program *result)
{
    *result = (struct built_program){0};

    struct text path = {0};
    text_format(&path, "%s/warpstep-XXXXXX", temporary_folder());
    if (mkdtemp(path.bytes))
        result->folder = copy_string(path.bytes);
    int failure = errno;

    const char *name = base_name(configuration->program);
    text_format(&path, "/%.*s", (int)(strlen(name) - strlen(".cu")), name);
    result->path = text_take(&path);

    if (!result->folder)
        return error_new("Cannot make a folder for %s: %s.", result->path, strerror(failure));
    return run_compiler(configuration, condition, result);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    remove(path);
    return 0;
}

void built_program_remove(struct built_program *program)
{
    enum { MOST_OPEN_FOLDERS = 8 };
    if (program->folder)
        nftw(program->folder, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);

    free(program->folder);
    free(program->path);
    text_release(&program->messages);
    *program = (struct built_program){0};
}
