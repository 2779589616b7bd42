// Runs nvcc in a temporary folder.
#include "dap/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dap/build_errors.h"
#include "dap/descendants.h"

static const char usual_compiler_path[] = "/usr/local/cuda/bin/nvcc";

// Gives warpstep's environment with another TMPDIR. The list ends with null.
static word_list environment_with_folder(const char *folder, struct arena *arena)
{
    word_list variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (!starts_with(*variable, "TMPDIR="))
            VEC_PUSH(variables, *variable);

    VEC_PUSH(variables, arena_format(arena, "TMPDIR=%s", folder));
    VEC_PUSH(variables, NULL);
    return variables;
}

// Starts a command with both its output streams on `output`. Gives an errno value, or zero. Its temporary files go in
// `folder`, because a compiler that is ended early leaves them behind.
static int spawn_with_output(char *const *command_line, const char *folder, int output, pid_t *child)
{
    AUTO_ARENA struct arena arena = {0};
    word_list environment = environment_with_folder(folder, &arena);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);

    int failure = posix_spawnp(child, command_line[0], &actions, NULL, command_line, environment.items);
    posix_spawn_file_actions_destroy(&actions);
    VEC_FREE(environment);
    return failure;
}

static struct error *spawn_compiler(const struct debug_configuration *configuration, const struct built_program *result,
                                    int output, pid_t *child)
{
    char *compiler = configuration->compiler ? configuration->compiler : "nvcc";
    char *const first_words[] = {compiler, "-g", "-G", configuration->program, "-o", result->path};
    word_list line = {0};
    for (size_t i = 0; i < COUNT_OF(first_words); i++)
        VEC_PUSH(line, first_words[i]);
    VEC_EACH(argument, configuration->compiler_arguments)
        VEC_PUSH(line, *argument);
    VEC_PUSH(line, NULL);

    int failure = spawn_with_output(line.items, result->folder, output, child);
    if (failure == ENOENT && !configuration->compiler) {
        line.items[0] = (char *)usual_compiler_path;
        failure = spawn_with_output(line.items, result->folder, output, child);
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

static struct error *run_compiler(const struct debug_configuration *configuration, struct wait_condition condition,
                                  struct built_program *result)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_new("Cannot build the program: %s.", strerror(errno));

    pid_t child = 0;
    struct error *error = spawn_compiler(configuration, result, ends[1], &child);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return error;
    }

    bool was_cancelled = !collect_output(ends[0], condition, &result->messages);
    close(ends[0]);
    if (was_cancelled) {
        end_all_children(); // nvcc does not pass a signal on to the tools that it runs.
        return error_new("The build was cancelled.");
    }

    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;

    if (!status)
        return NULL;

    result->failure = explain_build_failure(configuration->program, text_string(&result->messages));
    return error_new("%s did not build. %s", base_name(configuration->program), result->failure);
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
    free(program->failure);
    text_release(&program->messages);
    *program = (struct built_program){0};
}
