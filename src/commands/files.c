// Opens and closes files, and words their failures.
#include "commands/files.h"

#include "base/limits.h"

struct error *file_open(const char *path, const char *mode, FILE **file)
{
    *file = fopen(path, mode);
    if (!*file)
        return error_new("Cannot %s %s: %s.", *mode == 'r' ? "read" : "write", path, describe_errno(errno));
    return NULL;
}

struct error *file_finish(FILE *file, const char *path)
{
    bool has_failed = ferror(file);
    if (fclose(file) != 0 || has_failed)
        return error_new("Cannot write %s: %s.", path, describe_errno(errno));
    return NULL;
}
