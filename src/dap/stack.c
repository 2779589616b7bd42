// `threads` and `stackTrace`.
#include "dap/stack.h"

#include "commands/wording/dumps.h"
#include "dap/past.h"
#include "dap/server.h"
#include "dap/sources.h"
#include "debugger/motion/travel.h"
#include "debugger/windows.h"

bool find_focus(struct server *server, struct focus *focus)
{
    struct error *absent = debugger_focus(server->debugger, focus);
    if (!absent)
        return true;

    error_free(absent);
    *focus = (struct focus){0};
    return false;
}

// Threads

static json_t *describe_thread(unsigned thread, const struct text *name)
{
    return json_pack("{s:i, s:o}", "id", thread_id(thread), "name", json_text(text_string(name)));
}

json_t *describe_device_thread(const struct focus *focus)
{
    AUTO_TEXT struct text name = {0};
    text_add(&name, "GPU");
    if (focus && focus->is_program)
        text_format(&name, " program (%u,%u,%u)", focus->block.x, focus->block.y, focus->block.z);
    else if (focus)
        text_format(&name, " (%u,%u,%u) (%u,%u,%u)", focus->block.x, focus->block.y, focus->block.z, focus->thread.x,
                    focus->thread.y, focus->thread.z);
    return describe_thread(THREAD_IN_FOCUS, &name);
}

static json_t *describe_dumped_thread(const struct dump_view *view)
{
    AUTO_TEXT struct text name = {0};
    struct sink sink = sink_to_text(&name);
    sink_print(&sink, "GPU, ");
    print_dump_thread(&sink, view);
    return describe_thread(THREAD_IN_FOCUS, &name);
}

// Without gdb, there are none to add.
static void add_host_threads(struct server *server, json_t *list)
{
    const struct host_thread *threads;
    size_t count;
    struct error *error = debugger_host_threads(server->debugger, &threads, &count);
    if (error) {
        error_free(error);
        return;
    }

    for (size_t i = 0; i < count; i++) {
        AUTO_TEXT struct text name = {0};
        text_format(&name, "Host %u %s", threads[i].number, threads[i].name);
        json_array_append_new(list, describe_thread(threads[i].number, &name));
    }
}

struct error *on_threads(struct server *server, json_t *arguments, json_t *body)
{
    json_t *list = server->threads;
    json_array_clear(list);

    if (server->debugger && debugger_dump(server->debugger))
        json_array_append_new(list, describe_dumped_thread(debugger_dump(server->debugger)));
    if (server->debugger && debugger_is_running(server->debugger)) {
        struct focus focus;
        if (find_focus(server, &focus))
            json_array_append_new(list, describe_device_thread(&focus));
        else if (!json_array_size(list) && frame_selected(server->debugger).side == FRAME_PYTHON)
            json_array_append_new(list, json_pack("{s:i, s:s}", "id", DEVICE_THREAD_ID, "name", "Python"));
        else if (!json_array_size(list) && debugger_is_for_windows(server->debugger))
            json_array_append_new(list, json_pack("{s:i, s:s}", "id", DEVICE_THREAD_ID, "name", "Host"));

        // The host's threads are still in the present, so beside a past launch they would mislead.
        if (debugger_past_launch(server->debugger))
            say_in_past(server, json_array_get(list, 0), "name");
        else if (!debugger_is_stopped_in_python(server->debugger))
            add_host_threads(server, list);
    }

    // A client can pause only a thread that it knows of, so the list is never empty.
    if (!json_array_size(list))
        json_array_append_new(list, describe_device_thread(NULL));

    json_add(body, "{s:O}", "threads", list);
    return NULL;
}

struct error *requested_thread(struct server *server, json_t *arguments, unsigned *thread)
{
    json_int_t id;
    TRY(json_take(arguments, "{s:I}", "threadId", &id));
    TRY(debugger_need_run_or_dump(server->debugger));
    if (id < DEVICE_THREAD_ID || id > INT32_MAX)
        return error_new("There is no thread %lld.", id);

    *thread = (unsigned)(id - DEVICE_THREAD_ID);
    if (*thread == THREAD_IN_FOCUS)
        return NULL;

    // Reading a host thread's stack shows whether it exists.
    AUTO_ARENA struct arena arena = {0};
    struct frame_stack stack;
    struct error *error = stack_of_thread(server->debugger, *thread, ALL_FRAMES, &arena, &stack);
    return error_context(error, "Cannot use thread %lld", id);
}

// Frames

struct error *requested_frame(struct server *server, json_t *arguments, struct frame *frame)
{
    json_int_t id = 0;
    TRY(json_take(arguments, "{s?I}", "frameId", &id));
    if (!id) {
        *frame = frame_selected(server->debugger);
        return NULL;
    }

    struct tree_item item;
    TRY(requested_item(&server->items, arguments, "frameId", &item));
    *frame = item.frame;
    return NULL;
}

struct frame select_frame_briefly(const struct frame *frame)
{
    struct frame previous = frame_selected(frame->debugger);
    frame_select(frame);
    return previous;
}

// The members that the protocol requires of every frame.
static json_t *describe_bare_frame(struct server *server, const struct frame *frame, const char *name)
{
    return json_pack("{s:I, s:o, s:i, s:i}", "id", frame_number(&server->items, frame), "name", json_text(name), "line",
                     0, "column", 0);
}

static json_t *describe_absent_frame(struct server *server, const struct frame *frame)
{
    struct focus focus;
    const char *reason = find_focus(server, &focus) ? "The thread has finished" : "No kernel is stopped";

    json_t *description = describe_bare_frame(server, frame, reason);
    json_add(description, "{s:s}", "presentationHint", "label");
    return description;
}

// The system's host libraries name their sources relative to where they were built, so those cannot be found.
static bool has_usable_source(const struct frame *frame)
{
    const char *file = frame->position.file;
    return file && (frame->side != FRAME_HOST || file[0] == '/' || debugger_is_for_windows(frame->debugger));
}

// An editor opens the first frame whose source is not played down. That should be the one that the debugger selected.
static bool is_played_down(const struct frame_stack *stack, size_t index)
{
    bool may_be_opened = index >= stack->selected_on_device && index < stack->device_count;
    struct frame selected = frame_selected(stack->frames[index].debugger);

    // A stop in Python is shown there, though an extension's frames come first.
    if (!stack->device_count && selected.side == FRAME_PYTHON && stack->frames[index].side == FRAME_HOST)
        return true;
    return !stack->frames[index].is_users && !may_be_opened && !frame_equal(&stack->frames[index], &selected);
}

static json_t *describe_frame(struct server *server, const struct frame_stack *stack, size_t index)
{
    const struct frame *frame = &stack->frames[index];
    if (frame->side == FRAME_ABSENT)
        return describe_absent_frame(server, frame);

    json_t *description = describe_bare_frame(server, frame, frame->function);
    if (has_usable_source(frame))
        add_source_line(server, description, "source", frame->position);
    if (has_usable_source(frame) && frame->is_users)
        problems_check_source(server, frame->position.file);

    json_t *source = json_object_get(description, "source");
    if (source) {
        json_add(description, "{s:i}", "column", server->client.first_column);
        if (is_played_down(stack, index))
            json_add(source, "{s:s}", "presentationHint", "deemphasize");
    }

    if (!frame->is_users)
        json_add(description, "{s:s}", "presentationHint", "subtle");
    if (frame->code_address)
        json_add(description, "{s:o}", "instructionPointerReference", json_address(frame->code_address));
    return description;
}

struct error *on_stack_trace(struct server *server, json_t *arguments, json_t *body)
{
    json_int_t first = 0;
    json_int_t levels = 0;
    TRY(json_take(arguments, "{s?I, s?I}", "startFrame", &first, "levels", &levels));
    size_t end = levels > 0 ? (size_t)first + (size_t)levels : ALL_FRAMES;

    unsigned thread;
    TRY(requested_thread(server, arguments, &thread));
    AUTO_ARENA struct arena arena = {0};
    struct frame_stack stack;
    TRY(stack_of_thread(server->debugger, thread, end, &arena, &stack));

    // An editor opens the first frame that has source. For a finished thread, that would be the host's.
    bool has_finished = stack.count && stack.frames[0].side == FRAME_ABSENT;
    if (has_finished)
        stack.count = 1;

    json_t *frames = json_array();
    for (size_t i = (size_t)first; i < MIN(end, stack.count); i++)
        json_array_append_new(frames, describe_frame(server, &stack, i));
    json_add(body, "{s:o}", "stackFrames", frames);

    // A client asks for the top frame first. That is answered without waiting for gdb, and so without the total.
    if (end > stack.device_count || has_finished)
        json_add(body, "{s:I}", "totalFrames", (json_int_t)stack.count);
    return NULL;
}
