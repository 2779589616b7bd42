#include "doctor/python.h"

#include <glob.h>

#include "base/text.h"

enum { OLDEST_MINOR_VERSION = 9 };

static const struct {
    const char *name;
    const char *distribution; // A pattern for the name under which it is installed.
} libraries[] = {
    {"PyTorch", "torch"}, {"Triton", "*triton"}, {"CuPy", "cupy*"}, {"Numba", "numba"}, {"numba-cuda", "numba_cuda"},
};

bool is_python_interpreter(const char *path)
{
    const char *name = base_name(path);
    return starts_with(name, "python") && !name[strlen("python") + strspn(name + strlen("python"), "0123456789.t")];
}

// The file that the links lead to is named after its version. Gives "3*" if it is not.
static const char *find_version(struct arena *arena, const char *interpreter)
{
    AUTO_FREE char *real = realpath(interpreter, NULL);
    if (!real || !starts_with(base_name(real), "python3."))
        return "3*";
    return arena_format(arena, "%s", base_name(real) + strlen("python"));
}

// A package's record is a folder such as "triton-3.6.0.dist-info". Gives null if it is not installed.
static const char *find_package_version(struct arena *arena, const char *interpreter, const char *distribution)
{
    int folder_length = (int)(base_name(interpreter) - interpreter);
    const char *pattern = arena_format(arena, "%.*s../{,local/}lib/python%s/*-packages/%s-[0-9]*.{dist,egg}-info",
                                       folder_length, interpreter, find_version(arena, interpreter), distribution);

    glob_t found = {0};
    const char *version = NULL;
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0) {
        const char *start = strchr(base_name(found.gl_pathv[0]), '-') + 1;
        version = arena_string(arena, start, (size_t)(strrchr(start, '.') - start));
    }
    globfree(&found);
    return version;
}

static const struct problem *describe_libraries(struct arena *arena, const char *interpreter)
{
    AUTO_TEXT struct text list = {0};
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        const char *version = find_package_version(arena, interpreter, libraries[i].distribution);
        if (version)
            text_format(&list, "%s%s %s", list.length ? ", " : "", libraries[i].name, version);
    }

    return problem_new(arena, PROBLEM_PYTHON, interpreter,
                       "%s makes or loads its kernels as it runs, and a breakpoint binds then. Beside it %s %s.",
                       base_name(interpreter), list.length ? "warpstep finds" : "there is no",
                       list.length ? text_string(&list) : "PyTorch, Triton, CuPy or Numba");
}

void python_check(struct arena *arena, const char *interpreter, const struct machine *machine, problem_list *problems)
{
    VEC_PUSH(*problems, describe_libraries(arena, interpreter));

    const char *version = find_version(arena, interpreter);
    if (starts_with(version, "3.") && strtol(version + strlen("3."), NULL, 10) < OLDEST_MINOR_VERSION)
        VEC_PUSH(*problems, problem_new(arena, PROBLEM_PYTHON_TOO_OLD, interpreter,
                                        "Python %s is too old for warpstep to adapt its libraries.", version));

    if (!machine->gpus.count && find_package_version(arena, interpreter, "torch"))
        VEC_PUSH(*problems, problem_new(arena, PROBLEM_PYTORCH_NEEDS_GPU, interpreter,
                                        "In most builds, PyTorch's own kernels are machine code alone, which the "
                                        "virtual GPU cannot run."));
}
