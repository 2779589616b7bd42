// Threads and their frames. The device thread's stack goes on into the host frames that launched it.
#include "dap/server.h"
#include "symbols/host.h"

static bool find_focus(struct server *server, struct focus *focus)
{
    struct error *absent = debugger_focus(server->debugger, focus);
    error_free(absent);
    return !absent;
}

struct error *on_threads(struct server *server, json_t *arguments, json_t *body)
{
    AUTO_ARENA struct arena arena = {0};
    struct focus focus;
    const struct host_thread *hosts = NULL;
    size_t count = 0;
    bool running = server->debugger && debugger_is_running(server->debugger),
         has_focus = running && find_focus(server, &focus);
    struct error *no_gdb = running ? debugger_host_threads(server->debugger, &hosts, &count) : NULL;
    count = no_gdb ? 0 : count;
    error_free(no_gdb);
    json_array_clear(server->threads);
    if (has_focus || !count) // A client can pause only a thread that it knows of.
        json_array_append_new(
            server->threads,
            json_pack("{s:i, s:s}", "id", DEVICE_THREAD, "name",
                      !has_focus ? "GPU"
                                 : arena_format(&arena, "GPU (%u,%u,%u) (%u,%u,%u)", focus.block.x, focus.block.y,
                                                focus.block.z, focus.thread.x, focus.thread.y, focus.thread.z)));
    for (size_t i = 0; i < count; i++)
        json_array_append_new(server->threads,
                              json_pack("{s:i, s:o}", "id", DEVICE_THREAD + (int)hosts[i].number, "name",
                                        json_text(arena_format(&arena, "Host %u %s", hosts[i].number, hosts[i].name))));
    json_add(body, "{s:O}", "threads", server->threads);
    return NULL;
}

struct error *requested_thread(struct server *server, json_t *arguments, unsigned *host_thread)
{
    json_int_t id;
    const struct host_frame *frames;
    size_t count;
    TRY(json_take(arguments, "{s:I}", "threadId", &id));
    *host_thread = (unsigned)id - DEVICE_THREAD;
    if (!debugger_is_running(server->debugger))
        return error_new("The program is not being run.");
    if (id < DEVICE_THREAD || id > INT32_MAX)
        return error_new("There is no thread %lld.", id);
    return *host_thread ? error_context(debugger_host_frames(server->debugger, *host_thread, &frames, &count),
                                        "Cannot use thread %lld", id)
                        : NULL;
}

struct dap_frame selected_frame(struct server *server)
{
    const struct host_frame *host = debugger_host_frame(server->debugger);
    return (struct dap_frame){debugger_selected_frame(server->debugger),
                              host ? arena_copy(&server->stop_arena, host, sizeof *host) : NULL};
}

struct error *requested_frame(struct server *server, json_t *arguments, struct dap_frame *frame)
{
    json_int_t number = 0;
    struct item item = {.frame = selected_frame(server)};
    TRY(json_take(arguments, "{s?I}", "frameId", &number));
    if (number)
        TRY(item_find(server, arguments, "frameId", &item));
    *frame = item.frame;
    return NULL;
}

struct dap_frame borrow_frame(struct server *server, struct dap_frame frame)
{
    struct dap_frame selected = selected_frame(server);
    if (frame.host)
        debugger_select_host_frame(server->debugger, frame.host);
    else
        debugger_select_frame(server->debugger, frame.index);
    return selected;
}

// An editor opens the first frame whose source is not played down.
static json_t *describe_frame(struct server *server, struct dap_frame frame, const char *name,
                              struct source_position position, bool is_users, bool is_passed_over)
{
    json_t *description = json_pack("{s:I, s:o, s:i, s:i}", "id", item_number(server, (struct item){ITEM_FRAME, frame}),
                                    "name", json_text(name), "line", 0, "column", 0);
    add_source_line(server, description, "source", position);
    json_t *source = json_object_get(description, "source");
    if (source)
        json_add(description, "{s:i}", "column", server->first_column);
    if (source && is_passed_over)
        json_add(source, "{s:s}", "presentationHint", "deemphasize");
    if (!is_users)
        json_add(description, "{s:s}", "presentationHint", "subtle");
    return description;
}

static json_t *describe_device_frame(struct server *server, const struct stack_frame *frame, size_t index)
{
    bool is_users = frame->position.file && !is_system_source(frame->position.file);
    json_t *description = describe_frame(server, (struct dap_frame){index}, frame->scope.routine->name, frame->position,
                                         is_users, !is_users && index < debugger_selected_frame(server->debugger));
    json_add(description, "{s:o}", "instructionPointerReference",
             json_address(debugger_code_address(server->debugger, frame->scope)));
    return description;
}

static json_t *describe_host_frame(struct server *server, const struct host_frame *frame)
{
    // The system's libraries name their sources from where they were built.
    bool has_source = frame->position.file && frame->position.file[0] == '/';
    return describe_frame(server, (struct dap_frame){.host = frame}, frame->function,
                          has_source ? frame->position : (struct source_position){0}, frame->is_users,
                          !frame->is_users);
}

static json_t *describe_absence(struct server *server, bool has_focus)
{
    json_t *label =
        describe_frame(server, (struct dap_frame){0}, has_focus ? "The thread has finished" : "No kernel is stopped",
                       (struct source_position){0}, true, false);
    json_add(label, "{s:s}", "presentationHint", "label");
    return label;
}

struct error *on_stack_trace(struct server *server, json_t *arguments, json_t *body)
{
    const struct stack_frame *frames = NULL;
    const struct host_frame *hosts = NULL;
    size_t count = 0, host_count = 0;
    json_int_t first = 0, wanted = 0;
    unsigned thread;
    TRY(json_take(arguments, "{s?I, s?I}", "startFrame", &first, "levels", &wanted));
    TRY(requested_thread(server, arguments, &thread));
    bool has_focus = find_focus(server, &(struct focus){0});
    if (!thread)
        error_free(debugger_frames(server->debugger, &frames, &count));
    size_t own = thread ? 0 : MAX(count, 1), end = wanted > 0 ? (size_t)first + (size_t)wanted : SIZE_MAX;
    if ((thread || has_focus) && end > own) // Asking gdb takes time, and a client asks for the top frame first.
        error_free(debugger_host_frames(server->debugger, thread, &hosts, &host_count));
    json_t *list = json_array();
    for (size_t i = (size_t)first; i < MIN(end, own + host_count); i++)
        json_array_append_new(list, i < count           ? describe_device_frame(server, &frames[i], i)
                                    : hosts && i >= own ? describe_host_frame(server, &hosts[i - own])
                                                        : describe_absence(server, has_focus));
    json_add(body, "{s:o}", "stackFrames", list);
    if (end > own)
        json_add(body, "{s:I}", "totalFrames", (json_int_t)own + (json_int_t)host_count);
    return NULL;
}
