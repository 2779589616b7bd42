// The list of findings, and where each one is.
#include "device/explain.h"
#include "symbols/host.h"

enum { MOST_FRAMES = 32 };

static struct scope scope_of_call(const struct device *device, struct call_frame call)
{
    return call.function->body
               ? symbols_scope(library_symbols(device->library, call.function->module), call.function, call.instruction)
               : (struct scope){0};
}

struct scope user_scope(const struct device *device, struct thread thread, struct call_frame *call)
{
    for (bool more = thread_top_frame(thread, call); more; more = warp_caller_frame(thread.warp, call)) {
        for (struct scope scope = scope_of_call(device, *call); scope.routine; scope.routine = scope.routine->caller) {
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
    return (struct finding_place){NULL, scope.routine->name, position.file, position.line};
}

struct finding_place place_of_site(const struct process *process, site_id site)
{
    struct check_site found = checker_site(process->checker, site);
    return (struct finding_place){NULL, found.function, found.position.file, found.position.line};
}

static size_t find_host_frames(struct process *process, const uint64_t *origin, struct finding_place *places)
{
    struct host_line lines[ORIGIN_DEPTH];
    size_t count = host_lines_find(process->host_lines, origin, ORIGIN_DEPTH, &process->device->finding_text, lines);
    for (size_t i = 0; i < count; i++)
        places[i] = (struct finding_place){NULL, lines[i].function, lines[i].file, lines[i].line};
    return count;
}

struct finding_place place_on_host(struct process *process, const uint64_t *origin)
{
    struct finding_place places[ORIGIN_DEPTH] = {0};
    find_host_frames(process, origin, places);
    return places[0];
}

struct draft draft_on_host(struct process *process, const uint64_t *origin, enum finding_kind kind)
{
    struct finding_place places[ORIGIN_DEPTH] = {0};
    size_t count = find_host_frames(process, origin, places);
    struct draft draft = {.process = process, .finding = {.kind = kind, .place = places[0], .pid = process->pid}};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(draft.finding.frames, places[i]);
    return draft;
}

static void add_device_frames(struct draft *draft)
{
    const struct device *device = draft->process->device;
    struct finding *finding = &draft->finding;
    struct call_frame call;
    for (bool more = thread_top_frame(draft->thread, &call); more && finding->frames.count < MOST_FRAMES;
         more = warp_caller_frame(draft->thread.warp, &call))
        for (struct scope scope = scope_of_call(device, call); scope.routine; scope.routine = scope.routine->caller)
            VEC_PUSH(finding->frames, place_of_scope(scope));
    struct scope own = user_scope(device, draft->thread, &call);
    if (own.routine || finding->frames.count)
        finding->place = own.routine ? place_of_scope(own) : finding->frames.items[0];
    finding->place.has_thread = true;
    finding->place.block = warp_block(draft->thread.warp);
    finding->place.thread = thread_index(draft->thread);
}

struct draft draft_on_device(struct work *work, struct thread thread, enum finding_kind kind)
{
    struct process *process = work->process;
    AUTO_FREE char *kernel = demangle_briefly(kernel_describe(launch_describe(work->launch)->kernel)->function->name);
    struct draft draft = {process, work, thread, {.kind = kind, .pid = process->pid}};
    draft.finding.kernel = arena_format(&process->device->finding_text, "%s", kernel);
    if (thread.warp)
        add_device_frames(&draft);
    return draft;
}

bool add_related(struct draft *draft, const char *role, struct finding_place place)
{
    place.role = role;
    if (place.file || place.has_thread)
        VEC_PUSH(draft->finding.related, place);
    if (place.file)
        text_format(&draft->message, " at %s:%u", base_name(place.file), place.line);
    return place.file;
}

void add_coordinates(struct draft *draft, struct dim3 block, struct dim3 thread)
{
    text_format(&draft->message, "block (%u,%u,%u), thread (%u,%u,%u)", block.x, block.y, block.z, thread.x, thread.y,
                thread.z);
}

static uint64_t place_key(const struct finding_place *place)
{
    const char *name = place->file ? place->file : place->function ? place->function : "";
    return hash_bytes(name, strlen(name)) + place->line;
}

// The two sides of a race are one cause, whichever came first. In a library's code, each launch line is its own.
static uint64_t finding_key(const struct device *device, const struct finding *finding)
{
    uint64_t identity[] = {finding->kind, place_key(&finding->place), 0,
                           device->options.filter.separates_processes ? (uint64_t)finding->pid : 0};
    bool is_own = finding->place.file && !is_system_source(finding->place.file);
    VEC_EACH(related, finding->related) {
        if (finding->kind == FINDING_RACE && string_equal(related->role, "other-access"))
            identity[1] += place_key(related);
        else if (!is_own && string_equal(related->role, "launched"))
            identity[2] = place_key(related);
    }
    if (!finding->place.file && !finding->place.function)
        identity[2] = hash_bytes(finding->message, strlen(finding->message));
    return hash_bytes(identity, sizeof identity);
}

static void finding_free(struct finding *finding)
{
    VEC_FREE(finding->frames);
    VEC_FREE(finding->related);
    free(finding);
}

static void add_launch(struct draft *draft)
{
    struct finding_place launch = place_on_host(draft->process, draft->work->request.origin);
    text_add(&draft->message, launch.file ? "; launched" : "");
    add_related(draft, "launched", launch);
}

struct finding *draft_file(struct draft *draft, bool *is_news)
{
    struct device *device = draft->process->device;
    const struct finding_filter *filter = &device->options.filter;
    if (draft->work)
        add_launch(draft);
    struct finding *finding = memcpy(NEW(struct finding), &draft->finding, sizeof *finding);
    finding->message = arena_format(&device->finding_text, "%s", text_string(&draft->message));
    text_release(&draft->message);
    bool suppressed = filter->suppresses && filter->suppresses(filter->context, finding);
    uint64_t key = finding_key(device, finding) + suppressed;
    struct finding *earlier = number_map_get(&device->finding_of_key, key);
    *is_news = !earlier && !suppressed;
    if (earlier) {
        finding_free(finding);
        return earlier;
    }
    number_map_put(&device->finding_of_key, key, finding);
    device->suppressed_count += suppressed;
    if (!suppressed)
        VEC_PUSH(device->findings, finding);
    return finding;
}

void draft_discard(struct draft *draft)
{
    VEC_FREE(draft->finding.frames);
    VEC_FREE(draft->finding.related);
    text_release(&draft->message);
}

void finding_withdraw(struct device *device, const struct finding *finding)
{
    for (size_t i = 0; i < device->findings.count; i++)
        if (device->findings.items[i] == finding)
            VEC_REMOVE(device->findings, i);
}

void draft_announce(struct draft *draft)
{
    bool is_news;
    struct finding *finding = draft_file(draft, &is_news);
    finding->count++;
    if (is_news)
        VEC_PUSH(draft->process->device->unreported, finding);
}

const struct finding *const *device_findings(const struct device *device, size_t *count, size_t *suppressed)
{
    *count = device->findings.count;
    *suppressed = device->suppressed_count;
    return (const struct finding *const *)device->findings.items;
}

void findings_release(struct device *device)
{
    for (size_t i = 0; i < device->finding_of_key.capacity; i++)
        if (device->finding_of_key.entries[i].value)
            finding_free(device->finding_of_key.entries[i].value);
    number_map_release(&device->finding_of_key);
    VEC_FREE(device->findings);
    VEC_FREE(device->unreported);
    VEC_FREE(device->checked);
    arena_release(&device->finding_text);
}
