// Tells warpstep what the program allocates and frees. Memory that is not reported here is found when a kernel uses it.
#include "inject/tap/connection.h"
#include "inject/tap/contexts.h"
#include "inject/tap/failures.h"
#include "inject/tap/margins.h"
#include "inject/tap/stream_capture.h"

static void notify_allocated(CUdeviceptr address, size_t size, enum memory_kind kind, uint32_t flags)
{
    if (!shared_header()->watching)
        return;

    unsigned context = current_context_number(NULL);
    if (context == NO_CONTEXT)
        context = 0;

    struct tap_notification notification = {
        .kind = NOTIFY_ALLOCATED,
        .memory = {.address = address, .size = size, .kind = kind, .flags = flags, .device = context},
    };
    record_caller(notification.origin);
    connection_notify(notification);
}

// One of the driver's allocating functions, with the program's arguments. Each begins with the result and the size.
struct allocation_call {
    const struct hook *hook;
    enum status (*forward)(const struct allocation_call *call, size_t size);
    enum memory_kind kind;
    void *result; // It receives a CUdeviceptr or a host pointer, which have the same size.
    size_t size;

    // Only some of the functions take these.
    unsigned flags;
    CUmemoryPool pool;
    CUstream stream;
};

static enum status allocate_with_margin(struct allocation_call call)
{
    if (sticky_status)
        return sticky_status;

    size_t margin = margin_choose(call.size);
    enum status status = call.forward(&call, call.size + margin);
    if (status == OUT_OF_MEMORY && margin) {
        quarantine_free_all();
        margin = 0;
        status = call.forward(&call, call.size);
    }

    if (status == SUCCESS && call.size) {
        CUdeviceptr address = *(CUdeviceptr *)call.result;
        notify_allocated(address, call.size, call.kind, 0);
        if (margin)
            margin_remember(address, call.size);
    }
    return report_failure(call.hook, status, NULL);
}

static enum status forward_plain(const struct allocation_call *call, size_t size)
{
    enum status (*original)(void *result, size_t size) = call->hook->original;
    return original(call->result, size);
}

static enum status forward_with_flags(const struct allocation_call *call, size_t size)
{
    enum status (*original)(void *result, size_t size, unsigned flags) = call->hook->original;
    return original(call->result, size, call->flags);
}

static enum status forward_in_stream(const struct allocation_call *call, size_t size)
{
    cuMemAllocAsync_fn *original = call->hook->original;
    return original(call->result, size, call->stream);
}

static enum status forward_from_pool(const struct allocation_call *call, size_t size)
{
    cuMemAllocFromPoolAsync_fn *original = call->hook->original;
    return original(call->result, size, call->pool, call->stream);
}

// The fill has a stream of its own, since the legacy stream would wait for, or disturb, the program's work.
static void mark_unwritten(CUdeviceptr address, size_t size)
{
    CUstreamCaptureMode mode = capture_mode_relax();
    CUstream stream;
    if (DRIVER(cuStreamCreate)(&stream, CU_STREAM_NON_BLOCKING) == SUCCESS) {
        DRIVER(cuMemsetD32Async)(address, TAP_UNWRITTEN, size / sizeof(uint32_t), stream);
        DRIVER(cuStreamSynchronize)(stream);
        DRIVER(cuStreamDestroy_v2)(stream);
    }
    capture_mode_restore(mode);
}

HOOK(cuMemAlloc_v2, 3020, (CUdeviceptr * result, size_t size), (result, size))
{
    enum status status =
        allocate_with_margin((struct allocation_call){hook, forward_plain, MEMORY_KIND_DEVICE, result, size});
    if (status == SUCCESS && shared_header()->marks_unwritten && size)
        mark_unwritten(*result, size);
    return status;
}

HOOK(cuMemAllocManaged, 6000, (CUdeviceptr * result, size_t size, unsigned flags), (result, size, flags))
{
    return allocate_with_margin(
        (struct allocation_call){hook, forward_with_flags, MEMORY_KIND_MANAGED, result, size, .flags = flags});
}

HOOK(cuMemAllocHost_v2, 3020, (void **result, size_t size), (result, size))
{
    return allocate_with_margin((struct allocation_call){hook, forward_plain, MEMORY_KIND_PINNED, result, size});
}

HOOK(cuMemHostAlloc, 2020, (void **result, size_t size, unsigned flags), (result, size, flags))
{
    return allocate_with_margin(
        (struct allocation_call){hook, forward_with_flags, MEMORY_KIND_PINNED, result, size, .flags = flags});
}

// What a graph allocates exists only while the graph says so, so an allocation that is captured is not reported.
STREAM_HOOK(cuMemAllocAsync, _ptsz, 11020, (CUdeviceptr * result, size_t size, CUstream stream), (result, size, stream))
{
    if (stream_is_capturing(hook_explicit_stream(hook, stream)))
        return FORWARD(result, size, stream);
    return allocate_with_margin(
        (struct allocation_call){hook, forward_in_stream, MEMORY_KIND_DEVICE, result, size, .stream = stream});
}

STREAM_HOOK(cuMemAllocFromPoolAsync, _ptsz, 11020,
            (CUdeviceptr * result, size_t size, CUmemoryPool pool, CUstream stream), (result, size, pool, stream))
{
    if (stream_is_capturing(hook_explicit_stream(hook, stream)))
        return FORWARD(result, size, pool, stream);
    return allocate_with_margin((struct allocation_call){hook, forward_from_pool, MEMORY_KIND_DEVICE, result, size,
                                                         .pool = pool, .stream = stream});
}

HOOK(cuMemAllocPitch_v2, 3020,
     (CUdeviceptr * result, size_t *pitch, size_t width, size_t height, unsigned element_size),
     (result, pitch, width, height, element_size))
{
    enum status status = FORWARD(result, pitch, width, height, element_size);
    if (status == SUCCESS)
        notify_allocated(*result, *pitch * height, MEMORY_KIND_DEVICE, 0);
    return status;
}

HOOK(cuMemHostRegister_v2, 6050, (void *host, size_t size, unsigned flags), (host, size, flags))
{
    enum status status = FORWARD(host, size, flags);
    if (status != SUCCESS)
        return status;

    // It is not reported if the GPU knows it by another address than the host does.
    CUdeviceptr on_device = 0;
    bool is_mapped = DRIVER(cuMemHostGetDevicePointer_v2)(&on_device, host, 0) == SUCCESS;
    if (is_mapped && on_device == (uintptr_t)host)
        notify_allocated(on_device, size, MEMORY_KIND_PINNED, MEMORY_IMPORTED);
    return SUCCESS;
}

HOOK(cuMemMap, 10020,
     (CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle memory, uint64_t flags),
     (address, size, offset, memory, flags))
{
    enum status status = FORWARD(address, size, offset, memory, flags);
    if (status == SUCCESS)
        notify_allocated(address, size, MEMORY_KIND_DEVICE, MEMORY_IMPORTED);
    return status;
}

// This comes before the free itself, since another thread may be given the address as soon as it is free. It also waits
// for any launch that is held, which may be using the memory.
static void notify_freed(CUdeviceptr address, size_t size)
{
    if (!address || !shared_header()->watching)
        return;

    struct tap_notification notification = {.kind = NOTIFY_FREED, .memory = {.address = address, .size = size}};
    record_caller(notification.origin);
    connection_notify_of_loss(notification);
}

static void forget_allocation(CUdeviceptr address)
{
    notify_freed(address, 0);
    margin_forget(address);
}

static struct request free_work(CUdeviceptr address)
{
    return (struct request){.kind = REQUEST_FREE, .memory = {.address = address}};
}

HOOK(cuMemFreeHost, 2000, (void *host), (host))
{
    struct request work = free_work((uintptr_t)host);
    forget_allocation((uintptr_t)host);
    return FORWARD_WORK(&work, host);
}

HOOK(cuMemHostUnregister, 4000, (void *host), (host))
{
    forget_allocation((uintptr_t)host);
    return FORWARD(host);
}

STREAM_HOOK(cuMemFreeAsync, _ptsz, 11020, (CUdeviceptr address, CUstream stream), (address, stream))
{
    struct request work = free_work(address);
    forget_allocation(address);
    return FORWARD_WORK(&work, address, stream);
}

HOOK(cuMemSetAccess, 10020, (CUdeviceptr address, size_t size, const CUmemAccessDesc *changes, size_t count),
     (address, size, changes, count))
{
    if (!shared_header()->records)
        return original(address, size, changes, count);

    // warpstep must not ask about the access again until it has changed.
    CONNECTION_LOCKED;
    connection_notify((struct tap_notification){.kind = NOTIFY_ACCESS, .memory = {.address = address, .size = size}});
    return original(address, size, changes, count);
}

HOOK(cuMemUnmap, 10020, (CUdeviceptr address, size_t size), (address, size))
{
    notify_freed(address, size);
    return FORWARD(address, size);
}

HOOK(cuMemFree_v2, 3020, (CUdeviceptr address), (address))
{
    struct request work = free_work(address);
    notify_freed(address, 0);

    enum quarantine_outcome outcome = QUARANTINE_DECLINED;
    if (shared_header()->checking && !sticky_status)
        outcome = quarantine_add(address, current_context_number(NULL));
    if (outcome == QUARANTINE_DECLINED)
        return FORWARD_WORK(&work, address);

    quarantine_trim();
    if (outcome == QUARANTINE_DOUBLE_FREE)
        return report_failure(hook, INVALID_VALUE, &work);

    // A real free waits for the GPU, and the program may count on that.
    return report_failure(hook, DRIVER(cuCtxSynchronize)(), &work);
}
