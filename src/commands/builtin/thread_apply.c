// Reads the threads and the flags, and visits each thread. They are gdb's, but its own command would know nothing of
// the device and would show the frames that warpstep hides.
#include "commands/builtin/thread_apply.h"

#include <ctype.h>

#include "commands/arguments.h"
#include "commands/state.h"
#include "debugger/session.h"
#include "debugger/stack.h"

struct error *no_such_thread(unsigned long number)
{
    return error_new("There is no host thread %lu. `info threads` lists them; `cuda thread` chooses a device thread.",
                     number);
}

struct thread_application {
    VEC(unsigned) threads; // In the order that they are visited in.
    bool is_quiet;         // No thread is named.
    bool goes_on;          // An error does not end it.
    bool is_silent;        // A thread with an error, or with no output, is passed over.
};

// Reads "all", or numbers and ranges such as "1 3-4". As in gdb, all threads come newest first.
static struct error *take_threads(const char **text, const struct host_thread *threads, size_t count,
                                  struct thread_application *application)
{
    if (take_word(text, "all")) {
        bool ascends = take_switch(text, "-ascending");
        for (size_t i = 0; i < count; i++)
            VEC_PUSH(application->threads, threads[ascends ? i : count - 1 - i].number);
        return NULL;
    }

    while (isdigit((unsigned char)**text)) {
        char *end;
        unsigned long first = strtoul(*text, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        *text = skip_spaces(end);

        size_t old_count = application->threads.count;
        for (size_t i = 0; i < count; i++)
            if (threads[i].number >= first && threads[i].number <= last)
                VEC_PUSH(application->threads, threads[i].number);
        if (application->threads.count == old_count)
            return no_such_thread(first);
    }
    return NULL;
}

static void take_flags(const char **text, struct thread_application *application)
{
    for (;;) {
        if (take_switch(text, "-q"))
            application->is_quiet = true;
        else if (take_switch(text, "-c"))
            application->goes_on = true;
        else if (take_switch(text, "-s"))
            application->is_silent = true;
        else
            return;
    }
}

static struct error *visit_threads(struct interpreter *interpreter, const struct thread_application *application,
                                   const char *line)
{
    unsigned interruptions = debugger_interruptions(interpreter->debugger);
    VEC_EACH(number, application->threads) {
        TRY(check_interrupt(interpreter, interruptions));
        TRY(debugger_select_host_thread(interpreter->debugger, *number));
        AUTO_TEXT struct text output = {0};
        bool has_succeeded = capture_line(interpreter, line, &output);
        if (application->is_silent && (!has_succeeded || !output.length))
            continue;

        if (!application->is_quiet)
            sink_print(interpreter->out, "\nThread %u:\n", *number);
        if (!has_succeeded && !application->goes_on)
            return error_new("%.*s", (int)output.length - 1, text_string(&output));
        sink_print(interpreter->out, "%s", text_string(&output));
    }
    return NULL;
}

static struct error *apply_and_return(struct interpreter *interpreter, const char *text,
                                      struct thread_application *application)
{
    struct debugger *debugger = interpreter->debugger;
    const struct host_thread *threads;
    size_t count;
    TRY(debugger_host_threads(debugger, &threads, &count));
    TRY(take_threads(&text, threads, count, application));
    take_flags(&text, application);
    if (!application->threads.count || !*text)
        return error_new("Give some threads and a command, as in `thread apply all backtrace`.");

    unsigned current = 0;
    for (size_t i = 0; i < count; i++)
        if (threads[i].is_current)
            current = threads[i].number;
    struct frame selected = frame_selected(debugger);
    unsigned stops_shown = interpreter->stops_shown;
    struct error *error = visit_threads(interpreter, application, text);

    // A frame does not outlast a move of the program.
    if (interpreter->stops_shown == stops_shown && debugger_is_running(debugger)) {
        error_free(debugger_select_host_thread(debugger, current));
        frame_select(&selected);
    }
    return error;
}

struct error *apply_to_threads(struct interpreter *interpreter, const char *text)
{
    struct thread_application application = {0};
    struct error *error = apply_and_return(interpreter, text, &application);
    VEC_FREE(application.threads);
    return error;
}
