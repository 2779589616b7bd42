// Notes the program's allocations. The driver packs them tightly and reuses addresses at once, so when checking
// each is given a margin, and a freed one is kept for a while. Both are given up when memory is short.
#include "inject/tap/tap.h"

enum { NARROWEST_MARGIN = 256, USUAL_MARGIN = 16 << 10, WIDEST_MARGIN = 1 << 20, MARGIN_BUDGET = 256 << 20 };
enum { QUARANTINED_BYTES = 256 << 20, QUARANTINED_COUNT = 1024 };

static struct number_map sizes; // Of the allocations that have margins, by address.
static VEC(struct memory_info) quarantine;
static uint64_t quarantined_bytes;

static struct memory_info leave_quarantine(size_t index)
{
    struct memory_info memory = quarantine.items[index];
    VEC_REMOVE(quarantine, index);
    quarantined_bytes -= memory.size;
    return memory;
}

void quarantine_forget(unsigned context)
{
    for (size_t i = quarantine.count; i-- > 0;)
        if (quarantine.items[i].device == context)
            leave_quarantine(i);
}

static void trim_quarantine(uint64_t most_bytes)
{
    for (;;) {
        tables_lock();
        bool over = quarantined_bytes > most_bytes || quarantine.count > QUARANTINED_COUNT;
        word address = over ? leave_quarantine(0).address : 0;
        tables_unlock(NULL);
        if (!address)
            return;
        DRIVE(cuMemFree_v2, address);
    }
}

static void note_allocation(word address, word size, enum memory_kind kind, uint32_t flags)
{
    if (!board()->watching)
        return;
    struct tap_notification note = {NOTIFY_ALLOCATED,
                                    {address, size, .kind = kind, flags, context_number(NULL) % MOST_GPUS}};
    record_origin(note.origin);
    add_note(note);
}

// An overrun is seldom longer than its array. The budget is for the whole run, since a margin cannot be taken back.
static word choose_margin(word size)
{
    static word spent;
    word margin = MIN(MAX(size, USUAL_MARGIN), WIDEST_MARGIN);
    if (!board()->checking || !size || size > UINT64_MAX - margin)
        return 0;
    return __atomic_add_fetch(&spent, margin, __ATOMIC_RELAXED) <= MARGIN_BUDGET ? margin : NARROWEST_MARGIN;
}

// The first two arguments are the result and the size.
static int allocate_with_margin(const struct call *call, enum memory_kind kind)
{
    if (sticky_status)
        return sticky_status;
    struct call wider = *call;
    word margin = choose_margin(call->words[1]);
    wider.words[1] += margin;
    int status = forward(&wider);
    if (status == OUT_OF_MEMORY && margin) {
        trim_quarantine(0);
        margin = 0;
        status = forward(call);
    }
    if (status == SUCCESS && call->words[1])
        note_allocation(*POINTER(word, call->words[0]), call->words[1], kind, 0);
    if (status == SUCCESS && margin) {
        TABLES_LOCKED;
        number_map_put(&sizes, *POINTER(word, call->words[0]), POINTER(void, call->words[1]));
    }
    return outcome(call, status);
}

bool is_capturing(word stream)
{
    int capturing = 0;
    return DRIVE(cuStreamIsCapturing, stream, AT(&capturing)) == SUCCESS && capturing;
}

// The fill has a stream of its own, since the legacy stream would wait for, or disturb, the program's work.
static void mark_unwritten(word address, word size)
{
    enum { RELAXED_CAPTURE = 2, NON_BLOCKING = 1 };
    int mode = RELAXED_CAPTURE;
    word stream;
    DRIVE(cuThreadExchangeStreamCaptureMode, AT(&mode));
    if (DRIVE(cuStreamCreate, AT(&stream), NON_BLOCKING) == SUCCESS) {
        DRIVE(cuMemsetD32Async, address, TAP_UNWRITTEN, size / sizeof(uint32_t), stream);
        DRIVE(cuStreamSynchronize, stream);
        DRIVE(cuStreamDestroy_v2, stream);
    }
    DRIVE(cuThreadExchangeStreamCaptureMode, AT(&mode));
}

static int allocate_device(const struct call *call)
{
    int status = allocate_with_margin(call, MEMORY_KIND_DEVICE);
    if (status == SUCCESS && board()->marks_unwritten && call->words[1])
        mark_unwritten(*POINTER(word, call->words[0]), call->words[1]);
    return status;
}
HOOK(cuMemAlloc_v2, 3020, allocate_device)

static int allocate_managed(const struct call *call)
{
    return allocate_with_margin(call, MEMORY_KIND_MANAGED);
}
HOOK(cuMemAllocManaged, 6000, allocate_managed)

static int allocate_pinned(const struct call *call)
{
    return allocate_with_margin(call, MEMORY_KIND_PINNED);
}
HOOK(cuMemAllocHost_v2, 3020, allocate_pinned)
HOOK(cuMemHostAlloc, 2020, allocate_pinned)

// What a graph allocates exists only while the graph says so, and is found when a kernel uses it.
static int allocate_in_stream(const struct call *call)
{
    word stream = plain_stream(call, call->words[strstr(call->hook->name, "Pool") ? 3 : 2]);
    return is_capturing(stream) ? watch(call) : allocate_with_margin(call, MEMORY_KIND_DEVICE);
}
STREAM_HOOK(cuMemAllocAsync, _ptsz, 11020, allocate_in_stream)
STREAM_HOOK(cuMemAllocFromPoolAsync, _ptsz, 11020, allocate_in_stream)

static int allocate_pitched(const struct call *call)
{
    int status = watch(call);
    if (status == SUCCESS)
        note_allocation(*POINTER(word, call->words[0]), *POINTER(word, call->words[1]) * call->words[3],
                        MEMORY_KIND_DEVICE, 0);
    return status;
}
HOOK(cuMemAllocPitch_v2, 3020, allocate_pitched)

// The device may know it by another address than the host does. Such memory is found when a kernel uses it.
static int register_memory(const struct call *call)
{
    int status = watch(call);
    word on_device = 0;
    if (status == SUCCESS && DRIVE(cuMemHostGetDevicePointer_v2, AT(&on_device), call->words[0]) == SUCCESS &&
        on_device == call->words[0])
        note_allocation(call->words[0], call->words[1], MEMORY_KIND_PINNED, MEMORY_IMPORTED);
    return status;
}
HOOK(cuMemHostRegister_v2, 6050, register_memory)

static int map_memory(const struct call *call)
{
    int status = watch(call);
    if (status == SUCCESS)
        note_allocation(call->words[0], call->words[1], MEMORY_KIND_DEVICE, MEMORY_IMPORTED);
    return status;
}
HOOK(cuMemMap, 10020, map_memory)

// It is noted first, since another thread may be given the address as soon as it is free.
static void note_release(word address, word size)
{
    struct tap_notification note = {NOTIFY_FREED, {address, size}};
    if (!address || !board()->watching)
        return;
    record_origin(note.origin);
    wait_for_line();
    add_note(note);
}

static int release(const struct call *call)
{
    note_release(call->words[0], 0);
    tables_lock();
    number_map_remove(&sizes, call->words[0]);
    tables_unlock(NULL);
    return watch(call);
}
HOOK(cuMemFreeHost, 2000, release)
HOOK(cuMemHostUnregister, 4000, release)
STREAM_HOOK(cuMemFreeAsync, _ptsz, 11020, release)

static int unmap_memory(const struct call *call)
{
    note_release(call->words[0], call->words[1]);
    return watch(call);
}
HOOK(cuMemUnmap, 10020, unmap_memory)

bool is_beyond_allocation(word address, word size)
{
    word start = 0;
    if (!size || DRIVE(cuMemGetAddressRange_v2, AT(&start), AT(&(word){0}), address) != SUCCESS)
        return false;
    TABLES_LOCKED;
    VEC_EACH(memory, quarantine)
        if (memory->address == start)
            return true;
    word own = AT(number_map_get(&sizes, start));
    return own && (size > own || address - start > own - size);
}

// Gives a status, or -1 if the driver should have the call.
static int put_in_quarantine(word address, unsigned context)
{
    TABLES_LOCKED;
    VEC_EACH(memory, quarantine)
        if (memory->address == address)
            return INVALID_VALUE;
    word size = AT(number_map_remove(&sizes, address));
    if (!size || size > QUARANTINED_BYTES || context == MOST_GPUS)
        return -1;
    VEC_PUSH(quarantine, {address, size, .device = context});
    quarantined_bytes += size;
    return SUCCESS;
}

static int release_device(const struct call *call)
{
    note_release(call->words[0], 0);
    int status = board()->checking && !sticky_status ? put_in_quarantine(call->words[0], context_number(NULL)) : -1;
    if (status < 0)
        return watch(call);
    trim_quarantine(QUARANTINED_BYTES);
    return outcome(call, status ? status : DRIVE(cuCtxSynchronize, 0)); // As a real free does.
}
HOOK(cuMemFree_v2, 3020, release_device)
