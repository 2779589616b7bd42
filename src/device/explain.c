// Words a kernel's fault: what was done, and to which of the user's objects.
#include "device/state.h"
#include "symbols/host.h"

enum { NULL_REACH = 1 << 20, NEIGHBOURHOOD = 1 << 30 };

enum status fault_status(const struct fault *fault)
{
    switch (fault->kind) {
    case FAULT_ADDRESS:
    case FAULT_READ_ONLY:
    case FAULT_STACK_OVERFLOW:
        return ILLEGAL_ADDRESS;
    case FAULT_MISALIGNED:
        return MISALIGNED_ADDRESS;
    case FAULT_WRONG_SPACE:
        return INVALID_ADDRESS_SPACE;
    case FAULT_BAD_CALL:
        return INVALID_PC;
    case FAULT_ASSERT:
        return ASSERTION;
    case FAULT_DEADLOCK:
        return LAUNCH_TIMEOUT;
    case FAULT_ILLEGAL:
    case FAULT_UNSUPPORTED:
        return ILLEGAL_INSTRUCTION;
    default:
        return LAUNCH_FAILURE;
    }
}

char *host_site(pid_t pid, const uint64_t *origin)
{
    return host_source_line(pid, origin, ORIGIN_DEPTH);
}

char *device_launch_site(struct device *device)
{
    return device->current ? host_site(device->current->process->pid, device->current->request.origin) : NULL;
}

static void add_position(struct text *text, uint64_t address, uint64_t start, uint64_t size, uint32_t access_size)
{
    if (address < start)
        text_format(text, "%lu bytes before the start of ", start - address);
    else if (address >= start + size)
        text_format(text, "%lu bytes past the end of ", address - start - size);
    else
        text_format(text, "%lu bytes into%s ", address - start,
                    address + access_size > start + size ? ", and over the end of," : "");
}

static void add_variable(struct text *text, const char *space, const char *name, uint64_t size)
{
    AUTO_FREE char *readable = demangle(name);
    const char *scope_end = strstr(readable, ")::"); // A function's own variable needs no prefix.
    text_format(text, "the %s variable %s (%lu bytes)", space, scope_end ? scope_end + 3 : readable, size);
}

static void add_region(struct text *text, const struct process *process, const struct region *region)
{
    static const char *const kinds[] = {
        "", " of managed memory", " of pinned memory", " of registered memory", " of a CUDA array", "",
        "", " of the device heap"};
    if (region->name) {
        add_variable(text,
                     region->kind == REGION_CONSTANT  ? "__constant__"
                     : region->kind == REGION_MANAGED ? "__managed__"
                                                      : "__device__",
                     region->name, region->size);
        return;
    }
    AUTO_FREE char *site = host_site(process->pid, region->origin);
    text_format(text, "%lu bytes%s", region->size, kinds[region->kind]);
    if (site)
        text_format(text, " allocated at %s", site);
    if (region->freed)
        text_add(text, site ? " and since freed" : " that have been freed");
}

static void add_place(struct text *text, struct work *work, const struct fault *fault)
{
    uint64_t address = fault->address;
    struct shared_object shared;
    const struct region *region = memory_map_nearest(&work->process->gpu.memory, address);
    if (in_window(address, SHARED_WINDOW) && launch_shared_object(work->launch, address, &shared)) {
        add_position(text, address, shared.start, shared.size, fault->size);
        if (shared.dynamic)
            text_format(text, "the %lu bytes of dynamic shared memory that the launch asked for", shared.size);
        else
            add_variable(text, "__shared__", shared.variable->name, shared.size);
    } else if (in_window(address, SHARED_WINDOW)) {
        text_add(text, "which is in no variable of the block's shared memory");
    } else if (in_window(address, LOCAL_WINDOW)) {
        text_add(text, fault->kind == FAULT_ADDRESS ? "which is outside the thread's stack"
                                                    : "which is in the thread's stack");
    } else if (in_window(address, PARAMETER_WINDOW)) {
        add_position(text, address, PARAMETER_WINDOW,
                     kernel_describe(launch_describe(work->launch)->kernel)->parameter_bytes, fault->size);
        text_add(text, "the kernel's parameters");
    } else if (address < NULL_REACH) {
        text_add(text, "through a null pointer");
    } else if (region && region_distance(region, address) < (region->kind == REGION_REGISTERED ? 64 : NEIGHBOURHOOD)) {
        add_position(text, address, region->start, region->size, fault->size);
        add_region(text, work->process, region);
    } else if (host_address_is_mapped(work->process->pid, address)) {
        text_add(text, "which is host memory; copy it with cudaMemcpy, or allocate it with cudaMallocManaged");
    } else {
        text_add(text, "which is in no allocation");
    }
}

static void add_access(struct text *text, struct work *work, const struct fault *fault)
{
    static const char *const accesses[] = {"read", "write", "atomic operation"};
    const char *adjective = fault->kind == FAULT_MISALIGNED ? "Misaligned" : "Invalid";
    text_format(text, "%s %s of %u byte%s at 0x%lx, ", adjective, accesses[fault->access], fault->size,
                fault->size == 1 ? "" : "s", fault->address);
    add_place(text, work, fault);
    if (fault->kind == FAULT_READ_ONLY)
        text_add(text, ", which a kernel may only read");
    else if (fault->kind == FAULT_WRONG_SPACE)
        text_add(text, "; this instruction cannot reach that kind of memory");
}

char *device_explain_fault(struct device *device, const struct launch_stop *stop)
{
    const struct fault *fault = &stop->fault;
    struct text text = {0};
    switch (fault->kind) {
    case FAULT_BAD_CALL:
        text_format(&text, "Call through a pointer, 0x%lx, that is not to a device function of this type",
                    fault->address);
        break;
    case FAULT_BAD_FREE:
        text_format(&text, "Invalid free of 0x%lx, ", fault->address);
        add_place(&text, device->current, fault);
        break;
    case FAULT_ASSERT:
        text_format(&text, "Assertion `%s` failed", fault->detail);
        break;
    case FAULT_TRAP:
        text_add(&text, "The kernel executed a trap");
        break;
    case FAULT_BREAKPOINT:
        text_add(&text, "The kernel executed a breakpoint instruction");
        break;
    case FAULT_STACK_OVERFLOW:
        text_add(&text, "Stack overflow");
        break;
    case FAULT_DEADLOCK:
        text_add(&text, "Deadlock: every thread that is left in the block waits, at a barrier or in a warp-wide call, "
                        "for threads that wait elsewhere");
        break;
    case FAULT_ILLEGAL:
    case FAULT_UNSUPPORTED:
        text_format(&text, "%s: %s", fault->kind == FAULT_ILLEGAL ? "Illegal instruction" : "Not supported",
                    fault->detail);
        break;
    default:
        add_access(&text, device->current, fault);
    }
    return text_take(&text);
}
