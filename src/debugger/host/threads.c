// Reads host threads and stacks from gdb, and hides the frames that the user did not write. This also defines the two
// functions of stack.h that are only about the host.
#include "debugger/host/threads.h"

#include "debugger/dumps.h"
#include "debugger/host/origins.h"
#include "debugger/host/process.h"
#include "debugger/host/requests.h"
#include "debugger/stack.h"
#include "debugger/state.h"
#include "debugger/windows.h"
#include "device/inspect.h"
#include "symbols/host.h"
#include "symbols/implicit.h"
#include "symbols/names.h"

enum { MOST_FRAMES = 1000 };

// Whose code a frame is

// Where both the tap and the shim are loaded they lie side by side, so one range covers them.
static void find_own_code(struct host_side *host)
{
    AUTO_ARENA struct arena arena = {0};
    size_t count;
    const struct host_mapping *mappings = host_mappings(host->pid, &arena, &count);
    for (size_t i = 0; i < count; i++) {
        if (!mappings[i].code_file || !strstr(mappings[i].code_file, "/libwarpstep-"))
            continue;
        if (!host->own_end)
            host->own_start = mappings[i].start;
        host->own_end = mappings[i].end;
    }
}

static bool is_in_warpstep(struct debugger *debugger, uint64_t address)
{
    struct host_side *host = &debugger->host;
    if (!host->own_end)
        find_own_code(host);
    return address >= host->own_start && address < host->own_end;
}

// Whether the line is among the kernel's, give or take one. It counts as being so if either has no lines.
static bool kernel_spans_line(const struct ptx_module *module, const struct ptx_function *kernel, unsigned line)
{
    if (!kernel->line_count || !line)
        return true;

    const struct ptx_line *lines = &module->lines.items[kernel->first_line];
    unsigned last = 0;
    for (uint32_t i = 0; i < kernel->line_count; i++)
        if (lines[i].file == lines[0].file)
            last = MAX(last, lines[i].line);
    return line + 1 >= lines[0].line && line <= last + 1;
}

// nvcc makes two host functions of each kernel: a stub, and one that has the kernel's own name and lines. A host
// function may also be an overload of that name, and then its lines are its own.
static bool is_launch_stub(const struct debugger *debugger, const struct host_frame *frame)
{
    if (strstr(frame->function, "__device_stub_"))
        return true;

    AUTO_FREE char *name = strndup(frame->function, strcspn(frame->function, "<"));
    VEC_EACH(unit, debugger->library.units) {
        const struct ptx_module *module = symbols_module(*unit);
        VEC_EACH(each, module->functions) {
            const struct ptx_function *function = *each;
            bool has_kernels_name = function->is_kernel && name_matches(name, function->name);
            if (has_kernels_name && kernel_spans_line(module, function, frame->position.line))
                return true;
        }
    }
    return false;
}

static enum author author_of_frame(const struct debugger *debugger, const struct host_frame *frame)
{
    const char *file = frame->position.file;
    if (!file || is_launch_stub(debugger, frame))
        return AUTHOR_UNKNOWN;

    // The system's libraries have paths that are relative to where they were built.
    if (file[0] != '/' || is_closure_member(frame->function))
        return AUTHOR_SYSTEM;
    if (string_equal(frame->function, "main"))
        authors_note_main(debugger, file);
    return author_of_file(debugger, file);
}

struct host_frame host_parse_frame(struct debugger *debugger, const json_t *tuple, unsigned thread)
{
    struct arena *arena = &debugger->host.arena;
    struct host_frame frame = {.thread = thread,
                               .level = (unsigned)mi_number(tuple, "level"),
                               .function = mi_keep(arena, tuple, "func", "??"),
                               .library = mi_keep(arena, tuple, "from", NULL),
                               .address = mi_number(tuple, "addr")};
    if (!is_in_warpstep(debugger, frame.address)) {
        frame.position.file = mi_keep(arena, tuple, "fullname", NULL);
        frame.position.line = (unsigned)mi_number(tuple, "line");
    }

    frame.author = author_of_frame(debugger, &frame);
    return frame;
}

// A thread that is inside a call of CUDA's is shown where the program made the call. So this counts the frames up to
// the outermost of warpstep's, and the stubs around it. A thread that has stopped at the very entry of a call keeps it.
static size_t count_hidden_frames(struct debugger *debugger, const struct host_frame *frames, size_t count)
{
    size_t hidden = 0;
    for (size_t i = 0; i + 1 < count && frames[i].author > AUTHOR_LIBRARY; i++) {
        const struct host_frame *frame = &frames[i];
        bool is_ours = i > 0 && is_in_warpstep(debugger, frame->address);
        bool leads_to_ours =
            hidden > 0 && (is_launch_stub(debugger, frame) || string_equal(frame->function, "<signal handler called>"));
        if (is_ours || leads_to_ours)
            hidden = i + 1;
    }
    return hidden;
}

// Threads

static struct error *refuse_threads_in_past(const struct debugger *debugger)
{
    if (!debugger->travel.is_in_past)
        return NULL;
    return error_new("The host's threads are in the present. `goto present` returns there.");
}

static struct error *ask_threads(struct debugger *debugger, json_t **threads)
{
    TRY(refuse_threads_in_past(debugger));
    TRY(host_pause(debugger));
    json_auto_t *results = NULL;
    TRY(host_ask(debugger, &results, "-thread-info"));
    *threads = json_incref(json_object_get(results, "threads"));
    return NULL;
}

// gdb calls a thread "Thread 0x7f... (LWP 12)", "LWP 12" or "process 12".
static pid_t system_id_of(const json_t *thread)
{
    const char *name = mi_text_or(thread, "target-id", "");
    const char *lwp = strstr(name, "LWP ");
    const char *word = lwp ? lwp : name;
    return (pid_t)strtol(word + strcspn(word, " "), NULL, 10);
}

struct error *host_thread_with_id(struct debugger *debugger, pid_t id, unsigned *thread)
{
    json_auto_t *threads = NULL;
    TRY(ask_threads(debugger, &threads));
    for (size_t i = 0; i < json_array_size(threads); i++) {
        const json_t *candidate = json_array_get(threads, i);
        if (system_id_of(candidate) == id) {
            *thread = (unsigned)mi_number(candidate, "id");
            return NULL;
        }
    }
    return error_new("That thread has ended.");
}

struct error *debugger_host_threads(struct debugger *debugger, const struct host_thread **result, size_t *count)
{
    *count = 0;
    TRY(refuse_for_windows(debugger, "The host's threads cannot be looked at."));

    // At a stop in a kernel, reading the launcher's stack is what makes its thread the current one.
    struct host_stack stack;
    TRY(host_read_stack(debugger, HOST_THREAD_CURRENT, &stack));
    json_auto_t *tuples = NULL;
    TRY(ask_threads(debugger, &tuples));

    struct host_side *host = &debugger->host;
    *count = json_array_size(tuples);
    struct host_thread *threads = ARENA_ARRAY(&host->arena, struct host_thread, *count);
    for (size_t i = 0; i < *count; i++) {
        const json_t *tuple = json_array_get(tuples, i);
        unsigned number = (unsigned)mi_number(tuple, "id");
        threads[i] = (struct host_thread){
            .number = number, .name = mi_keep(&host->arena, tuple, "name", ""), .is_current = number == host->thread};
    }
    *result = threads;
    return NULL;
}

// Stacks

static struct error *ask_stack(struct debugger *debugger, unsigned thread, struct host_stack *stack)
{
    TRY(host_pause(debugger));
    json_auto_t *results = NULL;
    TRY(host_ask(debugger, &results, "-stack-list-frames --thread %u 0 %d", thread, MOST_FRAMES - 1));

    const json_t *tuples = json_object_get(results, "stack");
    size_t count = json_array_size(tuples);
    struct host_frame *frames = ARENA_ARRAY(&debugger->host.arena, struct host_frame, count);

    // `main` is read first, because it tells whose the other files are.
    for (size_t i = count; i-- > 0;)
        frames[i] = host_parse_frame(debugger, json_array_get(tuples, i), thread);

    size_t hidden = count_hidden_frames(debugger, frames, count);
    *stack = (struct host_stack){frames + hidden, count - hidden};
    return NULL;
}

// Also makes that thread the current one.
static struct error *ask_stack_of_held_thread(struct debugger *debugger, pid_t id, struct host_stack *stack)
{
    host_let_settle(id);
    TRY(host_thread_with_id(debugger, id, &debugger->host.thread));
    return ask_stack(debugger, debugger->host.thread, stack);
}

// Gives false if gdb cannot show the launching thread as it was at the launch. It cannot show Python, and
// would be slow to start among PyTorch's libraries.
static bool read_launcher_from_gdb(struct debugger *debugger, struct host_stack *stack)
{
    struct host_side *host = &debugger->host;
    struct host_caller launcher = device_launcher(debugger->device);
    if (is_python_caller(launcher) || debugger_is_for_windows(debugger))
        return false;
    if (launcher.pid && !host->gdb)
        host->pid = launcher.pid;
    if (!launcher.is_held || !launcher.thread || launcher.pid != host->pid)
        return false;

    bool had_obstacle = host->obstacle != NULL;
    struct error *error = ask_stack_of_held_thread(debugger, launcher.thread, stack);
    if (!error)
        return true;
    if (host->obstacle && !had_obstacle)
        notify(debugger, "%s", error->message);
    error_free(error);
    return false;
}

static bool is_same_line(const struct host_frame *a, const struct host_frame *b)
{
    return a->position.file && b->position.file && a->position.line == b->position.line &&
           string_equal(base_name(a->position.file), base_name(b->position.file));
}

const struct host_frame *host_find_in_gdb(struct debugger *debugger, const struct host_frame *frame)
{
    struct host_side *host = &debugger->host;
    if (frame->thread || frame->python.thread || !frame->held_thread || debugger_is_for_windows(debugger))
        return frame;
    if (!host->gdb)
        host->pid = frame->held_process;

    struct host_stack recorded = {0}, live = {0};
    if (host->pid != frame->held_process || !succeeded(host_read_stack(debugger, HOST_THREAD_CURRENT, &recorded)) ||
        !succeeded(ask_stack_of_held_thread(debugger, frame->held_thread, &live)))
        return frame;

    // A recursion has the same line more than once.
    size_t repeats = 0;
    for (size_t i = 0; i + 1 < frame->origin_place && i < recorded.count; i++)
        repeats += is_same_line(&recorded.frames[i], frame);

    for (size_t i = 0; i < live.count; i++) {
        if (!is_same_line(&live.frames[i], frame) || repeats-- > 0)
            continue;

        struct host_frame *found = arena_copy(&host->arena, &live.frames[i], sizeof *found);
        found->origin_place = frame->origin_place;
        return found;
    }
    return frame;
}

struct error *host_read_stack(struct debugger *debugger, unsigned thread, struct host_stack *stack)
{
    struct host_side *host = &debugger->host;
    *stack = (struct host_stack){0};
    if (thread == HOST_THREAD_CURRENT && debugger->focus.dump) {
        *stack = dump_launcher_stack(debugger);
        return NULL;
    }

    TRY(debugger_need_run(debugger));
    if (thread != HOST_THREAD_CURRENT)
        TRY(refuse_threads_in_past(debugger));
    if (thread == HOST_THREAD_CURRENT && host->recorded_stop.count) {
        *stack = host->recorded_stop;
        return NULL;
    }

    if (thread == HOST_THREAD_CURRENT && !debugger->focus.exists) {
        TRY(host_pause(debugger));
        thread = host->thread;
    }

    const struct host_stack *known = number_map_get(&host->stacks, thread);
    if (known) {
        *stack = *known;
        return NULL;
    }

    if (thread != HOST_THREAD_CURRENT)
        TRY(ask_stack(debugger, thread, stack));
    else if (!read_launcher_from_gdb(debugger, stack))
        *stack = host_stack_of_caller(debugger, device_launcher(debugger->device));

    // A gdb that is stuck now may have more to tell later.
    if (!host->gdb || !gdb_is_stuck(host->gdb))
        number_map_put(&host->stacks, thread, arena_copy(&host->arena, stack, sizeof *stack));
    return NULL;
}

void host_forget_stacks(struct debugger *debugger)
{
    number_map_clear(&debugger->host.stacks);
}

void host_forget_launcher(struct debugger *debugger)
{
    number_map_remove(&debugger->host.stacks, HOST_THREAD_CURRENT);
}

// The selection

const struct host_frame *host_selected_frame(const struct debugger *debugger)
{
    return debugger->host.has_selection ? &debugger->host.selection : NULL;
}

void host_select_frame(struct debugger *debugger, const struct host_frame *frame)
{
    debugger->host.selection = *frame;
    debugger->host.has_selection = true;
    if (frame->thread)
        debugger->host.thread = frame->thread;
}

const struct host_frame *host_find_users_frame(struct host_stack stack)
{
    for (enum author author = AUTHOR_USER; author <= AUTHOR_LIBRARY; author++)
        for (size_t i = 0; i < stack.count; i++)
            if (stack.frames[i].author == author)
                return &stack.frames[i];
    return NULL;
}

static struct error *select_in_thread(struct debugger *debugger, unsigned thread, enum host_frame_choice choice)
{
    struct host_stack stack;
    TRY(host_read_stack(debugger, thread, &stack));
    if (!stack.count)
        return error_new("That thread has no frames.");

    const struct host_frame *users = choice == USERS_HOST_FRAME ? host_find_users_frame(stack) : NULL;
    host_select_frame(debugger, users ? users : &stack.frames[0]);
    return NULL;
}

struct error *debugger_select_host_thread(struct debugger *debugger, unsigned thread)
{
    return select_in_thread(debugger, thread, USERS_HOST_FRAME);
}

void host_select_stopped_thread(struct debugger *debugger, unsigned thread, enum host_frame_choice choice)
{
    debugger->host.thread = thread;
    error_free(select_in_thread(debugger, thread, choice));
}
