// Unwinding a stack takes longer than a launch does. So each stack is unwound once, and is known again by finding the
// same return addresses in the same places.
#include "inject/tap/call_sites.h"

#include <unwind.h>

#include "base/map.h"
#include "inject/python/stacks.h"
#include "inject/tap/driver.h"

enum { MOST_COMPARED_FRAMES = 2 * ORIGIN_DEPTH, MOST_STACKS_PER_KEY = 1024 };

struct known_stack {
    struct known_stack *next; // It has the same key.
    uint64_t origin[ORIGIN_DEPTH];

    size_t count;
    struct {
        const uintptr_t *place;
        uintptr_t address;
    } returns[MOST_COMPARED_FRAMES];
};

static struct number_map known_stacks; // By the subject and the stack pointer.

// The innermost come first, so a place is read only if the frames below it are still there.
static bool is_current(const struct known_stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (*stack->returns[i].place != stack->returns[i].address)
            return false;
    return true;
}

struct unwinding {
    struct known_stack *stack;
    const uintptr_t *lowest; // The frames below this will have gone by the next call.
};

// On x86-64, a return address lies just below the stack pointer of the frame that it returns to.
static _Unwind_Reason_Code note_return(struct _Unwind_Context *context, void *data)
{
    struct unwinding *unwinding = data;
    struct known_stack *stack = unwinding->stack;
    const uintptr_t *place = (const uintptr_t *)_Unwind_GetCFA(context) - 1;
    if (place < unwinding->lowest)
        return _URC_NO_REASON;

    stack->returns[stack->count].place = place;
    stack->returns[stack->count].address = *place;
    stack->count++;
    return stack->count < MOST_COMPARED_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static const uint64_t *remember(uint64_t key, const void *frame)
{
    struct known_stack *stack = NEW(struct known_stack);
    record_caller(stack->origin);
    _Unwind_Backtrace(note_return, &(struct unwinding){stack, frame});

    stack->next = number_map_get(&known_stacks, key);
    number_map_put(&known_stacks, key, stack);
    return stack->origin;
}

static const uint64_t *origin_of_python_stack(uint64_t entry)
{
    static struct number_map origins;
    uint64_t *origin = number_map_get(&origins, entry);
    if (!origin) {
        origin = NEW_ARRAY(uint64_t, ORIGIN_DEPTH);
        origin[0] = entry;
        number_map_put(&origins, entry, origin);
    }
    return origin;
}

const uint64_t *call_site_origin(const void *subject)
{
    uint64_t python_stack = python_stack_capture();
    if (python_stack)
        return origin_of_python_stack(python_stack);

    const void *frame = __builtin_frame_address(0);
    const void *parts[] = {subject, frame};
    uint64_t key = hash_bytes(parts, sizeof parts);

    size_t tried = 0;
    for (const struct known_stack *stack = number_map_get(&known_stacks, key); stack; stack = stack->next) {
        if (is_current(stack))
            return stack->origin;
        tried++;
    }
    return tried < MOST_STACKS_PER_KEY ? remember(key, frame) : NULL;
}
