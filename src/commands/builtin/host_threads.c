// `thread` and `info threads`, which are about the host's threads. `cuda thread` chooses a device thread.
#include <ctype.h>

#include "commands/arguments.h"
#include "commands/builtin/tables.h"
#include "commands/builtin/thread_apply.h"
#include "commands/state.h"
#include "commands/wording/frames.h"
#include "debugger/stack.h"

static struct error *print_current_thread(struct interpreter *interpreter)
{
    const struct host_thread *threads;
    size_t count;
    TRY(debugger_host_threads(interpreter->debugger, &threads, &count));

    for (size_t i = 0; i < count; i++) {
        if (threads[i].is_current) {
            sink_print(interpreter->out, "[The current host thread is %u, %s]\n", threads[i].number, threads[i].name);
            return NULL;
        }
    }
    return no_such_thread(0);
}

static struct error *select_thread(struct interpreter *interpreter, unsigned long number)
{
    const struct host_thread *threads;
    size_t count;
    TRY(debugger_host_threads(interpreter->debugger, &threads, &count));

    for (size_t i = 0; i < count; i++) {
        if (threads[i].number == number) {
            TRY(debugger_select_host_thread(interpreter->debugger, threads[i].number));
            sink_print(interpreter->out, "[Switching to host thread %u, %s]\n", threads[i].number, threads[i].name);
            run_line(interpreter, "frame");
            return NULL;
        }
    }
    return no_such_thread(number);
}

static struct error *apply_silently(struct interpreter *interpreter, const char *argument, int variant)
{
    AUTO_ARENA struct arena arena = {0};
    return apply_to_threads(interpreter, arena_format(&arena, "all -s %s", argument));
}

static struct error *thread(struct interpreter *interpreter, const char *argument, int variant)
{
    if (!*argument)
        return print_current_thread(interpreter);
    if (take_abbreviation(&argument, "apply"))
        return apply_to_threads(interpreter, argument);

    unsigned long number;
    struct error *error = parse_count_argument(argument, 0, &number);
    if (!isdigit((unsigned char)*argument)) // It may be one of gdb's words, such as "name".
        return as_unknown_argument(error);
    TRY(error);
    return select_thread(interpreter, number);
}

// A thread is shown at the innermost frame that is the user's own, if it has one.
static struct error *print_thread_row(struct interpreter *interpreter, const struct host_thread *thread)
{
    AUTO_ARENA struct arena arena = {0};
    struct frame_stack stack;
    TRY(stack_of_thread(interpreter->debugger, thread->number, ALL_FRAMES, &arena, &stack));

    sink_print(interpreter->out, "%c %-3u %-16s ", thread->is_current ? '*' : ' ', thread->number, thread->name);
    const struct frame *users = stack_find_users_frame(&stack);
    if (stack.count)
        print_frame(interpreter->out, users ? users : &stack.frames[0]);
    return NULL;
}

static struct error *info_threads(struct interpreter *interpreter, const char *argument, int variant)
{
    const struct host_thread *threads;
    size_t count;
    TRY(debugger_host_threads(interpreter->debugger, &threads, &count));

    for (size_t i = 0; i < count; i++)
        TRY(print_thread_row(interpreter, &threads[i]));
    return NULL;
}

const struct command host_thread_commands[] = {
    {"thread", "t", .run = thread, .takes_numbers = true,
     .syntax = "[NUMBER] | apply all|NUMBERS [-q] [-c] [-s] COMMAND",
     .help = "Show the current host thread, select one, or run a command in several."},
    {"taas", .run = apply_silently, .gives_way = true, .syntax = "COMMAND", .help = "The same as thread apply all -s."},
    {0},
};

const struct command host_thread_info_commands[] = {
    {"threads", .run = info_threads, .help = "The host's threads."},
    {0},
};
