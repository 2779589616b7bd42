// Copies and fills. The driver would let one run on into an allocation's margin, or use memory that is only in
// quarantine, so while checking the tap fails those calls itself.
#include "inject/tap/annotations.h"
#include "inject/tap/connection.h"
#include "inject/tap/failures.h"
#include "inject/tap/margins.h"
#include "inject/tap/recording.h"
#include "inject/tap/waits.h"

static struct copy_side on_device(CUdeviceptr address)
{
    return (struct copy_side){.address = address, .must_be_device = true};
}

static struct copy_side anywhere(uintptr_t address)
{
    return (struct copy_side){.address = address};
}

static struct request copy_work(struct copy_side to, struct copy_side from, size_t size)
{
    return (struct request){.kind = REQUEST_COPY,
                            .copy = {.to = to, .from = from, .width = size, .height = 1, .depth = 1}};
}

static struct request fill_work(CUdeviceptr to, size_t size)
{
    return (struct request){.kind = REQUEST_FILL,
                            .fill = {.address = to, .width = size, .height = 1, .element_size = 1}};
}

static bool is_out_of_bounds(const struct request *work)
{
    if (!shared_header()->checking || sticky_status)
        return false;
    if (work->kind == REQUEST_FILL)
        return is_beyond_allocation(work->fill.address, work->fill.width);
    return is_beyond_allocation(work->copy.to.address, work->copy.width) ||
           is_beyond_allocation(work->copy.from.address, work->copy.width);
}

// For a hook's body. The stream is null for a call that takes none.
#define FORWARD_IF_IN_BOUNDS(work, stream, ...) \
    (count_submission(), annotations_check_transfer(work), \
     is_out_of_bounds(work) \
         ? report_failure(hook, INVALID_VALUE, work) \
         : RECORDED(work, NULL, hook_explicit_stream(hook, stream), FORWARD_WORK(work, __VA_ARGS__)))

STREAM_HOOK(cuMemcpy, _ptds, 4000, (CUdeviceptr to, CUdeviceptr from, size_t size), (to, from, size))
{
    struct request work = copy_work(anywhere(to), anywhere(from), size);
    return after_stream_wait(hook, FORWARD_IF_IN_BOUNDS(&work, NULL, to, from, size), NULL);
}

STREAM_HOOK(cuMemcpyHtoD_v2, _ptds, 3020, (CUdeviceptr to, const void *from, size_t size), (to, from, size))
{
    struct request work = copy_work(on_device(to), anywhere((uintptr_t)from), size);
    return FORWARD_IF_IN_BOUNDS(&work, NULL, to, from, size);
}

STREAM_HOOK(cuMemcpyDtoH_v2, _ptds, 3020, (void *to, CUdeviceptr from, size_t size), (to, from, size))
{
    struct request work = copy_work(anywhere((uintptr_t)to), on_device(from), size);
    return after_stream_wait(hook, FORWARD_IF_IN_BOUNDS(&work, NULL, to, from, size), NULL);
}

STREAM_HOOK(cuMemcpyDtoD_v2, _ptds, 3020, (CUdeviceptr to, CUdeviceptr from, size_t size), (to, from, size))
{
    struct request work = copy_work(on_device(to), on_device(from), size);
    return FORWARD_IF_IN_BOUNDS(&work, NULL, to, from, size);
}

STREAM_HOOK(cuMemsetD8_v2, _ptds, 3020, (CUdeviceptr to, uint8_t value, size_t size), (to, value, size))
{
    struct request work = fill_work(to, size);
    return FORWARD_IF_IN_BOUNDS(&work, NULL, to, value, size);
}

STREAM_HOOK(cuMemcpyAsync, _ptsz, 4000, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream),
            (to, from, size, stream))
{
    struct request work = copy_work(anywhere(to), anywhere(from), size);
    return FORWARD_IF_IN_BOUNDS(&work, stream, to, from, size, stream);
}

STREAM_HOOK(cuMemcpyHtoDAsync_v2, _ptsz, 3020, (CUdeviceptr to, const void *from, size_t size, CUstream stream),
            (to, from, size, stream))
{
    struct request work = copy_work(on_device(to), anywhere((uintptr_t)from), size);
    return FORWARD_IF_IN_BOUNDS(&work, stream, to, from, size, stream);
}

STREAM_HOOK(cuMemcpyDtoHAsync_v2, _ptsz, 3020, (void *to, CUdeviceptr from, size_t size, CUstream stream),
            (to, from, size, stream))
{
    struct request work = copy_work(anywhere((uintptr_t)to), on_device(from), size);
    return FORWARD_IF_IN_BOUNDS(&work, stream, to, from, size, stream);
}

STREAM_HOOK(cuMemcpyDtoDAsync_v2, _ptsz, 3020, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream),
            (to, from, size, stream))
{
    struct request work = copy_work(on_device(to), on_device(from), size);
    return FORWARD_IF_IN_BOUNDS(&work, stream, to, from, size, stream);
}

STREAM_HOOK(cuMemsetD8Async, _ptsz, 3020, (CUdeviceptr to, uint8_t value, size_t size, CUstream stream),
            (to, value, size, stream))
{
    struct request work = fill_work(to, size);
    return FORWARD_IF_IN_BOUNDS(&work, stream, to, value, size, stream);
}
