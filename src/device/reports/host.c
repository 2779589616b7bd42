#include "device/reports/host.h"

#include "device/checking.h"
#include "device/clients.h"
#include "device/device.h"
#include "device/limits.h"
#include "device/memory.h"
#include "device/process.h"
#include "device/reports/annotations.h"
#include "device/reports/objects.h"
#include "device/reports/places.h"
#include "device/reports/races.h"
#include "device/transfers.h"
#include "protocol/host_memory.h"
#include "symbols/python_stacks.h"

// Failed calls

// Gives false, and adds nothing, if this side of a transfer is not what is wrong with it.
static bool add_bad_side(struct draft *draft, const char *verb, const struct copy_side *side, uint64_t extent)
{
    struct memory_object object = object_near(draft, side->address);
    bool is_host_memory = object.kind == OBJECT_NONE && side->address;
    bool fits = object.region && !object.region->freed && region_holds(object.region, side->address, extent);
    if (fits || (is_host_memory && !side->must_be_device))
        return false;

    text_format(&draft->message, ": it %s %lu bytes at 0x%lx, ", verb, extent, side->address);
    if (is_host_memory)
        text_add(&draft->message, "which is not device memory; check the order of the arguments, and the direction");
    else
        draft->finding.kind = add_bad_address(draft, object, side->address, extent);
    return true;
}

static void add_bad_transfer(struct draft *draft, const struct request *request)
{
    struct transfer_shape shape = transfer_shape(request);
    if (add_bad_side(draft, "writes", &shape.to, shape.to_extent))
        return;
    if (request->kind == REQUEST_COPY)
        add_bad_side(draft, "reads", &shape.from, shape.from_extent);
}

static void add_bad_free(struct draft *draft, uint64_t address)
{
    struct memory_object object = object_near(draft, address);
    if (object.kind == OBJECT_NONE) {
        text_format(&draft->message, ": 0x%lx is not memory that CUDA allocated", address);
    } else if (address != object.start) {
        text_format(&draft->message, ": 0x%lx is ", address);
        add_position(draft, object, address, 0);
    } else if (object.region->freed) {
        draft->finding.kind = FINDING_USE_AFTER_FREE;
        text_add(&draft->message, ": a second free of ");
        add_object(draft, object);
    } else {
        text_add(&draft->message, ": this call does not free ");
        add_object(draft, object);
    }
}

static void add_bad_launch(struct draft *draft, const struct loaded_kernel *kernel, const struct launch_request *launch)
{
    struct text *text = &draft->message;
    struct dim3 grid = launch->grid;
    struct dim3 block = launch->block;
    uint64_t threads = dim3_volume(block);

    if (!threads) {
        text_add(text, ": its block is empty");
    } else if (!dim3_volume(grid)) {
        text_add(text, ": its grid is empty");
    } else if (threads > MOST_BLOCK_THREADS) {
        text_format(text, ": a block has %lu threads, and the limit is %d", threads, MOST_BLOCK_THREADS);
    } else if (threads > kernel->facts.most_threads) {
        text_format(text, ": a block has %lu threads, and its launch bounds and %u registers allow %u", threads,
                    kernel->facts.registers, kernel->facts.most_threads);
    } else if (launch->dynamic_shared > launch->dynamic_shared_limit) {
        text_format(text,
                    ": it asks for %u bytes of dynamic shared memory, and the limit is %u unless "
                    "cudaFuncAttributeMaxDynamicSharedMemorySize raises it",
                    launch->dynamic_shared, launch->dynamic_shared_limit);
    } else if (limits_buffer_is_too_long(kernel, launch)) {
        text_format(text, ": it passes %u bytes of arguments, and the kernel takes %u", launch->buffer_bytes,
                    limits_buffer_bytes(kernel));
    } else {
        text_format(text, ": its grid is (%u,%u,%u) and its block (%u,%u,%u)", grid.x, grid.y, grid.z, block.x, block.y,
                    block.z);
    }
}

static void add_gpu_count(struct draft *draft)
{
    uint32_t count = draft->process->model.count;
    text_format(&draft->message, ": there %s %u virtual GPU%s, and --gpus N gives more", count == 1 ? "is" : "are",
                count, plural_ending(count));
}

// Gives null unless the work is a launch of a kernel that is loaded.
static const struct loaded_kernel *find_launched_kernel(const struct process *process, const struct request *work)
{
    if (work->kind != REQUEST_LAUNCH)
        return NULL;

    const struct loaded_kernel *kernel = process_kernel(process, work->launch.kernel);
    return kernel && kernel->module ? kernel : NULL;
}

static void add_failure(struct draft *draft, const struct client *client)
{
    const struct request *rejected = &client->rejected_work;
    const char *call = client_payload_text(client);
    const char *error = client_payload_second_text(client);

    const struct loaded_kernel *kernel = find_launched_kernel(client->process, rejected);
    if (kernel) {
        draft_set_kernel(draft, kernel_describe(kernel->kernel)->function);
        text_format(&draft->message, "the launch of %s failed with %s", draft->finding.kernel, error);
        add_bad_launch(draft, kernel, &rejected->launch);
    } else {
        text_format(&draft->message, "%s failed with %s", call, error);
    }

    bool has_virtual_gpus = !device_capabilities(client->process->device)->is_hardware;
    if (client->request.failure.status == INVALID_DEVICE && has_virtual_gpus)
        add_gpu_count(draft);
    if (request_is_transfer(rejected))
        add_bad_transfer(draft, rejected);
    else if (rejected->kind == REQUEST_FREE)
        add_bad_free(draft, rejected->memory.address);
}

static bool is_harmless_failure(const struct client *client)
{
    // Python's allocators empty their caches and try again, and raise an exception if that does not help.
    uint64_t status = client->request.failure.status;
    if (status == OUT_OF_MEMORY)
        return python_stack_in(client->request.origin, ORIGIN_DEPTH) != 0;

    // Programs cannot ask whether peer access is on, so they set it and expect these. compute-sanitizer passes them
    // too.
    if (status == PEER_NOT_ENABLED)
        return ends_with(client_payload_text(client), "DisablePeerAccess");
    return status == PEER_ALREADY_ENABLED;
}

void report_failed_call(struct client *client)
{
    // A call that fails because of a kernel's fault adds nothing to the report of that fault.
    struct process *process = client->process;
    if (client->request.failure.status == process->sticky_status)
        return;
    if (is_harmless_failure(client))
        return;

    // Only the wording finds out which kind of finding this is.
    struct draft draft = draft_on_host(process, client->request.origin, FINDING_API_ERROR);
    if (!device_capabilities(process->device)->is_hardware) // The tap does not say which GPU a call was for.
        draft.request = request_is_work(client->rejected_work.kind) ? &client->rejected_work : &client->request;
    add_failure(&draft, client);
    if (checking_looks_for(process, draft.finding.kind))
        draft_announce(&draft);
    else
        draft_discard(&draft);
}

// Faults of the host

static void report_device_pointer(struct process *process, const struct request *fault)
{
    uint64_t address = fault->host_fault.address;
    struct draft draft = draft_on_host(process, fault->origin, FINDING_DEVICE_POINTER);
    text_format(&draft.message, "the host %s device memory at 0x%lx", fault->host_fault.is_write ? "writes" : "reads",
                address);

    struct memory_object object = object_near(&draft, address);
    if (object.kind != OBJECT_NONE) {
        text_add(&draft.message, ", ");
        add_position(&draft, object, address, 1);
    }

    text_add(&draft.message, "; copy it with cudaMemcpy, or allocate it with cudaMallocManaged");
    draft_announce(&draft);
}

void report_host_fault(struct client *client)
{
    const struct request *fault = &client->request;
    if (fault->host_fault.address < HOST_VISIBLE_BASE) {
        report_device_pointer(client->process, fault);
        return;
    }

    // Memory that the host may use faults only where it is guarded.
    const struct kept_guard *broken =
        guards_find_broken(client->process, fault->host_fault.address, fault->host_fault.is_write);
    if (broken)
        report_host_race(client->process, fault, broken);
}

// Host memory that a graph has outlived

static void add_end_of_buffer(struct draft *draft, const struct lost_buffer *lost)
{
    if (lost->how_it_ended == MEMORY_LEFT_THE_STACK) {
        text_add(&draft->message, "were on the stack of a function that has returned");
        return;
    }

    text_add(&draft->message, lost->how_it_ended == MEMORY_WAS_UNMAPPED ? "were unmapped" : "were freed");
    add_related(draft, "freed", place_on_host(draft->process, lost->ended_at));
}

void report_lost_buffer(struct client *client)
{
    struct process *process = client->process;
    const struct lost_buffer *lost = (const struct lost_buffer *)client->payload.items;
    if (client->payload.count != sizeof *lost || !checking_looks_for(process, FINDING_USE_AFTER_FREE))
        return;

    struct draft draft = draft_on_host(process, client->request.origin, FINDING_USE_AFTER_FREE);
    draft.request = &client->request;
    text_format(&draft.message, "a graph's copy %s %lu bytes of host memory at 0x%lx that ",
                lost->is_written ? "writes" : "reads", lost->size, lost->address);
    add_end_of_buffer(&draft, lost);
    text_add(&draft.message, "; a graph keeps the address, and not the data");
    draft_announce(&draft);
}

// Leaks

static bool is_leaked(const struct region *region, int gpu)
{
    if (region->freed || !region_is_on_gpu(region, gpu))
        return false;

    // The program is not expected to free a variable, a graph's memory, an import or its own registered memory.
    if (region->name || region->flags & (MEMORY_OF_GRAPH | MEMORY_IMPORTED) || region->kind == REGION_REGISTERED)
        return false;

    // One heap serves all GPUs, so it outlives the reset of any one.
    return region->kind != REGION_HEAP || gpu == EVERY_GPU;
}

void report_leaks(struct process *process, int gpu)
{
    if (!checking_looks_for(process, FINDING_LEAK) || process->sticky_status)
        return;

    report_leaked_regions(process, gpu);
    VEC_EACH(region, process->gpu.memory.regions) {
        if (!is_leaked(*region, gpu))
            continue;

        struct draft draft = draft_on_host(process, (*region)->origin, FINDING_LEAK);
        struct request on_its_gpu = {.device = (*region)->device};
        if ((*region)->kind == REGION_DEVICE && !device_capabilities(process->device)->is_hardware)
            draft.request = &on_its_gpu;

        text_add(&draft.message, "nothing frees ");
        add_object(&draft, object_of_region(*region));
        draft_announce(&draft);
    }
}
