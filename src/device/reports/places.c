#include "device/reports/places.h"

#include "device/process.h"
#include "device/state.h"
#include "symbols/host.h"
#include "symbols/host_lines.h"

struct scope scope_of_call(const struct process *process, struct call_frame call)
{
    if (!call.function->body)
        return (struct scope){0};

    struct symbols *symbols = library_symbols(process->device->library, call.function->module);
    return symbols_scope(symbols, call.function, call.instruction);
}

struct scope find_user_scope(const struct process *process, struct thread thread, struct call_frame *call)
{
    for (bool more = thread_top_frame(thread, call); more; more = warp_caller_frame(thread.warp, call)) {
        // One call has a frame for each function that is inlined at its instruction.
        for (struct scope scope = scope_of_call(process, *call); scope.routine; scope.routine = scope.routine->caller) {
            const char *file = scope_position(scope).file;
            if (file && !is_system_source(file))
                return scope;
        }
    }
    return (struct scope){0};
}

struct finding_place place_of_scope(struct scope scope)
{
    struct source_position position = scope_position(scope);
    return (struct finding_place){.function = scope.routine->name, .file = position.file, .line = position.line};
}

struct finding_place place_of_site(const struct process *process, site_id site)
{
    struct check_site found = checker_site(process->checker, site);
    for (struct check_site at = found; at.function; at = checker_site(process->checker, at.caller)) {
        if (at.position.file && !is_system_source(at.position.file)) {
            found = at;
            break;
        }
    }
    return (struct finding_place){.function = found.function, .file = found.position.file, .line = found.position.line};
}

struct finding_place place_with_thread(struct finding_place place, struct thread thread)
{
    place.has_thread = true;
    place.block = warp_block(thread.warp);
    place.thread = thread_index(thread);
    return place;
}

size_t places_on_host(struct process *process, const uint64_t *origin, struct finding_place places[ORIGIN_DEPTH])
{
    struct host_line lines[ORIGIN_DEPTH];
    size_t count = host_lines_find(process->host_lines, origin, ORIGIN_DEPTH, &process->device->findings.text, lines);
    for (size_t i = 0; i < count; i++)
        places[i] = (struct finding_place){.function = lines[i].function, .file = lines[i].file, .line = lines[i].line};
    return count;
}

struct finding_place place_on_host(struct process *process, const uint64_t *origin)
{
    struct finding_place places[ORIGIN_DEPTH];
    return places_on_host(process, origin, places) ? places[0] : (struct finding_place){0};
}

char *host_site(pid_t pid, const uint64_t *origin)
{
    AUTO_ARENA struct arena arena = {0};
    struct host_line found[ORIGIN_DEPTH];
    struct host_lines *lines = host_lines_create(pid);
    size_t count = host_lines_find(lines, origin, ORIGIN_DEPTH, &arena, found);
    host_lines_destroy(lines);

    if (!count)
        return NULL;
    return copy_string(arena_format(&arena, "%s:%u", base_name(found[0].file), found[0].line));
}

char *device_launch_site(struct device *device)
{
    const struct work *work = device->queue.current;
    return work ? host_site(work->process->pid, work->request.origin) : NULL;
}
