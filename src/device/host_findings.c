// What goes wrong on the host's side: failed calls, device pointers that the host uses, and leaks.
#include "device/explain.h"

static bool looks_for(const struct process *process, enum finding_kind kind)
{
    return process->device->check_options.kinds & CHECK_OF(kind);
}

// Gives false if this side of a transfer is not what is wrong with it.
static bool add_bad_side(struct draft *draft, const char *verb, const struct copy_side *side, uint64_t extent)
{
    struct object object = object_near(draft, side->address, 0);
    bool fits = object.kind && !object.region->freed && region_holds(object.region, side->address, extent);
    if (fits || (!object.kind && !side->must_be_device && side->address))
        return false;
    text_format(&draft->message, ": it %s %lu bytes at 0x%lx, ", verb, extent, side->address);
    if (!object.kind && side->must_be_device && side->address) {
        text_add(&draft->message, "which is not device memory; check the order of the arguments, and the direction");
        return true;
    }
    draft->finding.kind = add_bad_address(draft, object, side->address, extent);
    return true;
}

static void add_bad_transfer(struct draft *draft, const struct request *request)
{
    struct transfer_sides sides = transfer_sides(request);
    if (!add_bad_side(draft, "writes", &sides.to, sides.to_extent) && request->kind == REQUEST_COPY)
        add_bad_side(draft, "reads", &sides.from, sides.from_extent);
}

static void add_bad_free(struct draft *draft, uint64_t address)
{
    struct object object = object_near(draft, address, 0);
    if (!object.kind) {
        text_format(&draft->message, ": 0x%lx is not memory that CUDA allocated", address);
    } else if (address != object.start) {
        text_format(&draft->message, ": 0x%lx is ", address);
        add_position(draft, object, address, 0);
    } else {
        text_add(&draft->message, object.region->freed ? ": a second free of " : ": this call does not free ");
        add_object(draft, object);
        draft->finding.kind = object.region->freed ? FINDING_USE_AFTER_FREE : FINDING_API_ERROR;
    }
}

static void add_bad_launch(struct draft *draft, const struct loaded_kernel *kernel, const struct launch_request *launch)
{
    struct text *text = &draft->message;
    struct dim3 grid = launch->grid, block = launch->block;
    uint64_t threads = dim3_volume(block);
    if (!threads || !dim3_volume(grid))
        text_format(text, ": its %s is empty", threads ? "grid" : "block");
    else if (threads > MOST_BLOCK_THREADS)
        text_format(text, ": a block has %lu threads, and the limit is %d", threads, MOST_BLOCK_THREADS);
    else if (threads > kernel->facts.most_threads)
        text_format(text, ": a block has %lu threads, and its launch bounds and %u registers allow %u", threads,
                    kernel->facts.registers, kernel->facts.most_threads);
    else if (launch->dynamic_shared > launch->dynamic_shared_limit)
        text_format(text,
                    ": it asks for %u bytes of dynamic shared memory, and the limit is %u unless "
                    "cudaFuncAttributeMaxDynamicSharedMemorySize raises it",
                    launch->dynamic_shared, launch->dynamic_shared_limit);
    else
        text_format(text, ": its grid is (%u,%u,%u) and its block (%u,%u,%u)", grid.x, grid.y, grid.z, block.x, block.y,
                    block.z);
}

// The payload is the call's name and then the error's. The work that the device last turned down says why.
void explain_failed_call(struct client *client)
{
    struct process *process = client->process;
    const struct request *rejected = &client->rejected;
    const char *call = (const char *)client->payload.items;
    const char *error = call + MIN(strlen(call) + 1, client->payload.count);
    if (client->request.values[0] == process->sticky_status) // The fault has been reported.
        return;
    const struct loaded_kernel *kernel =
        rejected->kind == REQUEST_LAUNCH && rejected->launch.kernel < process->kernels.count
            ? &process->kernels.items[rejected->launch.kernel]
            : NULL;
    struct draft draft = draft_on_host(process, client->request.origin, FINDING_API_ERROR);
    if (kernel && kernel->module) {
        AUTO_FREE char *name = demangle_briefly(kernel_describe(kernel->kernel)->function->name);
        draft.finding.kernel = arena_format(&process->device->finding_text, "%s", name);
        text_format(&draft.message, "the launch of %s failed with %s", name, error);
        add_bad_launch(&draft, kernel, &rejected->launch);
    } else {
        text_format(&draft.message, "%s failed with %s", call, error);
    }
    if (client->request.values[0] == INVALID_DEVICE && !process->real)
        text_format(&draft.message, ": there %s %u virtual GPU%s, and --gpus N gives more",
                    process->model.count == 1 ? "is" : "are", process->model.count,
                    process->model.count == 1 ? "" : "s");
    if (rejected->kind == REQUEST_COPY || rejected->kind == REQUEST_FILL)
        add_bad_transfer(&draft, rejected);
    else if (rejected->kind == REQUEST_FREE)
        add_bad_free(&draft, rejected->memory.address);
    if (looks_for(process, draft.finding.kind))
        draft_announce(&draft);
    else
        draft_discard(&draft);
}

void explain_host_fault(struct client *client)
{
    uint64_t address = client->request.values[0];
    if (address >= HOST_VISIBLE_BASE) {
        explain_guarded_fault(client);
        return;
    }
    struct draft draft = draft_on_host(client->process, client->request.origin, FINDING_DEVICE_POINTER);
    struct object object = object_near(&draft, address, 0);
    text_format(&draft.message, "the host %s device memory at 0x%lx", client->request.values[1] ? "writes" : "reads",
                address);
    if (object.kind) {
        text_add(&draft.message, ", ");
        add_position(&draft, object, address, 1);
    }
    text_add(&draft.message, "; copy it with cudaMemcpy, or allocate it with cudaMallocManaged");
    draft_announce(&draft);
}

void explain_leaks(struct process *process, int device)
{
    if (!looks_for(process, FINDING_LEAK) || process->sticky_status)
        return;
    VEC_EACH(each, process->gpu.memory.regions) {
        const struct region *region = *each;
        bool has_owner = region->name || region->flags & (MEMORY_OF_GRAPH | MEMORY_IMPORTED) ||
                         region->kind == REGION_REGISTERED || (region->kind == REGION_HEAP && device >= 0);
        if (region->freed || has_owner || (device >= 0 && region->device != device))
            continue;
        struct draft draft = draft_on_host(process, region->origin, FINDING_LEAK);
        text_add(&draft.message, "nothing frees ");
        add_object(&draft, (struct object){OBJECT_REGION, region->start, region->size, NULL, region});
        draft_announce(&draft);
    }
}
