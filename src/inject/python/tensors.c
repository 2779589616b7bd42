// Keeps the table of live tensors, and sends what happens to them.
//
// The lock is never held while an event is sent, since that takes the connection's locks. The events of one address
// still keep their order, because an allocator hands a block out again only after it has been freed.
#include "inject/python/tensors.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/map.h"
#include "inject/python/quarantine.h"
#include "inject/python/stacks.h"

enum {
    BLOCK_UNIT = 512,
    USUAL_MARGIN = 16 << 10,
    WIDEST_MARGIN = 1 << 20,
    MARGIN_BUDGET = 256 << 20, // It is for the tensors that are alive together.
};

struct tensor {
    struct tensor_event made; // The event that tells warpstep all about it.
    uint64_t number;
    bool is_told;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct number_map tensors; // By address.
static uint64_t last_number;
static atomic_size_t margin_bytes;
static atomic_bool has_told, has_untold;

// While nothing can stop, warpstep is not told when a block is used again. So it must forget all that it knows.
static void fall_silent(void)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < tensors.capacity; i++) {
        struct tensor *tensor = tensors.entries[i].value;
        if (tensor)
            tensor->is_told = false;
    }
    has_told = false;
    has_untold = true;
    pthread_mutex_unlock(&lock);

    warpstep_quarantine_empty();
    tensors_send(&(struct tensor_event){.kind = TENSORS_FORGOTTEN, .block_size = UINT64_MAX});
}

// Gives whether warpstep is to hear of what happens now.
static bool begin_event(void)
{
    if (tensors_wanted() == FOLLOW_CLOSELY)
        return true;

    if (has_told)
        fall_silent();
    return false;
}

void tensors_catch_up(void)
{
    if (!has_untold)
        return;

    VEC(struct tensor_event) events = {0};
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < tensors.capacity; i++) {
        struct tensor *tensor = tensors.entries[i].value;
        if (tensor && !tensor->is_told) {
            VEC_PUSH(events, tensor->made);
            tensor->is_told = true;
        }
    }
    has_told = true;
    has_untold = false;
    pthread_mutex_unlock(&lock);

    VEC_EACH(event, events)
        tensors_send(event);
    VEC_FREE(events);
}

enum following warpstep_tensors_following(CUstream stream)
{
    enum following wanted = tensors_wanted();
    if (wanted != FOLLOW_CLOSELY && has_told)
        fall_silent();
    return wanted != FOLLOW_NOT && tensors_are_captured_in(stream) ? FOLLOW_NOT : wanted;
}

// An overrun is seldom longer than its tensor.
size_t warpstep_tensor_margin(size_t size)
{
    size_t margin = align_up(MIN(MAX(size, USUAL_MARGIN), WIDEST_MARGIN), BLOCK_UNIT);
    if (size > SIZE_MAX - margin)
        return 0;
    return margin_bytes + margin <= MARGIN_BUDGET ? margin : BLOCK_UNIT;
}

// The caller holds the lock.
static void remove_tensor(uint64_t address)
{
    struct tensor *tensor = number_map_remove(&tensors, address);
    if (tensor)
        margin_bytes -= tensor->made.block_size - tensor->made.size;
    free(tensor);
}

uint64_t warpstep_tensor_add(uint64_t address, size_t size, size_t block_size, CUstream stream)
{
    bool tells = begin_event();
    struct tensor_event event = {TENSOR_MADE, address, size, block_size, python_stack_capture()};
    struct tensor *tensor = NEW(struct tensor);

    pthread_mutex_lock(&lock);
    last_number++;
    uint64_t number = last_number;
    *tensor = (struct tensor){.made = event, .number = number, .is_told = tells};
    remove_tensor(address);
    number_map_put(&tensors, address, tensor);
    margin_bytes += block_size - size;
    if (tells)
        has_told = true;
    else
        has_untold = true;
    pthread_mutex_unlock(&lock);

    if (tells) {
        tensors_mark_unwritten(address, size, stream);
        tensors_send(&event);
    }
    return number;
}

void warpstep_tensor_shape(uint64_t address, const char *type, const int64_t *extents, uint32_t rank, bool is_array)
{
    struct tensor_event event = {TENSOR_SHAPED, address, .shape = {.is_array = is_array, .rank = rank}};
    memcpy(event.shape.type, type, strnlen(type, TENSOR_TYPE_SIZE));
    for (uint32_t i = 0; i < MIN(rank, MOST_TENSOR_DIMENSIONS); i++)
        event.shape.extents[i] = extents[i];

    pthread_mutex_lock(&lock);
    struct tensor *tensor = number_map_get(&tensors, address);
    bool tells = tensor && tensor->is_told;
    if (tensor)
        tensor->made.shape = event.shape;
    pthread_mutex_unlock(&lock);

    if (tells)
        tensors_send(&event);
}

void warpstep_tensor_free(uint64_t address, uint64_t number, bool stays_known)
{
    bool tells = begin_event();

    pthread_mutex_lock(&lock);
    const struct tensor *found = number_map_get(&tensors, address);
    struct tensor tensor = found && found->number == number ? *found : (struct tensor){0};
    if (tensor.number)
        remove_tensor(address);
    pthread_mutex_unlock(&lock);

    if (!tells || !tensor.number)
        return;
    if (!stays_known) {
        warpstep_tensors_forget(address, tensor.made.block_size);
        return;
    }

    if (!tensor.is_told) {
        has_told = true;
        tensors_send(&tensor.made);
    }
    quarantine_add_block(address, tensor.made.size);
    tensors_send(&(struct tensor_event){TENSOR_FREED, address, .python_stack = python_stack_capture()});
}

void warpstep_tensors_forget(uint64_t address, size_t block_size)
{
    if (begin_event() && has_told)
        tensors_send(&(struct tensor_event){TENSORS_FORGOTTEN, address, .block_size = block_size});
}
