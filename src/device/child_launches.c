#include "device/child_launches.h"

#include "device/backend.h"
#include "device/limits.h"
#include "device/process.h"
#include "device/state.h"

struct child_launch {
    bool is_tail;
    bool is_copy;
    struct launch_config config; // It owns its parameters.
    struct device_copy copy;
};

int child_launch_check(void *context, const struct launch_config *config)
{
    if (config->dynamic_shared > DEFAULT_SHARED_LIMIT)
        return INVALID_CONFIGURATION;
    return (int)limits_check_shape(config->grid, config->block);
}

static void add_child(const struct process *process, struct child_launch child)
{
    VEC_PUSH(process->device->queue.current->children.spawned, child);
}

void child_launch_add(void *context, const struct launch_config *config, bool tail)
{
    struct child_launch child = {.is_tail = tail, .config = *config};
    size_t size = kernel_describe(config->kernel)->parameter_bytes;
    child.config.parameters = memcpy(allocate(size), config->parameters, size);
    add_child(context, child);
}

void child_launch_add_copy(void *context, struct device_copy copy, bool tail)
{
    add_child(context, (struct child_launch){.is_tail = tail, .is_copy = true, .copy = copy});
}

// They are pushed last first, so that they come off the stack in the order that they were asked for.
static void push_spawned(struct child_launches *children, bool tails)
{
    for (size_t i = children->spawned.count; i-- > 0;)
        if (children->spawned.items[i].is_tail == tails)
            VEC_PUSH(children->waiting, children->spawned.items[i]);
}

struct launch *child_launches_start_next(struct work *work)
{
    struct process *process = work->process;
    struct child_launches *children = &work->children;
    push_spawned(children, true);
    push_spawned(children, false);
    children->spawned.count = 0;

    while (children->waiting.count) {
        struct child_launch child = VEC_LAST(children->waiting);
        children->waiting.count--;
        if (child.is_copy) {
            process->device->backend->copy(process, child.copy);
            continue;
        }

        struct launch *launch = launch_create(&process->gpu, &child.config);
        free((void *)child.config.parameters);
        return launch;
    }
    return NULL;
}

void child_launches_release(struct child_launches *children)
{
    VEC_EACH(child, children->waiting)
        free((void *)child->config.parameters);
    VEC_EACH(child, children->spawned)
        free((void *)child->config.parameters);

    VEC_FREE(children->waiting);
    VEC_FREE(children->spawned);
}
