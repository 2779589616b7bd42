#include "dap/python.h"

#include <errno.h>
#include <unistd.h>

#include "base/limits.h"

// Libraries look for their compilers on the PATH, and CuPy for its headers under CONDA_PREFIX.
static const struct {
    const char *sign;     // A file or folder that such an environment has.
    const char *variable; // It names the environment's folder.
} environment_kinds[] = {
    {"pyvenv.cfg", "VIRTUAL_ENV"},
    {"conda-meta", "CONDA_PREFIX"},
};

static void enter_environment(const char *interpreter, struct arena *arena)
{
    // The interpreter itself is often a link that leads out of its environment, so only its folder is resolved.
    int folder_length = (int)(base_name(interpreter) - interpreter);
    AUTO_FREE char *prefix = realpath(arena_format(arena, "%.*s..", folder_length, interpreter), NULL);
    if (!folder_length || !prefix)
        return;

    for (size_t i = 0; i < COUNT_OF(environment_kinds); i++) {
        if (access(arena_format(arena, "%s/%s", prefix, environment_kinds[i].sign), F_OK) != 0)
            continue;

        const char *folders = getenv("PATH");
        setenv("PATH", arena_format(arena, "%s/bin:%s", prefix, folders ? folders : "/usr/bin:/bin"), true);
        setenv(environment_kinds[i].variable, prefix, true);
    }
}

struct error *python_use_interpreter(struct debug_configuration *configuration, char *interpreter)
{
    char *script = configuration->program;
    if (!interpreter || configuration->capture || !ends_with(script, ".py"))
        return NULL;

    if (access(script, R_OK) != 0)
        return error_new("cannot run %s: %s", script, describe_errno(errno));
    if (strchr(interpreter, '/') && access(interpreter, X_OK) != 0)
        return error_new("cannot run %s, which \"python\" names: %s", interpreter, describe_errno(errno));

    enter_environment(interpreter, &configuration->arena);
    configuration->program = interpreter;
    VEC_PUSH(configuration->arguments, script);
    return NULL;
}
