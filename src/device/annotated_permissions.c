// Serves the annotations that are about permissions, and finds the set that is bound to a launch's stream.
#include "device/annotation_call.h"
#include "device/annotations.h"
#include "device/reports/annotations.h"
#include "device/state.h"

enum { FIRST_CREATED_SET = GPU_PERMISSIONS + MOST_GPUS };

static struct permissions *permissions_of(struct process *process)
{
    return &process->gpu.memory.permissions;
}

static struct grant all_but(const struct annotation_call *call)
{
    return (struct grant){ALL_RIGHTS & ~call->request.rights, call->origin};
}

static uint64_t create_set(const struct annotation_call *call)
{
    struct permissions *permissions = permissions_of(call->process);
    uint64_t handle = FIRST_CREATED_SET + permissions->created_count;
    permissions->created_count++;
    permissions_add_set(permissions, handle)->inherited = all_but(call);
    return handle;
}

// Gives null if the handle names none.
static struct permission_set *find_set(const struct annotation_call *call)
{
    struct permissions *permissions = permissions_of(call->process);
    uint64_t handle = call->request.handle;
    struct permission_set *set = number_map_get(&permissions->sets, handle);
    if (set)
        return set;
    if (handle >= PROCESS_PERMISSIONS && handle < FIRST_CREATED_SET)
        return permissions_add_set(permissions, handle);

    report_bad_annotation(call->process, call->origin, (struct bad_annotation){ANNOTATION_OF_NO_SET});
    return NULL;
}

static void grant_rights(struct annotation_call *call, struct permission_set *set)
{
    struct annotation_item item;
    while (annotation_next_item(call, &item)) {
        struct annotation_subject subject = annotation_find_subject(call, item.start, "gives permissions to a region");
        struct grant grant = {(uint32_t)item.rights & (ALL_RIGHTS | RIGHTS_UNSAID), call->origin};
        if (subject.range || subject.allocation)
            permission_set_put(set, grant_subject(subject.range, subject.allocation), grant);
    }
}

static void grant_gpu_rights(const struct annotation_call *call, struct permission_set *set)
{
    struct grant grant = {0};
    if (!(call->request.rights & RIGHTS_UNSAID))
        grant = (struct grant){call->request.rights & ALL_RIGHTS, call->origin};

    for (int64_t gpu = 0; gpu < MOST_GPUS; gpu++)
        if (call->request.gpu == gpu || call->request.gpu == ALL_GPUS)
            set->of_gpu[gpu] = grant;
}

// Gives null if the thread has none.
static struct binding *find_binding(struct permissions *permissions, int thread)
{
    VEC_EACH(binding, permissions->bindings)
        if (binding->thread == thread)
            return binding;
    return NULL;
}

static void unbind(const struct annotation_call *call)
{
    struct permissions *permissions = permissions_of(call->process);
    const struct binding *binding = find_binding(permissions, call->thread);
    if (binding)
        VEC_REMOVE(permissions->bindings, (size_t)(binding - permissions->bindings.items));
}

static void change_set(struct annotation_call *call, struct permission_set *set)
{
    struct permissions *permissions = permissions_of(call->process);
    switch (call->request.kind) {
    case ANNOTATE_RESET_PERMISSIONS:
        permission_set_empty(set);
        break;
    case ANNOTATE_END_PERMISSIONS:
        permissions_remove_set(permissions, call->request.handle);
        break;
    case ANNOTATE_RIGHTS:
        grant_rights(call, set);
        break;
    case ANNOTATE_GPU_RIGHTS:
        grant_gpu_rights(call, set);
        break;
    case ANNOTATE_BIND:
        unbind(call);
        VEC_PUSH(permissions->bindings, {call->thread, set, all_but(call), call->map->now});
        break;
    default:
        break;
    }
}

uint64_t annotation_serve_permissions(struct annotation_call *call)
{
    if (call->request.kind == ANNOTATE_PERMISSIONS)
        return create_set(call);

    permissions_of(call->process)->since = call->map->now;
    if (call->request.kind == ANNOTATE_UNBIND) {
        unbind(call);
        return NO_ANNOTATION;
    }

    struct permission_set *set = find_set(call);
    if (set)
        change_set(call, set);
    return NO_ANNOTATION;
}

// The thread's first launch after the binding may still be waiting for its turn.
static void choose_stream(struct binding *binding, const struct process *process)
{
    for (const struct work *work = process->device->queue.first; work && !binding->has_stream; work = work->next) {
        bool is_of_thread = work->process == process && work->request.thread == binding->thread;
        if (is_of_thread && work->request.kind == REQUEST_LAUNCH && work->serial > binding->since) {
            binding->has_stream = true;
            binding->stream = work->request.stream;
        }
    }
}

struct launch_rules annotations_rules_for(const struct work *work)
{
    struct process *process = work->process;
    struct memory_map *map = &process->gpu.memory;
    if (!map->annotations.spans.root && !map->permissions.sets.count)
        return (struct launch_rules){0};

    struct launch_rules rules = {.map = map, .serial = work->serial, .device = work->request.device};
    for (unsigned i = 0; i < MOST_GPUS; i++)
        rules.gpu_of_device[i] = (uint8_t)(process->real_gpu_count ? process->gpu_of_context[i] % MOST_GPUS : i);

    struct binding *binding = find_binding(&map->permissions, work->request.thread);
    if (binding)
        choose_stream(binding, process);
    if (binding && binding->has_stream && binding->stream == work->request.stream)
        rules.binding = *binding;
    return rules;
}
