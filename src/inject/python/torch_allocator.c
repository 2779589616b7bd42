// Two hooks follow the allocator. One stands in for its virtual function `allocate`, to add margins and hold blocks.
// The other hears what it reports to PyTorch's profiler, which is every block that it hands out or takes back in any
// way.
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"
#include "inject/python/imports.h"
#include "inject/python/quarantine.h"
#include "inject/python/tensors.h"
#include "inject/python/torch.h"
#include "inject/thread_local.h"

#define ALLOCATOR_SYMBOL "_ZN3c104cuda20CUDACachingAllocator9allocatorE"
#define REPORT_SYMBOL "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define CURRENT_STREAM_SYMBOL "_ZN3c104cuda20getCurrentCUDAStreamEa"
#define STREAM_HANDLE_SYMBOL "_ZNK3c104cuda10CUDAStream6streamEv"
#define IS_SIMPLE_SYMBOL "_ZNK3c109Allocator18is_simple_data_ptrERKNS_7DataPtrE"

enum {
    // In the table of virtual functions, `allocate` lies between the two destructors and `is_simple_data_ptr`.
    ALLOCATE_SLOT = 2,
    IS_SIMPLE_SLOT = 3,

    BLOCK_UNIT = 512,
    CURRENT_GPU = -1,
    MOST_HELD_IN_A_ROW = 64,
};

// These are c10::Device, c10::cuda::CUDAStream and the start of c10::DataPtr.
struct torch_device {
    int8_t type, index;
};

struct torch_stream {
    struct torch_device device;
    int64_t id;
};

struct torch_pointer {
    void *data;
    void (*deleter)(void *context);
    void *context;
};

static struct {
    struct torch_pointer *(*allocate)(struct torch_pointer *result, void *allocator, size_t size);
    void (*report)(void *address, int64_t size, size_t allocated, size_t reserved, struct torch_device device);
    struct torch_stream (*current_stream)(int8_t gpu);
    CUstream (*stream_handle)(const struct torch_stream *stream);
} torch;

struct torch_block {
    uint64_t address;
    size_t size;     // Without its margin, once it has been entered.
    uint64_t tensor; // The number of its tensor, or zero if it is not followed.
    uint8_t gpu;
    bool is_private;
};

struct held_block {
    struct torch_pointer pointer;
    uint64_t ticket;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct number_map blocks; // Those that the program has, by address.
static struct torch_usage usages[UINT8_MAX + 1];
static VEC(struct held_block) held_blocks;
static atomic_bool has_private_pool;

// While this thread is in `allocate`, the next report of a block so large is left in `reported` for that to deal with.
static THREAD_LOCAL size_t awaited_size;
static THREAD_LOCAL struct torch_block reported;
static THREAD_LOCAL uint64_t last_tensor;

// The program's blocks

static void enter_block(struct torch_block block)
{
    struct torch_block *kept = NEW(struct torch_block);
    *kept = block;

    pthread_mutex_lock(&lock);
    number_map_put(&blocks, block.address, kept);
    struct torch_usage *usage = &usages[block.gpu];
    usage->current += (int64_t)block.size;
    usage->peak = MAX(usage->peak, usage->current);
    pthread_mutex_unlock(&lock);
}

static void remove_block(uint64_t address)
{
    pthread_mutex_lock(&lock);
    AUTO_FREE struct torch_block *block = number_map_remove(&blocks, address);
    if (block)
        usages[block->gpu].current -= (int64_t)block->size;
    pthread_mutex_unlock(&lock);

    if (block && block->tensor)
        warpstep_tensor_free(address, block->tensor, !block->is_private);
}

struct torch_usage warpstep_torch_usage(int8_t gpu)
{
    pthread_mutex_lock(&lock);
    struct torch_usage usage = usages[(uint8_t)gpu];
    pthread_mutex_unlock(&lock);
    return usage;
}

void warpstep_torch_reset_peak(int8_t gpu)
{
    pthread_mutex_lock(&lock);
    usages[(uint8_t)gpu].peak = usages[(uint8_t)gpu].current;
    pthread_mutex_unlock(&lock);
}

// Held blocks

// The allocator reports each free, so they are made without the lock.
static void release_expired_blocks(void)
{
    static uint64_t last_released;
    uint64_t last_expired = warpstep_quarantine_last_expired();
    VEC(struct torch_pointer) expired = {0};

    pthread_mutex_lock(&lock);
    for (size_t i = last_expired == last_released ? 0 : held_blocks.count; i-- > 0;) {
        if (held_blocks.items[i].ticket <= last_expired) {
            VEC_PUSH(expired, held_blocks.items[i].pointer);
            VEC_REMOVE(held_blocks, i);
        }
    }
    last_released = last_expired;
    pthread_mutex_unlock(&lock);

    VEC_EACH(pointer, expired)
        pointer->deleter(pointer->context);
    VEC_FREE(expired);
}

void warpstep_torch_release_held(void)
{
    warpstep_quarantine_empty();
    release_expired_blocks();
}

void warpstep_torch_set_private(bool is_private)
{
    has_private_pool = is_private;
}

// Gives whether the block has been taken over.
static bool hold_if_quarantined(const struct torch_pointer *pointer, size_t size)
{
    uint64_t ticket = warpstep_quarantine_hold((uintptr_t)pointer->data, size);
    if (!ticket)
        return false;

    pthread_mutex_lock(&lock);
    VEC_PUSH(held_blocks, {*pointer, ticket});
    pthread_mutex_unlock(&lock);
    return true;
}

// The hooks

// The size is negative for a block that is taken back.
static void on_report(void *address, int64_t size, size_t allocated, size_t reserved, struct torch_device device)
{
    struct torch_block block = {.address = (uintptr_t)address, .size = (size_t)size, .gpu = (uint8_t)device.index};
    if (size < 0) {
        remove_block(block.address);
    } else if (awaited_size && block.size >= awaited_size) {
        awaited_size = 0;
        reported = block;
    } else {
        awaited_size = 0;
        warpstep_tensors_forget(block.address, block.size);
        enter_block(block);
    }

    torch.report(address, size, allocated, reserved, device);
}

// The block is empty if it is not from the cache, which can be turned off.
static struct torch_block allocate_block(struct torch_pointer *result, void *allocator, size_t size)
{
    awaited_size = size;
    reported = (struct torch_block){0};
    torch.allocate(result, allocator, size);
    awaited_size = 0;
    return reported;
}

static bool is_plain_pointer(const struct torch_pointer *pointer)
{
    return pointer->data && pointer->context == pointer->data;
}

static struct torch_block allocate_outside_quarantine(struct torch_pointer *result, void *allocator, size_t size)
{
    struct torch_block block = allocate_block(result, allocator, size);
    for (unsigned i = 0; i < MOST_HELD_IN_A_ROW && block.size && is_plain_pointer(result); i++) {
        if (!hold_if_quarantined(result, block.size))
            break;
        block = allocate_block(result, allocator, size);
    }
    return block;
}

static struct torch_pointer *on_allocate(struct torch_pointer *result, void *allocator, size_t size)
{
    if (!size)
        return torch.allocate(result, allocator, size);

    struct torch_stream current = torch.current_stream(CURRENT_GPU);
    CUstream stream = torch.stream_handle(&current);
    enum following following = warpstep_tensors_following(stream);
    size_t margin = following == FOLLOW_CLOSELY ? warpstep_tensor_margin(size) : 0;
    bool is_private = has_private_pool;
    if (following != FOLLOW_NOT)
        release_expired_blocks();

    struct torch_block block = margin && !is_private ? allocate_outside_quarantine(result, allocator, size + margin)
                                                     : allocate_block(result, allocator, size + margin);

    // Without the cache a tensor is a plain allocation, in which a margin would only hide an overrun.
    if (!block.size && margin && is_plain_pointer(result)) {
        result->deleter(result->context);
        return torch.allocate(result, allocator, size);
    }
    if (!block.size)
        return result;

    if (following == FOLLOW_NOT) {
        warpstep_tensors_forget(block.address, block.size);
    } else {
        block.tensor = warpstep_tensor_add(block.address, size, block.size, stream);
        last_tensor = block.address;
    }

    block.is_private = is_private;
    if (margin)
        block.size = align_up(size, BLOCK_UNIT);
    enter_block(block);
    return result;
}

uint64_t torch_take_last_tensor(void)
{
    uint64_t address = last_tensor;
    last_tensor = 0;
    return address;
}

const char *warpstep_torch_follow(void *library)
{
    void **const *const *allocator = dlsym(library, ALLOCATOR_SYMBOL);
    torch.current_stream = dlsym(library, CURRENT_STREAM_SYMBOL);
    torch.stream_handle = dlsym(library, STREAM_HANDLE_SYMBOL);
    if (!allocator || !*allocator || !torch.current_stream || !torch.stream_handle)
        return "its allocator or its streams cannot be found";

    void **virtual_functions = **allocator;
    if (virtual_functions[IS_SIMPLE_SLOT] != dlsym(library, IS_SIMPLE_SYMBOL))
        return "its allocator has other virtual functions";

    struct diverted_import report = {REPORT_SYMBOL, on_report, (void **)&torch.report};
    imports_divert(library, &report, 1);
    if (!report.is_diverted)
        return "its allocator does not report its blocks";

    torch.allocate = virtual_functions[ALLOCATE_SLOT];
    return table_entry_replace(&virtual_functions[ALLOCATE_SLOT], on_allocate) ? NULL : "its allocator is read-only";
}
