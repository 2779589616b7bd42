// Looks for source files on disk or in a capture, and reads them into lines.
#include "commands/source_files.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/encoding.h"
#include "base/limits.h"
#include "binary/executable.h"
#include "debugger/session.h"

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

static bool is_newer_than_program(FILE *file, const struct debugger *debugger)
{
    struct stat source;
    struct stat program;
    if (debugger_executable(debugger)->capture)
        return false;
    if (fstat(fileno(file), &source) != 0 || stat(debugger_program(debugger), &program) != 0)
        return false;
    return source.st_mtime > program.st_mtime;
}

static void read_lines(FILE *file, struct arena *arena, struct source_file *source)
{
    VEC(const char *) lines = {0};
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) >= 0) {
        AUTO_TEXT struct text converted = {0};
        line[strcspn(line, "\r\n")] = 0;
        text_add_as_utf8(&converted, line);
        VEC_PUSH(lines, arena_format(arena, "%s", text_string(&converted)));
    }

    source->lines = VEC_TO_ARENA(arena, lines);
    source->line_count = (unsigned)lines.count;
    VEC_FREE(lines);
}

const struct source_file *source_cache_load(struct source_cache *cache, const struct debugger *debugger,
                                            const char *path, const struct sink *warnings)
{
    struct source_file *source = name_map_find(&cache->files, path);
    if (source)
        return source;

    source = ARENA_NEW(&cache->arena, struct source_file);
    name_map_put(&cache->files, arena_format(&cache->arena, "%s", path), strlen(path), source);

    FILE *file = open_source(debugger_executable(debugger), path);
    if (!file) {
        source->problem = describe_errno(errno);
        return source;
    }

    if (is_newer_than_program(file, debugger) && ends_with(path, ".cu") && debugger_embeds_code(debugger))
        sink_print(warnings, "warning: %s is newer than the program, so its lines may not match.\n", base_name(path));
    read_lines(file, &cache->arena, source);
    fclose(file);
    return source;
}

void source_cache_release(struct source_cache *cache)
{
    name_map_release(&cache->files);
    arena_release(&cache->arena);
    *cache = (struct source_cache){0};
}
