#include "dap/children.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GLANCE_MILLISECONDS = 50, OPEN_FOLDERS = 8 };

static struct error *spawn_compiler(const char *named, word_list *line, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    const char *candidates[] = {named ? named : "nvcc", named ? NULL : "/usr/local/cuda/bin/nvcc", NULL};
    int failure = ENOENT;
    for (size_t i = 0; candidates[i] && failure == ENOENT; i++) {
        line->items[0] = (char *)candidates[i];
        failure = posix_spawnp(child, candidates[i], &actions, NULL, line->items, environ);
    }
    posix_spawn_file_actions_destroy(&actions);
    return failure ? error_new("Cannot run %s to build the program: %s. Install the CUDA toolkit, which needs no GPU, "
                               "or give the compiler's path as \"nvcc\".",
                               candidates[0], strerror(failure))
                   : NULL;
}

// Gives whether it read to the end.
static bool collect(int from, bool (*keep_waiting)(void *context), void *context, struct text *text)
{
    char bytes[4096];
    while (keep_waiting(context)) {
        if (poll(&(struct pollfd){from, POLLIN, 0}, 1, GLANCE_MILLISECONDS) <= 0)
            continue;
        ssize_t got = read(from, bytes, sizeof bytes);
        if (got <= 0)
            return true;
        text_append(text, bytes, (size_t)got);
    }
    return false;
}

static struct error *run_compiler(const struct configuration *configuration, word_list *line,
                                  bool (*keep_waiting)(void *context), void *context, struct text *messages)
{
    int ends[2], status = 0;
    pid_t child = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_new("Cannot build the program: %s.", strerror(errno));
    struct error *error = spawn_compiler(configuration->compiler, line, ends[1], &child);
    close(ends[1]);
    if (!error && !collect(ends[0], keep_waiting, context, messages)) {
        kill(child, SIGTERM); // So that it removes its temporary files.
        error = error_new("The build was cancelled.");
    }
    close(ends[0]);
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    const char *cause = strcasestr(text_string(messages), "error");
    while (cause && cause > messages->bytes && cause[-1] != '\n')
        cause--;
    cause = cause ? cause : text_string(messages);
    size_t folder = (size_t)(base_name(configuration->program) - configuration->program);
    cause += strncmp(cause, configuration->program, folder) == 0 ? folder : 0;
    if (!error && status)
        return error_new("%s did not build. %.*s", base_name(configuration->program), (int)strcspn(cause, "\n"), cause);
    return error;
}

struct error *build_program(const struct configuration *configuration, bool (*keep_waiting)(void *context),
                            void *context, struct built_program *result)
{
    struct text path = {0};
    const char *temporary = getenv("TMPDIR"), *name = base_name(configuration->program);
    text_format(&path, "%s/warpstep-XXXXXX", temporary && *temporary == '/' ? temporary : "/tmp");
    *result = (struct built_program){.folder = mkdtemp(path.bytes) ? copy_string(path.bytes) : NULL};
    int failure = errno;
    text_format(&path, "/%.*s", (int)(strlen(name) - strlen(".cu")), name);
    result->path = text_take(&path);
    if (!result->folder)
        return error_new("Cannot make a folder for %s: %s.", result->path, strerror(failure));
    char *const start[] = {"nvcc", "-g", "-G", configuration->program, "-o", result->path};
    word_list line = {0};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        VEC_PUSH(line, start[i]);
    VEC_EACH(argument, configuration->compiler_arguments)
        VEC_PUSH(line, *argument);
    VEC_PUSH(line, NULL);
    struct error *error = run_compiler(configuration, &line, keep_waiting, context, &result->messages);
    VEC_FREE(line);
    return error;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    remove(path);
    return 0;
}

void built_program_remove(struct built_program *program)
{
    if (program->folder)
        nftw(program->folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    free(program->folder);
    free(program->path);
    text_release(&program->messages);
    *program = (struct built_program){0};
}

void adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

// Gives whether there was one.
static bool end_children(void)
{
    bool found = false;
    DIR *processes = opendir("/proc");
    for (struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        // Only a child can be waited for, and until it has been, its number goes to no other process.
        if (process <= 0 || waitid(P_PID, (id_t)process, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0 ||
            kill(process, SIGKILL) != 0)
            continue;
        while (waitpid(process, NULL, 0) < 0 && errno == EINTR)
            continue;
        found = true;
    }
    if (processes)
        closedir(processes);
    return found;
}

void end_all_children(void)
{
    while (end_children()) // Their children are ours now.
        continue;
}
