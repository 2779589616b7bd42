// Host threads and their frames.
#include "debugger/session.h"
#include "device/inspect.h"
#include "symbols/host.h"

enum { MOST_FRAMES = 1000 };

struct stack {
    struct host_frame *frames;
    size_t count;
};

static const char *kept(struct debugger *debugger, const json_t *tuple, const char *name)
{
    return mi_text(tuple, name) ? arena_format(&debugger->host.arena, "%s", mi_text(tuple, name)) : NULL;
}

static bool is_in_warpstep(struct debugger *debugger, uint64_t address)
{
    struct host_side *host = &debugger->host;
    if (!host->own_end) {
        AUTO_ARENA struct arena arena = {0};
        size_t count;
        const struct host_mapping *mappings = host_mappings(host->pid, &arena, &count);
        // Where both the tap and the shim are loaded, they lie side by side.
        for (size_t i = 0; i < count; i++) {
            if (!mappings[i].code_file || !strstr(mappings[i].code_file, "/libwarpstep-"))
                continue;
            host->own_start = host->own_end ? host->own_start : mappings[i].start;
            host->own_end = mappings[i].end;
        }
    }
    return address >= host->own_start && address < host->own_end;
}

// nvcc makes these of a kernel, and gives them its lines.
static bool is_launcher(const struct debugger *debugger, const struct host_frame *frame)
{
    if (strstr(frame->function, "__device_stub_"))
        return true;
    AUTO_FREE char *name = strndup(frame->function, strcspn(frame->function, "<"));
    VEC_EACH(unit, debugger->library.units) {
        const struct ptx_module *module = symbols_module(*unit);
        VEC_EACH(each, module->functions) {
            const struct ptx_function *kernel = *each;
            if (!kernel->is_kernel || !name_matches(name, kernel->name))
                continue;
            // A host function may be an overload of the kernel's name, and then its lines are its own.
            const struct ptx_line *lines = kernel->line_count ? &module->lines.items[kernel->first_line] : NULL;
            unsigned last = 0;
            for (uint32_t i = 0; i < kernel->line_count; i++)
                last = lines[i].file == lines->file ? MAX(last, lines[i].line) : last;
            if (!lines || !frame->position.line ||
                (frame->position.line + 1 >= lines->line && frame->position.line <= last + 1))
                return true;
        }
    }
    return false;
}

struct host_frame host_read_frame(struct debugger *debugger, const json_t *tuple, unsigned thread)
{
    struct host_frame frame = {thread,
                               (unsigned)mi_number(tuple, "level"),
                               mi_text(tuple, "func") ? kept(debugger, tuple, "func") : "??",
                               kept(debugger, tuple, "from"),
                               {kept(debugger, tuple, "fullname"), (unsigned)mi_number(tuple, "line")},
                               mi_number(tuple, "addr")};
    if (is_in_warpstep(debugger, frame.address))
        frame.position = (struct source_position){0};
    // The system's libraries have paths relative to where they were built.
    frame.is_users = frame.position.file && frame.position.file[0] == '/' && !is_system_source(frame.position.file) &&
                     !is_launcher(debugger, &frame);
    return frame;
}

// A thread in a call of CUDA's is shown where the program made the call.
static size_t first_shown(struct debugger *debugger, const struct stack *stack)
{
    size_t first = 0;
    for (size_t i = 0; i + 1 < stack->count && !stack->frames[i].is_users; i++) {
        const struct host_frame *frame = &stack->frames[i];
        if ((i && is_in_warpstep(debugger, frame->address)) ||
            (first && (is_launcher(debugger, frame) || string_equal(frame->function, "<signal handler called>"))))
            first = i + 1;
    }
    return first;
}

static struct error *read_stack(struct debugger *debugger, unsigned thread, struct stack *stack)
{
    json_auto_t *results = NULL;
    TRY(host_pause(debugger));
    TRY(host_ask(debugger, &results, "-stack-list-frames --thread %u 0 %d", thread, MOST_FRAMES - 1));
    const json_t *list = json_object_get(results, "stack");
    stack->frames = ARENA_ARRAY(&debugger->host.arena, struct host_frame, json_array_size(list));
    for (stack->count = 0; stack->count < json_array_size(list); stack->count++)
        stack->frames[stack->count] = host_read_frame(debugger, json_array_get(list, stack->count), thread);
    size_t first = first_shown(debugger, stack);
    *stack = (struct stack){stack->frames + first, stack->count - first};
    return NULL;
}

static struct error *list_threads(struct debugger *debugger, json_t **threads)
{
    json_auto_t *results = NULL;
    TRY(host_pause(debugger));
    TRY(host_ask(debugger, &results, "-thread-info"));
    *threads = json_incref(json_object_get(results, "threads"));
    return NULL;
}

// gdb calls a thread "Thread 0x7f... (LWP 12)", "LWP 12" or "process 12".
static pid_t id_of(const json_t *thread)
{
    const char *name = mi_text(thread, "target-id") ? mi_text(thread, "target-id") : "";
    name = strstr(name, "LWP ") ? strstr(name, "LWP ") : name;
    return (pid_t)strtol(name + strcspn(name, " "), NULL, 10);
}

struct error *host_thread_with_id(struct debugger *debugger, pid_t id, unsigned *thread)
{
    json_auto_t *threads = NULL;
    TRY(list_threads(debugger, &threads));
    for (size_t i = 0; i < json_array_size(threads); i++) {
        if (id_of(json_array_get(threads, i)) == id) {
            *thread = (unsigned)mi_number(json_array_get(threads, i), "id");
            return NULL;
        }
    }
    return error_new("That thread has ended.");
}

// Without gdb, or once the thread has gone on, the return addresses that the launch left still give its lines.
static void read_launcher_stack(struct debugger *debugger, struct stack *stack)
{
    struct host_side *host = &debugger->host;
    struct host_caller launcher = device_launcher(debugger->device, NULL);
    unsigned thread = 0;
    bool was_obstructed = host->obstacle;
    host->pid = launcher.pid && !host->gdb ? launcher.pid : host->pid;
    if (launcher.is_held && launcher.thread && launcher.pid == host->pid) {
        host_let_settle(launcher.thread);
        struct error *error = host_thread_with_id(debugger, launcher.thread, &thread);
        error = error ? error : read_stack(debugger, thread, stack);
        if (error && host->obstacle && !was_obstructed)
            notify(debugger, "%s", error->message);
        error_free(error);
        host->thread = thread ? thread : host->thread;
        if (!error)
            return;
    }
    launcher = device_launcher(debugger->device, &host->arena);
    stack->frames = ARENA_ARRAY(&host->arena, struct host_frame, launcher.line_count);
    for (stack->count = 0; stack->count < launcher.line_count; stack->count++) {
        const struct host_line *line = &launcher.lines[stack->count];
        stack->frames[stack->count] =
            (struct host_frame){0, (unsigned)stack->count, line->function ? line->function : "??",
                                .position = {line->file, line->line}, .is_users = true};
    }
}

struct error *debugger_host_frames(struct debugger *debugger, unsigned thread, const struct host_frame **frames,
                                   size_t *count)
{
    struct host_side *host = &debugger->host;
    *count = 0;
    if (!debugger->device)
        return error_new("The program is not being run.");
    if (!thread && !debugger->has_focus) {
        TRY(host_pause(debugger));
        thread = host->thread;
    }
    struct stack *stack = number_map_get(&host->stacks, thread);
    if (!stack) {
        stack = ARENA_NEW(&host->arena, struct stack);
        if (thread)
            TRY(read_stack(debugger, thread, stack));
        else
            read_launcher_stack(debugger, stack);
        number_map_put(&host->stacks, thread, stack);
    }
    *frames = stack->frames;
    *count = stack->count;
    return NULL;
}

struct error *debugger_host_threads(struct debugger *debugger, const struct host_thread **result, size_t *count)
{
    json_auto_t *threads = NULL;
    const struct host_frame *frames;
    TRY(debugger_host_frames(debugger, 0, &frames, count)); // At a stop in a kernel, this finds the current one.
    TRY(list_threads(debugger, &threads));
    *count = json_array_size(threads);
    struct host_thread *all = ARENA_ARRAY(&debugger->host.arena, struct host_thread, *count);
    for (size_t i = 0; i < *count; i++) {
        const json_t *thread = json_array_get(threads, i);
        unsigned number = (unsigned)mi_number(thread, "id");
        all[i] = (struct host_thread){number, mi_text(thread, "name") ? kept(debugger, thread, "name") : "",
                                      number == debugger->host.thread};
    }
    *result = all;
    return NULL;
}

const struct host_frame *debugger_host_frame(const struct debugger *debugger)
{
    return debugger->host.has_selection ? &debugger->host.selection : NULL;
}

void debugger_select_host_frame(struct debugger *debugger, const struct host_frame *frame)
{
    debugger->host.selection = *frame;
    debugger->host.has_selection = true;
    debugger->host.thread = frame->thread ? frame->thread : debugger->host.thread;
}

static struct error *select_in_thread(struct debugger *debugger, unsigned thread, bool users_frame)
{
    const struct host_frame *frames;
    size_t count, index = 0;
    TRY(debugger_host_frames(debugger, thread, &frames, &count));
    while (users_frame && index < count && !frames[index].is_users)
        index++;
    if (!count)
        return error_new("That thread has no frames.");
    debugger_select_host_frame(debugger, &frames[index < count ? index : 0]);
    return NULL;
}

struct error *debugger_select_host_thread(struct debugger *debugger, unsigned thread)
{
    return select_in_thread(debugger, thread, true);
}

void host_select_stopped(struct debugger *debugger, unsigned thread, bool users_frame)
{
    debugger->host.thread = thread;
    error_free(select_in_thread(debugger, thread, users_frame));
}
