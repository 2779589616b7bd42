// Looks for a program's source files on disk or in a capture.
#include "binary/sources.h"

#include <errno.h>

#include "base/text.h"

enum { LARGEST_SOURCE = 1 << 28 };

static FILE *open_captured(const struct capture *capture, const char *path)
{
    VEC_EACH(source, capture->sources)
        if (source->path && string_equal(source->path, path))
            return fmemopen((void *)source->text.data, source->text.size, "r");
    errno = ENOENT;
    return NULL;
}

static bool could_be_source(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size < LARGEST_SOURCE;
}

// A source tree that has moved is looked for under the working folder and beside the program, by ever shorter tails of
// the path. Gives null if it is nowhere.
static const char *find_on_disk(const char *program, const char *path, struct arena *arena)
{
    if (could_be_source(path))
        return path;

    int folder_length = (int)(base_name(program) - program);
    for (const char *tail = path; tail && *tail; tail = strchr(tail + 1, '/')) {
        const char *in_working_folder = arena_format(arena, "./%s", tail);
        if (could_be_source(in_working_folder))
            return in_working_folder;

        const char *beside_program = arena_format(arena, "%.*s./%s", folder_length, program, tail);
        if (could_be_source(beside_program))
            return beside_program;
    }
    return NULL;
}

FILE *open_source(const struct executable *executable, const char *path)
{
    // A capture may be anyone's, so the paths in it are never opened.
    if (executable->capture)
        return open_captured(executable->capture, path);

    AUTO_ARENA struct arena arena = {0};
    const char *found = find_on_disk(executable->path, path, &arena);
    if (!found) {
        errno = ENOENT;
        return NULL;
    }
    return fopen(found, "re");
}
