// Which of the user's objects an address is in or near, in words.
#include "device/explain.h"
#include "symbols/host.h"

enum { NULL_REACH = 1 << 20, NEIGHBOURHOOD = 1 << 30, HOST_NEIGHBOURHOOD = 64 };

static struct object region_near(struct process *process, uint64_t address)
{
    const struct region *region = memory_map_nearest(&process->gpu.memory, address);
    if (!region ||
        region_distance(region, address) >= (region->kind == REGION_REGISTERED ? HOST_NEIGHBOURHOOD : NEIGHBOURHOOD))
        return (struct object){0};
    return (struct object){OBJECT_REGION, region->start, region->size, region->name, region};
}

struct object object_near(const struct draft *draft, uint64_t address, uint64_t base)
{
    const struct launch *launch = draft->thread.warp ? draft->work->launch : NULL;
    struct shared_object shared;
    struct stack_object stack;
    if (base) { // An index may be wild enough to pass for an access to something else.
        struct object meant = object_near(draft, base, 0);
        if (meant.kind && base - meant.start <= meant.size)
            return meant;
    }
    if (launch && in_window(address, SHARED_WINDOW) && launch_shared_object(launch, address, &shared))
        return (struct object){OBJECT_SHARED, shared.start, shared.size, shared.dynamic ? NULL : shared.variable->name};
    if (launch && in_window(address, LOCAL_WINDOW) && check_stack_object(draft->thread, address, &stack))
        return (struct object){OBJECT_STACK, stack.start, stack.size, stack.name};
    if (launch && in_window(address, PARAMETER_WINDOW))
        return (struct object){OBJECT_PARAMETERS, PARAMETER_WINDOW,
                               kernel_describe(launch_describe(launch)->kernel)->parameter_bytes};
    return address < NULL_REACH ? (struct object){0} : region_near(draft->process, address);
}

const char *variable_name(struct draft *draft, const char *mangled)
{
    AUTO_FREE char *readable = demangle(mangled);
    const char *scope_end = strstr(readable, ")::"); // A function's own variable needs no prefix.
    return arena_format(&draft->process->device->finding_text, "%s", scope_end ? scope_end + 3 : readable);
}

static void add_allocation(struct draft *draft, const struct region *region)
{
    static const char *const kinds[] = {[REGION_DEVICE] = "",
                                        [REGION_MANAGED] = " of managed memory",
                                        [REGION_PINNED] = " of pinned memory",
                                        [REGION_REGISTERED] = " of registered memory",
                                        [REGION_ARRAY] = " of a CUDA array",
                                        [REGION_VARIABLE] = "",
                                        [REGION_CONSTANT] = "",
                                        [REGION_HEAP] = " of the device heap"};
    struct text *text = &draft->message;
    struct finding_place made = place_on_host(draft->process, region->origin);
    text_format(text, "%s%lu byte%s%s%s", made.file || region->kind != REGION_DEVICE ? "" : "an allocation of ",
                region->size, region->size == 1 ? "" : "s", kinds[region->kind], made.file ? " allocated" : "");
    add_related(draft, "allocated", made);
    if (!region->freed)
        return;
    text_add(text, made.file ? " and freed" : ", since freed");
    add_related(draft, "freed", place_on_host(draft->process, region->end));
}

void add_object(struct draft *draft, struct object object)
{
    struct text *text = &draft->message;
    if (object.name) {
        const char *space = object.kind == OBJECT_SHARED             ? "__shared__"
                            : object.kind == OBJECT_STACK            ? "local"
                            : object.region->kind == REGION_CONSTANT ? "__constant__"
                            : object.region->kind == REGION_MANAGED  ? "__managed__"
                                                                     : "__device__";
        text_format(text, "the %s variable %s (%lu bytes)", space, variable_name(draft, object.name), object.size);
    } else if (object.kind == OBJECT_SHARED) {
        text_format(text, "the %lu bytes of dynamic shared memory that the launch asked for", object.size);
    } else if (object.kind == OBJECT_PARAMETERS) {
        text_add(text, "the kernel's parameters");
    } else {
        add_allocation(draft, object.region);
    }
}

void add_position(struct draft *draft, struct object object, uint64_t address, uint64_t size)
{
    uint64_t end = object.start + object.size;
    uint64_t distance =
        address < object.start ? object.start - address : address - (address < end ? object.start : end);
    text_format(&draft->message, "%lu byte%s %s ", distance, distance == 1 ? "" : "s",
                address < object.start ? "before the start of"
                : address >= end       ? "past the end of"
                : size > end - address ? "into, and over the end of,"
                                       : "into");
    add_object(draft, object);
}

enum finding_kind add_bad_address(struct draft *draft, struct object object, uint64_t address, uint64_t size)
{
    struct text *text = &draft->message;
    if (object.kind) {
        add_position(draft, object, address, size);
        return object.region && object.region->freed ? FINDING_USE_AFTER_FREE : FINDING_OUT_OF_BOUNDS;
    }
    if (address < NULL_REACH) {
        text_add(text, "through a null pointer");
        return FINDING_NULL_POINTER;
    }
    if (host_address_is_mapped(draft->process->pid, address)) {
        text_add(text, "which is host memory; copy it with cudaMemcpy, or allocate it with cudaMallocManaged");
        return FINDING_HOST_POINTER;
    }
    text_add(text, in_window(address, SHARED_WINDOW)  ? "which is in no variable of the block's shared memory"
                   : in_window(address, LOCAL_WINDOW) ? "which is in no variable of the thread's stack"
                                                      : "which is in no allocation");
    return FINDING_OUT_OF_BOUNDS;
}
