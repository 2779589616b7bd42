// Source files: the editor's own where it has them, and otherwise by reference.
#include <errno.h>
#include <sys/stat.h>

#include "base/encoding.h"
#include "dap/server.h"

static bool read_stream(FILE *file, struct text *content)
{
    if (file)
        text_add_stream(content, file);
    return file && fclose(file) == 0;
}

// As the prompt finds it: in a capture, where it was built, or in a tree that has moved.
static bool read_source(struct server *server, const char *path, struct text *content)
{
    errno = ENOENT;
    return server->debugger &&
           read_stream(open_source(debugger_executable(server->debugger), path, &(struct stat){0}), content);
}

// The file of that name here may have been edited since, or be another altogether.
static bool is_only_in_capture(struct server *server, const char *file)
{
    AUTO_TEXT struct text captured = {0};
    AUTO_TEXT struct text local = {0};
    return server->configuration.capture && read_source(server, file, &captured) &&
           read_stream(fopen(file, "re"), &local) && !string_equal(text_string(&captured), text_string(&local));
}

static json_int_t source_reference(struct server *server, const char *file)
{
    json_auto_t *name = json_string_nocheck(file);
    server->sources = server->sources ? server->sources : json_array();
    for (size_t i = 0; i < json_array_size(server->sources); i++)
        if (json_equal(json_array_get(server->sources, i), name))
            return (json_int_t)i + 1;
    json_array_append(server->sources, name);
    return (json_int_t)json_array_size(server->sources);
}

static json_t *describe_source(struct server *server, const char *file)
{
    AUTO_FREE char *path = is_only_in_capture(server, file) ? NULL : path_for_editor(&server->paths, file);
    json_t *source = json_pack("{s:o, s:o}", "name", json_text(base_name(file)), "path", json_text(path ? path : file));
    if (!path)
        json_add(source, "{s:I}", "sourceReference", source_reference(server, file));
    if (!path && server->configuration.capture)
        json_add(source, "{s:s}", "origin", "from the capture");
    return source;
}

void add_source_line(struct server *server, json_t *object, const char *source_key, struct source_position position)
{
    if (position.file && position.line)
        json_add(object, "{s:o, s:i}", source_key, describe_source(server, position.file), "line",
                 (int)position.line - 1 + server->first_line);
}

struct error *source_file(struct server *server, const json_t *source, char **file)
{
    json_int_t reference = json_integer_value(json_object_get(source, "sourceReference"));
    const char *known = json_string_value(json_array_get(server->sources, (size_t)reference - 1));
    if (!known && !json_word(source, "path"))
        return error_new("A source needs a \"path\", or a \"sourceReference\" from this session.");
    *file = known ? copy_string(known) : path_for_compiler(&server->paths, json_word(source, "path"));
    return NULL;
}

struct error *on_source(struct server *server, json_t *arguments, json_t *body)
{
    AUTO_FREE char *path = NULL;
    AUTO_TEXT struct text content = {0};
    json_t *source = json_object_get(arguments, "source");
    TRY(source_file(server, json_integer_value(json_object_get(arguments, "sourceReference")) ? arguments : source,
                    &path));
    if (!read_source(server, path, &content))
        return error_new("Cannot read %s: %s. If the program was built elsewhere, say where its sources are now with "
                         "\"sourceFileMap\".",
                         path, strerror(errno));
    AUTO_TEXT struct text converted = {0};
    text_add_as_utf8(&converted, text_string(&content));
    json_add(body, "{s:o}", "content", json_text(text_string(&converted)));
    return NULL;
}
