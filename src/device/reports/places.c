#include "device/reports/places.h"

#include "device/process.h"
#include "device/state.h"
#include "device/timeline/visit.h"
#include "symbols/host.h"
#include "symbols/host_lines.h"

// Of a deeper stack, which only a recursion makes, a place keeps this many frames at each end.
enum { INNER_FRAMES = 96, OUTER_FRAMES = 32 };

struct scope scope_of_call(const struct process *process, struct call_frame call)
{
    if (!call.function->body)
        return (struct scope){0};

    struct symbols *symbols = library_symbols(process->device->library, call.function->module);
    return symbols_scope(symbols, call.function, call.instruction);
}

static struct finding_log *log_of(const struct process *process)
{
    return &process->device->findings;
}

struct scope find_user_scope(const struct process *process, struct thread thread, struct call_frame *call)
{
    struct scope fallback = {0};
    struct call_frame at;

    for (bool more = thread_top_frame(thread, &at); more; more = warp_caller_frame(thread.warp, &at)) {
        // One call has a frame for each function that is inlined at its instruction.
        for (struct scope scope = scope_of_call(process, at); scope.routine; scope.routine = scope.routine->caller) {
            const char *file = scope_position(scope).file;
            if (is_own_source(&log_of(process)->ownership, file)) {
                *call = at;
                return scope;
            }

            if (!fallback.routine && file && !is_system_source(file)) {
                *call = at;
                fallback = scope;
            }
        }
    }
    return fallback;
}

// From a stack to a place

static size_t choose_frame(const frame_list *frames)
{
    // One line of an extension serves every call from the script.
    for (size_t i = 0; i < frames->count; i++)
        if (frames->items[i].is_own && frames->items[i].is_python)
            return i;

    for (size_t i = 0; i < frames->count; i++)
        if (frames->items[i].is_own)
            return i;

    for (size_t i = 0; i < frames->count; i++)
        if (frames->items[i].file && !is_system_source(frames->items[i].file))
            return i;
    return 0;
}

static void judge_frames(struct ownership *ownership, frame_list *frames)
{
    for (size_t i = frames->count; i > 0; i--)
        if (ownership_offer_home(ownership, frames->items[i - 1].file, frames->items[i - 1].function))
            break;

    VEC_EACH(frame, *frames)
        frame->is_own = is_own_source(ownership, frame->file);
}

static void leave_out_middle(frame_list *frames)
{
    if (frames->count <= INNER_FRAMES + 1 + OUTER_FRAMES)
        return;

    struct finding_place *gap = &frames->items[INNER_FRAMES];
    *gap = (struct finding_place){.function = "(more calls)"};
    memmove(gap + 1, &frames->items[frames->count - OUTER_FRAMES], OUTER_FRAMES * sizeof *gap);
    frames->count = INNER_FRAMES + 1 + OUTER_FRAMES;
}

struct finding_place place_of_frames(struct ownership *ownership, struct arena *arena, frame_list *frames)
{
    if (!frames->count)
        return (struct finding_place){0};

    judge_frames(ownership, frames);
    struct finding_place place = frames->items[choose_frame(frames)];

    leave_out_middle(frames);
    place.frames = VEC_TO_ARENA(arena, *frames);
    place.frame_count = frames->count;
    VEC_FREE(*frames);
    return place;
}

// On the device

struct finding_place place_of_scope(struct scope scope)
{
    struct source_position position = scope_position(scope);
    return (struct finding_place){.function = scope.routine->name, .file = position.file, .line = position.line};
}

struct finding_place place_of_thread(const struct process *process, struct thread thread)
{
    frame_list frames = {0};
    struct call_frame call;
    for (bool more = thread_top_frame(thread, &call); more; more = warp_caller_frame(thread.warp, &call))
        for (struct scope scope = scope_of_call(process, call); scope.routine; scope.routine = scope.routine->caller)
            VEC_PUSH(frames, place_of_scope(scope));

    struct finding_log *log = log_of(process);
    return place_with_thread(place_of_frames(&log->ownership, &log->text, &frames), thread);
}

struct finding_place place_of_site(const struct process *process, site_id site)
{
    frame_list frames = {0};
    while (site) {
        struct check_site found = checker_site(process->checker, site);
        VEC_PUSH(frames, {.function = found.function, .file = found.position.file, .line = found.position.line});
        site = found.caller;
    }

    struct finding_log *log = log_of(process);
    return place_of_frames(&log->ownership, &log->text, &frames);
}

struct finding_place place_with_thread(struct finding_place place, struct thread thread)
{
    place.has_thread = true;
    place.block = warp_block(thread.warp);
    place.thread = thread_index(thread);
    return place;
}

// On the host

static struct finding_place look_up_origin(struct host_lines *lines, const uint64_t *origin,
                                           struct ownership *ownership, struct arena *arena)
{
    size_t count;
    const struct host_line *found = host_lines_list(lines, origin, ORIGIN_DEPTH, arena, &count);

    frame_list frames = {0};
    for (const struct host_line *at = found; frames.count < count; at++)
        VEC_PUSH(frames, {.function = at->function,
                          .file = at->file,
                          .line = at->line,
                          .column = at->column,
                          .is_python = at->python.thread != 0});
    return place_of_frames(ownership, arena, &frames);
}

// Looking an origin up is slow in a large program, and a bug may come back to it on every launch.
struct finding_place place_on_host(struct process *process, const uint64_t *origin)
{
    if (!origin)
        return (struct finding_place){0};

    struct finding_log *log = log_of(process);
    uint64_t key = hash_bytes(origin, ORIGIN_DEPTH * sizeof *origin) + (uint64_t)process->pid;
    struct finding_place *place = number_map_get(&log->host_places, key);
    if (!place) {
        place = ARENA_NEW(&log->text, struct finding_place);
        *place = look_up_origin(process->host_lines, origin, &log->ownership, &log->text);
        number_map_put(&log->host_places, key, place);
    }
    return *place;
}

char *host_site(pid_t pid, const uint64_t *origin)
{
    AUTO_ARENA struct arena arena = {0};
    struct ownership ownership = {0};
    struct host_lines *lines = host_lines_create(pid);
    struct finding_place place = look_up_origin(lines, origin, &ownership, &arena);
    host_lines_destroy(lines);
    ownership_release(&ownership);

    if (!place.file)
        return NULL;
    return copy_string(arena_format(&arena, "%s:%u", base_name(place.file), place.line));
}

char *device_launch_site(struct device *device)
{
    const struct work *work = device_current_work(device);
    return work ? host_site(work->process->pid, work->request.origin) : NULL;
}
