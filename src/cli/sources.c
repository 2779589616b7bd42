// Source files, and the `list` command.
#include <errno.h>
#include <sys/stat.h>

#include "base/encoding.h"
#include "cli/cli.h"

enum { LIST_SIZE = 10, LARGEST_SOURCE = 1 << 28 };

struct source {
    const char **lines;
    unsigned count;
    const char *problem;
};

static FILE *open_captured(const struct capture *capture, const char *path)
{
    VEC_EACH(source, capture->sources)
        if (source->path && string_equal(source->path, path))
            return fmemopen((void *)source->text.data, source->text.size, "r");
    errno = ENOENT;
    return NULL;
}

// A source tree that has moved is looked for under the working folder and beside the program, by ever shorter tails.
// A capture may be anyone's, so the paths in it are never opened.
FILE *open_source(const struct executable *executable, const char *path, struct stat *status)
{
    const char *program = executable->path;
    *status = (struct stat){0};
    if (executable->capture)
        return open_captured(executable->capture, path);
    for (const char *tail = path; tail; tail = strchr(tail + 1, '/')) {
        for (int place = tail == path ? 0 : 1; place < 3; place++) {
            AUTO_TEXT struct text candidate = {0};
            text_format(&candidate, "%.*s%s%s", place == 2 ? (int)(base_name(program) - program) : 0, program,
                        place ? "./" : "", tail);
            if (stat(candidate.bytes, status) == 0 && S_ISREG(status->st_mode) && status->st_size < LARGEST_SOURCE)
                return fopen(candidate.bytes, "re");
        }
    }
    errno = ENOENT;
    return NULL;
}

static const char *keep_line(struct cli *cli, char *line)
{
    AUTO_TEXT struct text converted = {0};
    line[strcspn(line, "\r\n")] = 0;
    text_add_as_utf8(&converted, line);
    return arena_format(&cli->arena, "%s", text_string(&converted));
}

static const struct source *load_source(struct cli *cli, const char *path)
{
    struct source *source = name_map_find(&cli->sources, path);
    if (source)
        return source;
    source = ARENA_NEW(&cli->arena, struct source);
    name_map_put(&cli->sources, arena_format(&cli->arena, "%s", path), strlen(path), source);
    struct stat status, program;
    FILE *file = open_source(debugger_executable(cli->debugger), path, &status);
    if (!file) {
        source->problem = strerror(errno);
        return source;
    }
    if (stat(debugger_program(cli->debugger), &program) == 0 && status.st_mtime > program.st_mtime &&
        ends_with(path, ".cu") && debugger_embeds_code(cli->debugger))
        say(stderr, STYLE_PLAIN, "warning: %s is newer than the program, so its lines may not match.\n",
            base_name(path));
    VEC(const char *) lines = {0};
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) >= 0;)
        VEC_PUSH(lines, keep_line(cli, line));
    fclose(file);
    source->lines = VEC_TO_ARENA(&cli->arena, lines);
    source->count = (unsigned)lines.count;
    VEC_FREE(lines);
    return source;
}

unsigned print_source(struct cli *cli, const char *path, unsigned first, unsigned last)
{
    const struct source *source = load_source(cli, path);
    unsigned line = MAX(first, 1);
    for (; line <= MIN(last, source->count); line++) {
        say(stdout, STYLE_QUIET, "%u", line);
        say(stdout, STYLE_PLAIN, "\t%s\n", source->lines[line - 1]);
    }
    return line - MAX(first, 1);
}

static struct error *locate(struct cli *cli, const char *place, struct source_position *position)
{
    bool is_number = *place && !place[strspn(place, "0123456789")];
    if (!is_number || !cli->listed_next.file)
        return debugger_locate(cli->debugger,
                               *place || debugger_host_frame(cli->debugger) ||
                                       debugger_environment(cli->debugger, 0).scope.function
                                   ? place
                                   : "1",
                               position);
    *position = (struct source_position){cli->listed_next.file, (unsigned)MIN(strtoul(place, NULL, 10), INT32_MAX)};
    return NULL;
}

struct error *list_source(struct cli *cli, const char *argument, int which)
{
    struct source_position first = cli->listed_next;
    const char *comma = strchr(argument, '<') ? NULL : strchr(argument, ',');
    unsigned long last = 0;
    if (string_equal(argument, "-") && first.file) {
        if (cli->listed_first.line <= 1)
            return error_new("Already at the start of %s.", base_name(first.file));
        last = cli->listed_first.line - 1;
        first.line = last > LIST_SIZE ? (unsigned)last - LIST_SIZE + 1 : 1;
    } else if (*argument || !first.file) {
        AUTO_FREE char *place = strndup(argument, comma ? (size_t)(comma - argument) : strlen(argument));
        struct error *unknown = locate(cli, place, &first);
        if (unknown && debugger_host_frame(cli->debugger)) {
            error_free(unknown);
            return pass_to_gdb(cli, "list %s", argument);
        }
        TRY(unknown);
        first.file = arena_format(&cli->arena, "%s", first.file); // A host frame's does not last.
        if (comma)
            TRY(parse_argument_count(skip_spaces(comma + 1), 0, &last));
        else
            first.line = first.line > LIST_SIZE / 2 ? first.line - LIST_SIZE / 2 : 1;
    }
    const struct source *source = load_source(cli, first.file);
    if (source->problem)
        return error_new("Cannot read %s: %s.", first.file, source->problem);
    if (first.line > source->count)
        return error_new("Line %u is out of range; %s has %u lines.", first.line, base_name(first.file), source->count);
    cli->listed_first = cli->listed_next = first;
    cli->listed_next.line +=
        print_source(cli, first.file, first.line, last ? (unsigned)MIN(last, UINT32_MAX) : first.line + LIST_SIZE - 1);
    cli->repeatable.length = 0;
    text_add(&cli->repeatable, string_equal(argument, "-") ? "list -" : "list");
    return NULL;
}
