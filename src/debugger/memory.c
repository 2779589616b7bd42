// Reads and changes the program's memory.
#include "debugger/memory.h"

#include "debugger/dump_names.h"
#include "debugger/host/expressions.h"
#include "debugger/host/objects.h"
#include "debugger/host/staging.h"
#include "debugger/host/threads.h"
#include "debugger/motion/history.h"
#include "debugger/motion/travel.h"
#include "debugger/python/frame.h"
#include "debugger/python/value.h"
#include "debugger/state.h"
#include "debugger/why/tree.h"
#include "device/inspect.h"
#include "device/timeline/visit.h"
#include "eval/access.h"
#include "eval/presentation.h"

enum { LARGEST_VALUE = 1 << 28 };

static size_t read_without_thread(struct debugger *debugger, uint64_t address, void *bytes, size_t size)
{
    size_t done = debugger->device ? device_read(debugger->device, address, bytes, size) : 0;
    if (done)
        return done;
    return host_read(debugger, address, bytes, size);
}

size_t debugger_read_memory(struct debugger *debugger, uint64_t address, void *bytes, size_t size)
{
    if (debugger->focus.dump && !host_selected_frame(debugger))
        return dump_read_memory(debugger, address, bytes, size);

    struct thread thread = focused_thread(debugger);
    if (!thread.warp || host_selected_frame(debugger))
        return read_without_thread(debugger, address, bytes, size);
    if (thread_read_memory(thread, address, bytes, size))
        return size;

    size_t done = 0;
    while (done < size && thread_read_memory(thread, address + done, (uint8_t *)bytes + done, 1))
        done++;
    return done;
}

struct error *unreadable_memory(uint64_t address)
{
    return error_of_kind(ERROR_UNREADABLE_MEMORY, "Cannot access memory at address 0x%lx.", address);
}

static struct error *refuse_preview(const struct debugger *debugger)
{
    if (debugger->focus.preview == BLOCK_RESIDENT)
        return NULL;
    if (debugger->is_at_launch_end)
        return error_new("The launch has finished, so nothing can be changed here. `reverse-step` goes back into it.");
    return error_new("The block in focus is only a copy. Step it first, which moves time to it.");
}

static void note_change(struct debugger *debugger, struct user_write write)
{
    why_forget(debugger);
    if (debugger->launch) {
        device_note_launch_changed(debugger->device, "you changed a value");
        begin_history(debugger);
        user_writes_add(debugger, write);
    }

    // The change may have cured a fault, so the instruction is tried again.
    if (has_fatal_fault(debugger))
        debugger->faulted = false;
    device_note_user_write(debugger->device, write.address, write.size);
}

static bool write_bytes(struct debugger *debugger, uint64_t address, const void *bytes, size_t size)
{
    struct thread thread = focused_thread(debugger);
    if (thread.warp)
        return thread_write_memory(thread, address, bytes, size);
    return debugger->device && device_write(debugger->device, address, bytes, size);
}

struct error *debugger_write_memory(struct debugger *debugger, uint64_t address, const void *bytes, size_t size)
{
    TRY(refuse_dump_in_focus(debugger));
    TRY(refuse_in_past(debugger, "change its memory"));
    TRY(refuse_preview(debugger));
    if (!write_bytes(debugger, address, bytes, size))
        return error_new("Cannot write memory at address 0x%lx.", address);

    note_change(debugger, (struct user_write){.address = address, .size = size});
    return NULL;
}

struct error *assign_on_device(struct debugger *debugger, size_t frame, const struct expression *target,
                               const char *source)
{
    TRY(need_kernel(debugger));
    TRY(refuse_in_past(debugger, "change a value"));
    TRY(refuse_preview(debugger));

    AUTO_ARENA struct arena arena = {0};
    struct environment environment = focus_environment(debugger, frame);
    const struct expression *compiled;
    TRY(expression_compile(source, &environment, &arena, &compiled));

    struct user_write write = {
        .size = expression_type(target)->size,
        .variable = expression_newest_variable(target),
        .depth = debugger->focus.frames.items[frame].call.depth,
    };
    error_free(expression_address(target, environment.subject, &write.address));
    TRY(expression_assign(target, compiled, environment.subject));
    note_change(debugger, write);
    return NULL;
}

struct error *debugger_point(struct debugger *debugger, const char *text, struct arena *arena, uint64_t *address,
                             const struct type **type)
{
    if (python_selected_frame(debugger))
        return python_point(debugger, text, arena, address, type);
    if (host_selected_frame(debugger))
        return host_locate_pointee(debugger, text, arena, address, type);

    struct environment environment = debugger_selected_environment(debugger);
    const struct expression *expression;
    TRY(expression_compile(text, &environment, arena, &expression));

    // A class may stand for a pointer or a count. One that stands for another kind of number is an object.
    const struct expression *value = NULL;
    TRY(presented_value(&(struct node_builder){&environment, arena}, expression, &value));
    if (value->type->kind == TYPE_POINTER || expression_is_constant(value))
        expression = value;

    const struct type *own = expression_type(expression);
    if (own->kind != TYPE_POINTER && !type_is_integral(own)) {
        *type = own;
        return expression_address(expression, environment.subject, address);
    }
    *type = own->kind == TYPE_POINTER ? own->target : type_builtin("void");
    return expression_scalar(expression, environment.subject, address);
}

struct error *debugger_value_bytes(struct debugger *debugger, const char *text, struct arena *arena,
                                   struct bytes *result)
{
    const struct host_frame *host = host_selected_frame(debugger);
    if (host)
        return host_value_bytes(debugger, host, text, arena, result);

    struct environment environment = debugger_selected_environment(debugger);
    const struct expression *expression;
    TRY(expression_compile(text, &environment, arena, &expression));
    uint64_t size = expression_type(expression)->size;
    if (size > LARGEST_VALUE)
        return error_new("%s is too large to be one value. Name a range of memory.", text);

    uint8_t *bytes = arena_allocate(arena, MAX(size, sizeof(uint64_t)));
    if (!expression_read(expression, environment.subject, bytes))
        return error_new("The value of %s cannot be read. `print` says why.", text);
    *result = (struct bytes){bytes, size};
    return NULL;
}

bool debugger_is_host_memory(struct debugger *debugger, uint64_t address)
{
    char byte;
    return host_selected_frame(debugger) && !device_hides(debugger->device, address) &&
           !device_read(debugger->device, address, &byte, 1);
}

bool debugger_is_global_memory(struct debugger *debugger, uint64_t address)
{
    char byte;
    return debugger->device && device_read(debugger->device, address, &byte, 1);
}

struct error *debugger_count(struct debugger *debugger, const char *expression, uint64_t *count)
{
    AUTO_ARENA struct arena arena = {0};
    const struct type *type;
    TRY(debugger_point(debugger, expression, &arena, count, &type));

    if (type->kind != TYPE_VOID || (int64_t)*count <= 0)
        return error_new("%s is not a positive integer.", expression);
    return NULL;
}
