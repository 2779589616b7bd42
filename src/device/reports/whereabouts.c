#include "device/reports/whereabouts.h"

#include "device/process.h"
#include "device/reports/places.h"
#include "device/state.h"
#include "device/timeline/visit.h"

static void add_graph_step(struct draft *draft, const struct graph_step *step)
{
    struct whereabouts *where = &draft->finding.whereabouts;
    where->graph = step->graph;
    where->graph_launch = step->launch;
    where->node = step->node;
    text_format(&draft->message, "; node %u of graph %u, in the graph's launch %lu", step->node, step->graph,
                step->launch);
    add_related(draft, "graph-launched", place_on_host(draft->process, step->launch_origin));
}

static bool has_several_gpus(const struct process *process)
{
    bool is_hardware = device_capabilities(process->device)->is_hardware;
    return (is_hardware ? process->real_gpu_count : process->model.count) > 1;
}

static bool is_one_of_several(const struct process *process)
{
    const struct device *device = process->device;
    bool is_descendant = device->program.pid > 0 && process->pid != device->program.pid;
    return is_descendant || process->rank >= 0 || device->processes.count > 1 || device->checked_processes.count > 1;
}

void add_whereabouts(struct draft *draft)
{
    const struct process *process = draft->process;
    const struct request *request = draft->work ? &draft->work->request : draft->request;
    struct whereabouts *where = &draft->finding.whereabouts;
    if (request && request->graph_step.graph)
        add_graph_step(draft, &request->graph_step);

    where->names_gpu = request && has_several_gpus(process);
    if (where->names_gpu) {
        where->gpu = process_gpu_of(process, request);
        text_format(&draft->message, "; on GPU %u", where->gpu);
    }

    where->names_process = is_one_of_several(process);
    where->rank = process->rank;
    if (!where->names_process)
        return;

    text_format(&draft->message, "%s in process %d", where->names_gpu ? "," : ";", process->pid);
    if (process->rank >= 0)
        text_format(&draft->message, " (rank %d)", process->rank);
}

char *device_launch_whereabouts(struct device *device)
{
    struct work *work = device_current_work(device);
    if (!work)
        return NULL;

    struct draft draft = {.process = work->process, .work = work};
    add_whereabouts(&draft);

    const char *words = text_string(&draft.message);
    char *result = *words ? copy_string(words + strlen("; ")) : NULL;
    draft_discard(&draft);
    return result;
}
