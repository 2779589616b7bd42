// The primary contexts, and each thread's stack of contexts.
#include "inject/shim/contexts.h"

#include "inject/shim/devices.h"
#include "inject/shim/handles.h"
#include "inject/shim/require.h"
#include "inject/shim/streams.h"
#include "inject/shim/threads.h"
#include "inject/shim/visible_devices.h"

enum { DEEPEST_CONTEXT_STACK = 32 };

static _Atomic bool is_initialized;
static struct shim_context *primaries[MOST_GPUS];
static THREAD_LOCAL struct shim_context *stack[DEEPEST_CONTEXT_STACK];
static THREAD_LOCAL unsigned stack_height;

enum status driver_initialize(void)
{
    // Every runtime call comes here, and a read is cheaper than an atomic write.
    if (is_initialized)
        return SUCCESS;

    CHECK(visible_devices_choose());
    is_initialized = true;
    return SUCCESS;
}

bool driver_is_initialized(void)
{
    return is_initialized;
}

struct shim_context *context_create(unsigned device, unsigned flags)
{
    static uint64_t count;
    SHIM_LOCKED;
    count++;

    struct shim_context *context = handle_new(HANDLE_CONTEXT, sizeof *context);
    *context = (struct shim_context){.id = count, .device = device, .flags = flags};
    return context;
}

struct shim_context *primary_context(unsigned device)
{
    SHIM_LOCKED;
    if (!primaries[device])
        primaries[device] = context_create(device, 0);
    return primaries[device];
}

bool context_is_primary(const struct shim_context *context)
{
    return context == primaries[context->device];
}

bool context_is_active(const struct shim_context *context)
{
    return context->retain_count || context->is_held_by_runtime;
}

bool context_is_green(const struct shim_context *context)
{
    return handle_is(HANDLE_CONTEXT, context) && context->green_share;
}

struct shim_context *current_context(void)
{
    // Another thread may have destroyed the one on top.
    if (stack_height && handle_is(HANDLE_CONTEXT, stack[stack_height - 1]))
        return stack[stack_height - 1];
    return NULL;
}

enum status context_find(struct shim_context **context)
{
    if (!*context)
        *context = current_context();
    return handle_is(HANDLE_CONTEXT, *context) ? SUCCESS : INVALID_CONTEXT;
}

void context_provide(void)
{
    SHIM_LOCKED;
    struct shim_context *context = current_context();
    if (!context) {
        context = primary_context(this_thread.device);
        context_set_current(context);
    }

    if (context_is_primary(context))
        context->is_held_by_runtime = true;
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

// At most one way of waiting may be chosen.
enum status context_check_flags(unsigned flags)
{
    REQUIRE(flags <= CU_CTX_FLAGS_MASK, INVALID_VALUE);
    REQUIRE(__builtin_popcount(flags & CU_CTX_SCHED_MASK) <= 1, INVALID_VALUE);
    return SUCCESS;
}

unsigned context_flags(const struct shim_context *context)
{
    return context_is_active(context) ? context->flags | CU_CTX_MAP_HOST : context->flags;
}

enum status context_wait(const struct shim_context *context)
{
    ON_DEVICE(context->device);
    return device_wait();
}

enum status primary_context_reset(unsigned device)
{
    struct shim_context *context = primary_context(device);
    context->flags = 0;
    context->cache_preference = CU_FUNC_CACHE_PREFER_NONE;
    context->is_held_by_runtime = false;

    ON_DEVICE(device);
    return device_reset();
}
