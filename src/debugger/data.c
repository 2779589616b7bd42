// Reads and changes the program's data in bulk.
#include <math.h>

#include "check/check.h"
#include "debugger/session.h"
#include "debugger/views.h"
#include "device/inspect.h"

enum { MOST_CELLS = 1 << 26 };

size_t debugger_read_memory(struct debugger *debugger, uint64_t address, void *bytes, size_t size)
{
    struct thread thread = focused_thread(debugger);
    size_t done = 0;
    if (!thread.warp || debugger_host_frame(debugger)) {
        done = debugger->device ? device_read(debugger->device, address, bytes, size) : 0;
        return done ? done : host_read(debugger, address, bytes, size);
    }
    if (thread_read_memory(thread, address, bytes, size))
        return size;
    while (done < size && thread_read_memory(thread, address + done, (uint8_t *)bytes + done, 1))
        done++;
    return done;
}

static struct error *refuse_copy(const struct debugger *debugger)
{
    return debugger->shown_copy == BLOCK_RESIDENT
               ? NULL
               : error_new("The block in focus is only a copy. Step it first, which moves time to it.");
}

static void note_change(struct debugger *debugger, uint64_t address, size_t size)
{
    if (debugger->launch)
        begin_history(debugger);
    debugger->faulted &= debugger->fault.kind == FAULT_BREAKPOINT; // The instruction is tried again.
    device_note_user_write(debugger->device, address, size);
}

struct error *debugger_write_memory(struct debugger *debugger, uint64_t address, const void *bytes, size_t size)
{
    struct thread thread = focused_thread(debugger);
    TRY(refuse_copy(debugger));
    if (thread.warp ? !thread_write_memory(thread, address, bytes, size)
                    : !debugger->device || !device_write(debugger->device, address, bytes, size))
        return error_new("Cannot write memory at address 0x%lx.", address);
    note_change(debugger, address, size);
    return NULL;
}

struct error *debugger_assign(struct debugger *debugger, size_t frame, const struct expression *target,
                              const char *value)
{
    AUTO_ARENA struct arena arena = {0};
    struct environment environment = debugger_environment(debugger, frame);
    const struct expression *compiled;
    uint64_t address = 0;
    TRY(need_kernel(debugger));
    TRY(refuse_copy(debugger));
    TRY(expression_compile(value, &environment, &arena, &compiled));
    error_free(expression_address(target, environment.subject, &address));
    TRY(expression_assign(target, compiled, environment.subject));
    note_change(debugger, address, expression_type(target)->size);
    return NULL;
}

struct error *debugger_point(struct debugger *debugger, const char *text, struct arena *arena, uint64_t *address,
                             const struct type **type)
{
    if (debugger_host_frame(debugger))
        return host_locate(debugger, text, true, arena, address, type);
    struct environment environment = debugger_environment(debugger, debugger->selected);
    const struct expression *expression;
    TRY(expression_compile(text, &environment, arena, &expression));
    *type = expression_type(expression);
    if (type_is_integral(*type) || (*type)->kind == TYPE_POINTER) {
        *type = (*type)->kind == TYPE_POINTER ? (*type)->target : type_builtin("void");
        return expression_scalar(expression, environment.subject, address);
    }
    return expression_address(expression, environment.subject, address);
}

struct error *debugger_count(struct debugger *debugger, const char *expression, uint64_t *count)
{
    AUTO_ARENA struct arena arena = {0};
    const struct type *type;
    TRY(debugger_point(debugger, expression, &arena, count, &type));
    return type->kind == TYPE_VOID && (int64_t)*count > 0 ? NULL
                                                          : error_new("%s is not a positive integer.", expression);
}

// Vectors such as float4 and half2 are so many numbers. Gives null for what is not made of one kind of number.
static const struct type *number_in(const struct type *type)
{
    size_t count = 0;
    const struct member *members = type->kind == TYPE_STRUCT ? type_members(type, &count) : NULL;
    if (type->kind == TYPE_ARRAY)
        return number_in(type->target);
    if (!count)
        return type_is_scalar(type) && type->kind != TYPE_POINTER ? type : NULL;
    const struct type *number = number_in(members[0].type);
    for (size_t i = 0; number && i < count; i++)
        if (members[i].bit_size || number_in(members[i].type) != number)
            return NULL;
    return number;
}

static struct error *choose_shape(const struct type *type, struct array_view *view)
{
    uint64_t count = type->size / view->element->size;
    if (!view->rows && !view->columns && type->kind == TYPE_ARRAY && type->count) {
        view->rows = type->target->kind == TYPE_ARRAY ? type->count : 1;
        view->columns = count / view->rows;
    }
    if (!view->rows || !view->columns)
        return error_new("Give the number of rows and of columns, as in `view a 16 16`.");
    if (view->rows > MOST_CELLS || view->columns > MOST_CELLS / view->rows)
        return error_new("That is more than the %d cells that can be shown. View a part, as in `view &a[n] 1024 1024`.",
                         MOST_CELLS);
    return NULL;
}

static void fill_cell(struct array_view *view, size_t index, const uint8_t *bytes, const uint8_t *defined)
{
    size_t size = view->element->size;
    double value = view->values[index] = number_from_bytes(view->element, bytes + index * size);
    bool is_unwritten = defined && memchr(defined + index * size, 0, size);
    if (view->unwritten)
        view->unwritten[index] = is_unwritten;
    view->unwritten_count += is_unwritten;
    view->nans += !is_unwritten && isnan(value);
    view->infinities += !is_unwritten && isinf(value);
    if (!is_unwritten && isfinite(value)) {
        view->lowest = fmin(view->lowest, value);
        view->highest = fmax(view->highest, value);
    }
}

struct error *debugger_view(struct debugger *debugger, const char *expression, uint64_t rows, uint64_t columns,
                            struct arena *arena, struct array_view *view)
{
    const struct type *type;
    *view = (struct array_view){.rows = rows, .columns = columns, .lowest = NAN, .highest = NAN};
    TRY(debugger_point(debugger, expression, arena, &view->address, &type));
    view->element = number_in(type);
    if (!view->element)
        return error_new("%s is not an array of numbers, or a pointer to one. Cast it, as in (float *)p.", expression);
    TRY(choose_shape(type, view));
    size_t count = view->rows * view->columns, size = count * view->element->size;
    AUTO_FREE uint8_t *bytes = allocate(size);
    size_t got = debugger_read_memory(debugger, view->address, bytes, size);
    if (got < size)
        return error_new("Only %zu elements can be read at 0x%lx, not %zu.", got / view->element->size, view->address,
                         count);
    struct thread thread = focused_thread(debugger);
    const uint8_t *defined = thread.warp && in_window(view->address, SHARED_WINDOW)
                                 ? check_shared_states(thread, view->address)
                                 : device_definedness(debugger->device, view->address, size);
    view->values = ARENA_ARRAY(arena, double, count);
    view->unwritten = defined ? ARENA_ARRAY(arena, bool, count) : NULL;
    for (size_t i = 0; i < count; i++)
        fill_cell(view, i, bytes, defined);
    return NULL;
}
