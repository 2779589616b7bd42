// Threads, their frames, and the source files that those are in.
#include <errno.h>

#include "dap/server.h"
#include "symbols/host.h"

struct error *on_threads(struct server *server, json_t *arguments, json_t *body)
{
    AUTO_TEXT struct text name = {0};
    struct focus focus;
    struct error *absent = server->debugger ? debugger_focus(server->debugger, &focus) : NULL;
    text_add(&name, "GPU");
    if (server->debugger && !absent && arguments)
        text_format(&name, " block (%u,%u,%u) thread (%u,%u,%u)", focus.block.x, focus.block.y, focus.block.z,
                    focus.thread.x, focus.thread.y, focus.thread.z);
    error_free(absent);
    json_add(body, "{s:[{s:i, s:s}]}", "threads", "id", DEVICE_THREAD, "name", name.bytes);
    return NULL;
}

struct error *check_thread(struct server *server, json_t *arguments)
{
    json_int_t thread;
    TRY(json_take(arguments, "{s:I}", "threadId", &thread));
    return thread == DEVICE_THREAD ? NULL : error_new("There is no thread %lld.", thread);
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

json_t *describe_source(struct server *server, const char *file)
{
    AUTO_FREE char *path = path_for_editor(&server->paths, file);
    json_t *source = json_pack("{s:o, s:o}", "name", json_text(base_name(file)), "path", json_text(path ? path : file));
    if (!path)
        json_add(source, "{s:I}", "sourceReference", source_reference(server, file));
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
    FILE *file = fopen(path, "re");
    if (!file)
        return error_new("Cannot read %s: %s. If the program was built elsewhere, say where its sources are now with "
                         "\"sourceFileMap\".",
                         path, strerror(errno));
    char bytes[4096];
    for (size_t got; (got = fread(bytes, 1, sizeof bytes, file));)
        text_append(&content, bytes, got);
    fclose(file);
    json_add(body, "{s:o}", "content", json_text_of(text_string(&content), content.length));
    return NULL;
}

struct error *requested_frame(struct server *server, json_t *arguments, size_t *frame)
{
    json_int_t number = 0;
    struct item item = {.frame = debugger_selected_frame(server->debugger)};
    TRY(json_take(arguments, "{s?I}", "frameId", &number));
    if (number)
        TRY(item_find(server, arguments, "frameId", &item));
    *frame = item.frame;
    return NULL;
}

size_t borrow_frame(struct server *server, size_t frame)
{
    size_t selected = debugger_selected_frame(server->debugger);
    debugger_select_frame(server->debugger, frame);
    return selected;
}

static json_t *describe_frame(struct server *server, size_t index, const char *name)
{
    return json_pack("{s:I, s:o, s:i, s:i}", "id", item_number(server, (struct item){ITEM_FRAME, index}), "name",
                     json_text(name), "line", 0, "column", 0);
}

struct error *on_stack_trace(struct server *server, json_t *arguments, json_t *body)
{
    const struct stack_frame *frames;
    size_t count;
    json_int_t first = 0, wanted = 0;
    TRY(json_take(arguments, "{s?I, s?I}", "startFrame", &first, "levels", &wanted));
    TRY(check_thread(server, arguments));
    if (!debugger_is_running(server->debugger))
        return error_new("The program is not being run.");
    json_t *list = json_array();
    struct error *none = debugger_frames(server->debugger, &frames, &count);
    if (none && !first) {
        json_array_append_new(list, describe_frame(server, 0, none->message));
        json_add(json_array_get(list, 0), "{s:s}", "presentationHint", "label");
    }
    for (size_t i = (size_t)first; i < count && (!wanted || i - (size_t)first < (size_t)wanted); i++) {
        json_t *frame = describe_frame(server, i, frames[i].scope.routine->name);
        add_source_line(server, frame, "source", frames[i].position);
        json_add(frame, "{s:o}", "instructionPointerReference",
                 json_address(debugger_code_address(server->debugger, frames[i].scope)));
        json_t *source = json_object_get(frame, "source");
        if (source)
            json_add(frame, "{s:i}", "column", server->first_column);
        if (source && is_system_source(frames[i].position.file))
            json_add(frame, "{s:s}", "presentationHint", "subtle");
        // An editor opens the first frame that is not played down, which should be the one that the debugger chose.
        if (source && i < debugger_selected_frame(server->debugger))
            json_add(source, "{s:s}", "presentationHint", "deemphasize");
        json_array_append_new(list, frame);
    }
    json_add(body, "{s:o, s:I}", "stackFrames", list, "totalFrames", (json_int_t)MAX(count, 1));
    error_free(none);
    return NULL;
}
