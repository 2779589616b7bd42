// The primary contexts, and each thread's stack of contexts.
#include "inject/shim/contexts.h"

#include "inject/shim/handles.h"
#include "inject/shim/require.h"
#include "inject/shim/threads.h"

enum { DEEPEST_CONTEXT_STACK = 32 };

static _Atomic bool is_initialized;
static struct shim_context *primaries[MOST_GPUS];
static THREAD_LOCAL struct shim_context *stack[DEEPEST_CONTEXT_STACK];
static THREAD_LOCAL unsigned stack_height;

// Every runtime call comes here, and a read is cheaper than an atomic write.
void driver_initialize(void)
{
    if (!is_initialized)
        is_initialized = true;
}

bool driver_is_initialized(void)
{
    return is_initialized;
}

void note_use_of_runtime(void)
{
    this_thread.uses_runtime = true;
    driver_initialize();
}

struct shim_context *primary_context(unsigned device)
{
    SHIM_LOCKED;
    if (!primaries[device]) {
        primaries[device] = handle_new(HANDLE_CONTEXT, sizeof(struct shim_context));
        primaries[device]->device = device;
    }
    return primaries[device];
}

bool context_is_primary(const struct shim_context *context)
{
    return context == primaries[context->device];
}

struct shim_context *current_context(void)
{
    // Another thread may have destroyed the one on top.
    if (stack_height && handle_is(HANDLE_CONTEXT, stack[stack_height - 1]))
        return stack[stack_height - 1];
    return this_thread.uses_runtime ? primary_context(this_thread.device) : NULL;
}

static void follow_current_context(void)
{
    const struct shim_context *context = current_context();
    if (context)
        this_thread.device = context->device;
}

enum status context_push(struct shim_context *context)
{
    REQUIRE(handle_is(HANDLE_CONTEXT, context), INVALID_CONTEXT);
    REQUIRE(stack_height < DEEPEST_CONTEXT_STACK, OUT_OF_MEMORY);
    stack[stack_height] = context;
    stack_height++;
    follow_current_context();
    return SUCCESS;
}

void context_pop(void)
{
    if (stack_height)
        stack_height--;
    follow_current_context();
}

enum status context_set_current(struct shim_context *context)
{
    REQUIRE(!context || handle_is(HANDLE_CONTEXT, context), INVALID_CONTEXT);
    if (stack_height)
        stack_height--;
    return context ? context_push(context) : SUCCESS;
}
