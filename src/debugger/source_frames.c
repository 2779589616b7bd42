// Expands a thread's real calls into the frames of the source.
#include "debugger/source_frames.h"

#include "debugger/state.h"
#include "symbols/host.h"
#include "symbols/misplaced.h"

const char *users_file_of(const struct ptx_function *function)
{
    if (!function->line_count)
        return NULL;

    const struct ptx_module *module = function->module;
    const char *file = ptx_file_name(module, module->lines.items[function->first_line].file);
    return file && !is_system_source(file) ? file : NULL;
}

bool same_line(struct source_position a, struct source_position b)
{
    return a.line == b.line && a.file == b.file;
}

// nvcc leaves some instructions of an inlined call outside that call's range, where they seem to be the caller's. Such
// a *stray* instruction is in a user's routine, but has a line in one of CUDA's headers.
static bool is_stray(struct scope scope)
{
    const char *routines_file = scope.routine->declared_at.file;
    const char *file = scope_position(scope).file;
    if (!routines_file || !file || routines_file == file)
        return false;
    return is_system_source(file) && !is_system_source(routines_file);
}

bool is_misplaced(struct scope scope)
{
    return is_stray(scope) || scope_is_out_of_place(scope);
}

// A stray instruction is shown at the line of the call that follows it.
static struct source_position shown_position(struct scope scope)
{
    struct scope later = scope;
    while (is_stray(later)) {
        later.instruction++;
        if (later.instruction >= scope.function->body->instruction_count)
            return scope_position(scope);

        const struct routine *routine = symbols_scope(scope.symbols, scope.function, later.instruction).routine;
        if (!routine_is_within(routine, scope.routine))
            return scope_position(scope);
    }
    return scope_position(later);
}

struct stack_frame innermost_frame(const struct debugger *debugger, struct call_frame call)
{
    struct symbols *symbols = library_symbols(&debugger->library, call.function->module);
    struct scope scope = symbols_scope(symbols, call.function, call.instruction);
    return (struct stack_frame){scope, scope_position(scope), call};
}

void add_frames_of_call(const struct debugger *debugger, struct call_frame call, const struct routine *shown,
                        stack_frame_list *frames)
{
    struct stack_frame frame = innermost_frame(debugger, call);
    if (!frames->count && shown && routine_is_within(frame.scope.routine, shown))
        frame.scope.routine = shown;

    for (; frame.scope.routine; frame.scope.routine = frame.scope.routine->caller) {
        frame.position = shown_position(frame.scope);
        VEC_PUSH(*frames, frame);
    }
}

void list_frames(const struct debugger *debugger, struct thread thread, const struct routine *shown,
                 stack_frame_list *frames)
{
    frames->count = 0;
    struct call_frame call;
    if (!thread.warp || !thread_top_frame(thread, &call))
        return;

    do {
        // A function with no body could not be parsed, and the launch has stopped to say so.
        if (call.function->body)
            add_frames_of_call(debugger, call, shown, frames);
    } while (warp_caller_frame(thread.warp, &call));
}

size_t find_users_frame(const struct debugger *debugger, const stack_frame_list *frames)
{
    enum author first = debugger_just_my_code(debugger) ? AUTHOR_USER : AUTHOR_LIBRARY;
    for (enum author author = first; author <= AUTHOR_LIBRARY; author++)
        for (size_t i = 0; i < frames->count; i++)
            if (author_of_file(debugger, frames->items[i].position.file) <= author)
                return i;
    return 0;
}

struct environment source_frame_environment(const struct debugger *debugger, struct thread thread,
                                            const struct stack_frame *frame)
{
    struct environment environment = {.history = &debugger->values, .subject.thread = thread};
    if (frame) {
        environment.scope = frame->scope;
        environment.image = current_image(debugger);
        environment.subject.frame = frame->call.id;
    }
    return environment;
}
