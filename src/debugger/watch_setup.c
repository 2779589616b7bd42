// Sets watchpoints up, and takes them down.
#include "debugger/watches.h"
#include "device/inspect.h"

struct watch *watch_of_memory(const struct type *type, uint64_t address)
{
    struct watch *watch = NEW(struct watch);
    watch->type = type_keep(&watch->arena, type);
    watch->in_memory = true;
    watch->address = address;
    return watch;
}

void watch_destroy(struct watch *watch)
{
    if (!watch)
        return;
    VEC_FREE(watch->touches);
    number_map_release(&watch->compiled);
    text_release(&watch->name);
    text_release(&watch->before);
    text_release(&watch->after);
    arena_release(&watch->arena);
    free(watch);
}

static struct error *check_memory(struct subject subject, const struct expression *expression, uint64_t *address)
{
    char byte;
    uint64_t size = expression_type(expression)->size;
    TRY(expression_address(expression, subject, address));
    if (!size)
        return error_new("That array has no known size. Name some of its elements, as in a[0]@10.");
    for (int end = 0; end < 2; end++)
        if (!thread_read_memory(subject.thread, *address + end * (size - 1), &byte, 1))
            return error_new("Cannot access memory at address 0x%lx.", *address + end * (size - 1));
    return NULL;
}

// A pointer or a reference may lead into the frame of a caller.
static const struct stack_frame *owner_of(const struct stack_frame *frame, struct thread thread, uint64_t address)
{
    while (frame->scope.routine->caller || address < warp_frame_start(thread.warp, frame->call.id))
        frame++;
    return frame;
}

struct error *watch_create(struct debugger *debugger, const char *text, struct watch **result)
{
    AUTO_ARENA struct arena arena = {0};
    const struct stack_frame *frames;
    const struct expression *expression;
    size_t count;
    uint64_t address = 0;
    TRY(debugger_frames(debugger, &frames, &count));
    struct environment environment = debugger_environment(debugger, debugger->selected);
    TRY(expression_compile(text, &environment, &arena, &expression));
    if (expression_is_constant(expression) && !strchr(text, '('))
        return error_new("%s is a constant. For what is at an address, write *(int *)ADDRESS.", text);
    if (expression_is_in_memory(expression))
        TRY(check_memory(environment.subject, expression, &address));
    struct watch *watch = *result = watch_of_memory(expression_type(expression), address);
    watch->in_memory = expression_is_in_memory(expression);
    watch->has_frame = !watch->in_memory || in_window(address, LOCAL_WINDOW);
    watch->block = in_window(address, SHARED_WINDOW)
                       ? warp_shared_owner(environment.subject.thread.warp, &watch->address)
                       : debugger->block;
    watch->thread = debugger->thread;
    watch->launch = watch->has_frame || in_window(address, SHARED_WINDOW) || in_window(address, PARAMETER_WINDOW)
                        ? debugger->launch
                        : NULL;
    const struct stack_frame *frame = in_window(address, LOCAL_WINDOW)
                                          ? owner_of(frames, environment.subject.thread, address)
                                          : &frames[debugger->selected];
    watch->scope = frame->scope;
    watch->depth = frame->call.depth;
    watch->value = watch->in_memory ? NULL : arena_allocate(&watch->arena, MAX(watch->type->size, sizeof(uint64_t)));
    watch->knowledge =
        watch->value && expression_read(expression, environment.subject, watch->value) ? VALUE_KNOWN : VALUE_UNSET;
    return NULL;
}

// Kernels' accesses are watched here, and host code's by gdb. Managed memory has both.
static struct error *watch_from_host(struct debugger *debugger, struct breakpoint *breakpoint)
{
    AUTO_ARENA struct arena arena = {0};
    const struct type *type;
    uint64_t address;
    struct error *no_address = host_locate(debugger, breakpoint->text, false, &arena, &address, &type);
    error_free(no_address);
    if (no_address || !device_read(debugger->device, address, &(char){0}, 1))
        return host_watch(debugger, breakpoint, breakpoint->text);
    breakpoint->watch = watch_of_memory(type, address);
    if (device_hides(debugger->device, address) || !type->name || !type_builtin(type->name))
        return NULL;
    return host_watch(debugger, breakpoint, arena_format(&arena, "*(%s *)0x%lx", type->name, address));
}

struct error *debugger_watch(struct debugger *debugger, enum breakpoint_kind kind, const char *expression,
                             const char *condition, const struct breakpoint **result)
{
    struct breakpoint *breakpoint = breakpoint_create(kind, expression);
    struct error *error = debugger_host_frame(debugger) ? watch_from_host(debugger, breakpoint)
                                                        : watch_create(debugger, expression, &breakpoint->watch);
    if (!error && kind != BREAK_ON_CHANGE && breakpoint->watch && !breakpoint->watch->in_memory)
        error = error_new("%s is not in memory, so only its changes can be watched.", expression);
    error = error ? error : debugger_set_condition(debugger, breakpoint, condition);
    if (error)
        debugger_delete(debugger, breakpoint);
    else
        *result = breakpoint_enlist(debugger, breakpoint);
    return error;
}

// Which function will make the access is not known, so the condition is tried where the user is, if that is a kernel.
struct error *watch_check_condition(struct debugger *debugger, const struct watch *watch, const char *condition)
{
    AUTO_ARENA struct arena arena = {0};
    const struct expression *compiled;
    struct environment environment = debugger_environment(debugger, debugger->selected);
    if (!environment.scope.function || debugger_host_frame(debugger))
        return NULL;
    const struct type *type = watch->type;
    while (type->kind == TYPE_ARRAY)
        type = type->target;
    environment.subject = (struct subject){0};
    environment.old_value = environment.new_value =
        expression_of_bytes(type, arena_allocate(&arena, MAX(type->size, sizeof(uint64_t))), &arena);
    return condition_compile(condition, &environment, &arena, &compiled);
}

void watches_look_outside(struct debugger *debugger, bool reports)
{
    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        struct watch *watch = breakpoint->watch;
        if (!watch || watch->launch || breakpoint->kind == BREAK_ON_READ || breakpoint->host.number)
            continue;
        AUTO_FREE uint8_t *bytes = allocate(watch->type->size);
        AUTO_TEXT struct text writer = {0};
        bool exists = debugger->device && device_read(debugger->device, watch->address, bytes, watch->type->size);
        uint64_t hash = exists ? hash_bytes(bytes, watch->type->size) : 0;
        if (reports && breakpoint->enabled && hash && watch->hash && hash != watch->hash) {
            device_describe_writer(debugger->device, watch->address, watch->type->size, breakpoint->text, &writer);
            notify(debugger, "Watchpoint %u has changed outside any kernel. %s", breakpoint->number, writer.bytes);
        }
        watch->hash = hash;
    }
}

void watches_arm(struct debugger *debugger)
{
    debugger->watches.count = 0;
    VEC_EACH(breakpoint, debugger->breakpoints) {
        const struct watch *watch = (*breakpoint)->watch;
        if (watch && (*breakpoint)->enabled && (!watch->launch || watch->launch == debugger->launch))
            VEC_PUSH(debugger->watches, *breakpoint);
    }
}

void watches_forget_launch(struct debugger *debugger, const struct launch *launch)
{
    debugger->watches.count = 0;
    for (size_t i = debugger->breakpoints.count; i-- > 0;) {
        struct breakpoint *breakpoint = debugger->breakpoints.items[i];
        if (breakpoint->watch && breakpoint->host.number) { // gdb has not seen what the kernel wrote.
            breakpoint->host.outdated = true;
            debugger->host.generation = 0;
        }
        if (!breakpoint->watch || !breakpoint->watch->launch || (launch && breakpoint->watch->launch != launch))
            continue;
        if (launch)
            notify(debugger, "Watchpoint %u is deleted, because its launch has ended.", breakpoint->number);
        debugger_delete(debugger, breakpoint);
    }
}
