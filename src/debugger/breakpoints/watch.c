// Sets watchpoints up, and takes them down.
#include "debugger/breakpoints/watch.h"

#include "debugger/host/breakpoints.h"
#include "debugger/host/objects.h"
#include "debugger/host/threads.h"
#include "debugger/host/watchpoints.h"
#include "debugger/motion/writes.h"
#include "debugger/state.h"
#include "debugger/triton.h"
#include "device/inspect.h"
#include "eval/access.h"

struct watch *watch_of_global_memory(const struct type *type, uint64_t address)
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

    VEC_FREE(watch->accesses);
    number_map_release(&watch->compiled);
    text_release(&watch->name);
    text_release(&watch->before);
    text_release(&watch->after);
    arena_release(&watch->arena);
    free(watch);
}

uint32_t watch_own_lane(const struct watch *watch, const struct warp *warp)
{
    if (!dim3_equal(warp_block(warp), watch->block))
        return 0;

    uint64_t number = dim3_index(launch_describe(warp_launch(warp))->block, watch->thread);
    if (number / WARP_SIZE != warp_number(warp))
        return 0;
    return lane_bit(number % WARP_SIZE);
}

static struct error *check_readable(struct thread thread, uint64_t address)
{
    char byte;
    if (!thread_read_memory(thread, address, &byte, 1))
        return error_of_kind(ERROR_UNREADABLE_MEMORY, "Cannot access memory at address 0x%lx.", address);
    return NULL;
}

static struct error *find_watched_address(const struct expression *expression, struct subject subject,
                                          uint64_t *address)
{
    TRY(expression_address(expression, subject, address));
    uint64_t size = expression_type(expression)->size;
    if (!size)
        return error_new("That array has no known size. Name some of its elements, as in a[0]@10.");

    TRY(check_readable(subject.thread, *address));
    return check_readable(subject.thread, *address + size - 1);
}

// The real function whose part of the stack holds the address. A pointer may lead into the frame of a caller.
static const struct stack_frame *find_owner_of_local(const struct debugger *debugger, uint64_t address)
{
    struct warp *warp = focused_thread(debugger).warp;
    const struct stack_frame *frame = debugger->focus.frames.items;
    while (frame->scope.routine->caller || address < warp_frame_start(warp, frame->call.id))
        frame++;
    return frame;
}

// Ties the watch to the launch, the block and the frame that its object lives and dies with.
static void set_owner(const struct debugger *debugger, struct watch *watch)
{
    bool is_local = in_window(watch->address, LOCAL_WINDOW);
    bool is_shared = in_window(watch->address, SHARED_WINDOW);
    bool is_parameter = in_window(watch->address, PARAMETER_WINDOW);
    watch->has_frame = !watch->in_memory || is_local;
    if (watch->has_frame || is_shared || is_parameter)
        watch->launch = debugger->launch;

    const struct stack_frame *frame = &debugger->focus.frames.items[debugger->focus.selected];
    if (is_local)
        frame = find_owner_of_local(debugger, watch->address);
    watch->scope = frame->scope;
    watch->depth = frame->call.depth;

    // In a cluster, a shared address may name the memory of another block.
    watch->thread = debugger->focus.thread;
    if (is_shared)
        watch->block = warp_shared_owner(focused_thread(debugger).warp, &watch->address);
    else
        watch->block = debugger->focus.block;
}

struct error *watch_create(struct debugger *debugger, const char *text, struct watch **result)
{
    TRY(need_device_frames(debugger));
    AUTO_ARENA struct arena arena = {0};
    struct environment environment = debugger_selected_environment(debugger);
    const struct expression *expression;
    TRY(expression_compile(text, &environment, &arena, &expression));
    expression = expression_converted_object(expression);
    struct frame frame = frame_selected(debugger);
    TRY(check_triton_watch(&frame, expression, text));

    // A variable may be a constant here, and be assigned later.
    struct declaration variable = expression_newest_variable(expression);
    if (expression_is_constant(expression) && !variable.name && !strchr(text, '('))
        return error_new("%s is a constant. For what is at an address, write *(int *)ADDRESS.", text);

    bool in_memory = expression_is_in_memory(expression);
    uint64_t address = 0;
    if (in_memory)
        TRY(find_watched_address(expression, environment.subject, &address));

    struct watch *watch = NEW(struct watch);
    watch->type = type_keep(&watch->arena, expression_type(expression));
    watch->in_memory = in_memory;
    watch->address = address;
    watch->variable = variable;
    watch->began_as_constant = variable.name && expression_is_constant(expression);
    set_owner(debugger, watch);

    watch->last_value_state = LAST_VALUE_UNASSIGNED;
    if (!in_memory) {
        watch->last_value = arena_allocate(&watch->arena, MAX(watch->type->size, sizeof(uint64_t)));
        if (expression_read(expression, environment.subject, watch->last_value))
            watch->last_value_state = LAST_VALUE_KNOWN;
    }

    *result = watch;
    return NULL;
}

// Kernels' accesses are watched here, and host code's by gdb. Managed memory needs both.
static struct error *watch_from_host(struct debugger *debugger, struct breakpoint *breakpoint)
{
    AUTO_ARENA struct arena arena = {0};
    const struct type *type;
    uint64_t address;
    char byte;
    struct error *no_address = host_locate(debugger, breakpoint->text, &arena, &address, &type);
    bool is_on_device = !no_address && device_read(debugger->device, address, &byte, 1);
    error_free(no_address);
    if (!is_on_device)
        return host_watch(debugger, breakpoint, breakpoint->text);

    breakpoint->watch = watch_of_global_memory(type, address);
    bool gdb_knows_type = type->name && type_builtin(type->name);
    if (device_hides(debugger->device, address) || !gdb_knows_type)
        return NULL;
    return host_watch(debugger, breakpoint, arena_format(&arena, "*(%s *)0x%lx", type->name, address));
}

static struct error *set_up_watchpoint(struct debugger *debugger, struct breakpoint *breakpoint, const char *condition)
{
    if (host_selected_frame(debugger))
        TRY(watch_from_host(debugger, breakpoint));
    else
        TRY(watch_create(debugger, breakpoint->text, &breakpoint->watch));

    if (breakpoint->kind != BREAK_ON_CHANGE && breakpoint->watch && !breakpoint->watch->in_memory)
        return error_new("%s is not in memory, so only its changes can be watched.", breakpoint->text);
    return debugger_set_condition(debugger, breakpoint, condition);
}

struct error *debugger_watch(struct debugger *debugger, enum breakpoint_kind kind, const char *expression,
                             const char *condition, const struct breakpoint **result)
{
    struct breakpoint *breakpoint = breakpoint_create(kind, expression);
    struct error *error = set_up_watchpoint(debugger, breakpoint, condition);
    if (error) {
        debugger_delete(debugger, breakpoint); // gdb may already have its part.
        return error;
    }

    *result = breakpoint_register(debugger, breakpoint);
    return NULL;
}

// Which function will make the access is not known, so the condition is tried where the user is, if that is a kernel.
struct error *watch_check_condition(struct debugger *debugger, const struct watch *watch, const char *condition)
{
    struct environment environment = debugger_selected_environment(debugger);
    if (!environment.scope.function || host_selected_frame(debugger))
        return NULL;

    // Of an array, $old and $new are the one element that was accessed.
    const struct type *type = watch->type;
    while (type->kind == TYPE_ARRAY)
        type = type->target;

    AUTO_ARENA struct arena arena = {0};
    const void *zeros = arena_allocate(&arena, MAX(type->size, sizeof(uint64_t)));
    environment.subject = (struct subject){0};
    environment.old_value = expression_of_bytes(type, zeros, &arena);
    environment.new_value = environment.old_value;
    const struct expression *compiled;
    return condition_compile(condition, &environment, &arena, &compiled);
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
        const struct watch *watch = breakpoint->watch;
        if (!watch)
            continue;

        // gdb has not seen what the kernel wrote, so it must read the value again.
        if (breakpoint->host.number) {
            breakpoint->host.outdated = true;
            host_recheck_breakpoints(debugger);
        }

        bool has_ended = watch->launch && (!launch || watch->launch == launch);
        if (!has_ended)
            continue;
        if (launch)
            notify(debugger, "Watchpoint %u is deleted, because its launch has ended.", breakpoint->number);
        debugger_delete(debugger, breakpoint);
    }
}

// Changes from outside any kernel

// Gives zero if the memory cannot be read.
static uint64_t hash_watched_bytes(struct debugger *debugger, const struct watch *watch)
{
    AUTO_FREE uint8_t *bytes = allocate(watch->type->size);
    if (!debugger->device || !device_read(debugger->device, watch->address, bytes, watch->type->size))
        return 0;
    return hash_bytes(bytes, watch->type->size);
}

static void report_outside_change(struct debugger *debugger, const struct breakpoint *breakpoint)
{
    const struct watch *watch = breakpoint->watch;
    AUTO_TEXT struct text writer = {0};
    describe_earlier_write(debugger, watch->address, watch->type->size, breakpoint->text, false, &writer);
    notify(debugger, "Watchpoint %u has changed outside any kernel. %s", breakpoint->number, writer.bytes);
}

static void update_hashes(struct debugger *debugger, bool reports)
{
    VEC_EACH(each, debugger->breakpoints) {
        struct breakpoint *breakpoint = *each;
        struct watch *watch = breakpoint->watch;
        bool is_global = watch && !watch->launch;
        if (!is_global || breakpoint->kind == BREAK_ON_READ || breakpoint->host.number)
            continue;

        uint64_t hash = hash_watched_bytes(debugger, watch);
        bool has_changed = hash && watch->hash && hash != watch->hash;
        if (reports && breakpoint->enabled && has_changed)
            report_outside_change(debugger, breakpoint);
        watch->hash = hash;
    }
}

void watches_snapshot_memory(struct debugger *debugger)
{
    update_hashes(debugger, false);
}

void watches_report_outside_changes(struct debugger *debugger)
{
    update_hashes(debugger, true);
}
