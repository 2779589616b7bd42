// Reads source files into lines.
#include "commands/source_files.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/encoding.h"
#include "base/limits.h"
#include "binary/sources.h"
#include "binary/supplies.h"
#include "debugger/session.h"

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
    const char *supplied = supplied_source(debugger_executable(debugger)->supplies, path);
    struct source_file *source = name_map_find(&cache->files, path);
    if (source && source->supplied == supplied)
        return source;

    source = ARENA_NEW(&cache->arena, struct source_file);
    source->supplied = supplied;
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
