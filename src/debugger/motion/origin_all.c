// Goes to a value's last write in whichever launch made it, or explains why there is none to go to.
#include "debugger/host/threads.h"
#include "debugger/motion/gpu_replay.h"
#include "debugger/motion/origin.h"
#include "debugger/motion/past_faults.h"
#include "debugger/motion/travel.h"
#include "debugger/motion/writes.h"
#include "debugger/state.h"
#include "device/reports/trails.h"

// What is kept of the answer, since its finder must be closed before the session moves.
struct traced_write {
    struct last_write write; // What it points to has gone.
    bool can_be_reached;
    struct text message;
};

// The history of the present launch cannot be made longer, but a past one can be entered afresh.
static bool can_be_reached(const struct debugger *debugger, const struct last_write *write)
{
    if (write->kind != WRITE_BY_THREAD)
        return false;
    return write->is_in_own_launch || write->entry != timeline_status(debugger->device).present;
}

static void describe_lost_write(const struct debugger *debugger, const struct last_write *write, struct text *text)
{
    text_format(text, "\nThat was block (%u,%u,%u), thread (%u,%u,%u)", write->block.x, write->block.y, write->block.z,
                write->thread.x, write->thread.y, write->thread.z);

    struct source_position position = write_position(debugger, write);
    if (position.file)
        text_format(text, ", at %s:%u", base_name(position.file), position.line);
    text_add(text, ", before the start of this launch's history.");
}

static struct error *find_with(struct write_finder *finder, struct debugger *debugger, const struct watch *watch,
                               const char *name, struct traced_write *found)
{
    struct last_write *write = &found->write;
    TRY(write_finder_find(finder, debugger_run_time(debugger), &watch->address, 1, watch->type->size, write));
    if (write->kind == WRITE_UNKNOWN)
        TRY(need_timeline(debugger));

    found->can_be_reached = can_be_reached(debugger, write);
    if (!write->is_in_own_launch)
        describe_write(debugger->device, write, name, &found->message);
    if (watch->type->kind == TYPE_POINTER && write->kind == WRITE_NOT_BY_DEVICE)
        text_format(&found->message, "\nThat is the pointer itself. For what it points to, name an element.");
    if (write->kind == WRITE_BY_THREAD && !found->can_be_reached)
        describe_lost_write(debugger, write, &found->message);
    return NULL;
}

static struct error *go_to_write(struct debugger *debugger, const struct type *type, const char *name,
                                 const struct traced_write *found, struct stop *stop)
{
    const struct last_write *write = &found->write;
    struct bookmark bookmark = {write->segment, write->time};
    if (!write->is_in_own_launch) {
        TRY(enter_launch(debugger, write->entry));
        bookmark.segment = bookmark_now(debugger).segment;
    }

    // A copy has carried only some of the object's bytes, which have no type of their own.
    AUTO_ARENA struct arena arena = {0};
    if (write->size != type->size) {
        type = type_array_of(&arena, type_builtin("unsigned char"), write->size);
        name = arena_format(&arena, "part of %s", name);
    }

    stop_at_known_write(debugger, watch_of_global_memory(type, write->address), name, bookmark, found->message.bytes,
                        stop);
    return NULL;
}

static struct error *trace_global(struct debugger *debugger, const struct watch *watch, const char *name,
                                  struct stop *stop)
{
    struct traced_write found = {0};
    debugger->interrupt = false;
    struct write_finder *finder = write_finder_open(debugger);
    struct error *error = find_with(finder, debugger, watch, name, &found);
    write_finder_close(finder);

    if (!error && found.can_be_reached) {
        error = go_to_write(debugger, watch->type, name, &found, stop);
    } else if (!error) {
        *stop = (struct stop){.kind = STOP_ORIGIN_ELSEWHERE,
                              .on_host = !debugger->focus.exists,
                              .message = keep_for_stop(debugger, text_take(&found.message))};
    }

    text_release(&found.message);
    return error;
}

static struct error *watch_from_any_frame(struct debugger *debugger, const char *expression, struct watch **watch)
{
    if (!host_selected_frame(debugger))
        return watch_create(debugger, expression, watch);

    AUTO_ARENA struct arena arena = {0};
    const struct type *type;
    uint64_t address;
    TRY(locate_from_host(debugger, expression, &arena, &address, &type));
    *watch = watch_of_global_memory(type, address);
    return NULL;
}

struct error *debugger_origin_all(struct debugger *debugger, const char *expression, struct stop *stop)
{
    TRY(leave_dump_for_past(debugger));

    struct watch *watch = NULL;
    TRY(watch_from_any_frame(debugger, expression, &watch));

    // What belongs to a launch has no history outside it.
    struct error *error =
        watch->launch ? debugger_origin(debugger, expression, stop) : trace_global(debugger, watch, expression, stop);
    watch_destroy(watch);
    return error;
}
